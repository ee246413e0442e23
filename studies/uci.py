#!/usr/bin/env python3
"""Study 2: regression on the nine UCI tables, beside the published figures.

    studies/uci.py DATA build/release/dubito -o FOLDER

On every split it fits dubito's default, and plain dropout, MC dropout and mean-field VI with two
hidden layers of 50. On the four small tables it also repeats Gal's grid search, with the program
gal_protocol, which is built beside dubito.

It prints Markdown tables. FOLDER gets those, a chart, and the reports of `dubito compare`. The
same command resumes a stopped run. The exit status is 1 if any fit failed.
"""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import study
import uci_tables
from study import Row
from uci_chart import chart

QUICK_SPLITS = 2

# The flags of each comparison, by the name of its folder.
COMPARISONS = {
    "default": {"methods": "recast-adaptive"},
    "mlp": {
        "methods": "plain-dropout,dropout,vi",
        "net": "mlp:50,50",
        "likelihood": "student-t",
        "validation": "0",
    },
}

# Gal's settings: the noise precisions that he searches, his epochs and his stochastic passes.
PRECISIONS = {
    "boston": (0.1, 0.15, 0.2),
    "concrete": (0.025, 0.05, 0.075),
    "energy": (0.25, 0.5, 0.75),
    "yacht": (0.25, 0.5, 0.75),
}
EPOCHS = 4_000
PASSES = 10_000


def run_comparisons(
    arguments: argparse.Namespace, table: Path, splits: list[str], folder: Path
) -> tuple[list[Row], bool]:
    """The rows of results.csv, and whether every fit succeeded."""
    (folder / "test_rows.csv").write_text("".join(f"{line}\n" for line in splits), encoding="utf-8")
    with (table / "data.csv").open(encoding="utf-8") as file:
        target = file.readline().strip().rpartition(",")[2]
    flags = {
        "target": target,
        "task": "regression",  # Whole numbers, such as wine's, could be taken for classes.
        "splits": folder / "test_rows.csv",
        "steps": arguments.steps,
        "threads": arguments.threads,
    }
    results: list[Row] = []
    complete = True
    for name, own in COMPARISONS.items():
        complete &= study.compare(arguments.program, table / "data.csv", folder / name, flags | own)
        results += study.read_rows(folder / name / "results.csv")
    return results, complete


def run_protocol(arguments: argparse.Namespace, table: Path, split: int, folder: Path) -> Row:
    """Gal's protocol on one split, unless the folder has its result. Empty if it failed."""
    result = folder / f"gal-protocol-{arguments.epochs}-epochs" / f"{split}.json"
    if not result.exists():
        words = (table, split, arguments.epochs, PASSES, *PRECISIONS[table.name])
        run = subprocess.run([arguments.protocol, *map(str, words)], stdout=subprocess.PIPE)
        outcome = "failed" if run.returncode else "done"
        sys.stderr.write(f"Gal's protocol on {table.name}, split {split}: {outcome}\n")
        if run.returncode:
            return {}
        result.parent.mkdir(exist_ok=True)
        result.with_suffix(".part").write_bytes(run.stdout)
        result.with_suffix(".part").replace(result)
    return {key: str(value) for key, value in json.loads(result.read_bytes()).items()}


def run_protocols(
    arguments: argparse.Namespace, table: Path, splits: int, folder: Path
) -> list[Row]:
    with ThreadPoolExecutor(arguments.threads) as pool:
        return list(pool.map(lambda n: run_protocol(arguments, table, n, folder), range(splits)))


def parse_arguments() -> argparse.Namespace:
    tables = list(uci_tables.PUBLISHED)
    parser = study.make_parser(__doc__)
    parser.add_argument("--tables", type=study.names_among(tables), default=tables, metavar="A,B")
    parser.add_argument("--epochs", type=study.positive, default=EPOCHS, help="of Gal's protocol")
    arguments = parser.parse_args()
    study.require_folders(parser, (arguments.data / "uci" / name for name in arguments.tables))
    arguments.protocol = arguments.program.with_name("gal_protocol")
    if PRECISIONS.keys() & arguments.tables and not arguments.protocol.is_file():
        parser.error(f"there is no program {arguments.protocol}. ./dev test builds it.")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.output / "quick" if arguments.quick else arguments.output
    results: dict[str, list[Row]] = {}
    protocols: dict[str, list[Row]] = {}
    complete = True
    for name in arguments.tables:
        table = arguments.data / "uci" / name
        splits = (table / "test_rows.csv").read_text(encoding="utf-8").split()
        splits = splits[:QUICK_SPLITS] if arguments.quick else splits
        (folder / name).mkdir(parents=True, exist_ok=True)
        results[name], fitted = run_comparisons(arguments, table, splits, folder / name)
        complete &= fitted
        if name in PRECISIONS:
            rows = run_protocols(arguments, table, len(splits), folder / name)
            protocols[name] = [row for row in rows if row]
            complete &= all(rows)
    (folder / "uci.svg").write_text(chart(results), encoding="utf-8")
    study.publish(uci_tables.sections(results, protocols), folder)
    return 0 if complete else 1


if __name__ == "__main__":
    study.run(main)
