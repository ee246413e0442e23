"""Write what SciPy says of each distribution, as the table that tests/distributions checks.

Usage: scipy_table.py > tests/distributions/scipy_table.cc
"""

import math
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

Array = Any
BINS = 16
FALSE_ALARM = 1e-5


@dataclass
class Row:
    """One distribution. Draws are tested along `direction`, where their law is `cdf`."""

    name: str
    parameters: list[Array]
    points: Array
    log_prob: Callable[[Array], float]
    moments: tuple[Array, Array] | None
    cdf: Callable[[Array], Array]
    edges: Array
    direction: Array = 1


def edges_of(law: Any) -> Array:
    """Cut a law into equal bins, and two narrow ones in the tails."""
    return np.unique(law.ppf([0.002, *np.arange(1, BINS) / BINS, 0.998]))


def plain(name: str, parameters: list[Array], law: Any, outside: tuple[float, ...] = ()) -> Row:
    log_prob = law.logpmf if hasattr(law.dist, "pmf") else law.logpdf
    points = [*law.ppf([0.01, 0.4, 0.95]), *outside]
    return Row(name, parameters, points, log_prob, law.stats("mv"), law.cdf, edges_of(law))


def continuous() -> Iterator[Row]:
    negative = (-0.5,)
    yield plain("Normal", [1, 2], stats.norm(1, 2))
    yield plain("StudentT", [4.5, 1, 2], stats.t(4.5, 1, 2))
    yield plain("StudentT", [1.5, -3, 0.5], stats.t(1.5, -3, 0.5))
    yield plain("Cauchy", [1, 3], stats.cauchy(1, 3))
    yield plain("Laplace", [-1, 0.7], stats.laplace(-1, 0.7))
    yield plain("HalfNormal", [2], stats.halfnorm(0, 2), negative)
    yield plain("LogNormal", [0.3, 0.8], stats.lognorm(0.8, scale=math.exp(0.3)), negative)
    yield plain("Exponential", [2.5], stats.expon(0, 1 / 2.5), negative)
    yield plain("Gamma", [25, 4], stats.gamma(25, scale=1 / 4), negative)
    yield plain("Gamma", [0.3, 2], stats.gamma(0.3, scale=1 / 2), negative)
    yield plain("InverseGamma", [3.5, 2], stats.invgamma(3.5, scale=2), negative)
    yield plain("Weibull", [1.7, 3], stats.weibull_min(1.7, scale=3), negative)
    yield plain("Weibull", [0.6, 2], stats.weibull_min(0.6, scale=2))
    yield plain("Uniform", [-1, 2.5], stats.uniform(-1, 3.5), (-1.1, 2.6))
    yield plain("Beta", [2, 5], stats.beta(2, 5), (-0.1, 1.1))
    yield plain("Beta", [0.4, 0.7], stats.beta(0.4, 0.7))

    half_cauchy = plain("HalfCauchy", [3], stats.halfcauchy(0, 3), negative)
    half_cauchy.moments = (math.inf, math.nan)
    yield half_cauchy

    t = stats.t(5, 0, 2)
    mean = t.expect(abs, epsabs=1e-13, epsrel=1e-13)
    yield Row(
        "HalfStudentT",
        [5, 2],
        [0.1, 1.5, 9, -1],
        lambda x: t.logpdf(x) + math.log(2) if x >= 0 else -math.inf,
        (mean, t.var() - mean**2),
        lambda x: 2 * t.cdf(x) - 1,
        np.unique(abs(edges_of(t)).round(6))[1:],
    )


def discrete() -> Iterator[Row]:
    yield plain("Bernoulli", [0.3], stats.bernoulli(0.3), (2, 0.5))
    yield plain("Binomial", [12, 0.35], stats.binom(12, 0.35), (13, -1, 2.5))
    yield plain("Binomial", [900, 0.6], stats.binom(900, 0.6))
    yield plain("Poisson", [2.5], stats.poisson(2.5), (-1, 0.5))
    yield plain("Poisson", [800], stats.poisson(800))
    yield plain("NegativeBinomial", [6, 2.5], stats.nbinom(2.5, 2.5 / 8.5), (-1,))
    logits = [0.5, -1, 2, 0]
    classes = stats.rv_discrete(values=(range(4), special.softmax(logits)))()
    yield plain("Categorical", [logits], classes, (4,))
    yield plain("BetaBinomial", [14, 0.8, 2.5], stats.betabinom(14, 0.8, 2.5), (15, -1))
    cutpoints = np.array([-1, 0.2, 2.5])
    masses = np.diff([0, *stats.logistic(0.7).cdf(cutpoints), 1])
    grades = stats.rv_discrete(values=(range(4), masses))()
    yield plain("OrderedLogistic", [0.7, cutpoints], grades, (4,))


