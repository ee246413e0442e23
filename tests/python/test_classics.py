import math

import numpy as np
import pytest

import dubito as db


def test_pbp_gives_the_exact_posterior_of_a_slope():
    random = np.random.default_rng(0)
    x = random.normal(size=50)
    y = 2 * x + random.normal(size=50)
    model = db.Model()
    slope = model.random("slope", db.Normal(0, 1))
    model.random("y", db.Normal(slope * model.input("x"), 1))
    draws = db.fit(model, {"x": x, "y": y}, "pbp").sample("slope", draws=4000)
    precision = 1 + x @ x
    assert draws.mean() == pytest.approx(x @ y / precision, abs=0.01)
    assert draws.std() == pytest.approx(precision**-0.5, rel=0.04)


def test_the_estimators_take_both_methods(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2))
    y = np.abs(X[:, 0]) + 0.2 * random.normal(size=200)
    filtered = db.Regressor(method="pbp").fit(X, y)
    assert filtered.score(X, y) > 0.8
    assert filtered.posterior_.description_length is None
    assert filtered.posterior_.hyperparameters["prior_shape"][0] > 6

    # Labels that are a coin's cannot be sent in less than a bit each.
    coded = db.Classifier(method="mdl", steps=1000).fit(X, random.integers(2, size=200))
    coded.save(tmp_path / "m.dubito")
    bits = db.Posterior.load(tmp_path / "m.dubito").description_length
    assert bits.total == pytest.approx(-coded.posterior_.elbo / math.log(2))
    assert bits.total > 195
    assert bits.misfits == pytest.approx(200, abs=15)
    assert coded.summary()["description_length"]["weights"] == bits.weights
