#!/usr/bin/env python3
"""The matrix normal and hierarchical guides, and the reuse of gradients, beside plain mean field.

    studies/guides.py matrix-normal DATA/uci [--widths 50,50] [--splits 5]
    studies/guides.py hierarchical
    studies/guides.py reuse

It needs the Python package. Each part prints a Markdown table.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import dubito as db

Array = NDArray[np.float64]
Problem = tuple[db.Model, dict[str, Array]]


def print_header(*names: str) -> None:
    print("|", " | ".join(names), "|")
    print("|---" * len(names) + "|")


def held_out_score(table: Array, test: list[int], widths: list[int], guide: str) -> float:
    """The mean log-likelihood of the test rows, in the target's own units."""
    training = np.delete(table, test, axis=0)
    deviations = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    fitted, new = ((rows - training.mean(axis=0)) / deviations for rows in (training, table[test]))
    model = db.Model()
    hidden = db.nn.mlp(model, model.input("x", table.shape[1] - 1), widths)
    db.nn.regression_head(model, "y", hidden)
    posterior = db.fit(
        model, {"x": fitted[:, :-1], "y": fitted[:, -1]}, "vi", guide=guide, threads=1
    )
    score = posterior.evaluate({"x": new[:, :-1], "y": new[:, -1]}, "log-likelihood", draws=1000)
    return float(score - np.log(deviations[-1]))


def matrix_normal(folder: Path, widths: list[int], splits: int) -> None:
    print_header("Table", "Mean field", "Matrix normal", "Gain")
    for path in sorted(folder.glob("*/data.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        lines = (path.parent / "test_rows.csv").read_text(encoding="utf-8").splitlines()[:splits]
        tests = [[int(row) for row in line.split(",")] for line in lines]
        plain, matrix = (
            np.array([held_out_score(table, test, widths, guide) for test in tests])
            for guide in ("mean-field", "matrix-normal")
        )
        gain = matrix - plain
        print(
            f"| {path.parent.name} | {plain.mean():.3f} | {matrix.mean():.3f} "
            f"| {gain.mean():+.3f} ± {gain.std(ddof=1) / np.sqrt(len(gain)):.3f} |",
            flush=True,
        )


def unknown_sign(random: np.random.Generator) -> Problem:
    model = db.Model()
    a = model.random("a", db.Normal(0, 3))
    model.random("y", db.Normal(a * a, model.random("scale", db.HalfNormal(1))))
    return model, {"y": random.normal(4, 0.5, 40)}


def swapped_labels(random: np.random.Generator) -> Problem:
    model = db.Model()
    model.random("y", db.Mixture(np.zeros(2), db.Normal(model.random("a", db.Normal(0, 10), 2), 1)))
    return model, {"y": random.normal(random.choice([-3, 3], 200), 1)}


def hierarchical() -> None:
    """Each posterior has two modes of equal weight, on either side of a = 0."""
    print_header("Posterior", "Guide", "Seeds of 20 with 45 to 55% in each mode", "Warned")
    for problem in (unknown_sign, swapped_labels):
        for guide in ("mean-field", "hierarchical"):
            held = warned = 0
            for seed in range(20):
                model, data = problem(np.random.default_rng(seed))
                posterior = db.fit(model, data, "vi", guide=guide, seed=seed, threads=1)
                first = posterior.sample("a", draws=10_000).reshape(10_000, -1)[:, 0]
                held += int(abs(np.mean(first < 0) - 0.5) < 0.05)
                warned += bool(posterior.warnings)
            print(f"| {problem.__name__.replace('_', ' ')} | `{guide}` | {held} | {warned} |")


def reuse() -> None:
    """A logistic regression on 50 inputs. As a layer, it gets no last climb to hide the noise."""
    random = np.random.default_rng(0)
    x = random.normal(size=(4096, 50))
    data = {"x": x, "y": (random.logistic(size=4096) < x @ random.normal(0, 0.3, 50)).astype(float)}
    model = db.Model()
    logit = model.input("x", 50) @ model.random("line.weight", db.Normal(0, 1), 50)
    model.random("y", db.Bernoulli(db.sigmoid(logit)))

    def fitted(steps: int, extra: int, rate: float, seed: int) -> tuple[db.Posterior, float]:
        start = time.process_time()
        posterior = db.fit(
            model, data, "vi", noise="shared", reuse=extra, learning_rate=rate, steps=steps,
            batch=1024, seed=seed, threads=1,
        )  # fmt: skip
        return posterior, time.process_time() - start

    best = fitted(24_000, 0, 0.003, 0)[0].sample("line.weight", draws=4000)
    print_header("Gradients", "`reuse`", "`learning-rate`", "Time", "Variance", "Squared error")
    for steps in (200, 4000):
        unit = 0.0
        for extra, rate in ((0, 0.003), (0, 0.015), (1, 0.003), (4, 0.003)):
            fits = [fitted(steps, extra, rate, seed) for seed in range(1, 11)]
            means = np.stack(
                [fit.sample("line.weight", draws=4000).mean(axis=0) for fit, _ in fits]
            )
            errors = (means - best.mean(axis=0)) / best.std(axis=0)
            seconds = sum(taken for _, taken in fits)
            unit = unit or seconds
            print(
                f"| {steps:,} | {extra} | {rate} | {seconds / unit:.2f} "
                f"| {errors.var(axis=0, ddof=1).mean():.2g} | {np.mean(errors**2):.2g} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    tables = parts.add_parser("matrix-normal")
    tables.add_argument("folder", type=Path)
    tables.add_argument("--widths", default="50")
    tables.add_argument("--splits", type=int, default=5)
    parts.add_parser("hierarchical")
    parts.add_parser("reuse")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", db.HealthWarning)
    if arguments.part == "matrix-normal":
        widths = [int(width) for width in arguments.widths.split(",")]
        matrix_normal(arguments.folder, widths, arguments.splits)
    elif arguments.part == "hierarchical":
        hierarchical()
    else:
        reuse()


if __name__ == "__main__":
    main()
