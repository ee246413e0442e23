#!/usr/bin/env python3
"""How soon a whole `dubito fit` reaches a given NLL on images, beside an ensemble in PyTorch.

    studies/time_to_quality.py DATA build/release/dubito -o FOLDER --python PYTHON_WITH_TORCH

A sixth of the training images is held out. Each contender doubles its steps until their NLL reaches
the target; dubito runs with no other flag, and with flags that are tuned as the peer's are. The
test images are scored too, but decide nothing. A time is the processor's, for the whole command on
one thread. It needs NumPy, and prints Markdown tables. The same command resumes a stopped run.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

import images
import study

PEER = Path(__file__).with_name("torch_ensemble.py")
# Without these, glibc hands back the memory of PyTorch's tensors after every step.
PEER_ENVIRONMENT = dict.fromkeys(("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"), "1000000000")
LIKE_THE_PEER = ("--chains=1", "--precision=bfloat16")
MOST_RUNGS = 6


@dataclass(frozen=True)
class Goal:
    nll: float
    own_flags: str  # Both were tuned on held-out images.
    peer_flags: str


GOALS = {
    "mnist": Goal(0.02, "--augment=shift,rotate,zoom", "--width=24"),
    "cifar10": Goal(
        0.65, "--augment=mirror,shift", "--rate=0.08 --smoothing=0.1 --warp=0 --mirror=1"
    ),
}


@dataclass(frozen=True)
class Rung:
    steps: int
    seconds: float
    held: float
    test: float


@dataclass(frozen=True)
class Contender:
    name: str
    command: Sequence[str | Path]
    first_steps: int
    flags: Sequence[str] = ()
    fit_flags: Sequence[str] = ()
    evaluate_flags: Sequence[str] = ()

    def measure(self, steps: int, folder: Path) -> Rung:
        def run(*words: str) -> bytes:
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            environment |= PEER_ENVIRONMENT if PEER in self.command else {}
            command = [*self.command, *words, *self.flags]
            return subprocess.check_output(command, cwd=folder, env=environment)

        print(f"{folder.name}: {self.name}, {steps:,} steps", file=sys.stderr, flush=True)
        before = os.times()
        run("fit", "fit.npz", "-o", "model", f"--steps={steps}", *self.fit_flags)
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        held, test = (
            json.loads(run("evaluate", "model", rows, *self.evaluate_flags))["nll"]
            for rows in ("held.npz", "test.npz")
        )
        return Rung(steps, seconds, held, test)

    def climb(self, target: float, folder: Path, most_rungs: int) -> list[Rung]:
        rungs = []
        for steps in (self.first_steps << k for k in range(most_rungs)):
            path = folder / f"{self.name}-{steps}.json"
            if not path.exists():
                path.with_suffix(".part").write_text(
                    json.dumps(asdict(self.measure(steps, folder)))
                )
                path.with_suffix(".part").replace(path)
            rungs.append(Rung(**json.loads(path.read_bytes())))
            if rungs[-1].held <= target:
                break
        return rungs


def write_parts(source: Path, folder: Path) -> None:
    pixels, labels = images.read(source, test=False)
    held, fitted = np.split(np.random.RandomState(0).permutation(len(labels)), [len(labels) // 6])
    folder.mkdir(parents=True, exist_ok=True)
    images.saved(folder / "fit.npz", pixels[fitted], labels[fitted])
    images.saved(folder / "held.npz", pixels[held], labels[held])
    images.saved(folder / "test.npz", *images.read(source, test=True))


def time_to(target: float, curve: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Bounds on when a curve of (seconds, NLL) first reaches the target.

    Between two rungs it is taken as a power law, and the bounds are then equal.
    """
    reached = next((k for k, (_, nll) in enumerate(curve) if nll <= target), None)
    if reached is None:
        return curve[-1][0], math.inf
    if reached == 0:
        return 0, curve[0][0]
    (early, worse), (late, better) = curve[reached - 1 : reached + 1]
    seconds = early * (late / early) ** (math.log(worse / target) / math.log(worse / better))
    return seconds, seconds


def shown(least: float, most: float) -> str:
    if least == most:
        return f"{most:.3g}"
    if most == math.inf:
        return f"over {least:.3g}" if least else "-"
    return f"at most {most:.3g}"


def time_cells(target: float, ladders: Sequence[Sequence[Rung]], part: str) -> list[str]:
    own, peer = (
        time_to(target, [(rung.seconds, getattr(rung, part)) for rung in ladder])
        for ladder in ladders
    )
    sooner = peer[0] / own[1], peer[1] / own[0] if own[0] else math.inf
    return [shown(*bounds) for bounds in (own, peer, sooner)]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that download.py filled")
    parser.add_argument("program", type=study.program, help="the path of dubito")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--python", type=study.program, default=sys.executable, help="with PyTorch")
    parser.add_argument("--sets", type=study.names_among(list(GOALS)), default=list(GOALS))
    parser.add_argument("--rungs", type=study.positive, default=MOST_RUNGS, help="at most")
    arguments = parser.parse_args()
    study.require_folders(parser, (arguments.data / name for name in arguments.sets))

    times, fits = [], []
    for name in arguments.sets:
        goal, folder = GOALS[name], arguments.output / name
        write_parts(arguments.data / name, folder)
        flags = ["--threads=1", "--quiet"]
        default = Contender("default", [arguments.program], 500, flags, evaluate_flags=["--json"])
        contenders = (
            default,
            replace(default, name="tuned", fit_flags=[*LIKE_THE_PEER, goal.own_flags]),
            Contender("PyTorch", [arguments.python, PEER], 150, fit_flags=goal.peer_flags.split()),
        )
        ladders = [each.climb(goal.nll, folder, arguments.rungs) for each in contenders]
        times += [
            [name, goal.nll, rows, each.name, *time_cells(goal.nll, (ladder, ladders[-1]), part)]
            for part, rows in (("held", "held out"), ("test", "test"))
            for each, ladder in zip(contenders[:-1], ladders, strict=False)
        ]
        fits += [
            [
                name,
                each.name,
                rung.steps,
                *(f"{x:.3g}" for x in (rung.seconds, rung.held, rung.test)),
            ]
            for each, ladder in zip(contenders, ladders, strict=True)
            for rung in ladder
        ]
    time_headings = ["Images", "NLL", "Rows", "Fit", "dubito, s", "PyTorch, s", "Times sooner"]
    fit_headings = ["Images", "Fit", "Steps", "Seconds", "Held-out NLL", "Test NLL"]
    sections = [
        study.markdown("Time to the target", time_headings, times),
        study.markdown("Every fit", fit_headings, fits),
    ]
    study.publish(sections, arguments.output)
    return 0


if __name__ == "__main__":
    study.run(main)
