import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import dubito as db
from samples import QUICK, make_blobs, make_houses


def test_scores_a_case_with_a_known_answer():
    scores = db.score([[0.95, 0.05], [0, 1]], [0, 0], bins=10)
    assert (scores["rows"], scores["accuracy"], scores["nll"]) == (2, 0.5, math.inf)
    assert scores["ece"] == pytest.approx(0.475)
    assert db.score(np.zeros((4, 10)), range(4), logits=True)["nll"] == pytest.approx(math.log(10))
    regression = db.score([[[0, 3**0.5]], [[2, 3**0.5]]], [4], task="regression")
    assert (regression["rmse"], regression["std"]) == pytest.approx((3, 2))


def test_scores_arrays_as_the_command_scores_their_files(program, tmp_path):
    random = np.random.default_rng(0)
    arrays = {
        "draws": np.asfortranarray(random.dirichlet([1, 1, 1], (7, 50)), dtype=np.float32),
        "labels": random.integers(3, size=50),
        "ood": random.dirichlet([9, 9, 9], (7, 20)),
    }
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    printed = program("score", "draws.npy", "--labels", "labels.npy", "--ood", "ood.npy", "--json")
    assert dict(db.score(**arrays)) == json.loads(printed)


def test_never_guesses_that_draws_are_logits():
    with pytest.raises(db.InputError, match=r"draws\[1\] holds 3.* pass `logits`"):
        db.score([[0.5, 0.5], [3, 1]], [0, 1])
    with pytest.raises(db.InputError, match='unless you use `task="regression"`'):
        db.score([[0.5, 0.5], [0.9, 0.1]], [0, 2.5])


def test_evaluates_under_shift_and_against_foreign_rows(tmp_path):
    estimator = db.Classifier(**QUICK).fit(*make_blobs(90))
    X, y = make_blobs(90, seed=1)
    foreign = X[y == 0] * 0.1 + [3, 0]
    scores = estimator.evaluate(X, y, shift="noise", ood=foreign)
    assert scores["accuracy"] == estimator.score(X, y) > scores["shifts"][-1]["accuracy"]
    entropy = estimator.predict_uncertainty(np.vstack([X, foreign]))["entropy"]
    assert scores["ood_auroc_entropy"] == pytest.approx(roc_auc_score([0] * 90 + [1] * 30, entropy))
    scores.save_report(tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_compares_as_the_command_does(program, houses, tmp_path):
    X, y = houses
    X.assign(price=y).to_csv(tmp_path / "houses.csv", index=False)
    flags = ["--methods", "map,vi", "--folds", 2, "--steps", 300, "--chains", 1, "--net", "mlp:16"]
    program("compare", "houses.csv", "--target", "price", "-o", "cli", *flags)
    comparison = db.compare(db.Regressor(**QUICK), X, y, methods=["map", "vi"], folds=2)
    pd.testing.assert_frame_equal(
        pd.DataFrame(comparison.results).drop(columns="seconds"),
        pd.read_csv(tmp_path / "cli" / "results.csv").drop(columns="seconds"),
        check_dtype=False,
    )
    assert comparison.verdict[0] in repr(comparison)


def test_compares_on_given_splits_or_other_rows(houses, tmp_path):
    X, y = houses
    estimator = db.Regressor(**QUICK)
    comparison = db.compare(estimator, X, y, methods="map", splits=[range(30), np.arange(5, 15)])
    assert [line["rows"] for line in comparison.results] == [30, 10]

    other = make_houses(50, seed=1)
    options = {"methods": "map", "test": (other, other["price"]), "folder": tmp_path / "kept"}
    [line] = db.compare(estimator, X, y, **options).results
    alone = db.Regressor("map", **QUICK).fit(X, y)
    assert line["rmse"] == pytest.approx(
        np.sqrt(np.mean((alone.predict(other) - other["price"]) ** 2))
    )
    # The second time, even the seconds are those of the stored fit.
    assert db.compare(estimator, X, y, **options).results[0]["seconds"] == line["seconds"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splits": [[0, 30]]}, "rows 0 to 29"),
        ({"splits": [[1, 1]]}, "split 0 names row 1 twice"),
        ({"splits": []}, "no splits"),
        ({"splits": [(np.arange(21), np.arange(20, 30))]}, "both fits and tests row 20"),
        ({"splits": [[0.5, 1.5]]}, "splitter"),
        ({"splits": [[1]], "folds": 2}, "only one of `test`, `splits` and `folds`"),
        ({"shift": "rotation"}, "is for images"),
    ],
)
def test_refuses_a_design_that_cannot_be(options, message):
    with pytest.raises(db.InputError, match=message):
        db.compare(db.Classifier(**QUICK), *make_blobs(30), **options)


def test_rounding_breaks_no_tie_among_classes():
    """Each row has the same draws, in an order of its own and with its classes in another."""
    random = np.random.default_rng(2)
    for count in (1, 7):
        draws = random.dirichlet(np.ones(5), count)
        rows = np.stack(
            [random.permutation(draws)[:, random.permutation(5)] for _ in range(300)], 1
        )
        scores = db.score(rows[:, :200], np.zeros(200), ood=rows[:, 200:])
        assert {scores[key] for key in scores if "_auroc_" in key} == {0.5}
        assert scores["aurc"] == pytest.approx(1 - scores["accuracy"])


def test_draws_that_agree_have_no_epistemic_doubt_to_rank_by():
    random = np.random.default_rng(2)
    rows = np.stack([random.dirichlet(np.ones(4), 300)] * 3)
    scores = db.score(rows, random.integers(4, size=300))
    assert scores["error_auroc_mutual_information"] == scores["error_auroc_epistemic"] == 0.5


def test_rounding_breaks_no_tie_in_a_regression_or_between_two_classes():
    random = np.random.default_rng(2)
    draws = random.uniform(0.1, 0.9, (9, 2))
    rows = np.stack([random.permutation(draws) for _ in range(200)], 1)
    shifted = rows + np.stack([random.normal(0, 1e4, 200), np.zeros(200)], 1)
    scores = db.score(shifted, random.normal(size=200), task="regression")
    assert {scores[key] for key in scores if "_auroc_" in key} == {0.5}
    assert db.score(rows / rows.sum(2, keepdims=True), np.arange(200) % 2)["auroc"] == 0.5


def test_the_surest_rows_keep_their_order():
    logits = np.column_stack([np.arange(50.0, 150), np.zeros(100)])
    assert db.score(logits, np.arange(100) < 30, logits=True)["error_auroc_entropy"] == 1
