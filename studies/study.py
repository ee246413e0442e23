"""What the studies share: their common flags, running `dubito compare`, and Markdown tables."""

import argparse
import csv
import math
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

INFERENCE_FAILED = 3
INTERRUPTED = 130

Row = dict[str, str]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def names_among(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if unknown := set(names) - set(known):
            raise argparse.ArgumentTypeError(f'"{min(unknown)}" is not among {", ".join(known)}.')
        return names

    return parse


def program(text: str) -> Path:
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"there is no program {text}. ./dev build makes it.")
    return Path(found).absolute()


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that download.py filled")
    parser.add_argument("program", type=program, help="the path of dubito")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--quick", action="store_true", help="a few minutes, in FOLDER/quick")
    parser.add_argument("--threads", type=positive, default=os.cpu_count() or 1)
    parser.add_argument("--steps", type=positive, help="of each fit, in place of the study's")
    return parser


def require_folders(parser: argparse.ArgumentParser, folders: Iterable[Path]) -> None:
    """Finds a missing data set now, and not hours into a study."""
    for folder in folders:
        if not folder.is_dir():
            parser.error(f"there is no folder {folder}. studies/download.py fetches the data.")


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def compare(dubito: Path, data: Path, folder: Path, flags: dict[str, object]) -> bool:
    """Runs `dubito compare` with the flags that are not None. False if some fit failed."""
    given = {name: value for name, value in flags.items() if value is not None}
    words = [f"--{name}" + ("" if value is True else f"={value}") for name, value in given.items()]
    print(f"Comparing on {data}, into {folder}", file=sys.stderr, flush=True)
    # Its own table goes with its progress, which leaves standard output to the study's.
    status = subprocess.call([dubito, "compare", data, "-o", folder, *words], stdout=2)
    if status not in (0, INFERENCE_FAILED):
        sys.exit(status if status > 0 else 1)
    return status == 0


def numbers(rows: Iterable[Row], column: str, **wanted: str) -> list[float]:
    """The column's values in the rows that have the wanted cells. A blank or NaN is left out."""
    cells = (row[column] for row in rows if wanted.items() <= row.items())
    return [float(cell) for cell in cells if cell and not math.isnan(float(cell))]


@dataclass(frozen=True)
class Estimate:
    mean: float
    spread: float

    def __str__(self) -> str:
        """Both are given to the second significant digit of the spread."""
        if not 0 < self.spread < math.inf:
            return "-" if math.isnan(self.mean) else f"{self.mean:.4g}"
        decimals = max(0, 1 - int(f"{self.spread:.1e}".partition("e")[2]))
        return f"{self.mean:.{decimals}f} ± {self.spread:.{decimals}f}"


def with_deviation(values: Sequence[float]) -> Estimate:
    """The mean, and the sample standard deviation."""
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return Estimate(sum(values) / len(values) if values else math.nan, math.nan)
    return Estimate(statistics.fmean(values), statistics.stdev(values))


def with_error(values: Sequence[float]) -> Estimate:
    """The mean, and Gal's standard error: the population standard deviation over sqrt(n)."""
    estimate, count = with_deviation(values), max(1, len(values))
    return Estimate(estimate.mean, estimate.spread * math.sqrt(count - 1) / count)


def markdown(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    lines.insert(1, "|---" * len(headings) + "|")
    return "\n".join([f"## {title}", "", *lines, ""])


def publish(sections: Iterable[str], folder: Path) -> None:
    text = "\n".join(sections)
    (folder / "tables.md").write_text(text, encoding="utf-8")
    print(text, end="")


def run(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(INTERRUPTED)
