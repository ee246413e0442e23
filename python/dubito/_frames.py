"""An estimator's arrays and data frames, as the library's tables and arrays."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from dubito import _core
from dubito._arrays import Array, numbers, unmasked
from dubito.errors import InputError

Cells: TypeAlias = Array | list[str]
"""One column: numbers with NaN for a gap, or text with "" for one."""


def is_gap(value: object) -> bool:
    """Whether it is what Python, NumPy or pandas write for a missing value."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "NaN", "NaT", "<NA>")


def spelled(value: object) -> str:
    """As a CSV file would hold it."""
    if is_gap(value):
        return ""
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def feature_names(count: int) -> list[str]:
    """What the library calls the columns of an array."""
    return [f"x{k}" for k in range(count)]


def _cells(column: Any) -> Cells:
    if isinstance(column, nw.Series):
        if column.dtype.is_numeric():
            return np.asarray(column.cast(nw.Float64).to_numpy(), dtype=float)
        return [spelled(value) for value in column.to_list()]
    return column if column.dtype.kind in "biuf" else [spelled(value) for value in column]


def _table(name: str, rows: int, columns: Mapping[str, Cells]) -> _core.Table:
    table = _core.Table(name, rows)
    for column, cells in columns.items():
        if isinstance(cells, list):
            table.add_text(column, cells)
        else:
            table.add_numbers(column, cells)
    return table


@dataclass
class Inputs:
    """An X that has been checked. Its columns are converted only if they are wanted."""

    name: str
    rows: int
    array: Array | None = None
    """If it has no names and holds only numbers. It may have more than two axes."""
    columns: list[Any] = field(default_factory=list)
    names: list[str] | None = None

    @property
    def width(self) -> int:
        return len(self.columns) if self.array is None else self.array.shape[1]

    @property
    def keys(self) -> list[str]:
        """What a table calls the columns."""
        return [name.strip() for name in self.names or feature_names(self.width)]

    def column(self, name: str) -> Cells:
        if name.strip() not in self.keys:
            raise InputError(f'{self.name} has no column "{name}".')
        place = self.keys.index(name.strip())
        return _cells(self.columns[place] if self.array is None else self.array[:, place])

    def _numbers_in(self, column: Any) -> Array:
        cells = _cells(column)
        if isinstance(cells, list):
            return numbers(self.name, np.array([cell or None for cell in cells], dtype=object))
        return cells

    def as_arrays(
        self,
        targets: Mapping[str, Cells],
        length: ArrayLike | None,
        beside: Mapping[str, Cells] | None = None,
    ) -> _core.DataSource:
        """`beside` holds the columns that roles name."""
        array = self.array
        if array is None:
            array = np.column_stack([self._numbers_in(column) for column in self.columns])
        steps = None if length is None else numbers("length", length)
        y, annotations = (_table(self.name, self.rows, it) for it in (targets, beside or {}))
        return _core.DataSource.of_arrays(array, steps, y, annotations)

    def as_table(
        self,
        names: Sequence[str],
        targets: Mapping[str, Cells],
        missing: Sequence[str] = (),
        wanted: Collection[str] | None = None,
    ) -> _core.DataSource:
        """A target takes the place of any column of its name."""
        given = self.columns if self.array is None else list(self.array.T)
        keys = [name.strip() for name in names]
        if len(set(keys)) < len(keys) or "" in keys:
            raise InputError(f"each column of {self.name} needs a name of its own.")
        columns = dict(zip(keys, given, strict=True))
        if wanted is not None and set(wanted) <= columns.keys():
            columns = {name: columns[name] for name in wanted}
        categories = [
            name
            for name, column in columns.items()
            if isinstance(column, nw.Series) and column.dtype in (nw.Categorical, nw.Enum)
        ]
        cells = {name: _cells(column) for name, column in columns.items()}
        table = _table(self.name, self.rows, {**cells, **targets})
        return _core.DataSource.of_table(table, categories if wanted is None else [], missing)


def as_frame(values: Any) -> nw.DataFrame[Any] | None:
    """Of pandas, Polars, PyArrow and their like."""
    frame = nw.from_native(values, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def read_inputs(values: Any, name: str = "X", fewest_rows: int = 1) -> Inputs:
    frame = as_frame(values)
    if frame is not None:
        check_array(np.broadcast_to(0.0, frame.shape), ensure_min_samples=fewest_rows)
        columns = list(frame.iter_columns())
        if any(isinstance(column, str) for column in frame.columns):
            return Inputs(name, len(frame), columns=columns, names=list(map(str, frame.columns)))
        if not all(column.dtype.is_numeric() for column in columns):
            return Inputs(name, len(frame), columns=columns)
        values = np.column_stack([_cells(column) for column in columns])
    array = check_array(
        unmasked(values),
        dtype=None,
        allow_nd=True,
        ensure_all_finite=False,
        ensure_min_samples=fewest_rows,
        input_name=name,
    )
    if array.dtype.kind == "O":
        with suppress(TypeError, ValueError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf" and array.ndim == 2:
        return Inputs(name, len(array), columns=list(array.T))
    return Inputs(name, len(array), array=numbers(name, array))
