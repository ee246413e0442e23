# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
from collections.abc import Callable, Sequence
from typing import Any

import numpy.typing


class Value:
    """
    A node of a model's graph. It takes + - * / ** @, comparisons, & | ~ and indexing, as a
    NumPy array does.

    It is global (a weight, a scale) or per row (an input, an activation). Its shape never
    includes the row axis.
    """

    def __init__(self, constant: Value | numpy.typing.ArrayLike) -> None:
        """A global constant."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one row."""

    @property
    def per_row(self) -> bool:
        """Whether each row of the data has its own."""

    def __neg__(self) -> Value: ...

    def __abs__(self) -> Value: ...

    def __getitem__(self, arg: object | None, /) -> Value: ...

    def __bool__(self) -> bool: ...

    def __repr__(self) -> str: ...

    def __eq__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __ne__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __lt__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __le__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __gt__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __ge__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __and__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rand__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __or__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __ror__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __invert__(self) -> Value: ...

    __array_ufunc__: None = None

    def __add__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __radd__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __sub__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rsub__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __mul__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rmul__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __truediv__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rtruediv__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __pow__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rpow__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __matmul__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

    def __rmatmul__(self, arg: Value | numpy.typing.ArrayLike, /) -> Value: ...

def abs(x: Value | numpy.typing.ArrayLike) -> Value:
    """|x|"""

def square(x: Value | numpy.typing.ArrayLike) -> Value:
    """x * x"""

def sqrt(x: Value | numpy.typing.ArrayLike) -> Value:
    """The square root."""

def exp(x: Value | numpy.typing.ArrayLike) -> Value:
    """e ** x"""

def expm1(x: Value | numpy.typing.ArrayLike) -> Value:
    """exp(x) - 1, accurate near 0."""

def log(x: Value | numpy.typing.ArrayLike) -> Value:
    """The natural logarithm."""

def log1p(x: Value | numpy.typing.ArrayLike) -> Value:
    """log(1 + x), accurate near 0."""

def logit(x: Value | numpy.typing.ArrayLike) -> Value:
    """The inverse of sigmoid."""

def sin(x: Value | numpy.typing.ArrayLike) -> Value:
    """The sine of radians."""

def cos(x: Value | numpy.typing.ArrayLike) -> Value:
    """The cosine of radians."""

def erf(x: Value | numpy.typing.ArrayLike) -> Value:
    """The error function."""

def lgamma(x: Value | numpy.typing.ArrayLike) -> Value:
    """The logarithm of the gamma function."""

def digamma(x: Value | numpy.typing.ArrayLike) -> Value:
    """The derivative of lgamma."""

def relu(x: Value | numpy.typing.ArrayLike) -> Value:
    """maximum(x, 0)"""

def elu(x: Value | numpy.typing.ArrayLike) -> Value:
    """x if it is positive, and else exp(x) - 1."""

def gelu(x: Value | numpy.typing.ArrayLike) -> Value:
    """The Gaussian error linear unit, in its tanh form."""

def silu(x: Value | numpy.typing.ArrayLike) -> Value:
    """x * sigmoid(x)"""

def tanh(x: Value | numpy.typing.ArrayLike) -> Value:
    """The hyperbolic tangent."""

def sigmoid(x: Value | numpy.typing.ArrayLike) -> Value:
    """1 / (1 + exp(-x))"""

def softplus(x: Value | numpy.typing.ArrayLike) -> Value:
    """log(1 + exp(x))"""

def flatten(x: Value | numpy.typing.ArrayLike) -> Value:
    """All the elements of a row along one axis."""

def transpose(x: Value | numpy.typing.ArrayLike) -> Value:
    """Swap the last two axes."""

def stop_gradient(x: Value | numpy.typing.ArrayLike) -> Value:
    """x itself, through which no gradient flows."""

def diagonal(x: Value | numpy.typing.ArrayLike) -> Value:
    """The diagonal of the last two axes."""

def cholesky(x: Value | numpy.typing.ArrayLike) -> Value:
    """
    The lower triangular L with L L' = x; NaN unless x is positive definite.
    """

def leaky_relu(x: Value | numpy.typing.ArrayLike, slope: float = 0.01) -> Value:
    """x if it is positive, and else slope * x."""

