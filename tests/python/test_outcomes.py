"""Intervals, calibration and the report for hand-written models, against SciPy."""

import pickle

import numpy as np
import pytest
from scipy import stats

import dubito as db

# For each: the distribution given a number, and the same in SciPy.
FAMILIES = {
    "gamma": (lambda m: db.Gamma(3, db.exp(-m)), lambda m: stats.gamma(3, scale=np.exp(m))),
    "beta": (lambda m: db.Beta(db.exp(m), 2), lambda m: stats.beta(np.exp(m), 2)),
    "log-normal": (lambda m: db.LogNormal(m, 0.5), lambda m: stats.lognorm(0.5, scale=np.exp(m))),
    "weibull": (
        lambda m: db.Weibull(2, db.exp(m)),
        lambda m: stats.weibull_min(2, scale=np.exp(m)),
    ),
    "truncated": (
        lambda m: db.Truncated(db.Normal(m, 1), 0.5),
        lambda m: stats.truncnorm(0.5 - m, np.inf, m),
    ),
    "binomial": (
        lambda m: db.Binomial(12, db.sigmoid(m)),
        lambda m: stats.binom(12, stats.logistic.cdf(m)),
    ),
    "beta-binomial": (
        lambda m: db.BetaBinomial(9, db.exp(m), 2),
        lambda m: stats.betabinom(9, np.exp(m), 2),
    ),
}


def with_shifts(family, shifts=(0.0,), observed=0.5, shape=()):
    """A posterior of y ~ family(x + shift) whose draws of the shift are these."""
    model = db.Model()
    model.random("y", family(model.input("x") + model.random("shift", db.Normal(0, 1))), shape)
    chain = db.Inference(model, {"x": [0.0], "y": [observed]}, "metropolis", chains=1)
    for shift in shifts:
        chain.set("shift", shift)
        chain.keep()
    return chain.posterior()


@pytest.mark.parametrize("name", FAMILIES)
def test_intervals_moments_and_ranks_are_those_of_the_mixture(name):
    family, exact = FAMILIES[name]
    is_count = "binomial" in name
    shifts, x = np.linspace(-0.6, 0.6, 7), np.array([-0.5, 0.4, 1.5])
    predictive = with_shifts(family, shifts, 1 if is_count else 0.7).predict({"x": x})
    draws = exact(x + shifts[:, None])
    found = predictive.uncertainty(level=0.8, above=0.6)
    for end, chance in (("lower", 0.1), ("upper", 0.9)):
        assert (draws.cdf(found[end]).mean(0) > chance - 0.005).all()
        assert (draws.cdf(found[end] - is_count).mean(0) < chance + 0.005).all()
        assert not is_count or (found[end] % 1 == 0).all()
    assert found["p_above"] == pytest.approx(draws.sf(0.6).mean(0), abs=0.005)
    assert found["mean"] == pytest.approx(draws.mean().mean(0), rel=0.005)
    assert found["aleatoric_variance"] == pytest.approx(draws.var().mean(0), rel=0.05)
    assert found["epistemic_variance"] == pytest.approx(draws.mean().var(0), rel=0.15)
    y = found["upper"]
    ranks = predictive.pit(y)
    assert (ranks < draws.cdf(y).mean(0) + 0.005).all()
    assert (ranks > draws.cdf(y - is_count).mean(0) - 0.005).all()


def test_an_interval_may_end_on_a_censored_bound_or_cross_a_gap():
    censored = with_shifts(lambda m: db.Censored(db.Normal(m, 1), 0)).predict({"x": [0.0]})
    found = censored.uncertainty()
    assert (found["lower"], found["upper"]) == (0, pytest.approx(1.645, abs=0.005))

    def apart(m):
        return db.Mixture(np.log([0.25, 0.75]), db.Normal(m + np.array([-10, 10]), 1))

    found = with_shifts(apart).predict({"x": [0.0]}).uncertainty(level=0.75)
    assert found["lower"] == pytest.approx(-10, abs=0.03)
    assert found["upper"] == pytest.approx(10 + stats.norm.ppf(5 / 6), abs=0.03)


