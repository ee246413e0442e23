import numpy as np
import pandas as pd
import pytest

import dubito as db
from samples import QUICK, make_blobs, make_houses

METHODS = [line.split()[0] for line in db.describe_methods().splitlines()[1:] if line[2] != " "]


def test_lists_the_methods_with_their_options_as_keywords():
    assert len(METHODS) == 17
    assert "learning_rate" in db.describe_methods()
    assert "--" not in db.describe_methods()


@pytest.mark.parametrize("method", [name for name in METHODS if name != "pbp"])  # It regresses.
def test_every_method_learns(method):
    steps = {"hmc": 40, "nuts": 40}.get(method, 600)
    estimator = db.Classifier(method, net="mlp:16", steps=steps, threads=1).fit(*make_blobs(90))
    assert estimator.summary()["method"] == method
    assert estimator.score(*make_blobs(90, seed=1)) > 0.9


@pytest.mark.parametrize(
    "labels",
    [
        [10, 9, -1],
        [2.0, 1.0, 3.0],
        ["b", "C", "a"],
        ["10", "9", "007"],
        ["a", "A", "\u00e9"],
        [True, False, True],
    ],
    ids=str,
)
def test_labels_come_back_as_they_were_given(labels, tmp_path):
    X, place = make_blobs(90)
    y = np.array(labels)[place]
    estimator = db.Classifier(**QUICK | {"steps": 1000}).fit(X, y)
    estimator.save(tmp_path / "m.dubito")
    centres = [[0.0, 0], [6, 0], [12, 0]]
    for model in (estimator, db.load(tmp_path / "m.dubito")):
        assert model.classes_.tolist() == np.unique(y).tolist()
        assert model.predict(centres).tolist() == labels
        columns = model.predict_uncertainty(centres)
        assert columns["prediction"].tolist() == labels
        for k, label in enumerate(model.classes_):
            assert np.array_equal(columns[f"p_{label}"], model.predict_proba(centres)[:, k])
        draws, chances = model.predict_draws(centres), model.predict_proba(centres)
        assert model.classes_[draws.parameters["logits"][-1].argmax(axis=1)].tolist() == labels
        np.testing.assert_allclose(
            np.exp(draws.log_prob(labels)).mean(axis=0), chances.max(axis=1), rtol=1e-5
        )
        assert (draws.sample() == np.array(labels)).mean() > 0.8
        assert draws.uncertainty()["prediction"].tolist() == labels


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["EU", "NA", "AS"], 'class "NA" would be read as a missing cell'),
        (["1", "1.0", "2"], "differ only in"),
        (["a", "a", "a"], "1 class"),
    ],
)
def test_refuses_labels_that_a_file_could_not_keep_apart(labels, message):
    X, place = make_blobs(30)
    with pytest.raises(db.InputError, match=message):
        db.Classifier(**QUICK).fit(X, np.array(labels)[place])


@pytest.mark.parametrize("labels", [["a", "b", None], [0, 1, np.nan], [True, False, pd.NA]])
def test_skips_rows_with_no_label(labels):
    X, place = make_blobs(90)
    with pytest.warns(db.DataWarning, match="skipped 30 rows"):
        estimator = db.Classifier(**QUICK).fit(X, pd.Series([labels[k] for k in place]))
    assert estimator.classes_.tolist() == sorted(labels[:2])


def test_a_regressions_columns_agree_with_its_draws(houses):
    X, y = houses
    estimator = db.Regressor(likelihood="normal", **QUICK).fit(X, y)
    columns = pd.DataFrame(estimator.predict_uncertainty(X))
    draws = estimator.predict_draws(X)
    mean, std = estimator.predict(X, return_std=True)
    np.testing.assert_allclose(draws.means().mean(axis=0), mean)
    np.testing.assert_allclose(draws.means().var(axis=0), columns["epistemic_variance"])
    np.testing.assert_allclose(draws.variances().mean(axis=0) + draws.means().var(axis=0), std**2)
    assert np.array_equal(estimator.predict(X), mean)
    assert (columns["lower"] < estimator.predict_uncertainty(X, level=0.5)["lower"]).all()
    assert len(estimator.set_params(draws=3).predict_draws(X).means()) == 3


def test_predicts_several_targets(houses):
    X, y = houses
    targets = pd.DataFrame({"price": y, "debt": -10 * y})
    estimator = db.Regressor(**QUICK).fit(X, targets)
    assert estimator.predict_uncertainty(X)["upper"].shape == (200, 2)
    assert estimator.score(X, targets) > 0.9
    with pytest.warns(db.DataWarning, match="fitted on 50 of these 50 rows"):
        assert list(estimator.evaluate(X[:50], targets[:50])["targets"]) == ["price", "debt"]
    with pytest.raises(db.InputError, match="y has 1 targets, but the model has 2"):
        estimator.evaluate(X, y)


