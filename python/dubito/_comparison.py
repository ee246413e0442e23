"""Several methods on the same data and splits."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from html import escape
from os import PathLike
from tempfile import TemporaryDirectory
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from dubito import _core
from dubito._arrays import MatrixLike, listed
from dubito._estimator import Estimator, Shifts, evaluation_options
from dubito._frames import Cells, Inputs, collected, feature_names, read_inputs
from dubito._roles import INPUT_ROLES, Role, role_cells
from dubito._running import is_watched, run
from dubito._scores import Reported
from dubito._targets import in_order_of
from dubito.errors import InputError


@runtime_checkable
class Splitter(Protocol):
    """As scikit-learn's are."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


def _parsed(column: str, cell: str) -> str | int | float:
    if column in ("method", "shift"):
        return cell
    return int(cell) if column in ("repeat", "split", "rows") else float(cell or math.nan)


class Comparison(Reported):
    """It prints as a table of the methods, and renders in a notebook as the whole report."""

    results: list[dict[str, Any]]
    """The lines of results.csv, ready for `pandas.DataFrame`: one for each trial and shift."""

    def __init__(self, report: _core.Report) -> None:
        lines = csv.DictReader(io.StringIO(report.results_csv()))
        self.results = [{key: _parsed(key, cell) for key, cell in it.items()} for it in lines]
        self._text = report.results_text()
        self._keep(report)

    def __repr__(self) -> str:
        return self._text + "\n".join(self.verdict)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox="" style="{style}" srcdoc="{escape(self._page)}"></iframe>'


def _like(
    fitted: Inputs,
    other: Inputs,
    targets: dict[str, Cells],
    added: dict[str, Cells],
    as_table: bool,
    length: ArrayLike | None,
) -> _core.DataSource:
    """Other rows, in the form that the fitted ones take."""
    other = other.labelled_like(fitted.names, fitted.is_numbered)
    if not as_table or length is not None:
        other = other.selected(fitted.names) if fitted.names and other.names else other
        return other.as_arrays(targets, length, added)
    if fitted.names and other.names:
        return other.as_table(other.names, added | targets)
    if other.width != fitted.width:
        raise InputError(f"{other.name} has {other.width} columns, but X has {fitted.width}.")
    return other.as_table(fitted.names or feature_names(fitted.width), added | targets)


def _test_targets(estimator: Estimator, names: list[str], y: ArrayLike) -> dict[str, Cells]:
    columns = estimator._targets(in_order_of(names, y), False)
    if len(names) != len(columns):
        raise InputError(f"test has {len(columns)} targets, but y has {len(names)}.")
    return dict(zip(names, columns.values(), strict=True))


def _rows(values: Any) -> list[int]:
    rows = np.asarray(values)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError(
            "each split must list the numbers of its test rows, or be a (train, test) pair of "
            "such lists, as a scikit-learn splitter makes."
        )
    return [int(row) for row in rows]


def _listed_split(split: Any) -> _core.ListedSplit:
    if isinstance(split, tuple | list) and len(split) == 2 and not np.isscalar(split[0]):
        return _core.ListedSplit(_rows(split[0]), _rows(split[1]))
    return _core.ListedSplit(None, _rows(split))


def compare(
    estimator: Estimator,
    X: MatrixLike,
    y: ArrayLike,
    *,
    methods: str | Sequence[str] = (),
    folds: int | None = None,
    splits: Splitter | Iterable[ArrayLike | tuple[ArrayLike, ArrayLike]] | None = None,
    test: tuple[MatrixLike, ArrayLike] | None = None,
    repeats: int = 1,
    shift: Shifts = (),
    ood: MatrixLike | None = None,
    level: float = 0.9,
    bins: int = 15,
    sample_weight: Role = None,
    groups: Role = None,
    time: Role = None,
    exposure: Role = None,
    length: ArrayLike | None = None,
    test_length: ArrayLike | None = None,
    ood_length: ArrayLike | None = None,
    folder: str | PathLike[str] | None = None,
) -> Comparison:
    """Fit and score several methods alike, as `dubito compare` does.

    Parameters
    ----------
    estimator : Classifier or Regressor
        Gives the task, the network and the options that every fit shares. It is not changed.
    X, y, sample_weight, groups, time, exposure, length
        As for its `fit`. Folds keep each group whole, and with `time` only look forward. To reach
        the rows of `test` and `ood` too, weights, times and exposures must be columns of X.
    test_length, ood_length : array, optional
        The real steps of each padded sequence of `test` and of `ood`.
    methods : list of str
        Any of `describe_methods()`, and the baselines "plain", "plain-scaled" and "plain-dropout".
        By default, five methods and two baselines.
    folds, splits, test
        One way to test: so many folds (by default 5); given splits; or other data, as (X, y).
        Splits are a scikit-learn splitter or (train, test) pairs, which are used exactly, or else
        the numbers of each split's test rows.
    repeats : int
        Do it all again with the next seeds.
    shift, ood, level, bins
        As for its `evaluate`.
    folder : path, optional
        Where to keep the report, its figures and the fits. A second call goes on from them.
    """
    if estimator.holdout is not None:
        raise InputError("compare makes its own splits, so the estimator must have no holdout.")
    X, y = collected(X), collected(y)
    inputs = read_inputs(X, fewest_rows=2)
    given = {"sample_weight": sample_weight, "groups": groups, "time": time, "exposure": exposure}
    if isinstance(splits, str):
        raise InputError("splits must be a splitter or lists of rows, but is text.")
    if isinstance(splits, Splitter):
        labels = role_cells("groups", groups, inputs) if isinstance(groups, str) else groups
        splits = splits.split(X, y, labels)
    rows = None if splits is None else [_listed_split(split) for split in splits]
    verbose = is_watched() if estimator.verbose is None else estimator.verbose

    place: Any = TemporaryDirectory(prefix="dubito-") if folder is None else nullcontext(folder)
    with estimator._prepared(inputs, y) as prepared, place as path:
        inputs = prepared.inputs
        command, roles = estimator._command(prepared, y, length, given)
        beside = {keyword: name for keyword, name in roles.columns.items() if name in roles.added}
        if (test is not None or ood is not None) and beside.keys() & set(INPUT_ROLES):
            raise InputError("with test or ood, time and exposure must be names of columns of X.")
        tested = None
        if test is not None:
            targets = _test_targets(estimator, list(estimator._named_targets(inputs, y)), test[1])
            other = prepared.reading.arrays(read_inputs(test[0], "test"))
            weight = beside.get("sample_weight")
            alike: dict[str, Cells] = {weight: np.ones(other.rows)} if weight else {}
            tested = _like(inputs, other, targets, alike, command.reads_table, test_length)
        foreign = None
        if ood is not None:
            other = prepared.reading.arrays(read_inputs(ood, "ood"))
            foreign = _like(inputs, other, {}, {}, command.reads_table, ood_length)
        asked = evaluation_options(level, bins, shift, foreign)
        plan = (
            command,
            listed(methods),
            path,
            tested,
            rows,
            folds,
            repeats,
            estimator.draws,
            asked,
        )
        return Comparison(run(lambda monitor: _core.compare(*plan, monitor), verbose))
