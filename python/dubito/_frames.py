"""An estimator's arrays and data frames, as the library's tables and arrays."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from numbers import Integral
from typing import Any, Self, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from dubito import _core
from dubito._arrays import Array, numbers, unmasked
from dubito._pictures import Picture, are_pictures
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


def _numerals(count: int) -> list[str]:
    return [str(k) for k in range(count)]


def _has_long_integers(column: Any) -> bool:
    """Whether doubles would merge neighbours, which as categories or groups must stay apart."""
    if isinstance(column, nw.Series):
        if not column.dtype.is_integer() or column.null_count() == len(column):
            return False
    elif column.dtype.kind == "O":
        return any(isinstance(it, Integral) and abs(int(it)) >= 2**53 for it in column.flat)
    elif column.dtype.kind not in "iu":
        return False
    return max(-int(column.min()), int(column.max())) >= 2**53


def _holds_categories(column: "nw.Series[Any]") -> bool:
    """By its type, or as codes such as "1.1" and "1.10", which as numbers would merge."""
    if column.dtype != nw.String:
        return column.dtype in (nw.Categorical, nw.Enum)
    texts = column.drop_nulls().unique().to_list()
    try:
        merges = len({float(text) for text in texts}) < len(texts)
    except ValueError:
        return False
    return merges and (len(texts) <= 32 or all(text.isdigit() for text in texts))


def _cells(column: Any) -> Cells:
    is_series = isinstance(column, nw.Series)
    is_numeric = column.dtype.is_numeric() if is_series else column.dtype.kind in "biuf"
    if not is_numeric or _has_long_integers(column):
        return [spelled(value) for value in (column.to_list() if is_series else column)]
    return np.asarray(column.cast(nw.Float64).to_numpy(), dtype=float) if is_series else column


def _table(name: str, rows: int, columns: Mapping[str, Cells]) -> _core.Table:
    table = _core.Table(name, rows)
    for column, cells in columns.items():
        if isinstance(cells, list):
            table.add_text(column, cells)
        else:
            table.add_numbers(column, cells)
    return table


def _stacked(targets: list[Cells]) -> Array | None:
    """y itself, if it has several numbers for each row."""
    arrays = [it for it in targets if not isinstance(it, list)]
    if len(arrays) == 1:
        return arrays[0] if arrays[0].ndim > 1 else None
    return np.column_stack(arrays) if arrays else None


@dataclass
class Inputs:
    """An X that has been checked. Its columns are converted only if they are wanted."""

    name: str
    rows: int
    array: Array | None = None
    """If it has no names and holds only numbers. It may have more than two axes."""
    columns: list[Any] = field(default_factory=list)
    names: list[str] | None = None
    """A frame's labels as text, whatever their type."""
    is_numbered: bool = False
    """A frame whose labels are 0, 1, 2 and so on, as pandas gives an array. It has no names."""
    named: dict[str, Array] | None = None
    """A network's inputs by name. `array` is then the first."""
    holds_ids: bool = False
    """Its array is of tokens, and so never a table."""
    texts: list[str] | None = None
    pictures: list[Picture] | None = None
    """Like `texts`, they have yet to become arrays."""

    @property
    def may_be_table(self) -> bool:
        return self.array is None or (self.array.ndim == 2 and not (self.named or self.holds_ids))

    @property
    def width(self) -> int:
        return len(self.columns) if self.array is None else (*self.array.shape, 1)[1]

    @property
    def keys(self) -> list[str]:
        """What a table calls the columns."""
        return [name.strip() for name in self.names or feature_names(self.width)]

    def labelled_like(self, names: Sequence[str] | None, is_numbered: bool) -> Self:
        """With numbered columns called what they were called in a fit that had such `names`."""
        numerals = _numerals(self.width)
        if self.is_numbered and names and set(names) <= set(numerals):
            return replace(self, names=numerals, is_numbered=False)
        if is_numbered and self.names and sorted(self.names) == sorted(numerals):
            return replace(self.selected(numerals), names=None, is_numbered=True)
        return self

    def selected(self, names: Sequence[str]) -> Self:
        """Those columns alone, in that order."""
        columns = [self._unconverted(name) for name in names]
        return replace(self, array=None, columns=columns, names=list(names))

    def column(self, name: str) -> Cells:
        return _cells(self._unconverted(name))

    def _unconverted(self, name: str) -> Any:
        if name.strip() not in self.keys:
            raise InputError(f'{self.name} has no column "{name}".')
        place = self.keys.index(name.strip())
        return self.columns[place] if self.array is None else self.array[:, place]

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
        y_numbers = _stacked(list(targets.values()))
        columns = {} if y_numbers is not None and y_numbers.ndim > 2 else targets
        y, annotations = (_table(self.name, self.rows, it) for it in (columns, beside or {}))
        return _core.DataSource.of_arrays(self.named or array, steps, y, y_numbers, annotations)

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
            if isinstance(column, nw.Series) and _holds_categories(column)
        ]
        cells = {name: _cells(column) for name, column in columns.items()}
        table = _table(self.name, self.rows, {**cells, **targets})
        return _core.DataSource.of_table(table, categories if wanted is None else [], missing)


