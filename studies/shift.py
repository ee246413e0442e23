#!/usr/bin/env python3
"""Study 1: calibration under noise and rotation, with LeNet-5 on MNIST and CIFAR-10.

    studies/shift.py DATA build/release/dubito -o FOLDER

It repeats the experiment of Seedat and Kanan, "Towards calibrated and scalable uncertainty
representations for neural networks" (2019), and prints Markdown tables beside their Table 1.
Its methods run as published, and `fit` with no flags stands beside them as "default".
FOLDER gets those tables, and for each data set two reports of `dubito compare`.
The same command resumes a stopped run. The exit status is 1 if any fit failed.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import study
from study import Row, numbers, with_deviation

SETS = ("mnist", "cifar10")
SHIFTS = ("noise", "rotation")
METHODS = ("recast-adaptive", "recast", "sgld", "dropout", "vi", "ensemble")
DEFAULT = "default"
CONTENDERS = (*METHODS, DEFAULT)

FULL = {"steps": 12_000, "repeats": 5, "draws": 25, "test-rows": None}
QUICK = {"steps": 600, "repeats": 1, "draws": 12, "test-rows": 500}

# The paper's Table 1, which names neither its data set nor its shift.
PUBLISHED_METHODS = ("recast", "dropout", "ensemble", "vi", "sgld")
PUBLISHED_ECE = (2.37, 13.99, 3.93, 8.60, 3.97)
PUBLISHED_CORRELATIONS = {
    ("entropy", "accuracy"): (0.84, 0.28, 0.70, 0.65, 0.84),
    ("epistemic", "accuracy"): (0.83, 0.13, 0.53, 0.75, 0.57),
    ("mutual_information", "accuracy"): (0.78, 0.32, 0.65, 0.65, 0.91),
    ("aleatoric", "accuracy"): (0.83, 0.54, 0.83, 0.78, 0.18),
    ("ece", "entropy"): (0.91, 0.51, 0.66, 0.61, 0.61),
}

# Each heading's column of results.csv, and the factor on it.
CLEAN_SCORES = {
    "Accuracy, %": ("accuracy", 100),
    "NLL": ("nll", 1),
    "ECE, %": ("ece", 100),
    "ECE floor, %": ("ece_floor", 100),
    "Seconds": ("seconds", 1),
}


def published(values: tuple[float, ...], method: str) -> str:
    return f"{values[PUBLISHED_METHODS.index(method)]:.2f}" if method in PUBLISHED_METHODS else "-"


def clean_table(name: str, results: list[Row]) -> str:
    def row(method: str) -> list[object]:
        def values(column: str, factor: int = 1) -> list[float]:
            return [factor * x for x in numbers(results, column, method=method, shift="none")]

        scores = [with_deviation(values(*score)) for score in CLEAN_SCORES.values()]
        return [f"`{method}`", *scores, len(values("accuracy")), published(PUBLISHED_ECE, method)]

    headings = ["Method", *CLEAN_SCORES, "Fits", "Published ECE, %"]
    return study.markdown(f"{name}: clean test images", headings, map(row, CONTENDERS))


def association_table(name: str, associations: list[Row], column: str) -> str:
    """`column` is "pearson", which the paper tabulates, or "cosine"."""

    def rows() -> Iterator[list[object]]:
        for (first, second), paper in PUBLISHED_CORRELATIONS.items():
            pair = f"{first} with {second}".replace("_", " ").replace("ece", "ECE")
            for shift in SHIFTS:
                wanted = {"first": first, "second": second, "shift": shift}
                found = (numbers(associations, column, method=m, **wanted) for m in CONTENDERS)
                yield [pair, shift, *(signed(values) for values in found)]
            if column == "pearson":
                yield [pair, "published size", *(published(paper, m) for m in CONTENDERS)]

    measure = "Pearson correlations" if column == "pearson" else "cosine similarities"
    headings = ["Pair", "Shift", *(f"`{method}`" for method in CONTENDERS)]
    return study.markdown(f"{name}: {measure} across severities", headings, rows())


def signed(values: list[float]) -> str:
    """The paper drops the sign, which hides a model that grows surer as it fails."""
    if not values:
        return "-"
    estimate = with_deviation(values)
    return f"{estimate.mean:+.2f}" + (f" ± {estimate.spread:.2f}" if len(values) > 1 else "")


def tables(name: str, folder: Path) -> list[str]:
    def rows(file: str) -> list[Row]:
        own = study.read_rows(folder / f"{name}-{DEFAULT}" / file)
        return study.read_rows(folder / name / file) + [row | {"method": DEFAULT} for row in own]

    associations = rows("associations.csv")
    return [
        clean_table(name, rows("results.csv")),
        *(association_table(name, associations, column) for column in ("pearson", "cosine")),
    ]


def parse_arguments() -> argparse.Namespace:
    parser = study.make_parser(__doc__)
    parser.add_argument("--sets", type=study.names_among(SETS), default=SETS, metavar="A,B")
    parser.add_argument("--repeats", type=study.positive, help="by default 5, or 1 if quick")
    parser.add_argument("--test-rows", type=study.positive, help="by default all, or 500 if quick")
    arguments = parser.parse_args()
    study.require_folders(parser, (arguments.data / name for name in arguments.sets))
    return arguments


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.output / "quick" if arguments.quick else arguments.output
    effort = QUICK if arguments.quick else FULL
    flags: dict[str, object] = {
        **effort,
        "steps": arguments.steps or effort["steps"],
        "repeats": arguments.repeats or effort["repeats"],
        "test-rows": arguments.test_rows or effort["test-rows"],
        "shift": ",".join(SHIFTS),
        "threads": arguments.threads,
    }
    sections = ["Each cell is the mean over the repeats, and their standard deviation.\n"]
    complete = True
    for name in arguments.sets:
        data = arguments.data / name
        paper = {"methods": ",".join(METHODS), "net": "lenet5", "as-published": True}
        steps = flags["steps"] if arguments.quick or arguments.steps else None
        default = {"methods": METHODS[0], "steps": steps, "draws": None}
        for own, output in ((paper, name), (default, f"{name}-{DEFAULT}")):
            given = {**flags, **own, "test": data}
            complete &= study.compare(arguments.program, data, folder / output, given)
        sections += tables(name, folder)
    study.publish(sections, folder)
    return 0 if complete else 1


if __name__ == "__main__":
    study.run(main)
