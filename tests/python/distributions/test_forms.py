"""Truncated, censored and zero-inflated distributions, against SciPy and quadrature."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import dubito as db

inf = np.inf

# A family, SciPy's, and ranges, of which the last mostly lie where the mass underflows.
CONTINUOUS = [
    (db.Normal(1, 2), stats.norm(1, 2), [(-inf, 0), (-1, 4), (-201, -200), (100, inf)]),
    (db.StudentT(3.5, 1, 2), stats.t(3.5, 1, 2), [(1, inf), (-2, 1), (1e100, 2e100)]),
    (db.StudentT(3000, 0, 1), stats.t(3000), [(-61, -60)]),
    (db.Cauchy(1, 3), stats.cauchy(1, 3), [(-5, 2), (-1e13, -1e12)]),
    (db.Laplace(-1, 0.7), stats.laplace(-1, 0.7), [(0, 3), (400, 401)]),
    (db.HalfNormal(2), stats.halfnorm(0, 2), [(0, 1), (100, 101)]),
    (db.HalfCauchy(2), stats.halfcauchy(0, 2), [(0, 7), (1e9, 1e10)]),
    (db.HalfStudentT(5, 2), stats.t(5, 0, 2), [(1, 3), (1e70, 2e70)]),
    (db.LogNormal(0.3, 0.1), stats.lognorm(0.1, scale=np.exp(0.3)), [(1, 2), (0.01, 0.011)]),
    (db.Exponential(2.5), stats.expon(0, 0.4), [(1, inf), (1000, 1001)]),
    (db.Gamma(0.3, 2), stats.gamma(0.3, scale=0.5), [(0.1, 2), (500, 501)]),
    (db.Gamma(900, 3), stats.gamma(900, scale=1 / 3), [(290, 330), (40, 41), (1200, 1201)]),
    (db.InverseGamma(3.5, 2), stats.invgamma(3.5, scale=2), [(1, 9), (0.001, 0.00101)]),
    (db.Weibull(1.7, 3), stats.weibull_min(1.7, scale=3), [(2, inf), (300, 301)]),
    (db.Uniform(-1, 3), stats.uniform(-1, 4), [(0, 2)]),
    (db.Beta(700, 900), stats.beta(700, 900), [(0.4, 0.45), (0.05, 0.051), (0.95, 0.951)]),
]

COUNTS = [
    (db.Poisson(3.5), stats.poisson(3.5), [(1, inf), (2, 2), (400, inf)]),
    (db.Poisson(1500), stats.poisson(1500), [(1400, 1550), (0, 30)]),
    (db.Poisson(1e-6), stats.poisson(1e-6), [(1, inf)]),
    (db.Bernoulli(0.3), stats.bernoulli(0.3), [(1, 1)]),
    (db.Binomial(2000, 0.4), stats.binom(2000, 0.4), [(780, 900), (0, 10), (1990, inf)]),
    (db.NegativeBinomial(6, 0.5), stats.nbinom(0.5, 0.5 / 6.5), [(1, 30), (9000, inf)]),
    (db.BetaBinomial(300, 40, 2), stats.betabinom(300, 40, 2), [(280, 299), (0, 9)]),
    (db.Categorical(np.log([0.1, 0.2, 0.3, 0.4])), stats.randint(0, 4), [(1, 2)]),
]


def cases(table):
    return [(ours, law, *bounds) for ours, law, ranges in table for bounds in ranges]


@pytest.mark.parametrize(("ours", "law", "lower", "upper"), cases(CONTINUOUS))
def test_a_truncated_density_matches_quadrature(ours, law, lower, upper):
    cut = db.Truncated(ours, lower, upper)
    draws = cut.sample(2000)
    centre, unit = np.median(draws), np.subtract(*np.quantile(draws, [0.75, 0.25]))

    def integral(power, end=upper):
        def integrand(z):
            return z**power * np.exp(law.logpdf(centre + unit * z) - law.logpdf(centre))

        return integrate.quad(integrand, (lower - centre) / unit, (end - centre) / unit)[0]

    mass = integral(0)
    assert db.compute(cut.log_prob(centre)) == pytest.approx(-np.log(mass * unit), abs=1e-7)
    mean = integral(1) / mass
    assert (db.compute(cut.mean) - centre) / unit == pytest.approx(mean, abs=1e-6)
    assert db.compute(cut.variance) / unit**2 == pytest.approx(integral(2) / mass - mean**2, 1e-5)
    assert lower <= draws.min() and draws.max() <= upper
    for share in (0.1, 0.5, 0.9):
        error = np.sqrt(share * (1 - share) / len(draws))
        assert integral(0, np.quantile(draws, share)) / mass == pytest.approx(share, abs=4 * error)


@pytest.mark.parametrize(("ours", "law", "lower", "upper"), cases(COUNTS))
def test_truncated_counts_match_their_sums(ours, law, lower, upper):
    cut = db.Truncated(ours, lower, upper)
    k = np.arange(lower, min(upper, law.support()[1], lower + 1000) + 1)
    logs = np.log(k + 1) if ours.support == "classes" else law.logpmf(k)
    logs = special.log_softmax(logs)
    assert db.compute(cut.log_prob(k)) == pytest.approx(logs, abs=1e-8)
    assert db.compute(cut.log_prob(lower - 1)) == -inf
    mean = np.exp(logs) @ k
    variance = np.exp(logs) @ (k - mean) ** 2
    assert db.compute(cut.mean) == pytest.approx(mean, rel=1e-8)
    assert db.compute(cut.variance) == pytest.approx(variance, rel=1e-3, abs=1e-9)
    draws = cut.sample(4000)
    assert np.isin(draws, k).all()
    assert abs(draws.mean() - mean) <= 4 * np.sqrt(variance / 4000) + 1e-12


def test_a_heavy_tail_that_is_left_uncut_has_no_moments():
    half = db.Truncated(db.Cauchy(0, 1), 0)
    assert (db.compute(half.mean), db.compute(half.variance)) == (inf, inf)
    below = db.Truncated(db.StudentT(1.5, 0, 1), upper=0)
    assert np.isfinite(db.compute(below.mean)) and db.compute(below.variance) == inf


def test_forms_nest():
    weights, laws = np.array([0.3, 0.7]), stats.norm([0, 4], [1, 2])
    mixture = db.Mixture(np.log(weights), db.Normal([0, 4], [1, 2]))

    def above(x):
        return weights @ laws.sf(x)

    seen = db.Censored(db.Truncated(db.Truncated(mixture, 0.5), -3, 9), upper=6)
    wanted = np.array([weights @ laws.pdf(2), above(6) - above(9)]) / (above(0.5) - above(9))
    assert np.exp(db.compute(seen.log_prob([2, 6]))) == pytest.approx(wanted)
    draws = seen.sample(20_000)
    assert (draws == 6).mean() == pytest.approx(wanted[1], abs=0.01)
    assert draws.mean() == pytest.approx(db.compute(seen.mean), abs=0.05)
    assert draws.var() == pytest.approx(db.compute(seen.variance), rel=0.04)

    masses = 0.4 * np.eye(4)[0] + 0.6 * stats.poisson(2).pmf(range(4))
    counts = db.ZeroInflated(0.4, db.Poisson(2))
    cut, capped = db.Truncated(counts, upper=3), db.Censored(counts, upper=3)
    assert np.exp(db.compute(cut.log_prob(np.arange(4)))) == pytest.approx(masses / masses.sum())
    assert np.exp(db.compute(capped.log_prob(3))) == pytest.approx(1 - masses[:3].sum())


def test_float32_data_on_a_bound_is_censored():
    short = float(np.float32(0.7))
    assert short < 0.7
    density = db.Censored(db.Normal(0, 1), upper=0.7).log_prob(short)
    assert db.compute(density) == pytest.approx(stats.norm.logsf(0.7))


def unlike_entries():
    return db.Ordered(db.Normal([0, 1], db.Model().random("tau", db.HalfNormal(1))), 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: db.Truncated(db.Normal(0, 1), 2, 1), "upper bound less the lower is -1"),
        (lambda: db.Truncated(db.Gamma(2, 1), upper=-1), "must take in part of the support"),
        (lambda: db.Truncated(db.Dirichlet([1, 2]), 0), "must be a scalar"),
        (lambda: db.Truncated(db.Censored(db.Normal(0, 1), 0), 1), "Truncate first"),
        (lambda: db.Censored(db.Poisson(1), upper=2.5), "must be a whole number"),
        (lambda: db.Censored(db.Censored(db.Normal(0, 1), 0), 1), "is censored already"),
        (lambda: db.Censored(db.Flat(), 0), "no probabilities"),
        (lambda: db.ZeroInflated(2, db.Poisson(1)), "ZeroInflated: the probability is 2"),
        (lambda: db.OrderedLogistic(0, [1, 0]), "gap between two cutpoints is -1"),
        (lambda: db.Multinomial(2.5, [0, 0]), "number of trials is 2.5"),
        (lambda: db.LKJ(1, 1), "the size is 1"),
        (lambda: db.covariance_matrix([1, 2], np.eye(3)), r"must be \[n\] and \[n, n\]"),
        (lambda: db.Ordered(db.Uniform([0, 1], 5), 2), "must share their bounds"),
        (unlike_entries, 'cannot depend on "tau"'),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(db.InputError, match=message):
        make()