def collected(values: Any) -> Any:
    """A lazy frame's rows. Anything else stays as it is."""
    frame = nw.from_native(values, pass_through=True)
    return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else values


def as_frame(values: Any) -> nw.DataFrame[Any] | None:
    """Of pandas, Polars, PyArrow and their like."""
    frame = nw.from_native(collected(values), eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def column_names(frame: nw.DataFrame[Any]) -> list[str] | None:
    """The labels as text, or None if they only count the columns."""
    names = list(map(str, frame.columns))
    has_text = any(isinstance(label, str) for label in frame.columns)
    return names if has_text or names != _numerals(len(names)) else None


def _read_frame(frame: nw.DataFrame[Any], name: str) -> Inputs:
    columns, names = list(frame.iter_columns()), column_names(frame)
    inputs = Inputs(name, len(frame), columns=columns, names=names, is_numbered=names is None)
    if names or not all(it.dtype.is_numeric() and not _has_long_integers(it) for it in columns):
        return inputs
    return replace(inputs, array=np.column_stack([_cells(it) for it in columns]), columns=[])


def named_inputs(values: Mapping[str, ArrayLike], name: str) -> Inputs:
    named = {key: numbers(f"{name}[{key!r}]", it) for key, it in values.items()}
    shapes = {key: it.shape for key, it in named.items()}
    if len({shape[:1] for shape in shapes.values()}) != 1 or not all(shapes.values()):
        raise InputError(f"the arrays of {name} must all have the same rows, but are {shapes}.")
    first = next(iter(named.values()))
    return Inputs(name, len(first), array=first, named=named)


def _read_items(values: Any, name: str) -> Inputs | None:
    """Texts or pictures, in a list, a series or an array of one axis."""
    series = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        values = series.to_list()
    is_vector = isinstance(values, np.ndarray) and values.ndim == 1
    if not (is_vector or isinstance(values, list | tuple)) or not len(values):
        return None
    items = list(values)
    if are_pictures(items):
        return Inputs(name, len(items), pictures=items)
    if any(isinstance(it, str) for it in items) and all(map(_is_text, items)):
        return Inputs(name, len(items), texts=[spelled(it) for it in items])
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str) or is_gap(value)


def read_inputs(values: Any, name: str = "X", fewest_rows: int = 1) -> Inputs:
    is_plain = type(values) is np.ndarray and values.dtype.kind in "biuf" and values.ndim > 1
    if is_plain and values.size and len(values) >= fewest_rows:
        return Inputs(name, len(values), array=values)  # The checks take longer than a small net.
    # One kind of sparse matrix is a dict too.
    is_named = isinstance(values, Mapping) and not hasattr(values, "toarray")
    other = named_inputs(values, name) if is_named else _read_items(values, name)
    if other is not None:
        check_array(np.zeros((other.rows, 1)), ensure_min_samples=fewest_rows)
        return other
    frame = as_frame(values)
    if frame is not None:
        check_array(np.broadcast_to(0.0, frame.shape), ensure_min_samples=fewest_rows)
        return _read_frame(frame, name)
    array = check_array(
        unmasked(values),
        dtype=None,
        allow_nd=True,
        ensure_all_finite=False,
        ensure_min_samples=fewest_rows,
        input_name=name,
    )
    if array.dtype.kind == "O" and not (array.ndim == 2 and _has_long_integers(array)):
        with suppress(TypeError, ValueError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf" and array.ndim == 2:
        return Inputs(name, len(array), columns=list(array.T))
    return Inputs(name, len(array), array=numbers(name, array))
