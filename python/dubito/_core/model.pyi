# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
from collections.abc import Sequence

import numpy.typing

import dubito._core.distributions
import dubito._core.ops


class Start:
    """
    Where inference starts a latent site: Normal(mean, spread) on the unconstrained
    scale, which is the logarithm for a positive site.
    """

    def __init__(self, mean: float = 0.0, spread: float = 0.1, *, held_in_warmup: bool = False) -> None: ...

class Model:
    """
    Inputs and random sites. A site is observed if the data names it, and latent otherwise.
    """

    def __init__(self) -> None: ...

    def __copy__(self) -> Model: ...

    def input(self, name: str, shape: int | Sequence[int] = ()) -> dubito._core.ops.Value:
        """
        Declare an input that the data gives for each row. The shape is that of one row.
        """

    def random(self, name: str, distribution: dubito._core.distributions.Distribution, shape: int | Sequence[int] = (), *, start: Start | None = None, dims: dict[str, object] | str | Sequence[str] | None = None) -> dubito._core.ops.Value:
        """
        Declare a site, and return the value that stands for its draw.

        With no shape it takes that of its distribution's parameters, or of the labels in dims.
        dims names each axis: "school", ("school", "year"), or {"school": labels}.
        """

    def random_per_row(self, name: str, distribution: dubito._core.distributions.Distribution, shape: int | Sequence[int] = (), *, dims: dict[str, object] | str | Sequence[str] | None = None) -> dubito._core.ops.Value:
        """
        Declare a site with a value for each row, though its parameters are global.
        """

    def name_dimensions(self, name: str, dims: dict[str, object] | str | Sequence[str]) -> None:
        """
        Give dims, as random takes them, to a site that is declared already, as by a layer.
        """

    def factor(self, name: str, log_density: dubito._core.ops.Value | numpy.typing.ArrayLike) -> None:
        """
        Add the sum of these elements to the log joint density.

        One that is per row counts as that row's likelihood does.
        """

    def deterministic(self, name: str, value: dubito._core.ops.Value | numpy.typing.ArrayLike, *, dims: dict[str, object] | str | Sequence[str] | None = None) -> dubito._core.ops.Value:
        """
        Name a value, which posteriors and simulations then give as they do a site.
        """

    def __repr__(self) -> str: ...
