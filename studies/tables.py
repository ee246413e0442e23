#!/usr/bin/env python3
"""How often the default's 90% intervals hold, on simulated tables with the traits of real ones.

    studies/tables.py build/release/dubito -o FOLDER

Each table is fitted with no flag but its target. It prints Markdown tables, and FOLDER gets those
and results.csv. The same command resumes a stopped run.
"""

import argparse
import csv
import io
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import study
from simulated_tables import DISCRETE, TRAITS, Design
from study import Row


def write_rows(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    listed = list(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(listed[0]))
        writer.writeheader()
        writer.writerows(listed)


def measure(dubito: Path, design: Design) -> Row:
    """A fit that fails covers nothing."""
    row = {"seed": str(design.seed), "rows": str(design.rows), **design.traits}
    tested = list(design.test_rows())
    with TemporaryDirectory() as folder:
        write_rows(Path(folder, "train.csv"), design.training_rows())
        write_rows(Path(folder, "test.csv"), tested)
        commands = ("fit train.csv --target y -o model", "predict model test.csv")
        runs = [
            subprocess.run(
                [dubito, *words.split(), "--threads=1"], cwd=folder, capture_output=True, text=True
            )
            for words in commands
        ]
    if any(run.returncode for run in runs):
        sys.stderr.write(runs[0].stderr + runs[1].stderr)
        return row | {"coverage": "0", "bias": "nan"}
    answers = list(csv.DictReader(io.StringIO(runs[1].stdout)))
    actual = [float(str(cells["y"])) for cells in tested]
    covered = [
        float(answer["lower"]) <= y <= float(answer["upper"])
        for answer, y in zip(answers, actual, strict=True)
    ]
    error = statistics.fmean(study.numbers(answers, "mean")) - statistics.fmean(actual)
    return row | {
        "coverage": f"{statistics.fmean(covered):.4f}",
        "bias": f"{error / statistics.stdev(actual):.4f}",
    }


def result_of(dubito: Path, seed: int, folder: Path) -> Row:
    path = folder / f"{seed}.json"
    if not path.exists():
        path.with_suffix(".part").write_text(json.dumps(measure(dubito, Design(seed))))
        path.with_suffix(".part").replace(path)
    return dict(json.loads(path.read_bytes()))


def holds(row: Row) -> bool:
    """An interval of a discrete target takes in whole values, and so may cover more."""
    return 0.85 <= float(row["coverage"]) <= (1 if row["noise"] in DISCRETE else 0.95)


def line(name: str, rows: list[Row]) -> list[object]:
    covers = study.numbers(rows, "coverage")
    biases = [abs(bias) for bias in study.numbers(rows, "bias")] or [float("nan")]
    shares = (f"{100 * pick(covers):.1f}%" for pick in (min, statistics.median, max))
    return [name, len(rows), sum(map(holds, rows)), *shares, f"{statistics.median(biases):.3f}"]


def summary(rows: list[Row]) -> str:
    parts = {"all": rows}
    for trait, kinds in TRAITS.items():
        for kind in dict.fromkeys(kinds):
            if kind != "none":
                parts[f"{trait}: {kind}"] = [row for row in rows if row[trait] == kind]
    for low, high in ((100, 500), (500, 3_000), (3_000, 20_001)):
        parts[f"rows: from {low:,}"] = [row for row in rows if low <= int(row["rows"]) < high]
    headings = ("Tables", "Count", "Within 85% to 95%", "Least", "Median", "Most", "Median bias")
    lines = (line(name, own) for name, own in parts.items() if own)
    return study.markdown("Coverage of 90% intervals", headings, lines)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=study.program, help="the path of dubito")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--tables", type=study.positive, default=120)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--threads", type=study.positive, default=os.cpu_count() or 1)
    arguments = parser.parse_args()
    folder = arguments.output / "fits"
    folder.mkdir(parents=True, exist_ok=True)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    with ThreadPoolExecutor(arguments.threads) as pool:
        rows = list(pool.map(lambda seed: result_of(arguments.program, seed, folder), seeds))
    write_rows(arguments.output / "results.csv", rows)
    study.publish([summary(rows)], arguments.output)
    return 0


if __name__ == "__main__":
    study.run(main)
