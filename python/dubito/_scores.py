"""Scores of predictions, whoever made them."""

import json
import math
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from dubito import _core, _html
from dubito._arrays import numbers
from dubito._running import run
from dubito._summaries import Record
from dubito.errors import InputError, _with_keywords


class Reported:
    """Results that come with a verdict, and a page of charts."""

    verdict: list[str]
    """A few plain sentences on whether to believe the uncertainty."""

    def _keep(self, report: _core.Report) -> None:
        self.verdict = [_with_keywords(sentence) for sentence in report.verdict()]
        self._page = report.html()

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML page with the verdict, the scores and their charts."""
        Path(path).write_text(self._page, encoding="utf-8")


def _nan_for_null(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: math.nan if value is None else value for key, value in entries.items()}


class Scores(Record[Any], Reported):
    """How good predictions were. The keys are those of `dubito evaluate --json`.

    Classification has "accuracy", "nll", "brier", "ece", "coverage_by_class" and more, and with two
    classes "auroc", "average_precision" and "thresholds". Regression has "rmse", "mae", "bias",
    "nll", "crps", "coverage" and more. Both have "coverage_by_tenth". Each table is a list of
    dicts, as `pandas.DataFrame` takes. Rates are fractions, and logarithms natural.
    """

    def __init__(self, report: _core.Report) -> None:
        values = json.loads(report.scores_json(), object_hook=_nan_for_null)
        values |= report.scores()  # These may be infinite, which JSON cannot say.
        super().__init__(values, report.scores_text())
        self._keep(report)

    def _repr_html_(self) -> str:
        main = ("rows", "accuracy", "auroc", "average_precision", "rmse", "mae", "bias")
        keys = [key for key in (*main, "nll", "brier", "crps", "ece", "coverage") if key in self]
        return _html.block(
            _html.table([[self[key] for key in keys]], keys), _html.paragraphs(self.verdict)
        )


def score(
    draws: ArrayLike,
    labels: ArrayLike,
    *,
    task: Literal["classification", "regression"] = "classification",
    logits: bool = False,
    ood: ArrayLike | None = None,
    level: float = 0.9,
    bins: int = 15,
    threads: int = 0,
) -> Scores:
    """Score any framework's predictions, as `dubito score` does.

    Parameters
    ----------
    draws : array
        Probabilities as [draws, rows, classes] or [rows, classes]. For a regression, each mean and
        standard deviation as [draws, rows, 2] or [rows, 2].
    labels : array
        Each row's class, counting from 0, or its target.
    task : "classification" or "regression"
    logits : bool
        The draws are logits. That is never guessed.
    ood : array, optional
        The same model's draws for rows of another distribution, to tell from these.
    level : float
        The probability within a regression's intervals.
    bins : int
        Of confidence, for the calibration error.
    threads : int
        0 is every core.
    """
    given = {"draws": draws, "labels": labels} | ({} if ood is None else {"ood": ood})
    arrays = {name: numbers(name, values) for name, values in given.items()}
    try:
        return Scores(run(lambda it: _core.score(arrays, task, logits, level, bins, threads, it)))
    except InputError as error:  # Here the task is a keyword, and no class.
        raise InputError(str(error).replace("`Regressor`", '`task="regression"`')) from None
