# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
from collections.abc import Sequence

import dubito._core.model
import dubito._core.ops


class Guide:
    """
    Binds latent sites to approximations. In a + b, a site takes the first that suits it.
    """

    def __add__(self, arg: Guide, /) -> Guide: ...

def point(sites: str = '*') -> Guide:
    """One value, with no uncertainty, for each continuous site."""

def mean_field(sites: str = '*') -> Guide:
    """Independent elements: Gaussian, or categorical for a discrete site."""

def low_rank(sites: str = '*', *, rank: int = 8) -> Guide:
    """
    A Gaussian whose covariance is a diagonal matrix plus one of this rank.
    """

def full_rank(sites: str = '*') -> Guide:
    """A Gaussian with every correlation."""

def flow(sites: str = '*', *, couplings: int = 4, units: int = 16) -> Guide:
    """A normalising flow, which can bend and skew."""

def hierarchical(sites: str = '*', *, components: int = 8) -> Guide:
    """
    A mean field whose means are drawn from a mixture, which can hold several modes.
    """

def matrix_normal(sites: str = '*') -> Guide:
    """
    For each matrix, a covariance among its rows and one among its columns.
    """

def custom(sites: str, approximation: dubito._core.model.Model) -> Guide:
    """
    Draw each site as its namesake in the approximation, whose other sites are learnt.
    """

def learnt(approximation: dubito._core.model.Model, name: str, shape: int | Sequence[int] = (), *, start: float = 0.0) -> dubito._core.ops.Value:
    """Declare a real value for a custom guide to learn."""
