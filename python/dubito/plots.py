"""Charts drawn with Matplotlib, which the extra `dubito[plots]` installs.

Each draws on `ax`, or else on a new figure, and returns the axes. Drawing several results on one
`ax`, each with a `label`, compares them.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dubito import _core
from dubito._arrays import Array
from dubito._posterior import Posterior
from dubito._scores import Scores
from dubito._summaries import PredictiveCheck
from dubito.errors import InputError

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("dubito.plots needs Matplotlib: pip install matplotlib") from error

__all__ = ["band", "calibration", "check", "predicted", "risk", "shift", "trace"]


def _plain(text: str) -> str:
    """Matplotlib would set what is between two dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        _, ax = pyplot.subplots(figsize=(5, 4), layout="constrained")
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def _line(
    ax: Axes, points: Sequence[Mapping[str, float]], x: str, y: str, label: str | None, marker: str
) -> Axes:
    ax.plot(
        [it[x] for it in points],
        [it[y] for it in points],
        marker=marker,
        label=label and _plain(label),
    )
    if label:
        ax.legend()
    return ax


def _diagonal(ax: Axes, through: float = 0) -> None:
    ax.axline((through, through), slope=1, color="0.6", linestyle="--", linewidth=1, zorder=0)


def _interval(prediction: Mapping[str, Array], beside: Array) -> tuple[Array, Array, Array]:
    if "mean" not in prediction or beside.ndim != 1 or prediction["mean"].shape != beside.shape:
        raise InputError(
            "this plot takes one number for each row, and the uncertainty of a regression of one "
            "target for the same rows."
        )
    return prediction["mean"], prediction["lower"], prediction["upper"]


def calibration(scores: Scores, *, ax: Axes | None = None, label: str | None = None) -> Axes:
    """Accuracy against confidence, or a regression's coverage against its intervals' level.

    Below the diagonal, the model is overconfident. A classifier's markers grow with their rows.
    """
    if "reliability" in scores:
        bins = scores["reliability"]
        ax = _line(_axes(ax, "confidence", "accuracy"), bins, "confidence", "accuracy", label, "")
        line = ax.lines[-1]
        line.set_linewidth(0.75)
        areas = [8 + 300 * each["rows"] / scores["rows"] for each in bins]
        ax.scatter(line.get_xdata(), line.get_ydata(), s=areas, color=line.get_color())
    else:
        ax = _axes(ax, "level of the interval", "share of the rows within it")
        _line(ax, scores.get("coverage_by_level", []), "level", "coverage", label, ".")
    _diagonal(ax)
    ax.set(xlim=(0, 1.05), ylim=(-0.03, 1.05))
    return ax


def risk(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """The error on the rows that are kept, most certain first, by each measure of uncertainty."""
    ax = _axes(ax, "share of the rows kept", "error rate" if "accuracy" in scores else "RMSE")
    for measure, curve in scores.get("risk_coverage", {}).items():
        _line(ax, curve, "kept", "risk", measure.replace("_", " "), "")
    return ax


def shift(
    scores: Scores,
    key: str = "nll",
    *,
    kind: str | None = None,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """One score against the severity of a kind of shift, by default the first that was scored."""
    shifts = scores.get("shifts", [])
    points = [each for each in shifts if each["shift"] == (kind or shifts[0]["shift"])]
    if not points:
        raise InputError(
            f"these scores have no such shift. Evaluate with shift={kind or 'noise'!r}."
        )
    if key not in points[0]:
        raise InputError(f"there is no score {key!r} under shift, only {list(points[0])[2:]}.")
    name = _core.severity_name(points[0]["shift"])
    severity = name[0].lower() + name[1:]
    return _line(_axes(ax, severity, key.replace("_", " ")), points, "severity", key, label, ".")


def band(
    x: ArrayLike,
    prediction: Mapping[str, Array],
    *,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """The mean and the interval of `predict_uncertainty`, along one input."""
    places = np.asarray(x)
    places = places[:, 0] if places.shape[1:] == (1,) else places
    order = np.argsort(places)
    mean, lower, upper = (values[order] for values in _interval(prediction, places))
    ax = _axes(ax, "input", "target")
    [line] = ax.plot(places[order], mean, label=label and _plain(label))
    ax.fill_between(places[order], lower, upper, color=line.get_color(), alpha=0.25, linewidth=0)
    if label:
        ax.legend()
    return ax


def predicted(y: ArrayLike, prediction: Mapping[str, Array], *, ax: Axes | None = None) -> Axes:
    """The mean and the interval of `predict_uncertainty`, against each row's true target."""
    actual = np.asarray(y, dtype=float)
    mean, lower, upper = _interval(prediction, actual)
    ax = _axes(ax, "actual", "predicted")
    inside = (lower <= actual) & (actual <= upper)
    for rows, colour, name in (
        (inside, "C0", "within its interval"),
        (~inside, "C3", "outside it"),
    ):
        ax.vlines(actual[rows], lower[rows], upper[rows], color=colour, alpha=0.3, linewidth=1)
        ax.plot(actual[rows], mean[rows], ".", color=colour, label=f"{name}: {rows.mean():.0%}")
    _diagonal(ax, float(np.nanmean(actual)))
    ax.legend()
    return ax


def check(result: PredictiveCheck, name: str = "statistic", *, ax: Axes | None = None) -> Axes:
    """The replicated values of `Posterior.check`, with the observed one marked."""
    ax = _axes(ax, _plain(name), "simulated data sets")
    ax.hist(result.replicated, bins=30, alpha=0.6)
    ax.axvline(result.observed, color="black", label=f"observed, p = {result.p_value:.2f}")
    ax.legend()
    return ax


def trace(posterior: Posterior, sites: str | Sequence[str] = (), *, most: int = 8) -> Figure:
    """A new figure with each chain's histogram and path, for the first `most` elements."""
    chosen = [sites] if isinstance(sites, str) else sites or posterior._core.global_sites()
    elements: list[tuple[str, Array]] = []
    for site in chosen:
        if len(elements) >= most:
            break
        draws = posterior._by_chain(posterior.sample(site, draws=posterior._guide_draws(1000)))
        for place, _ in zip(np.ndindex(draws.shape[2:]), range(most - len(elements)), strict=False):
            name = f"{site}[{','.join(map(str, place))}]" if place else site
            elements.append((name, draws[:, :, *place]))
    figure, rows = pyplot.subplots(
        len(elements),
        2,
        figsize=(8, 0.5 + 1.3 * len(elements)),
        width_ratios=(1, 2),
        layout="constrained",
        squeeze=False,
    )
    for (name, chains), (left, right) in zip(elements, rows, strict=True):
        edges = np.histogram_bin_edges(chains, bins=30)
        for chain in chains:
            left.hist(chain, bins=edges, histtype="step")
            right.plot(chain, linewidth=0.5, alpha=0.7)
        left.set(ylabel=_plain(name), yticks=[])
    rows[-1][1].set_xlabel("draw")
    return figure
