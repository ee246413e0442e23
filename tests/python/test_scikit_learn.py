import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import dubito as db
from samples import QUICK, make_blobs

UNMET = {
    "check_sample_weight_equivalence_on_dense_data": "the fit is stochastic and weights are "
    "relative, so a whole weight does not give exactly the fit of so many repeats"
}


@pytest.mark.filterwarnings("ignore::dubito.DataWarning")
@parametrize_with_checks(
    [db.Classifier(**QUICK), db.Regressor(**QUICK)], expected_failed_checks=lambda _: UNMET
)
def test_passes_the_checks_of_check_estimator(estimator, check):
    check(estimator)


def test_a_grid_search_reaches_the_methods_own_options():
    grid = {"classifier__method_options": [{"learning_rate": 1e-7}, {"learning_rate": 0.01}]}
    pipeline = make_pipeline(StandardScaler(), db.Classifier("map", **QUICK))
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss").fit(*make_blobs(90))
    assert search.best_params_ == {"classifier__method_options": {"learning_rate": 0.01}}
    assert search.best_estimator_[-1].summary()["options"]["learning-rate"] == 0.01


def test_cross_validates_a_frame_with_text_and_gaps(houses):
    estimator = TransformedTargetRegressor(db.Regressor(**QUICK), func=np.log, inverse_func=np.exp)
    assert cross_val_score(estimator, *houses, cv=2).min() > 0.9


def test_a_pickle_keeps_the_labels_the_calibration_and_the_scores():
    X, y = make_blobs(150)
    fitted = db.Classifier(holdout=0.3, **QUICK).fit(X, y.astype(np.int8))
    copy = pickle.loads(pickle.dumps(fitted))
    assert copy.classes_.dtype == np.int8
    assert copy.holdout_scores_["nll"] == fitted.holdout_scores_["nll"]
    assert (
        copy.predict_uncertainty(X)["set"].tolist() == fitted.predict_uncertainty(X)["set"].tolist()
    )
    assert not hasattr(clone(copy), "posterior_")


def test_the_seed_alone_decides_the_fit():
    X, y = make_blobs(60)

    def chances(**options):
        return db.Classifier(**QUICK | {"chains": 2} | options).fit(X, y).predict_proba(X)

    assert np.array_equal(chances(threads=2), chances())
    assert not np.array_equal(chances(random_state=1), chances())
    assert not np.array_equal(chances(random_state=None), chances(random_state=None))
