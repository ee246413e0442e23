"""CatBoost's and LightGBM's scores on a table, at their defaults and on one thread."""

import time
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from scipy.stats import norm

Scores = dict[str, float]


def encoded(table: pd.DataFrame) -> pd.DataFrame:
    """A date becomes days since 1970. Other text is a category, of which a gap is one level."""
    table = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        text = table[name].astype("string")
        if text.dropna().str.match(r"\d{4}-\d\d-\d\d").all():
            since = pd.to_datetime(text, utc=True) - pd.Timestamp(0, tz="UTC")
            table[name] = since / pd.Timedelta(days=1)
        else:
            table[name] = text.fillna("missing").astype(str).astype("category")
    # LightGBM refuses some characters in a column's name.
    return table.set_axis([f"x{k}" for k in range(table.shape[1])], axis=1)


def normal_crps(mean: Any, variance: Any, actual: Any) -> float:
    """Gneiting and Raftery (2007), section 4.2."""
    z = (actual - mean) / np.sqrt(variance)
    standard = z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - 1 / np.sqrt(np.pi)
    return float(np.mean(np.sqrt(variance) * standard))


def score(peer: str, table: pd.DataFrame, target: str, classifies: bool, tested: Any) -> Scores:
    """`tested` marks the test rows. The seconds are those of the default loss."""
    X = encoded(table.drop(columns=target))
    y = (table[target].astype("category").cat.codes if classifies else table[target]).to_numpy()
    options = {
        "thread_count": 1,
        "verbose": False,
        "allow_writing_files": False,
        "cat_features": list(X.select_dtypes("category")),
    }
    if peer == "catboost":
        kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
        model = kind(**options)
    else:
        kind = lightgbm.LGBMClassifier if classifies else lightgbm.LGBMRegressor
        model = kind(n_jobs=1, verbose=-1)

    start = time.process_time()
    model.fit(X[~tested], y[~tested])
    scores = {"seconds": time.process_time() - start}
    actual = y[tested]
    if classifies:
        given = model.predict_proba(X[tested])[np.arange(len(actual)), actual]
        return scores | {"loss": float(-np.log(given).mean())}
    scores["rmse"] = float(np.sqrt(np.mean((model.predict(X[tested]) - actual) ** 2)))
    if peer == "catboost":
        model = catboost.CatBoostRegressor(loss_function="RMSEWithUncertainty", **options)
        mean, variance = model.fit(X[~tested], y[~tested]).predict(X[tested], thread_count=1).T
        scores["loss"] = normal_crps(mean, variance, actual)
    return scores
