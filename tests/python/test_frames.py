import numpy as np
import pandas as pd
import polars as pl
import pytest

import dubito as db
from samples import QUICK, make_blobs


@pytest.fixture
def fitted(houses):
    return db.Regressor(**QUICK).fit(*houses)


def test_finds_columns_by_name(houses, fitted):
    X, y = houses
    shuffled = X[["district", "age", "area"]].assign(price=y, note="spare")
    assert np.array_equal(fitted.predict(shuffled), fitted.predict(X))
    assert fitted.feature_names_in_.tolist() == ["area", "age", "district"]
    with pytest.raises(db.InputError, match='lacks 1 column that the model needs: "age"'):
        fitted.predict(X.rename(columns={"age": "Age (years)"}))


def test_takes_an_array_in_the_fitted_order(houses, fitted):
    X, _ = houses
    with pytest.warns(db.DataWarning, match="no column names"):
        assert np.array_equal(fitted.predict(X.to_numpy()), fitted.predict(X))


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.convert_dtypes(),
        lambda X: X.astype(object).where(X.notna(), None),
        lambda X: X.astype({"district": "category"}).set_index(X.index[::-1]),
        lambda X: pl.DataFrame(X.to_dict("list")).fill_nan(None),
        lambda X: X.to_numpy(),
        lambda X: X.set_axis(range(3), axis=1),
    ],
    ids=["nullable", "objects", "category", "polars", "object-array", "numbered-columns"],
)
def test_the_same_cells_give_the_same_fit_in_any_container(convert, houses, fitted):
    X, y = houses
    other = db.Regressor(**QUICK).fit(convert(X), y)
    assert np.array_equal(other.predict(convert(X)), fitted.predict(X))


def test_categories_that_are_numbered_stay_categories(houses):
    X, y = houses
    X["district"] = X["district"].map({"east": 1, "north": 2, "west": 3}).astype("category")
    estimator = db.Regressor(**QUICK).fit(X, y)
    between = X[:4].assign(district=[1, 2, 3, 2.5])
    assert estimator.predict_uncertainty(between)["outside_training"].tolist() == [0, 0, 0, 1]


def test_learns_from_dates_and_booleans():
    random = np.random.default_rng(0)
    days, flags = random.integers(1000, size=200), random.uniform(size=200) < 0.5
    X = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), "on": flags})
    X.loc[0, "day"] = pd.NaT
    y = days + 500 * flags + random.normal(0, 10, 200)
    assert db.Regressor(**QUICK).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("as_array", [False, True])
def test_a_mark_of_missing_survives_the_file(as_array, houses, tmp_path):
    X, y = houses[0][["area", "age"]], houses[1]
    gaps, marks = (it.to_numpy() if as_array else it for it in (X, X.fillna(-999)))
    db.Regressor(missing=-999, **QUICK).fit(marks, y).save(tmp_path / "m.dubito")
    loaded = db.load(tmp_path / "m.dubito")
    assert np.array_equal(loaded.predict(marks), loaded.predict(gaps))


def test_a_masked_cell_is_missing():
    X, y = make_blobs(60)
    estimator = db.Classifier(**QUICK).fit(X, y)
    masked = np.ma.masked_greater(X, 13)
    expected = estimator.predict_proba(masked.filled(np.nan))
    assert np.array_equal(estimator.predict_proba(masked), expected)


def test_says_which_columns_it_leaves_out(houses):
    X, y = houses
    with pytest.warns(db.DataWarning, match=r"does not use the columns \['city'\]"):
        db.Regressor(**QUICK).fit(X.assign(city="Leeds"), y)


def test_advises_only_what_python_has(houses):
    X, y = houses
    with pytest.raises(db.InputError, match=r'use `astype\("category"\)` or `DataFrame.drop`'):
        db.Regressor(**QUICK).fit(X.assign(area=[*map(str, X["area"][1:]), "large"]), y)


def test_an_input_may_have_the_targets_name(houses):
    X, y = houses
    estimator = db.Regressor(**QUICK).fit(X, y.rename("area"))
    assert estimator.summary()["columns"] == ["area", "age", "district"]


def test_warns_only_when_most_rows_are_unlike_the_fitted_ones(houses, fitted):
    X, _ = houses
    X.loc[0, "district"] = "south"
    assert fitted.predict_uncertainty(X)["outside_training"].tolist() == [True] + [False] * 199
    with pytest.warns(db.DataWarning, match="200 of 200 rows lie outside"):
        fitted.predict(X.assign(area=X["area"] * 10))


def test_names_a_bad_cell_and_rows_that_do_not_match(houses, fitted):
    X, y = houses
    with pytest.raises(db.InputError, match='X row 3, column "area"'):
        fitted.predict(X.assign(area=X["area"].where(X.index != 3, np.inf)))
    with pytest.raises(db.InputError, match='X has 200 rows, but "price" has 199'):
        db.Regressor().fit(X, y[1:])
