# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
from typing import Any

import numpy.typing

import dubito._core.ops


class Distribution:
    """
    A family and its parameters, which may be numbers, arrays or values, and broadcast.
    """

    def log_prob(self, x: dubito._core.ops.Value | numpy.typing.ArrayLike) -> dubito._core.ops.Value:
        """
        The log density of each element, or of each vector if draws are vectors.
        """

    @property
    def mean(self) -> dubito._core.ops.Value:
        """Of each element."""

    @property
    def variance(self) -> dubito._core.ops.Value:
        """Of each element."""

    @property
    def support(self) -> str:
        """Where its draws lie, such as 'real' or 'positive'."""

    def sample(self, draws: int, *, seed: int = 0) -> numpy.typing.NDArray[Any]:
        """
        Independent draws, as [draws, shape...]. The parameters must be constants.
        """

    def __repr__(self) -> str: ...

def kl_divergence(q: Distribution, p: Distribution) -> dubito._core.ops.Value | None:
    """KL(q || p), or None if dubito knows no closed form."""

def Normal(location: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The Gaussian; scale is its standard deviation."""

def StudentT(degrees_of_freedom: dubito._core.ops.Value | numpy.typing.ArrayLike, location: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Like Normal, with heavier tails."""

def Cauchy(location: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """StudentT with one degree of freedom."""

def Laplace(location: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The double exponential."""

def Flat() -> Distribution:
    """An improper prior on the real line, which has no draws or moments."""

def HalfNormal(scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The absolute value of Normal(0, scale)."""

def HalfStudentT(degrees_of_freedom: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The absolute value of a centred StudentT."""

def HalfCauchy(scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The absolute value of Cauchy(0, scale)."""

def HalfFlat() -> Distribution:
    """Flat on a positive number itself, not on its logarithm."""

def LogNormal(location: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Its logarithm is Normal(location, scale)."""

def Exponential(rate: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Its mean is 1 / rate."""

def Gamma(concentration: dubito._core.ops.Value | numpy.typing.ArrayLike, rate: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Its mean is concentration / rate."""

def InverseGamma(concentration: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Its reciprocal is Gamma(concentration, scale)."""

def Weibull(concentration: dubito._core.ops.Value | numpy.typing.ArrayLike, scale: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """
    A lifetime that exceeds x with the probability exp(-(x / scale) ** concentration).
    """

def Uniform(lower: dubito._core.ops.Value | numpy.typing.ArrayLike, upper: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Even between the two bounds."""

def Beta(alpha: dubito._core.ops.Value | numpy.typing.ArrayLike, beta: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Between 0 and 1, with the mean alpha / (alpha + beta)."""

def Dirichlet(concentration: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Over vectors that sum to 1 along the last axis."""

def MultivariateNormal(location: dubito._core.ops.Value | numpy.typing.ArrayLike, covariance: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Over vectors along the last axis."""

def Bernoulli(probability: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """0 or 1. A probability written as sigmoid(x) is computed from x."""

def Binomial(trials: dubito._core.ops.Value | numpy.typing.ArrayLike, probability: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """The successes among the trials."""

def Poisson(rate: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """A count. A rate written as exp(x) is computed from x."""

def NegativeBinomial(mean: dubito._core.ops.Value | numpy.typing.ArrayLike, concentration: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """A count whose variance is mean + mean ** 2 / concentration."""

def Categorical(logits: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Over the classes 0 to k - 1, given k logits along the last axis."""

def Implicit(value: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """Whatever the value comes to. It has draws but no density."""

def OrderedLogistic(location: dubito._core.ops.Value | numpy.typing.ArrayLike, cutpoints: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """
    A class that is at most k with the probability sigmoid(cutpoints[k] - location).
    """

def Multinomial(trials: dubito._core.ops.Value | numpy.typing.ArrayLike, logits: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """How many trials fall in each of k classes, given k logits."""

def BetaBinomial(trials: dubito._core.ops.Value | numpy.typing.ArrayLike, alpha: dubito._core.ops.Value | numpy.typing.ArrayLike, beta: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """A Binomial whose probability is a draw from Beta(alpha, beta)."""

def LKJ(size: int, concentration: dubito._core.ops.Value | numpy.typing.ArrayLike) -> Distribution:
    """
    Over correlation matrices: even at a concentration of 1, and nearer the identity above.
    """

def Truncated(distribution: Distribution, lower: dubito._core.ops.Value | numpy.typing.ArrayLike | None = None, upper: dubito._core.ops.Value | numpy.typing.ArrayLike | None = None) -> Distribution:
    """
    The distribution given that its draw lies between the bounds, or on one.
    """

def Censored(distribution: Distribution, lower: dubito._core.ops.Value | numpy.typing.ArrayLike | None = None, upper: dubito._core.ops.Value | numpy.typing.ArrayLike | None = None) -> Distribution:
    """A draw beyond a bound is recorded as that bound."""

def ZeroInflated(probability: dubito._core.ops.Value | numpy.typing.ArrayLike, distribution: Distribution) -> Distribution:
    """0 with that probability, and otherwise a draw, which may be 0 too."""

def Hurdle(probability: dubito._core.ops.Value | numpy.typing.ArrayLike, distribution: Distribution) -> Distribution:
    """0 with that probability, and otherwise a draw that is not 0."""

def cdf(distribution: Distribution, x: dubito._core.ops.Value | numpy.typing.ArrayLike) -> dubito._core.ops.Value:
    """P(X <= x), for each element of a scalar distribution."""

def log_cdf(distribution: Distribution, x: dubito._core.ops.Value | numpy.typing.ArrayLike) -> dubito._core.ops.Value:
    """log P(X <= x), which is accurate far into both tails."""

def log_survival(distribution: Distribution, x: dubito._core.ops.Value | numpy.typing.ArrayLike) -> dubito._core.ops.Value:
    """log P(X > x), which is accurate far into both tails."""

def log_prob_between(distribution: Distribution, lower: dubito._core.ops.Value | numpy.typing.ArrayLike, upper: dubito._core.ops.Value | numpy.typing.ArrayLike) -> dubito._core.ops.Value:
    """
    log P(lower < X <= upper): as a factor, the likelihood of a value known only to lie there.
    """

def Ordered(each: Distribution, length: int) -> Distribution:
    """
    Independent draws of a continuous scalar distribution, in increasing order.

    With constant parameters of shape [length], each entry has a prior of its own.
    """

def Mixture(logits: dubito._core.ops.Value | numpy.typing.ArrayLike, components: Distribution) -> Distribution:
    """
    One of k components [k, rest...], chosen by k logits. The choice is summed out.
    """
