#!/usr/bin/env python3
"""How many labels MNIST needs for 95% accuracy, chosen by `dubito suggest` or at random.

    studies/labelling.py DATA build/release/dubito -o FOLDER

Both start from the same 100 labels, and fit again with no flags after each batch.
"""

import csv
from pathlib import Path

import numpy as np

import images
import study
from images import Array, Program

START = 100
POOL = 5_000
GOAL = 0.95
LABELS = (120, 140, 160, 200, 240, 280, 320, 400, 500)


class Learner:
    def __init__(self, program: Program, folder: Path, x: Array, y: Array, flags: list[str]):
        self._program, self._x, self._y, self._flags = program, x, y, flags
        self._model, self._rows = folder / "model.dubito", folder / "rows.npz"
        self._test = folder / "test.npz"

    def accuracy(self, labelled: list[int]) -> float:
        data = images.saved(self._rows, self._x[labelled], self._y[labelled])
        self._program.text("fit", data, "-o", self._model, *self._flags)
        return float(self._program.json("evaluate", self._model, self._test)["accuracy"])

    def suggested(self, labelled: list[int], count: int) -> list[int]:
        pool = np.setdiff1d(np.arange(len(self._y)), labelled)
        data = images.saved(self._rows, self._x[pool], np.zeros(len(pool)))
        lines = self._program.text("suggest", self._model, data, "--rows", count).splitlines()
        return [int(pool[int(line["row"])]) for line in csv.DictReader(lines)]

    def curve(self, sizes: tuple[int, ...], *, at_random: bool) -> dict[int, float]:
        """The accuracy for each number of labels, until it reaches the goal."""
        labelled = list(range(START))
        found = {} if at_random else {START: self.accuracy(labelled)}
        for size in sizes:
            if at_random:
                labelled = list(range(size))
            else:
                labelled += self.suggested(labelled, size - len(labelled))
            found[size] = self.accuracy(labelled)
            if found[size] >= GOAL:
                break
        return found


def main() -> int:
    parser = study.make_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the pool and its order")
    arguments = parser.parse_args()
    data = arguments.data / "mnist"
    study.require_folders(parser, [data])
    folder = arguments.output / "quick" if arguments.quick else arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    x, y = images.read(data, test=True)
    images.saved(folder / "test.npz", x, y)
    x, y = images.read(data, test=False)
    pool = np.random.default_rng(arguments.seed).permutation(len(y))[:POOL]
    flags = [f"--steps={arguments.steps}"] if arguments.steps else []
    program = Program(arguments.program, arguments.threads)
    learner = Learner(program, folder, x[pool], y[pool], flags)

    sizes = LABELS[:1] if arguments.quick else LABELS
    chosen = learner.curve(sizes, at_random=False)
    random = {START: chosen[START]} | learner.curve(sizes, at_random=True)
    counts = sorted(chosen | random)
    rows = (
        [name, *(f"{100 * curve[count]:.1f}" if count in curve else "" for count in counts)]
        for name, curve in (("`suggest`", chosen), ("at random", random))
    )
    study.publish([study.markdown("Accuracy, %", ["Labels", *map(str, counts)], rows)], folder)
    return 0


if __name__ == "__main__":
    study.run(main)