def maximum(a: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """The larger, element by element."""

def equal(a: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """a == b"""

def minimum(a: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """The smaller, element by element."""

def gather(table: Value | numpy.typing.ArrayLike, index: Value | numpy.typing.ArrayLike) -> Value:
    """
    The entries of the table's first axis that index names, from 0; NaN where it names none.
    """

def covariance_matrix(scales: Value | numpy.typing.ArrayLike, correlation: Value | numpy.typing.ArrayLike) -> Value:
    """
    Of variables with these standard deviations [n] and this correlation [n, n].
    """

def where(condition: Value | numpy.typing.ArrayLike, a: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """
    a where the condition is not 0, and else b.

    A NaN or an infinity on the side not taken reaches neither the result nor its gradient.
    """

def solve_lower(lower: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """The x with L x = b, for each vector b."""

def solve_lower_transposed(lower: Value | numpy.typing.ArrayLike, b: Value | numpy.typing.ArrayLike) -> Value:
    """The x with L' x = b, for each vector b."""

def softmax(x: Value | numpy.typing.ArrayLike, axis: int = -1) -> Value:
    """exp(x), scaled to sum to 1 along the axis."""

def log_softmax(x: Value | numpy.typing.ArrayLike, axis: int = -1) -> Value:
    """The logarithm of softmax."""

def cumulative_sum(x: Value | numpy.typing.ArrayLike, axis: int = -1) -> Value:
    """Each entry of the axis plus those before it."""

def sum(x: Value | numpy.typing.ArrayLike, axis: int | None = None) -> Value:
    """The sum over every axis or one. Rows stay apart."""

def mean(x: Value | numpy.typing.ArrayLike, axis: int | None = None) -> Value:
    """The mean over every axis or one. Rows stay apart."""

def max(x: Value | numpy.typing.ArrayLike, axis: int | None = None) -> Value:
    """The largest over every axis or one. Rows stay apart."""

def log_sum_exp(x: Value | numpy.typing.ArrayLike, axis: int | None = None) -> Value:
    """log(sum(exp(x))) with no overflow. Rows stay apart."""

def reshape(x: Value | numpy.typing.ArrayLike, shape: int | Sequence[int]) -> Value:
    """The same elements in another shape."""

def broadcast_to(x: Value | numpy.typing.ArrayLike, shape: int | Sequence[int]) -> Value:
    """x repeated to fill the shape, as NumPy broadcasts."""

def permute(x: Value | numpy.typing.ArrayLike, order: Sequence[int]) -> Value:
    """Axis k of the result is axis order[k] of x."""

def concatenate(parts: Sequence[Value | numpy.typing.ArrayLike], axis: int = -1) -> Value:
    """Join values that differ at most in the length of the axis."""

def stack(parts: Sequence[Value | numpy.typing.ArrayLike]) -> Value:
    """Join values of one shape along a new first axis."""

def identity_matrix(size: int) -> Value:
    """Ones on the diagonal, and zeros off it."""

def compute(x: Value | numpy.typing.ArrayLike) -> numpy.typing.NDArray[Any]:
    """The numbers, in float64, of a value that depends on no site or input."""

def conv2d(image: Value | numpy.typing.ArrayLike, filters: Value | numpy.typing.ArrayLike, *, stride: int | Sequence[int] = 1, padding: int | Sequence[int] = 0) -> Value:
    """
    Cross-correlate an image [height, width, channels] with filters
    [height, width, channels, filters].
    """

def max_pool(image: Value | numpy.typing.ArrayLike, window: int | Sequence[int], *, stride: int | Sequence[int] | None = None, padding: int | Sequence[int] = 0) -> Value:
    """The largest in each window. By default they do not overlap."""

def average_pool(image: Value | numpy.typing.ArrayLike, window: int | Sequence[int], *, stride: int | Sequence[int] | None = None, padding: int | Sequence[int] = 0) -> Value:
    """The mean of each window. By default they do not overlap."""

def scan(step: Callable[[Any, Any], tuple[Any, Any]], initial: Any, sequence: Any) -> tuple[Any, Any]:
    """
    A loop in the graph. Returns the last state, and the outputs stacked over the steps.

    step(state, entry) returns the next state and an output. Its entry is one of the
    sequence's first axis; a whole number n stands for the sequence 0, ..., n - 1. The state,
    the sequence and the output may each be a tuple, and the state and the output None.

    step only builds the graph, so it is called a few times whatever the length. It may use
    any outer value, but may not declare a site: pass one that has an axis for the steps as
    a sequence.
    """
