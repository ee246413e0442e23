#!/usr/bin/env python3
"""mclmc, ivon and swag beside the default at about equal time, and mclmc beside nuts.

    studies/equal_time.py DATA build/release/dubito -o FOLDER --threads 1

Each method runs at its defaults on the first splits of some UCI tables, and on folds of small
samples of real tables. Where mclmc takes longer, the default runs again with enough chains to take
as long. Then ivon and swag get the default's steps on CIFAR-10, and mclmc and nuts fit more splits
of concrete.

It prints Markdown tables. The same command resumes a stopped run. The exit status is 1 if any fit
failed.
"""

import argparse
import csv
import gzip
import math
import random
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

import study
from study import Row

DEFAULT = "recast-adaptive"
LONGER = "longer"
METHODS = (DEFAULT, "mclmc", "ivon", "swag")
IMAGE_METHODS = (DEFAULT, "ivon", "swag")
TABLES = ("boston", "concrete", "energy", "kin8nm", "wine", "yacht")
REAL_TABLES = ("alzheimer", "jobs", "spam", "titanic", "bikes", "diamonds", "houses", "visits")
SAMPLED_ROWS = 1_000
SPLITS = 3
CONCRETE_SPLITS = 10
IMAGE_STEPS = 1_000


class Comparisons:
    """Runs `dubito compare`, and remembers whether every fit succeeded."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.folder: Path = arguments.output / "quick" if arguments.quick else arguments.output
        self.complete = True

    def run(self, data: Path, name: str, flags: dict[str, object]) -> list[Row]:
        shared = {"threads": self.arguments.threads, "steps": self.arguments.steps}
        folder = self.folder / name
        self.complete &= study.compare(self.arguments.program, data, folder, shared | flags)
        return study.read_rows(folder / "results.csv")

    def on_table(self, table: str, name: str, splits: int = SPLITS, **flags: object) -> list[Row]:
        source = self.arguments.data / "uci" / table
        lines = (source / "test_rows.csv").read_text(encoding="utf-8").split()
        chosen = self.folder / f"{name}.csv"
        chosen.write_text("\n".join(lines[: 1 if self.arguments.quick else splits]) + "\n", "utf-8")
        with (source / "data.csv").open(encoding="utf-8") as file:
            target = file.readline().strip().rpartition(",")[2]
        flags |= {"target": target, "task": "regression", "splits": chosen}
        return self.run(source / "data.csv", name, flags)

    def on_sample(self, table: str, name: str, **flags: object) -> list[Row]:
        source = self.arguments.data / "tables"
        with gzip.open(source / f"{table}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        sample = self.folder / f"{table}.csv"
        with sample.open("w", encoding="utf-8", newline="") as file:
            chosen = random.Random(0).sample(rows, min(len(rows), SAMPLED_ROWS))
            csv.writer(file).writerows([header, *chosen])
        entry = next(row for row in study.read_rows(source / "index.csv") if row["name"] == table)
        flags |= {"target": entry["target"], "task": entry["task"], "folds": SPLITS}
        return self.run(sample, name, flags)


def time_ratio(rows: list[Row], method: str, baseline: str) -> float:
    own, other = (study.numbers(rows, "seconds", method=name) for name in (method, baseline))
    return sum(own) / sum(other)


def gain(rows: list[Row], method: str, baseline: str) -> str:
    """In log-likelihood, split by split, and then the ratio of the times."""
    own, other = (study.numbers(rows, "nll", method=name) for name in (method, baseline))
    if not own or len(own) != len(other):
        return "-"
    gains = study.with_error([theirs - ours for ours, theirs in zip(own, other, strict=True)])
    return f"{gains} ({time_ratio(rows, method, baseline):.1f})"


def mean(rows: list[Row], column: str, method: str) -> float:
    return statistics.fmean(study.numbers(rows, column, method=method) or [math.nan])


def table_sections(tables: Sequence[str], run: Callable[..., list[Row]]) -> list[str]:
    gains, coverages = [], []
    for table in tables:
        rows = run(table, table, methods=",".join(METHODS))
        if (ratio := time_ratio(rows, "mclmc", DEFAULT)) > 1:
            name, chains = f"{table}-{LONGER}", math.ceil(ratio)
            longer = run(table, name, methods=DEFAULT, chains=chains)
            rows += [row | {"method": LONGER} for row in longer]
        others = (gain(rows, method, DEFAULT) for method in (LONGER, *METHODS[1:]))
        gains.append([table, f"{-mean(rows, 'nll', DEFAULT):.3f}", *others])
        column = "coverage" if rows and rows[0].get("coverage") else "ece"
        coverages.append([table, *(f"{mean(rows, column, name):.2f}" for name in METHODS)])
    headings = ["Table", "The default's", "With more chains", *METHODS[1:]]
    return [
        study.markdown("Gain in log-likelihood (and relative time)", headings, gains),
        study.markdown("Coverage of 90% intervals, or ECE", ["Table", *METHODS], coverages),
    ]


def image_section(comparisons: Comparisons) -> str:
    flags: dict[str, object] = {"methods": ",".join(IMAGE_METHODS), "chains": 1, "test-rows": 2_000}
    flags["steps"] = comparisons.arguments.steps or IMAGE_STEPS
    rows = comparisons.run(comparisons.arguments.data / "cifar10", "cifar10", flags)
    columns = ("accuracy", "nll", "ece")
    lines = [
        [
            name,
            *(f"{mean(rows, column, name):.3f}" for column in columns),
            f"{time_ratio(rows, name, DEFAULT):.1f}",
        ]
        for name in IMAGE_METHODS
    ]
    return study.markdown("CIFAR-10", ["Method", *columns, "Relative time"], lines)


def nuts_section(comparisons: Comparisons) -> str:
    rows = comparisons.on_table("concrete", "nuts", CONCRETE_SPLITS, methods="nuts,mclmc")
    lines = [
        [
            name,
            study.with_error([-nll for nll in study.numbers(rows, "nll", method=name)]),
            gain(rows, name, "nuts"),
            study.with_error(study.numbers(rows, "rmse", method=name)),
            f"{mean(rows, 'coverage', name):.2f}",
        ]
        for name in ("nuts", "mclmc")
    ]
    headings = ["Method", "Log-likelihood", "Gain (and relative time)", "RMSE", "Coverage"]
    return study.markdown("Beside nuts on concrete", headings, lines)


def main() -> int:
    parser = study.make_parser(__doc__)
    arguments = parser.parse_args()
    tables = (arguments.data / "uci" / name for name in TABLES)
    study.require_folders(parser, [*tables, arguments.data / "tables", arguments.data / "cifar10"])
    comparisons = Comparisons(arguments)
    comparisons.folder.mkdir(parents=True, exist_ok=True)
    sections = [
        *table_sections(TABLES, comparisons.on_table),
        *table_sections(REAL_TABLES, comparisons.on_sample),
        image_section(comparisons),
        nuts_section(comparisons),
    ]
    study.publish(sections, comparisons.folder)
    return 0 if comparisons.complete else 1


if __name__ == "__main__":
    study.run(main)
