#!/usr/bin/env python3
"""Fit every method to a wave with a gap in its data, draw the result and print a Markdown table.

    studies/gap.py build/release/dubito docs/figures/gap.svg

The table gives the mean epistemic standard deviation on the data, in the middle half of the gap,
and from 1 to 2 beyond either end. A method that knows what it has not seen gives more in the last
two than in the first.
"""

import argparse
import csv
import math
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

METHODS = (
    "recast-adaptive,recast,sgld,sghmc,hmc,nuts,mclmc,dropout,vi,ivon,swag,pbp,mdl,"
    "ensemble,bootstrap,laplace,map"
)
GRID = [i / 20 for i in range(-100, 101)]
X_LIMIT, Y_LIMIT = 5.0, 3.0
WIDTH, HEIGHT, COLUMNS = 280, 170, 3
LEFT, TOP, ACROSS, DOWN = 44, 62, 300, 216

Point = tuple[float, float]
Prediction = list[dict[str, float]]


def wave(x: float) -> float:
    return math.sin(2 * x)


def training_points() -> list[Point]:
    generator = random.Random(0)
    places = [side * generator.uniform(1, 3) for side in (-1, 1) for _ in range(100)]
    return [(x, wave(x) + generator.gauss(0, 0.1)) for x in places]


def predict(program: Path, method: str, folder: Path) -> Prediction:
    model = folder / "model.dubito"
    fit = ["fit", folder / "train.csv", "--target", "y", "--method", method, "-o", model]
    subprocess.run([str(word) for word in (program, *fit, "--quiet")], check=True)
    result = subprocess.run(
        [program, "predict", model, folder / "grid.csv"], check=True, capture_output=True, text=True
    )
    rows = csv.DictReader(result.stdout.splitlines())
    return [{name: float(cell) for name, cell in row.items()} for row in rows]


def doubt(prediction: Prediction, low: float, high: float) -> float:
    """The mean epistemic standard deviation where |x| is between the bounds."""
    return statistics.fmean(
        math.sqrt(row["epistemic_variance"])
        for x, row in zip(GRID, prediction, strict=True)
        if low <= abs(x) <= high
    )


def pixel(x: float, y: float) -> tuple[int, int]:
    y = max(-Y_LIMIT, min(Y_LIMIT, y))
    return round((1 + x / X_LIMIT) * WIDTH / 2), round((1 - y / Y_LIMIT) * HEIGHT / 2)


def path(points: Iterable[Point]) -> str:
    return "M" + " ".join("{},{}".format(*pixel(x, y)) for x, y in points)


def panel(index: int, method: str, prediction: Prediction) -> str:
    def curve(height: Callable[[dict[str, float]], float]) -> list[Point]:
        return [(x, height(row)) for x, row in zip(GRID, prediction, strict=True)][::2]

    def edge(sign: int) -> list[Point]:
        return curve(lambda row: row["mean"] + sign * 2 * math.sqrt(row["epistemic_variance"]))

    interval = curve(lambda row: row["upper"]) + curve(lambda row: row["lower"])[::-1]
    x_ticks = [
        f'<text x="{pixel(x, 0)[0]}" y="{HEIGHT + 15}" text-anchor="middle">{x}</text>'
        for x in (-3, -1, 1, 3)
    ]
    y_ticks = [
        f'<text x="-4" y="{pixel(0, y)[1] + 4}" text-anchor="end">{y}</text>' for y in (-2, 0, 2)
    ]
    left, top = LEFT + index % COLUMNS * ACROSS, TOP + index // COLUMNS * DOWN
    return f"""<g transform="translate({left} {top})">
<text y="-6" font-weight="bold" font-size="14">{method}</text>
<path d="{path(interval)}Z" fill="#f5d9a8"/>
<path d="{path(edge(1) + edge(-1)[::-1])}Z" fill="#56b4e9" fill-opacity="0.6"/>
<use href="#truth"/>
<path d="{path(curve(lambda row: row["mean"]))}" fill="none" stroke="#0072b2" stroke-width="1.5"/>
<rect width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="#888"/>
{"".join(x_ticks + y_ticks)}
</g>"""


def picture(predictions: dict[str, Prediction], points: list[Point]) -> str:
    width = LEFT + COLUMNS * ACROSS
    height = TOP + math.ceil(len(predictions) / COLUMNS) * DOWN
    dots = "".join(path([point]) + "h0" for point in points)
    truth = path((x, wave(x)) for x in GRID[::2])
    panels = "\n".join(panel(i, *item) for i, item in enumerate(predictions.items()))
    return f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"
 font-family="sans-serif" font-size="12">
<rect width="{width}" height="{height}" fill="white"/>
<defs><g id="truth"><path d="{truth}" fill="none" stroke="#444" stroke-dasharray="3 3"/>
<path d="{dots}" stroke="black" stroke-width="2" stroke-linecap="round"/></g></defs>
<g transform="translate({LEFT} 22)" font-size="13">
<path d="M0,-4h0M8,-4h0M16,-4h0" stroke="black" stroke-width="3" stroke-linecap="round"/>
<text x="24">data</text>
<path d="M80,-4h24" stroke="#444" stroke-dasharray="3 3"/><text x="110">true function</text>
<path d="M220,-4h24" stroke="#0072b2" stroke-width="1.5"/><text x="250">predicted mean</text>
<path d="M380,-4h24" stroke="#9ad2f2" stroke-width="12"/><text x="410">± 2 epistemic sd</text>
<path d="M545,-4h24" stroke="#f5d9a8" stroke-width="12"/><text x="575">90% interval</text>
</g>
{panels}
<text x="{width // 2}" y="{height - 8}" font-size="14">x</text>
<text x="6" y="{height // 2}" font-size="14">y</text>
</svg>
"""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="the path of dubito")
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    parser.add_argument("--methods", default=METHODS, help="separated by commas")
    arguments = parser.parse_args()

    points = training_points()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "train.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
        (folder / "grid.csv").write_text("x\n" + "".join(f"{x}\n" for x in GRID))
        predictions = {
            method: predict(arguments.program.resolve(), method, folder)
            for method in arguments.methods.split(",")
        }
    arguments.picture.write_text(picture(predictions, points), encoding="utf-8")

    print("| Method | On the data | In the gap | Beyond |\n|---|---|---|---|")
    for method, prediction in predictions.items():
        cells = (f"{doubt(prediction, *bounds):.3f}" for bounds in ((1, 3), (0, 0.5), (4, 5)))
        print(f"| `{method}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
