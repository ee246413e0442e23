"""Several labels a row, and a class for each token or pixel."""

import pickle

import numpy as np
import pandas as pd
import pytest

import dubito as db
from samples import QUICK, make_tokens


def make_tags(rows, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    X += np.sign(X) / 2
    return X, pd.DataFrame({"right": X[:, 0] > 0, "top": X[:, 1] > 0, "left": X[:, 0] < 0})


def test_several_labels_are_found_by_name_and_come_back_in_their_type(tmp_path):
    classifier = db.Classifier(**QUICK).fit(*make_tags(150))
    X, y = make_tags(40, seed=1)
    assert classifier.classes_.tolist() == ["right", "top", "left"]
    assert classifier.predict(X).dtype == bool
    assert classifier.score(X, y[["top", "left", "right"]]) == 1
    assert classifier.evaluate(X, y[["top", "left", "right"]])["accuracy"] == 1

    probabilities = classifier.predict_proba(X)
    columns = classifier.predict_uncertainty(X)
    np.testing.assert_array_equal(columns["p"], probabilities)
    assert columns["entropy"].shape == (40, 3)
    assert columns["outside_training"].shape == (40,)

    classifier.save(tmp_path / "tags.dubito")
    loaded = db.load(tmp_path / "tags.dubito")
    assert loaded.classes_.tolist() == ["right", "top", "left"]
    np.testing.assert_array_equal(loaded.predict_proba(X), probabilities)


def test_each_draw_has_the_shape_of_the_labels():
    X, y = make_tags(60)
    classifier = db.Classifier(**QUICK, keep=10).fit(X, y.to_numpy(dtype=int))
    draws = classifier.predict_draws(X[:7])
    assert draws.parameters["logits"].shape == (10, 7, 3, 2)
    assert draws.sample().shape == (10, 7, 3)
    chances = np.exp(draws.log_prob(np.ones((7, 3), dtype=int))).mean(axis=0)
    np.testing.assert_allclose(chances, classifier.predict_proba(X[:7]), atol=1e-6)
    np.testing.assert_allclose(draws.uncertainty()["p"], chances, atol=1e-6)


def test_a_regressor_takes_columns_of_ones_and_zeros_as_numbers():
    X, y = make_tags(60)
    regressor = db.Regressor(**QUICK).fit(X, y.to_numpy(dtype=int))
    assert regressor.predict_uncertainty(X)["std"].shape == (60, 3)


def test_several_columns_must_be_labels():
    X, y = make_tags(20)
    with pytest.raises(db.InputError, match="each must be yes or no"):
        db.Classifier(**QUICK).fit(X, 3 * y.to_numpy(dtype=int))


def test_tokens_keep_the_length_that_they_came_with():
    ids = make_tokens(120)["input_ids"]
    y = np.where(ids > 0, 10 * (ids % 3), -100)
    classifier = db.Classifier(**QUICK | {"net": "embed:20:8", "steps": 1000}).fit(ids, y)
    assert classifier.classes_.tolist() == [0, 10, 20]
    assert classifier.predict_proba(ids).shape == (120, 7, 3)
    for other in (ids[:, :4], np.pad(ids, [(0, 0), (0, 2)])):
        columns = classifier.predict_uncertainty(other)
        np.testing.assert_array_equal(columns["padding"], other == 0)
        np.testing.assert_array_equal(classifier.predict(other), columns["prediction"])
        # Padding does not count, whatever its label.
        assert classifier.score(other, 10 * (other % 3) + (other == 0)) == 1
    new = np.pad(make_tokens(9, seed=1)["input_ids"], [(0, 0), (0, 2)])
    assert classifier.evaluate(new, 10 * (new % 3))["accuracy"] == 1


def test_pixels_that_are_unknown_do_not_count():
    X = np.random.default_rng(0).choice(np.uint8([0, 120, 250]), size=(30, 6, 5))
    y = X // 100
    y[:, 0] = 255
    classifier = db.Classifier(**QUICK | {"net": "conv:8:1", "steps": 1000}).fit(X, y)
    assert classifier.predict_proba(X).shape == (30, 6, 5, 3)
    assert classifier.predict_uncertainty(X)["mutual_information"].shape == (30, 6, 5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(classifier)).predict(X), X // 100)
    assert classifier.score(X, y) == 1
    y[0, 1:] = (y[0, 1:] + 1) % 3
    assert classifier.score(X, y, sample_weight=[29] + [1] * 29) == 0.5
    with pytest.raises(db.InputError, match=r"y has shape \(30, 5, 5\)"):
        classifier.score(X, y[:, 1:])
    with pytest.raises(db.InputError, match="but X is a table"):
        db.Classifier(**QUICK).fit(pd.DataFrame({"a": X[:, 0, 0]}), y)


@pytest.mark.parametrize("holdout", [None, 0.3])
@pytest.mark.parametrize("kind", ["labels", "labelled images", "tokens", "pixels"])
def test_each_kind_opens_again_with_its_calibration(tmp_path, kind, holdout):
    ids = np.unique(make_tokens(300)["input_ids"], axis=0)
    images = np.random.default_rng(0).integers(256, size=(300, 6, 5), dtype=np.uint8)
    net, X, y = {
        "labels": ("mlp:8", *make_tags(300)),
        "labelled images": ("conv:4:3", images, images[:, 0, :3] // 128),
        "tokens": ("embed:20:8", ids, ids % 3),
        "pixels": ("conv:4:1", images, images // 100),
    }[kind]
    classifier = db.Classifier("map", net=net, steps=100, holdout=holdout, threads=1).fit(X, y)
    classifier.save(tmp_path / "model.dubito")
    loaded = db.load(tmp_path / "model.dubito")
    np.testing.assert_array_equal(loaded.predict_proba(X), classifier.predict_proba(X))


def test_a_blank_is_not_taken_for_no():
    X, y = make_tags(20)
    with pytest.raises(db.InputError, match="write 0 for no"):
        db.Classifier(**QUICK).fit(X, y.astype(float).replace(0, np.nan))
