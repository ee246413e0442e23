"""Turns rounds of timings into the rows of Markdown tables. Rates compare within a round."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

OWN_COLUMNS = ("Share of FMA peak", "AVX2: speed, share of its peak")
RATIO_COLUMNS = ("Over the fastest peer", "Fastest peer", "Over the others")
PEER_COLUMNS = ("Workload", "dubito", *RATIO_COLUMNS, *OWN_COLUMNS)
ENGINE_COLUMNS = ("Workload", "dubito", *OWN_COLUMNS)
SCALE_COLUMNS = ("Workload", "Ten times the", "Cost over the base's")
THREAD_COLUMNS = ("Workload", "One thread", "Two threads over one")
PROGRAM_COLUMNS = ("Whole program", "Cost")


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    unit: str
    group: str

    def title(self) -> str:
        return f"{self.name}: {self.description}"


@dataclass(frozen=True)
class Series:
    """One contender's rate in each round."""

    rates: list[float]
    flops: float = 0  # Useful operations in a unit of work, which only dubito tells.

    def over(self, other: "Series") -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.rates, other.rates, strict=True)]

    def median_over(self, other: "Series") -> float:
        return statistics.median(self.over(other))


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (columns, *rows)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def rate(series: Series, unit: str) -> str:
    """Three significant digits, which is more than the rounds agree on."""
    rounded = float(f"{statistics.median(series.rates):.3g}")
    return f"{rounded:,.0f} {unit}" if rounded >= 100 else f"{rounded:g} {unit}"


def share(series: Series, peak: Series) -> str:
    """Of the best peak in the rounds, since one that was disturbed would flatter dubito."""
    reached = series.flops * statistics.median(series.rates)
    return f"{reached / max(peak.rates):.0%}" if reached else "-"


def own_cells(timed: dict[str, Series]) -> list[str]:
    """The share of the peak, and the same for AVX2 where it was timed apart."""
    ours, narrow = timed["dubito"], timed.get("avx2")
    if narrow is None:
        return [share(ours, timed["peak"]), "-"]
    avx2 = f"{narrow.median_over(ours):.2f}, {share(narrow, timed['avx2 peak'])}"
    return [share(ours, timed["peak"]), avx2]


def engine_row(workload: Workload, timed: dict[str, Series]) -> list[str]:
    return [workload.title(), rate(timed["dubito"], workload.unit), *own_cells(timed)]


def peer_row(workload: Workload, timed: dict[str, Series], variants: dict[str, str]) -> list[str]:
    """`variants` names the peers among the timed. The fastest gives the least median ratio."""
    ours = timed["dubito"]
    fastest, *others = sorted(variants, key=lambda name: ours.median_over(timed[name]))
    return [
        workload.title(),
        rate(ours, workload.unit),
        spread(ours.over(timed[fastest])),
        f"{fastest} `{variants[fastest]}`",
        ", ".join(f"{name} {ours.median_over(timed[name]):.1f}" for name in others),
        *own_cells(timed),
    ]


def reference_line(workload: Workload, label: str, ours: Series, theirs: Series) -> str:
    return (
        f"Not the same model as {workload.name}: {label} gives {rate(theirs, workload.unit)}. "
        f"dubito's rate over that is {spread(ours.over(theirs))}."
    )


def reading_line(workload: Workload, ours: Series, reading: Series) -> str:
    """Of the best reading in the rounds, as for the peak."""
    reached = statistics.median(ours.rates) / max(reading.rates)
    return f"{workload.name} goes at {reached:.0%} of the rate of only reading its draws."


def scale_row(workload: Workload, base: Workload, timed: dict[str, Series]) -> list[str]:
    larger = workload.name.partition(":")[2]
    return [base.title(), larger, spread(timed[base.name].over(timed[workload.name]))]


def thread_row(workload: Workload, timed: dict[str, Series]) -> list[str]:
    one, two = timed["one"], timed["two"]
    return [workload.title(), rate(one, workload.unit), spread(two.over(one))]
