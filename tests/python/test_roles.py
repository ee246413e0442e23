import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

import dubito as db
from samples import QUICK

TINY = QUICK | {"steps": 40}


def make_rows(rows=60):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 2))
    return X, X[:, 0] + random.normal(0, 0.3, rows), random.uniform(1, 3, rows)


def test_a_role_is_an_array_or_a_column():
    X, y, amounts = make_rows()
    frame = pd.DataFrame(X, columns=["a", "b"])
    groups = np.arange(60) // 7
    estimator = db.Regressor(holdout=0.35, **TINY)
    from_arrays = estimator.fit(frame, y, amounts, groups=groups).predict(frame)
    wide = frame.assign(w=amounts, unit=groups)
    assert np.array_equal(estimator.fit(wide, y, "w", groups="unit").predict(frame), from_arrays)
    assert not np.array_equal(estimator.predict(wide), from_arrays), "known units have their effect"
    assert estimator.summary()["columns"] == ["a", "b", "unit"]
    assert estimator.holdout_scores_["rows"] in (18, 21)


@pytest.mark.parametrize("keyword", ["time", "exposure"])
def test_an_input_that_came_as_an_array_is_needed_to_predict(keyword, tmp_path):
    X, y, amounts = make_rows()
    fitted = db.Regressor(**TINY).fit(X, np.exp(y), **{keyword: amounts})
    fitted.save(tmp_path / "m.dubito")
    mean = fitted.predict(X, **{keyword: amounts})
    for estimator in (fitted, db.load(tmp_path / "m.dubito")):
        assert np.array_equal(estimator.predict(X, **{keyword: amounts}), mean)
        assert not np.array_equal(estimator.predict(X, **{keyword: amounts[::-1]}), mean)
        with pytest.raises(db.InputError, match=f"needs the {keyword} of each row"):
            estimator.predict(X)


def test_dates_order_a_holdout():
    X, y, _ = make_rows()
    days = pd.Series(pd.date_range("2024-01-01", periods=60)[::-1])
    fitted = db.Regressor(holdout=0.25, **TINY).fit(X, y, time=days)
    with pytest.warns(db.DataWarning, match="outside the training"):
        latest = fitted.predict(X[:15], time=days[:15])
    rmse = np.sqrt(np.mean((latest - y[:15]) ** 2))
    assert fitted.holdout_scores_["rmse"] == pytest.approx(rmse)


@pytest.mark.filterwarnings("ignore::dubito.DataWarning")
@pytest.mark.parametrize("shape", [(60, 2), (60, 2, 1)])
def test_weights_reach_the_scores_of_tables_and_images(shape):
    X, y, weights = make_rows()
    X = X.reshape(shape)
    fitted = db.Regressor(**TINY).fit(X[:30], y[:30], weights[:30], groups=np.arange(30) // 2)
    X, y, weights = X[30:], y[30:], weights[30:] * (np.arange(30) % 5 > 0)
    rmse = np.sqrt(np.average((fitted.predict(X) - y) ** 2, weights=weights))
    assert fitted.evaluate(X, y, sample_weight=weights)["rmse"] == pytest.approx(rmse)


@pytest.mark.parametrize(
    ("splitter", "groups", "fitted_rows"),
    [(TimeSeriesSplit(2), None, [20, 40]), (GroupKFold(2), np.arange(60) // 40, [20, 40])],
)
def test_compare_trains_on_exactly_a_splitters_rows(splitter, groups, fitted_rows, tmp_path):
    X, y, _ = make_rows()
    estimator = db.Regressor(**TINY)
    db.compare(estimator, X, y, methods="sgld", splits=splitter, groups=groups, folder=tmp_path)
    models = sorted((tmp_path / "models").iterdir())
    assert [db.load(path).summary()["rows"] for path in models] == fitted_rows


def test_quantiles_agree_with_the_interval_and_the_chance_above():
    X, y, _ = make_rows()
    fitted = db.Regressor(**TINY).fit(X, y)
    columns = fitted.predict_uncertainty(X, quantiles=[0.95, 0.3], above=0.0)
    assert list(columns)[-3:] == ["q0.95", "q0.3", "p_above"]
    assert columns["q0.95"] == pytest.approx(columns["upper"])
    chance = fitted.predict_draws(X[:1]).uncertainty(above=columns["q0.3"][0])["p_above"]
    assert chance == pytest.approx([0.7])
    with pytest.raises(db.InputError, match="for regression"):
        db.Classifier(**TINY).fit(X, y > 0).predict_uncertainty(X, above=0.0)
