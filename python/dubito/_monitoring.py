"""What can be said of a model's new rows without their labels."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from dubito import _core, _html
from dubito._summaries import Record


class Monitoring(Record[Any]):
    """Drift, and the score to expect. The keys are those of `dubito monitor --json`.

    They are "rows", "drifted", "drifted_columns", "novel_share", and "expected_accuracy" or
    "expected_rmse". The last three each have a "_lower" and an "_upper". "changes" is a list of
    dicts, as `pandas.DataFrame` takes.
    """

    def __init__(self, report: _core.MonitorReport) -> None:
        super().__init__(json.loads(report.json()), report.text())
        self._page = report.html()

    def save_report(self, path: str | PathLike[str]) -> None:
        """Write one HTML page with the verdict, what changed, and a chart of the novelty."""
        Path(path).write_text(self._page, encoding="utf-8")

    def _repr_html_(self) -> str:
        return _html.block(_html.paragraphs(str(self).splitlines()))