def vectors() -> Iterator[Row]:
    concentration = [0.6, 2, 4]
    dirichlet = stats.dirichlet(concentration)
    share = stats.beta(4.6, 2)
    yield Row(
        "Dirichlet",
        [concentration],
        [[0.2, 0.3, 0.5], [0.01, 0.9, 0.09], [0.2, 0.3, 0.6]],
        lambda x: dirichlet.logpdf(x) if math.isclose(sum(x), 1) else -math.inf,
        (dirichlet.mean(), dirichlet.var()),
        share.cdf,
        edges_of(share),
        [1, 0, 1],
    )

    location = np.array([1, -2, 0.5])
    covariance = np.array([[2, 0.9, -0.4], [0.9, 1, 0.2], [-0.4, 0.2, 3]])
    direction = np.array([1, -2, 0.5])
    along = stats.norm(location @ direction, math.sqrt(direction @ covariance @ direction))
    yield Row(
        "MultivariateNormal",
        [location, covariance],
        [[0, 0, 0], [1.5, -2.5, 3]],
        stats.multivariate_normal(location, covariance).logpdf,
        (location, covariance.diagonal()),
        along.cdf,
        edges_of(along),
        direction,
    )

    each = stats.gamma(3, scale=1 / 2)
    yield Row(
        "OrderedGamma",
        [3, 2],
        [[0.2, 1, 4], [1, 0.5, 2], [-1, 1, 2]],
        lambda x: each.logpdf(x).sum() + math.log(6) if x == sorted(x) else -math.inf,
        None,
        lambda x: stats.beta(2, 2).cdf(each.cdf(x)),
        each.ppf(np.arange(1, BINS) / BINS),
        [0, 1, 0],
    )


def counts_and_correlations() -> Iterator[Row]:
    logits = [0.5, -1, 1, 0]
    multinomial = stats.multinomial(20, special.softmax(logits))
    pair = stats.binom(20, multinomial.p[[0, 3]].sum())
    yield Row(
        "Multinomial",
        [20, logits],
        [[5, 1, 10, 4], [0, 0, 20, 0], [5, 1, 10, 5]],
        multinomial.logpmf,
        (multinomial.mean(), multinomial.cov().diagonal()),
        pair.cdf,
        edges_of(pair),
        [1, 0, 0, 1],
    )

    # SciPy has no LKJ. A Wishart with 2 c + n - 1 degrees of freedom has such a correlation, which
    # is independent of its diagonal d. With d = 1 the Jacobian between the two forms is 1.
    concentration, size = 1.7, 4
    freedom = 2 * concentration + size - 1
    wishart = stats.wishart(freedom, np.eye(size))
    each = stats.beta((freedom - 1) / 2, (freedom - 1) / 2, -1, 2)
    matrix = np.array(
        [[1, 0.5, -0.2, 0.1], [0.5, 1, 0.3, -0.4], [-0.2, 0.3, 1, 0.2], [0.1, -0.4, 0.2, 1]]
    )

    def log_prob(x: Array) -> float:
        if np.any(x.diagonal() != 1) or np.linalg.eigvalsh(x)[0] <= 0:
            return -math.inf
        return float(wishart.logpdf(x) - size * stats.chi2(freedom).logpdf(1))

    yield Row(
        "LKJ",
        [concentration],
        [matrix, 2 * matrix, 1.5 * np.eye(size) - 0.5],
        log_prob,
        (np.eye(size), each.var() * (1 - np.eye(size))),
        each.cdf,
        edges_of(each),
        np.eye(size * size)[3 * size + 2],
    )


def reweighted(name: str, parameters: list[Array], weights: Array) -> Row:
    """The counts from 0, with probabilities in proportion to `weights`."""
    law = stats.rv_discrete(values=(range(len(weights)), weights / weights.sum()))()
    return plain(name, parameters, law, (0, -1))