def test_calibration_makes_intervals_hold_their_level(houses):
    estimator = db.Regressor("map", **QUICK | {"steps": 20}).fit(*houses)
    held_out = make_houses(199, seed=1)
    estimator.calibrate(held_out, held_out["price"])
    columns = estimator.predict_uncertainty(held_out, level=0.8)
    # The 160th of 199 scores is the threshold, and rounding may leave that row outside.
    assert held_out["price"].between(columns["lower"], columns["upper"]).sum() in (159, 160)
    with pytest.raises(db.InputError, match="fitted on these very rows"):
        estimator.calibrate(*houses)


def test_a_holdout_is_scored_and_then_gives_sets():
    X, y = make_blobs(150)
    estimator = db.Classifier(holdout=0.4, by_class=True, **QUICK).fit(X, np.array(list("abc"))[y])
    assert estimator.holdout_scores_["rows"] == 60
    assert estimator.summary()["calibration"]["by_class"]
    columns = pd.DataFrame(estimator.predict_uncertainty(X))
    assert columns["set"].str[0].tolist() == columns["prediction"].tolist()
    assert columns["set"].map(len).tolist() == columns["set_size"].tolist()
    assert not hasattr(estimator.set_params(holdout=None).fit(X, y), "holdout_scores_")


def test_fits_images_as_bytes():
    random = np.random.default_rng(0)
    y = np.arange(64) % 2
    images = random.integers(0, 100, (64, 12, 12), dtype=np.uint8)
    images[y == 1, :6] += 150
    estimator = db.Classifier("map", steps=60, threads=1).fit(images, y)
    assert estimator.summary()["network"] == "resnet"
    assert estimator.score(images, y) == 1
    with pytest.warns(db.DataWarning, match="scaled to run to 255"):
        found = estimator.predict_proba(images / 255)
    np.testing.assert_allclose(found, estimator.predict_proba(images), atol=1e-5)
    estimator.fit(images / 255, y)
    with pytest.warns(db.DataWarning, match="scaled to run to 1,"):
        found = estimator.predict_proba(images)
    np.testing.assert_allclose(found, estimator.predict_proba(images / 255), atol=1e-5)


def test_reads_only_the_real_steps_of_a_sequence():
    random = np.random.default_rng(0)
    X, length = random.normal(size=(40, 5, 2)), random.integers(1, 5, 40)
    estimator = db.Regressor("map", net="gru:4", steps=30, threads=1)
    before = estimator.fit(X, X[:, 0, 0], length=length).predict(X, length=length)
    X[:, 4] = 0.5
    assert np.array_equal(estimator.predict(X, length=length), before)
    assert not np.array_equal(estimator.predict(X), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "nut"}, "nuts"),
        ({"method": db.Method("nuts")}, "must be a name"),
        ({"method": "gibbs"}, "cannot fit a network"),
        ({"method_options": {"rat": 1}}, 'no option "rat"'),
        ({"method_options": {"rate": [1]}}, "must be a number or a word"),
        ({"holdout": 2}, "`holdout` is 2"),
        ({"steps": -1}, "steps is -1"),
        ({"steps": "many"}, "steps is 'many'"),
        ({"precision": "float16"}, "precision"),
        ({"net": "mlp:"}, "net"),
    ],
    ids=str,
)
def test_names_a_bad_option(options, message):
    with pytest.raises(db.InputError, match=message) as caught:
        db.Classifier(**options).fit(*make_blobs(30))
    assert "--" not in str(caught.value)


def test_a_fit_that_diverges_is_an_inference_error(houses):
    with pytest.raises(db.InferenceError):
        db.Regressor("sgld", method_options={"rate": 100}, **QUICK).fit(*houses)


def test_an_unhealthy_fit_warns_at_the_callers_line():
    X, _ = make_blobs(90)
    with pytest.warns(db.HealthWarning) as caught:
        estimator = db.Classifier("map", **QUICK | {"steps": 2}).fit(X, np.arange(90) % 2)
    assert [str(each.message) for each in caught] == estimator.posterior_.warnings
    assert caught[0].filename == __file__


def test_dropout_covers_new_rows_of_small_noisy_tables():
    covered = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(2150, 8)), random.normal(size=2150)
        regressor = db.Regressor("dropout", threads=1).fit(X[:150], y[:150])
        columns = regressor.predict_uncertainty(X[150:])
        covered.append((columns["lower"] < y[150:]) & (y[150:] < columns["upper"]))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)
