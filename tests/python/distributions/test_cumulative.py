"""Cumulative probabilities, and censoring within an interval, against SciPy and quadrature."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

import dubito as db

POINTS = np.array([-np.inf, -1, 0, 0.3, 1, 2.5, 4, 9, np.inf])
CUTS = np.array([-1, 0.5, 2])


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (db.StudentT(3, 1, 2), stats.t(3, 1, 2)),
        (db.Weibull(1.5, 2), stats.weibull_min(1.5, scale=2)),
        (db.Beta(2, 3), stats.beta(2, 3)),
        (db.Poisson(3), stats.poisson(3)),
        (db.Binomial(4, 0.3), stats.binom(4, 0.3)),
        (db.BetaBinomial(5, 2, 3), stats.betabinom(5, 2, 3)),
        (db.Truncated(db.Normal(0, 1), 0, 3), stats.truncnorm(0, 3)),
        (
            db.OrderedLogistic(0, CUTS),
            stats.rv_discrete(values=(range(4), np.diff([0, *special.expit(CUTS), 1]))),
        ),
    ],
)
def test_probabilities_match_scipy(ours, theirs):
    below = theirs.cdf(POINTS)
    assert db.compute(db.cdf(ours, POINTS)) == pytest.approx(below)
    assert np.exp(db.compute(db.log_cdf(ours, POINTS))) == pytest.approx(below)
    assert np.exp(db.compute(db.log_survival(ours, POINTS))) == pytest.approx(1 - below)
    between = db.compute(db.log_prob_between(ours, POINTS[:, None], POINTS))
    assert np.exp(between) == pytest.approx(np.maximum(below - below[:, None], 0))


def test_far_tails_keep_their_digits():
    normal = db.Normal(0, 1)
    for value in db.log_cdf(normal, -60), db.log_survival(normal, 60):
        assert db.compute(value) == pytest.approx(stats.norm.logsf(60))
    assert db.compute(db.log_prob_between(normal, 60, 61)) == pytest.approx(stats.norm.logsf(60))


def test_only_scalars_have_them():
    with pytest.raises(db.InputError, match="cdf: the dirichlet has no cumulative"):
        db.cdf(db.Dirichlet([1, 1]), 0.5)
    with pytest.raises(db.InputError, match="log_cdf"):
        db.log_cdf(db.Normal([0, 1], 1), [1, 2, 3])


def test_exact_interval_and_right_censored_rows_give_the_exact_posterior():
    time = np.array([1.2, 3.5, np.nan, np.nan, np.nan, np.nan, np.nan])
    after = np.array([1.2, 3.5, 0, 2, 1, 4, 6])
    by = np.array([1.2, 3.5, 1, 3, 5, np.inf, np.inf])
    model = db.Model()
    lifetime = db.Weibull(1.5, db.exp(model.random("log_scale", db.Normal(0, 2))))
    model.random_per_row("time", lifetime)
    lower = model.input("after")
    upper = db.where(model.input("ended"), model.input("by"), np.inf)
    model.factor("ranges", db.where(lower < upper, db.log_prob_between(lifetime, lower, upper), 0))
    data = {"time": time, "after": after, "by": np.nan_to_num(by, posinf=0), "ended": by < np.inf}
    posterior = pickle.loads(pickle.dumps(db.fit(model, data)))

    grid = np.linspace(0, 4, 2001)
    exact = stats.weibull_min(1.5, scale=np.exp(grid)[:, None])
    weights = exact.pdf(time[:2]).prod(1) * (exact.sf(after[2:]) - exact.sf(by[2:])).prod(1)
    weights *= stats.norm.pdf(grid, 0, 2)
    mean = np.average(grid, weights=weights)
    sd = np.average((grid - mean) ** 2, weights=weights) ** 0.5
    draws = posterior.sample("log_scale")
    assert draws.mean() == pytest.approx(mean, abs=0.1 * sd)
    assert draws.std() == pytest.approx(sd, rel=0.1)
    assert posterior.predict().family == "weibull"