def forms() -> Iterator[Row]:
    k = np.arange(400)
    zero = k == 0
    yield reweighted("ZeroInflatedPoisson", [0.3, 4], 0.3 * zero + 0.7 * stats.poisson(4).pmf(k))
    counts = stats.nbinom(2.5, 2.5 / 8.5)
    positive = ~zero * counts.pmf(k) / counts.sf(0)
    yield reweighted("HurdleNegativeBinomial", [0.2, 6, 2.5], 0.2 * zero + 0.8 * positive)
    inside = (k >= 3) & (k <= 9)
    yield reweighted("TruncatedBinomial", [12, 0.35], inside * stats.binom(12, 0.35).pmf(k))
    masses = stats.betabinom(14, 0.8, 2.5).pmf(k)
    yield reweighted("TruncatedBetaBinomial", [14, 0.8, 2.5], inside * masses)
    clipped = np.bincount(np.clip(k, 3, 9), stats.poisson(5.5).pmf(k))
    yield reweighted("CensoredPoisson", [5.5], clipped)
    normal = plain("TruncatedNormal", [1, 2, 0.5, 6], stats.truncnorm(-0.25, 2.5, 1, 2), (0.4, 7))
    normal.moments = None  # They come from quadrature, which the Python tests check.
    yield normal

    gamma = stats.gamma(2.5, scale=2)
    mean = 0.7 * gamma.mean()
    yield Row(
        "HurdleGamma",
        [0.3, 2.5, 0.5],
        [0, 3, -1],
        lambda x: math.log(0.3) if x == 0 else math.log(0.7) + gamma.logpdf(x),
        (mean, 0.7 * gamma.moment(2) - mean**2),
        lambda x: 0.3 + 0.7 * gamma.cdf(x),
        [0, *edges_of(gamma)],
    )

    def censored(x: float) -> float:
        on_bounds = {3.0: gamma.logcdf(3), 9.0: gamma.logsf(9)}
        return float(on_bounds.get(x, gamma.logpdf(x) if 3 < x < 9 else -math.inf))

    edges = [3, 4, 5, 6, 7, 8, 8.999]
    yield Row("CensoredGamma", [2.5, 0.5], [3, 5, 9, 10], censored, None, gamma.cdf, edges)


def mixtures() -> Iterator[Row]:
    logits = np.array([0.2, -0.7, 1])
    weights = special.softmax(logits)

    def moments(law: Any) -> tuple[Array, Array]:
        mean = weights @ law.mean()
        return mean, weights @ (law.var() + (law.mean() - mean) ** 2)

    locations, scales = np.array([[-2, 1], [0, 3], [3, -1]]), np.array([[0.5], [1], [2]])
    normals = stats.norm(locations, scales)
    sums = stats.norm(locations.sum(axis=1), scales[:, 0] * math.sqrt(2))
    yield Row(
        "MixtureOfNormals",
        [logits, locations, scales],
        [[0, 0], [-2, 1.2], [40, -50]],
        lambda x: special.logsumexp(normals.logpdf(x).sum(axis=1), b=weights),
        moments(normals),
        lambda x: weights @ sums.cdf(x),
        np.arange(-4, 8),
        [1, 1],
    )

    rates = [0.5, 4, 12]
    poissons = stats.poisson(rates)
    yield Row(
        "MixtureOfPoissons",
        [logits, rates],
        [0, 3, 20, -1],
        lambda x: special.logsumexp(poissons.logpmf(x), b=weights),
        moments(poissons),
        lambda x: weights @ poissons.cdf(x),
        np.arange(20),
    )


def numbers(values: Array) -> str:
    names = {"inf": "infinity", "-inf": "-infinity", "nan": "undefined"}
    words = (f"{value:.17g}" for value in np.ravel(values).astype(float))
    return "{" + ", ".join(names.get(word, word) for word in words) + "}"


def tensors(values: Array) -> str:
    return "{" + ", ".join(f"array({numbers(np.shape(v))}, {numbers(v)})" for v in values) + "}"


def text_of(row: Row) -> str:
    edges = [edge for edge in row.edges if row.cdf(edge) < 1 - 1e-9]
    fields = {
        "name": f'"{row.name}"',
        "parameters": tensors(row.parameters),
        "points": tensors(row.points),
        "log_probs": numbers([row.log_prob(point) for point in row.points]),
        "mean": numbers(row.moments[0] if row.moments else []),
        "variance": numbers(row.moments[1] if row.moments else []),
        "direction": numbers(row.direction),
        "edges": numbers(edges),
        "cumulative": numbers([row.cdf(edge) for edge in edges]),
        "chi_square_limit": f"{stats.chi2(len(edges)).isf(FALSE_ALARM):.4g}",
    }
    text = "{" + ", ".join(f".{name} = {value}" for name, value in fields.items()) + "},"
    return textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 5)


def main() -> None:
    print("// Written by scripts/scipy_table.py. Do not edit.\n")
    print('#include "distributions/scipy_table.h"\n\nnamespace dubito {\n\n// clang-format off')
    print("std::vector<ScipyRow> scipy_table() {\n  return {")
    with np.errstate(divide="ignore"):
        for group in (continuous, discrete, vectors, mixtures, counts_and_correlations, forms):
            for row in group():
                print(text_of(row))
    print("  };\n}\n// clang-format on\n\n}  // namespace dubito")


if __name__ == "__main__":
    main()
