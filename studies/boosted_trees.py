#!/usr/bin/env python3
"""dubito's default beside CatBoost's and LightGBM's, on the tables that public_tables.py wrote.

    studies/boosted_trees.py TABLES/benchmark build/release/dubito -o FOLDER

Any folder will do that has NAME.csv.gz files, and an index.csv of their name, target and task. A
quarter of each table is tested on. Every fit has one thread, and its seconds are processor time.
It prints a Markdown table of ratios to CatBoost. The same command resumes a stopped run.
"""

import argparse
import json
import os
import statistics
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import study
import tree_peers
from study import Row
from tree_peers import Scores

MODELS = ("dubito", "catboost", "lightgbm")
COLUMNS = {
    "Log loss or CRPS": ("dubito", "loss"),
    "RMSE": ("dubito", "rmse"),
    "Time": ("dubito", "seconds"),
    "LightGBM's log loss": ("lightgbm", "loss"),
    "Its RMSE": ("lightgbm", "rmse"),
    "Its time": ("lightgbm", "seconds"),
}


def score_dubito(dubito: Path, table: pd.DataFrame, entry: Row, tested: Any) -> Scores:
    """The task is named only where the target's numbers would leave it open."""
    flags = ["--task", entry["task"]] if table[entry["target"]].dtype.kind in "if" else []
    with TemporaryDirectory() as folder:
        table[~tested].to_csv(Path(folder, "train.csv"), index=False)
        table[tested].to_csv(Path(folder, "test.csv"), index=False)

        def run(*words: str) -> bytes:
            return subprocess.check_output([dubito, *words, "--threads=1", "--quiet"], cwd=folder)

        before = os.times()
        run("fit", "train.csv", "--target", entry["target"], "-o", "model", *flags)
        after = os.times()
        found = json.loads(run("evaluate", "model", "test.csv", "--json"))
    seconds = sum(after[2:4]) - sum(before[2:4])
    if entry["task"] == "classification":
        return {"seconds": seconds, "loss": found["nll"]}
    return {"seconds": seconds, "loss": found["crps"], "rmse": found["rmse"]}


def result_of(model: str, entry: Row, arguments: argparse.Namespace) -> Scores:
    path = arguments.output / f"{entry['name']}-{model}.json"
    if not path.exists():
        source = arguments.tables / f"{entry['name']}.csv.gz"
        table = pd.read_csv(source, keep_default_na=False, na_values=[""], low_memory=False)
        tested = np.zeros(len(table), bool)
        tested[np.random.RandomState(0).permutation(len(table))[: len(table) // 4]] = True
        if model == "dubito":
            scores = score_dubito(arguments.program, table, entry, tested)
        else:
            classifies = entry["task"] == "classification"
            scores = tree_peers.score(model, table, entry["target"], classifies, tested)
        path.with_suffix(".part").write_text(json.dumps(scores))
        path.with_suffix(".part").replace(path)
    return dict(json.loads(path.read_bytes()))


def ratios(results: dict[str, Scores]) -> dict[str, float]:
    return {
        heading: results[model][measure] / results["catboost"][measure]
        for heading, (model, measure) in COLUMNS.items()
        if measure in results[model]
    }


def line(name: str, tables: list[dict[str, float]]) -> list[str]:
    columns = ([table[heading] for table in tables if heading in table] for heading in COLUMNS)
    return [name, *(f"{statistics.geometric_mean(each):.3f}" if each else "" for each in columns)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path)
    parser.add_argument("program", type=study.program, help="the path of dubito")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--jobs", type=study.positive, default=1, help="fits at once")
    arguments = parser.parse_args()
    if not (arguments.tables / "index.csv").is_file():
        parser.error(f"{arguments.tables} has no index.csv. studies/public_tables.py writes one.")
    arguments.output.mkdir(parents=True, exist_ok=True)

    with ProcessPoolExecutor(arguments.jobs) as pool:
        pending = {
            entry["name"]: {
                model: pool.submit(result_of, model, entry, arguments) for model in MODELS
            }
            for entry in study.read_rows(arguments.tables / "index.csv")
        }
        found = {
            name: ratios({model: fit.result() for model, fit in fits.items()})
            for name, fits in pending.items()
        }
    lines = [line(name, [table]) for name, table in found.items()]
    lines.append(line("**Geometric mean**", list(found.values())))
    table = study.markdown("Ratios to CatBoost's", ["Table", *COLUMNS], lines)
    study.publish([table], arguments.output)
    return 0


if __name__ == "__main__":
    study.run(main)
