import numpy as np
import pytest

import dubito as db


@pytest.mark.parametrize("likelihood", ["mixture", "gamma", "log-normal", "tweedie"])
def test_the_draws_of_a_skewed_target_agree_with_its_predictions(likelihood):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2))
    y = np.exp(1 + 0.4 * X[:, 0] + 0.5 * random.normal(size=400))
    fitted = db.Regressor(likelihood=likelihood, steps=1000, keep=50).fit(X, y)
    draws = fitted.predict_draws(X)
    assert draws.family == likelihood
    assert np.allclose(draws.means().mean(axis=0), fitted.predict(X), rtol=1e-4)
    sample = draws.sample()
    assert sample.min() >= 0
    assert sample.mean() == pytest.approx(draws.means().mean(), rel=0.03)
    assert np.isfinite(draws.log_prob(y)).all()
