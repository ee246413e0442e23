"""What a posterior says of itself, as data that also prints well and renders in a notebook."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dubito import _core, _html
from dubito._arrays import Array
from dubito.errors import _with_keywords

T = TypeVar("T")


class Record(Mapping[str, T]):
    """A read-only mapping that prints as the command line would."""

    def __init__(self, values: dict[str, T], text: str) -> None:
        self._values = values
        self._text = text.rstrip()

    def __getitem__(self, key: str) -> T:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return self._text


class Info(Record[Any]):
    """How a model was fitted, and its health. The keys are those of `dubito info --json`."""

    def __init__(self, posterior: _core.Posterior) -> None:
        super().__init__(json.loads(posterior.info_json()), _with_keywords(posterior.info_text()))

    def _repr_html_(self) -> str:
        most = 12
        facts = ("task", "targets", "classes", "columns", "network", "family", "method", "rows")
        rows = []
        for key in (*facts, "chains", "steps", "draws", "parameters"):
            value = self.get(key)
            if isinstance(value, list):
                more = f" and {len(value) - most} more" if len(value) > most else ""
                value = ", ".join(value[:most]) + more
            if value is not None:
                rows.append((key, str(value)))
        rows += [(f"calibration {key}", str(it)) for key, it in self.get("calibration", {}).items()]
        health = dict(self.get("health", {}))
        warnings = map(_with_keywords, health.pop("warnings", []))
        shares = [(each["column"], each["share"]) for each in self.get("relevance", [])[:most]]
        return _html.block(
            _html.paragraphs(warnings, "Warning:"),
            _html.side_by_side(
                _html.table(rows, ("model", "")),
                _html.table(health.items(), ("health", "")) if health else "",
                _html.table(shares, ("input", "relevance")) if shares else "",
            ),
        )


class Summary(Record[dict[str, float]]):
    """The marginal posterior of each element, by a name such as "tau" or "theta[Choate]".

    Each has "mean", "std" and quantiles such as "5%". Where chains made the draws it also has
    "r_hat" (rank-normalised, split) and "ess" (the bulk effective sample size).
    """

    def __init__(self, summary: _core.Summary, probabilities: Sequence[float]) -> None:
        marginals = {}
        for marginal in summary.marginals:
            figures = {"mean": marginal.mean, "std": marginal.std}
            for probability, quantile in zip(probabilities, marginal.quantiles, strict=True):
                figures[f"{100 * probability:g}%"] = quantile
            if marginal.r_hat is not None and marginal.ess is not None:
                figures |= {"r_hat": marginal.r_hat, "ess": marginal.ess}
            marginals[marginal.name] = figures
        super().__init__(marginals, summary.text())

    def _repr_html_(self) -> str:
        most = 60
        shown = list(self.items())[:most]
        keys = list(dict.fromkeys(key for _, figures in shown for key in figures))
        rows = [(name, *map(figures.get, keys)) for name, figures in shown]
        more = [f"And {len(self) - most} more."] if len(self) > most else []
        return _html.block(_html.table(rows, ("", *keys)), _html.paragraphs(more))


@dataclass(frozen=True)
class DescriptionLength:
    """The bits that it takes to send the training targets to someone who has the inputs."""

    prior: float
    """The mixture that codes the weights."""
    weights: float
    """Every latent site, less the bits that its noise gets back."""
    misfits: float
    """The targets given those. Real ones are sent to one of their own units."""

    @property
    def total(self) -> float:
        return self.prior + self.weights + self.misfits


@dataclass(frozen=True, eq=False)
class PredictiveCheck:
    """A statistic of the data, beside that of data sets simulated from the posterior."""

    replicated: Array = field(repr=False)
    observed: float
    p_value: float
    """The share of the replicas that reach the observed value. Near 0 or 1, the model misfits."""
