"""The chart of Study 2: each method's scores, measured from those of Gal's grid search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from uci_tables import LABELS, Results, gal, ours

LEFT, TOP, PANEL_WIDTH, GAP, BAND = 76, 62, 320, 28, 44
WIDTH = LEFT + 2 * PANEL_WIDTH + GAP + 12

# One overconfident fit can lose tens of nats, which would crush the rest of the axis.
LOWEST = -2.0

# Okabe and Ito's colours, and a shape for each that survives printing in grey.
MARKERS = (
    ("#0072b2", "m-4.5,0a4.5,4.5 0 1 0 9,0a4.5,4.5 0 1 0 -9,0"),
    ("#e69f00", "m-3.5,-3.5h7v7h-7z"),
    ("#d55e00", "m0,-5l5,5l-5,5l-5,-5z"),
    ("#009e73", "m0,-5l5,9h-10z"),
)


@dataclass(frozen=True)
class Panel:
    score: str
    title: str
    axis: str
    position: Callable[[float, float], float]  # Of our score, given Gal's. His own is at 0.
    tick_label: Callable[[int], str]


PANELS = (
    Panel(
        "log_likelihood",
        "Log-likelihood: right is better",
        "Ours minus Gal's, in nats for each test row",
        lambda score, his: score - his,
        lambda tick: f"{tick:+}" if tick else "Gal",
    ),
    Panel(
        "rmse",
        "RMSE: left is better",
        "Ours divided by Gal's",
        lambda score, his: math.log2(score / his) if score > 0 else math.nan,
        lambda tick: f"{2.0**tick:g}" if tick else "Gal",
    ),
)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def marker(x: float, y: float, method: int) -> str:
    colour, shape = MARKERS[method]
    return f'<path d="M{x:.1f},{y:.0f}{shape}" fill="{colour}"/>'


def draw_panel(panel: Panel, results: Results, left: int) -> Iterator[str]:
    # The places of a mean less its standard error, of the mean, and of the mean plus it.
    bars: dict[tuple[int, int], list[float]] = {}
    for band, (table, rows) in enumerate(results.items()):
        for index, method in enumerate(LABELS):
            estimate, his = ours(rows, method, panel.score), gal(table, panel.score).mean
            error = estimate.spread if math.isfinite(estimate.spread) else 0
            bar = [panel.position(estimate.mean + side * error, his) for side in (-1, 0, 1)]
            if all(map(math.isfinite, bar)):
                bars[band, index] = bar
    places = [-1.0, 1.0, *(place for bar in bars.values() for place in bar)]
    low, high = max(min(places), LOWEST) - 0.2, max(places) + 0.2

    def x_of(place: float) -> float:
        return left + PANEL_WIDTH * (max(place, LOWEST) - low) / (high - low)

    bottom = TOP + BAND * len(results)
    stride = math.ceil((high - low) / 8)
    for tick in range(math.ceil(low / stride) * stride, math.floor(high) + 1, stride):
        yield f'<path d="M{x_of(tick):.1f},{TOP}V{bottom}" stroke="{"#ccc" if tick else "#000"}"/>'
        yield text(x_of(tick), bottom + 16, panel.tick_label(tick))
    for (band, index), bar in bars.items():
        start, middle, end = map(x_of, bar)
        y = TOP + BAND * band + 8 + 9 * index
        yield f'<path d="M{start:.1f},{y}H{end:.1f}" stroke="{MARKERS[index][0]}"/>'
        yield marker(middle, y, index)
        if bar[1] < LOWEST:
            label = text(middle + 8, y + 3, f"at {panel.tick_label(round(bar[1]))}", "start")
            yield f'<g font-size="10">{label}</g>'  # Small enough for neighbours not to overlap.
    yield f'<path d="M{left},{TOP}h{PANEL_WIDTH}V{bottom}H{left}z" fill="none" stroke="#888"/>'
    yield f'<g font-weight="bold">{text(left + PANEL_WIDTH / 2, TOP - 8, panel.title)}</g>'
    yield text(left + PANEL_WIDTH / 2, bottom + 36, panel.axis)


def chart(results: Results) -> str:
    height = TOP + BAND * len(results) + 48
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
        ' font-family="sans-serif" font-size="13">',
        "<title>Test scores on the UCI tables, relative to Gal's grid-searched dropout</title>",
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
    ]
    scored = {row["method"] for rows in results.values() for row in rows}
    for index, (method, label) in enumerate(LABELS.items()):
        x = LEFT + 60 + 150 * index
        if method in scored:
            parts += [marker(x, 16, index), text(x + 12, 21, label, "start")]
    for band, table in enumerate(results):
        y = TOP + BAND * band
        if band % 2 == 0:
            parts.append(f'<rect y="{y}" width="{WIDTH}" height="{BAND}" fill="#f3f3f3"/>')
        parts.append(text(8, y + BAND / 2 + 4, table, "start"))
    for index, panel in enumerate(PANELS):
        parts += draw_panel(panel, results, LEFT + index * (PANEL_WIDTH + GAP))
    return "\n".join([*parts, "</svg>\n"])
