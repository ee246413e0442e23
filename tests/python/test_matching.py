"""New rows mean what the fitted ones did: columns by name, categories apart, padding unread."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dubito as db
from samples import QUICK

LONG = 2**62 + 11


def two_targets(labels, seed=3):
    random = np.random.default_rng(seed)
    X = random.normal(size=(80, 2))
    y = X * [2, 30] + [-5, 900] + random.normal(0, 0.1, (80, 2))
    return X, pd.DataFrame(y, columns=labels)


def by_level(levels, rows=240):
    """A column that goes through the levels, and a target of 7 times the level's place."""
    place = np.arange(rows) % len(levels)
    return [levels[k] for k in place], 7 * place + np.random.default_rng(4).normal(0, 0.3, rows)


def assert_apart(predicted):
    assert np.allclose(predicted, 7 * np.arange(len(predicted)), atol=2)


@pytest.mark.parametrize(
    "labels", [["depth", "mass"], [1990, 2000], [0, 1], [1, 0], ["x0", "x1"], [("a", 1), ("a", 2)]]
)
def test_targets_are_found_by_name(labels, tmp_path):
    fitted = db.Regressor(**QUICK).fit(*two_targets(labels))
    X, y = two_targets(labels, seed=4)
    swapped = y.iloc[:, ::-1]
    fitted.save(tmp_path / "m.dubito")
    for estimator in (fitted, db.load(tmp_path / "m.dubito")):
        assert estimator.score(X, swapped) == estimator.score(X, y.to_numpy()) > 0.9
        assert estimator.evaluate(X, swapped)["rmse"] == estimator.evaluate(X, y.to_numpy())["rmse"]
    upper = [fitted.calibrate(X, it).predict_uncertainty(X)["upper"] for it in (y, swapped)]
    assert np.array_equal(*upper)


def test_targets_under_other_names_are_taken_in_order_unless_one_has_moved():
    X, y = two_targets(["depth", "mass"])
    estimator = db.Regressor(**QUICK).fit(X, y)
    expected = estimator.score(X, y)
    assert estimator.score(X, y.set_axis(["a", "b"], axis=1)) == expected
    assert estimator.score(X, y.assign(spare=1)[["spare", "mass", "depth"]]) == expected
    with pytest.raises(db.InputError, match=r"y has the columns \['mass', 'other'\], but"):
        estimator.score(X, y.set_axis(["mass", "other"], axis=1))


def test_compare_finds_the_columns_and_targets_of_its_test_rows_by_name():
    X, y = two_targets(["depth", "mass"])
    new, truth = two_targets(["depth", "mass"], seed=4)
    X, new = pd.DataFrame(X), pd.DataFrame(new)
    straight, swapped = (
        db.compare(db.Regressor(**QUICK), X, y, methods="laplace", test=it).results[0]["rmse"]
        for it in [(new, truth), (new.iloc[:, ::-1], truth.iloc[:, ::-1])]
    )
    assert swapped == straight


@pytest.mark.parametrize(
    "labels",
    [[7, 30, 90], [0, 1, 2], [2, 1, 0], [0.5, 1.5, 2.5], pd.date_range("2024-01-01", periods=3)],
    ids=["integers", "default", "reversed", "floats", "dates"],
)
def test_columns_are_found_by_labels_of_any_type(labels, tmp_path):
    X = pd.DataFrame(np.random.default_rng(5).normal(size=(60, 3)), columns=labels)
    fitted = db.Regressor(**QUICK).fit(X, X.iloc[:, 0])
    fitted.save(tmp_path / "m.dubito")
    for estimator in (fitted, db.load(tmp_path / "m.dubito")):
        for order in ([2, 1, 0], [1, 2, 0]):
            assert np.array_equal(estimator.predict(X.iloc[:, order]), fitted.predict(X))


def test_a_fit_to_an_array_takes_numbered_columns_as_they_come():
    X = pd.DataFrame(np.random.default_rng(5).normal(size=(60, 3)), columns=[2, 0, 1])
    estimator = db.Regressor(**QUICK).fit(X.to_numpy(), X[2])
    assert np.array_equal(estimator.predict(X), estimator.predict(X.to_numpy()))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "levels", [["Mg", "NaN", "N/A", "?", None], ["yes", "no", "n/a", None], ["NULL", None]]
)
def test_names_that_look_missing_are_categories(frame, levels):
    cells, y = by_level(levels)
    estimator = db.Regressor(**QUICK).fit(frame({"kind": cells}), y)
    assert_apart(estimator.predict(frame({"kind": levels})))


def test_the_program_knows_such_a_category_and_other_marks_stay_missing(program, tmp_path):
    cells, y = by_level(["ZA", "NA", None])
    db.Regressor(**QUICK).fit(pd.DataFrame({"land": cells}), y).save(tmp_path / "m.dubito")
    (tmp_path / "new.csv").write_text("land,spare\nZA,1\nNA,2\n,3\nNULL,4\n")
    program("predict", "m.dubito", "new.csv", "-o", "out.csv")
    means = pd.read_csv(tmp_path / "out.csv")["mean"]
    assert_apart(means[:3])
    assert means[3] == means[2]


