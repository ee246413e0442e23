"""Scores pbp, mdl or vi on the UCI tables, by the protocol of Hernández-Lobato and Adams (2015).

    PYTHONPATH=build/release/python python studies/classics.py DATA --methods pbp

The network has one hidden layer of 50 ReLU units, or 100 for protein, and one level of normal
noise. Inputs and targets are standardised on the training rows, and nothing else is done to them.
PBP's figures in uci_published.csv are from Table 1 of Gal and Ghahramani (arXiv:1506.02142).
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

import dubito as db
import study
from uci_tables import PUBLISHED

DRAWS = 1_000


def score(rows: Any, test: Any, units: int, method: str, seed: int) -> tuple[float, ...]:
    """The test rows' log-likelihood and RMSE, the bits for a training row, and the seconds."""
    training = np.delete(rows, test, axis=0)
    centre, spread = training.mean(axis=0), training.std(axis=0)
    spread[spread <= 1e-10 * np.abs(centre)] = 1
    training, tested = (training - centre) / spread, (rows[test] - centre) / spread

    model = db.Model()
    features = db.nn.mlp(model, model.input("x", (rows.shape[1] - 1,)), [units])
    db.nn.regression_head(model, "y", features, likelihood="normal")
    data = {"x": training[:, :-1], "y": training[:, -1]}
    start = time.process_time()
    fitted = db.fit(model, data, method, seed=seed, threads=1)
    seconds = time.process_time() - start

    draws = fitted.predict({"x": tested[:, :-1]}, draws=DRAWS, threads=1)
    y, log_unit = tested[:, -1], math.log(spread[-1])
    log_density = np.logaddexp.reduce(draws.log_prob(y), axis=0).mean() - math.log(DRAWS)
    rmse = spread[-1] * math.sqrt(np.square(draws.means().mean(axis=0) - y).mean())
    nats = math.nan if fitted.elbo is None else log_unit - fitted.elbo / len(training)
    return log_density - log_unit, rmse, nats / math.log(2), seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tables = list(PUBLISHED)
    parser.add_argument("data", type=Path, help="the folder that download.py filled")
    parser.add_argument("--methods", default="pbp", help="separated by commas")
    parser.add_argument("--tables", type=study.names_among(tables), default=tables, metavar="A,B")
    parser.add_argument("--splits", type=study.positive, help="only the first so many")
    arguments = parser.parse_args()
    study.require_folders(parser, (arguments.data / "uci" / name for name in arguments.tables))

    print("| Table | Method | Log-likelihood | RMSE | Bits a row | Seconds | PBP's published |")
    print("|---" * 7 + "|")
    for name in arguments.tables:
        folder = arguments.data / "uci" / name
        rows = np.loadtxt(folder / "data.csv", delimiter=",", skiprows=1)
        tests = np.loadtxt(folder / "test_rows.csv", delimiter=",", dtype=int)[: arguments.splits]
        published = "{pbp_log_likelihood} ± {pbp_log_likelihood_error}".format(**PUBLISHED[name])
        units = 100 if name == "protein" else 50
        for method in arguments.methods.split(","):
            # One seed for all would give every split the same start, and too small an error.
            scores = [score(rows, test, units, method, seed) for seed, test in enumerate(tests)]
            cells = " | ".join(str(study.with_error(each)) for each in zip(*scores, strict=True))
            print(f"| {name} | `{method}` | {cells} | {published} |", flush=True)


if __name__ == "__main__":
    main()
