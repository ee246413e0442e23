"""Which column of a new y is which of a model's targets."""

from collections.abc import Sequence
from typing import Any

from sklearn.utils import check_array

from dubito._arrays import unmasked
from dubito._frames import Cells, as_frame, collected, column_names
from dubito.errors import InputError


def target_names(count: int) -> list[str]:
    """What targets are called that came with no names."""
    return ["y"] if count == 1 else [f"y{k}" for k in range(count)]


def numeric_targets(y: Any) -> dict[str, Cells]:
    """The columns of y, by name."""
    values = check_array(
        unmasked(y), dtype=float, ensure_2d=False, ensure_all_finite="allow-nan", input_name="y"
    )
    columns = values.reshape(len(values), -1).T
    frame = as_frame(y)
    name = getattr(y, "name", None)
    names = [name] if isinstance(name, str) else None
    if frame is not None:
        names = column_names(frame)
    if names is None or len(names) != len(columns):
        names = target_names(len(columns))
    return dict(zip(names, columns, strict=True))


def _place(name: str, labels: list[str]) -> int | None:
    """A target has underscores added if an input had its name."""
    while name not in labels and name.endswith("_"):
        name = name[:-1]
    return labels.index(name) if name in labels else None


def in_order_of(names: Sequence[str], y: Any) -> Any:
    """A frame's columns of those names. Under wholly other names, they are taken as they come."""
    y = collected(y)
    frame = as_frame(y)
    if frame is None:
        return y
    labels = [str(label).strip() for label in frame.columns]
    places = [_place(name, labels) for name in names]
    numerals = [str(k) for k in range(len(names))]
    if list(names) == target_names(len(names)) and sorted(labels) == sorted(numerals):
        places = [labels.index(numeral) for numeral in numerals]
    found = [place for place in places if place is not None]
    if len(set(found)) == len(names):
        return frame[:, found].to_native()
    if any(place not in (None, k) for k, place in enumerate(places)):
        raise InputError(
            f"y has the columns {labels}, but the model's targets are {list(names)}. Rename them."
        )
    return y