def test_each_element_of_a_vector_has_its_own_interval():
    logits = np.log([0.1, 0.3, 0.6])
    posterior = with_shifts(lambda m: db.Multinomial(20, logits * (1 + m)), observed=[2, 6, 12])
    found = posterior.predict({"x": [0.0]}).uncertainty(level=0.8)
    ends = stats.binom(20, np.exp(logits)).interval(0.8)
    np.testing.assert_array_equal([found["lower"][0], found["upper"][0]], ends)
    scores = posterior.evaluate({"x": [0.0, 0], "y": [[2, 6, 12], [1, 1, 18]]})
    exact = stats.multinomial(20, np.exp(logits)).logpmf([[2, 6, 12], [1, 1, 18]])
    assert scores["nll"] == pytest.approx(-exact.mean())
    assert list(scores["targets"]) == ["y[0]", "y[1]", "y[2]"]


def counts(rows, seed, spread=0.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return {"x": x, "y": random.binomial(12, stats.logistic.cdf(random.normal(x, spread)))}


def test_the_verdict_passes_a_true_model_of_counts_and_fails_an_overdispersed_one(tmp_path):
    posterior = with_shifts(FAMILIES["binomial"][0], observed=1)
    data = counts(600, 0)
    scores = posterior.evaluate(data, threads=1)
    assert scores["coverage"] > 0.93
    assert scores["randomised_coverage"] == pytest.approx(0.9, abs=0.035)
    assert "Its intervals are calibrated, as far as" in " ".join(scores.verdict)
    assert posterior.evaluate(data, threads=3)["crps"] == scores["crps"]
    scores.save_report(tmp_path / "report.html")
    assert "Ranks (PIT)" in (tmp_path / "report.html").read_text()
    assert "It is overconfident." in " ".join(posterior.evaluate(counts(200, 1, 1)).verdict)


def test_calibration_restores_coverage_with_whole_numbers_and_is_saved():
    posterior = with_shifts(FAMILIES["binomial"][0], observed=1)
    calibrated = pickle.loads(pickle.dumps(posterior.calibrate(counts(400, 2, 1.5))))
    test = counts(400, 3, 1.5)
    scores = calibrated.evaluate(test)
    assert scores["randomised_coverage"] == pytest.approx(0.9, abs=0.06)
    assert scores["coverage"] > 0.84 > posterior.evaluate(test)["coverage"]
    found = calibrated.predict({"x": [-1.0, 0, 2]}).uncertainty(level=0.99)
    assert set(found["lower"]) | set(found["upper"]) <= set(range(13))


def test_a_bernoulli_is_tempered_and_scored_as_classes():
    posterior = with_shifts(lambda m: db.Bernoulli(db.sigmoid(3 * m)), observed=[0, 1], shape=2)
    random = np.random.default_rng(4)
    x = random.normal(size=2000)
    data = {"x": x, "y": random.random((2000, 2)) < stats.logistic.cdf(x)[:, None]}
    calibrated = pickle.loads(pickle.dumps(posterior.calibrate(data)))
    assert calibrated.info()["calibration"]["temperature"] == pytest.approx(3, rel=0.15)
    found = calibrated.predict({"x": [1.0]}).uncertainty()
    assert found["p_1"] == pytest.approx(np.full((1, 2), stats.logistic.cdf(1)), abs=0.03)
    assert found["set"].shape == (1, 2)
    assert calibrated.evaluate(data)["rows"] == 4000


def test_missing_outcomes_are_left_out():
    posterior = with_shifts(FAMILIES["gamma"][0])
    data = {"x": [0.0, 1, 2], "y": [1.0, np.nan, 9]}
    known = {"x": [0.0, 2], "y": [1.0, 9]}
    assert posterior.evaluate(data)["crps"] == pytest.approx(posterior.evaluate(known)["crps"])
    assert posterior.evaluate(data, "log-likelihood") == posterior.evaluate(known, "log-likelihood")
    assert set(posterior.check(data, len).replicated) == {2}
    assert posterior.calibrate(data).info()["calibration"]["rows"] == 2
    with pytest.raises(db.InputError, match="nothing to score"):
        posterior.evaluate({"x": [0.0], "y": [np.nan]})


def test_each_element_of_a_site_with_no_rows_counts_as_one():
    model, y = db.Model(), np.array([0.5, 2, 1, 4])
    model.random("y", db.Exponential(model.random("rate", db.Gamma(2, 1))), 4)
    scores = db.fit(model, {"y": y}).evaluate({"y": y})
    assert scores["rows"] == 4
    assert scores["nll"] == pytest.approx(-stats.lomax(6, scale=8.5).logpdf(y).mean(), abs=0.02)


def test_moments_by_quadrature_span_all_the_draws():
    shifts = np.linspace(-1, 1, 300)
    ours, theirs = FAMILIES["truncated"]
    found = with_shifts(ours, shifts, observed=1).predict({"x": [0.0, 2.0]}).uncertainty()
    exact = theirs(np.array([[0], [2]]) + shifts)
    assert found["mean"] == pytest.approx(exact.mean().mean(1), rel=1e-3)
    assert found["aleatoric_variance"] == pytest.approx(exact.var().mean(1), rel=1e-3)
    assert found["epistemic_variance"] == pytest.approx(exact.mean().var(1), rel=1e-2)


@pytest.mark.parametrize("missing", [[], [0, 7, 8]])
def test_a_whole_normal_vector_is_judged_an_element_at_a_time(missing):
    lags = np.abs(np.arange(60)[:, None] - np.arange(60))
    covariance = 0.95**lags
    y = np.random.default_rng(0).multivariate_normal(np.zeros(60), covariance)
    y[missing] = np.nan
    model = db.Model()
    model.random("y", db.MultivariateNormal(model.random("mu", db.Normal(0, 1)), covariance))
    posterior = db.fit(model, {"y": y}, "map")
    scores = posterior.evaluate({"y": y})

    known = ~np.isnan(y)
    joint = stats.multivariate_normal(cov=covariance[known][:, known])
    assert scores["rows"] == known.sum()
    log_density = joint.logpdf(y[known] - posterior.sample("mu")[0])
    assert scores["nll"] == pytest.approx(-log_density / known.sum())
    assert "is better than guessing" in scores.verdict[0]
    with pytest.raises(db.InputError, match="observed as a whole"):
        posterior.calibrate({"y": y})


def test_bounds_that_follow_the_outcomes_mislead_neither_verdict_nor_calibration(tmp_path):
    rng = np.random.default_rng(0)
    x, limit = rng.normal(size=150), rng.uniform(0.5, 2, 150)
    time = np.minimum(rng.exponential(np.exp(x)), limit)
    model = db.Model()
    rate = db.exp(model.random("slope", db.Normal(0, 2)) * model.input("x"))
    upper = db.where(model.input("open"), np.inf, model.input("limit"))
    model.random("time", db.Censored(db.Exponential(rate), upper=upper))
    known = {"x": x, "time": time, "limit": limit, "open": np.zeros(150)}
    inferred = known | {"open": time < limit}
    posterior = db.fit(model, inferred, "map")

    sound, biased = posterior.evaluate(known), posterior.evaluate(inferred)
    assert biased["nll"] == pytest.approx(sound["nll"])
    assert biased["randomised_coverage"] == pytest.approx(sound["randomised_coverage"], abs=0.01)
    assert "is better than guessing" in sound.verdict[0] and "biased" not in str(sound.verdict)
    assert "guessing" not in str(biased.verdict) and "biased" in biased.verdict[-1]
    biased.save_report(tmp_path / "report.html")
    posterior.calibrate(known)
    with pytest.raises(db.InputError, match="only the censored rows"):
        posterior.calibrate(inferred)


@pytest.mark.parametrize("classes", [False, True])
def test_a_model_with_no_inputs_is_judged_by_its_calibration(classes, tmp_path):
    y = np.random.default_rng(0).normal(size=300)
    model = db.Model()
    mu = model.random("mu", db.Normal(0, 1))
    model.random_per_row("y", db.Bernoulli(db.sigmoid(mu)) if classes else db.Normal(mu, 1))
    data = {"y": y > 0 if classes else y}
    scores = db.fit(model, data, "map").evaluate(data)
    assert len(scores.verdict) == 1 and "calibrated, as far as" in scores.verdict[0]
    scores.save_report(tmp_path / "report.html")