def test_a_name_that_is_said_to_be_missing_is():
    cells, y = by_level(["ZA", "NA", None])
    estimator = db.Regressor(missing="NA", **QUICK).fit(pd.DataFrame({"land": cells}), y)
    named, empty = estimator.predict(pd.DataFrame({"land": ["NA", None]}))
    assert named == empty


@pytest.mark.parametrize(
    "convert",
    [
        lambda ids: pd.DataFrame({"till": ids}),
        lambda ids: pd.DataFrame({"till": pd.array([*ids, None], dtype="Int64")}),
        lambda ids: pl.DataFrame({"till": [*ids, None]}),
        lambda ids: pa.table({"till": [*ids, None]}),
        lambda ids: np.array(ids)[:, None],
        lambda ids: np.array(ids, dtype=object)[:, None],
    ],
    ids=["pandas", "nullable", "polars", "arrow", "array", "objects"],
)
@pytest.mark.filterwarnings("ignore:X has no column names")
def test_long_integers_stay_apart_as_categories(convert):
    ids = [LONG, LONG + 1, LONG + 2]
    cells, y = by_level(ids)
    estimator = db.Regressor(**QUICK).fit(pd.DataFrame({"till": cells}, dtype="category"), y)
    found = estimator.predict_uncertainty(convert([*ids, LONG + 3]))
    assert_apart(found["mean"][:3])
    assert found["outside_training"][:4].tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "names", [[LONG + k for k in range(8)], [*"abcd", "NA", "?", "null", "NaN"]]
)
def test_groups_are_the_same_whatever_their_names(names):
    X = pl.DataFrame({"a": np.random.default_rng(6).normal(size=96)})
    found = [
        db.compare(
            db.Regressor(**QUICK), X, X["a"], methods="plain", folds=8, groups=by_level(it, 96)[0]
        ).results
        for it in (names, list("stuvwxyz"))
    ]
    assert [it["rmse"] for it in found[0]] == [it["rmse"] for it in found[1]]


def test_long_integers_as_numbers_are_their_nearest_doubles():
    random = np.random.default_rng(7)
    stamps, y = LONG + random.integers(10**17, size=50), random.normal(size=50)
    frames = [pd.DataFrame({"t": stamps.astype(float)}), pa.table({"t": stamps})]
    assert np.array_equal(*(db.Regressor(**QUICK).fit(it, y).predict(it) for it in frames))


@pytest.mark.parametrize("kind", [db.Classifier, db.Regressor])
def test_no_score_reads_the_padding(kind):
    random = np.random.default_rng(8)
    X, length = random.normal(size=(60, 9, 1)), random.integers(1, 5, 60)
    y = (X[np.arange(60), length - 1, 0] > 0).astype(int)
    estimator = kind(**QUICK | {"net": "gru:4"}).fit(X, y, length=length)

    def scores(rows):
        given = {"length": length, "ood": -rows, "ood_length": length}
        evaluated = estimator.evaluate(rows, y, **given)
        compared = db.compare(
            estimator, X, y, methods="plain", test=(rows, y), test_length=length, **given
        ).results[0]
        detection = [it[key] for it in (evaluated, compared) for key in it if "ood_auroc" in key]
        return [estimator.score(rows, y, length=length), compared["nll"], *detection]

    new = 0.9 * X
    assert scores(new) == scores(np.where(np.arange(9)[:, None] < length[:, None, None], new, 3))


def test_lazy_frames_are_collected():
    X, y = (pl.DataFrame(np.asarray(it), schema=["a", "b"]) for it in two_targets(None))
    eager, lazy = (db.Regressor(**QUICK).fit(*it) for it in [(X, y), (X.lazy(), y.lazy())])
    assert lazy.score(X.lazy(), y.lazy()) == eager.score(X, y)


def test_a_generator_seeds_each_fit_anew():
    X, y = two_targets(None)
    one, twin = (db.Regressor(random_state=np.random.default_rng(9), **QUICK) for _ in range(2))
    first = one.fit(X, y).predict(X)
    assert np.array_equal(twin.fit(X, y).predict(X), first)
    assert not np.array_equal(one.fit(X, y).predict(X), first)


def test_numerals_that_differ_only_as_text_stay_apart():
    X = pd.DataFrame({"version": pd.Series(["2.1", "2.10", "2.2"] * 40, dtype="string")})
    y = np.tile([0, 10, 0], 40) + np.random.default_rng(0).normal(size=120)
    found = db.Regressor(steps=1500, threads=1).fit(X, y).predict(X[:3])
    np.testing.assert_allclose(found, [0, 10, 0], atol=1)
