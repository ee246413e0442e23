"""Arrays on their way into the library and out of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dubito import _core
from dubito.errors import InputError

Array: TypeAlias = NDArray[Any]

MatrixLike: TypeAlias = Any
"""An array or a dict of them; a data frame of pandas, Polars or PyArrow; texts or pictures."""

Data: TypeAlias = Mapping[str, ArrayLike]


def unmasked(values: Any) -> Any:
    """With NaN for what a masked array hides, which NumPy's conversions would uncover."""
    hides = isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)
    return values.astype(float).filled(np.nan) if hides else values


def numbers(name: str, values: ArrayLike) -> Array:
    """An array of real numbers, or an error that says which argument is none."""
    try:
        array = np.asarray(unmasked(values))
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f'"{name}" is not an array of numbers: {error}') from error
    if array.dtype.kind not in "biuf":
        raise InputError(f'"{name}" holds {array.dtype.name}, but must hold real numbers.')
    return array


def _by_labels(name: str, values: Any, dimensions: Sequence[_core.Dimension]) -> Array:
    """A frame's columns, or its index, that are a dimension's labels take that one's order."""
    array = numbers(name, values)
    axes = [getattr(values, it, None) for it in ("index", "columns")[: array.ndim]]
    for axis, (given, dimension) in enumerate(zip(axes[::-1], dimensions[::-1], strict=False)):
        # A range of numbers is what pandas gives to an axis that nobody labelled.
        if not isinstance(given, Iterable) or type(given).__name__ == "RangeIndex":
            continue
        labels = [str(label) for label in given]
        if sorted(labels) == sorted(dimension.labels):
            places = {label: place for place, label in enumerate(labels)}
            array = array.take([places[label] for label in dimension.labels], -1 - axis)
    return array


def named_numbers(
    data: Data | None, dimensions: Mapping[str, Sequence[_core.Dimension]] | None = None
) -> dict[str, Array]:
    """A pandas data frame serves as a mapping too."""
    if data is None:
        return {}
    if not hasattr(data, "items"):
        kind = type(data).__name__
        raise TypeError(f'the data must map names to arrays, as {{"x": x}} does, but is a {kind}.')
    named = dimensions or {}
    return {name: _by_labels(name, values, named.get(name, ())) for name, values in data.items()}


def tail_columns(quantiles: ArrayLike = (), above: float | None = None) -> _core.TailColumns:
    probabilities = numbers("quantiles", quantiles).astype(float).ravel().tolist()
    return _core.TailColumns(probabilities, above)


def prediction_columns(
    arrays: dict[str, Array],
    labels: Array | None,
    tails: _core.TailColumns,
    inputs: Sequence[str] = (),
) -> dict[str, Array]:
    """The columns that `dubito predict` writes. `labels` name the classes, in the model's order."""
    arrays = dict(arrays)
    columns: dict[str, Array] = {}

    def move(*names: str) -> None:
        columns.update({name: arrays.pop(name) for name in names if name in arrays})

    move(*_core.regression_columns())
    if "probabilities" in arrays:
        probabilities = arrays["probabilities"]
        labels = np.arange(probabilities.shape[1]) if labels is None else labels
        columns["prediction"] = labels[arrays["prediction"].astype(int)]
        move(*_core.class_columns())
        columns |= {f"p_{label}": probabilities[:, k] for k, label in enumerate(labels)}
    columns |= {
        it: arrays[it].astype(bool) for it in ("outside_training", "padding") if it in arrays
    }
    if labels is not None and "set" in arrays:
        members = arrays["set"].astype(bool)
        ranks = np.argsort(-arrays["probabilities"], axis=1, kind="stable")
        sets = (labels[rank[row[rank]]].tolist() for rank, row in zip(ranks, members, strict=True))
        columns["set"] = np.fromiter(sets, dtype=object, count=len(members))
        columns["set_size"] = members.sum(axis=1)
    move("novelty", *tails.names(), "joint_lower", "joint_upper", "correlation")
    move("baseline", *(f"effect_{name}" for name in inputs))
    move("baseline_doubt", *(f"doubt_{name}" for name in inputs))
    return columns


def listed(values: Any) -> list[str]:
    """None, one value or several, as text."""
    return (
        [] if values is None else [str(it) for it in ([values] if np.isscalar(values) else values)]
    )
