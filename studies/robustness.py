#!/usr/bin/env python3
"""The default for images, and `dubito monitor`, under damage that nothing was tuned on.

    studies/robustness.py DATA build/release/dubito -o FOLDER

It prints Markdown tables, with LeNet-5 as published beside the default. FOLDER gets those and the
models, which a later run uses again.
"""

from pathlib import Path
from statistics import fmean

import numpy as np

import images
import study
from images import Array, Program
from unseen_damage import KINDS

SETS = ("mnist", "cifar10")
FITS = {"lenet5": ("--net", "lenet5", "--as-published"), "default": ()}
SEVERITIES = (1, 2, 3)
HEADINGS = (
    "Damage",
    "LeNet-5: ECE",
    "Its worst excess",
    "Default: accuracy",
    "ECE",
    "Worst excess",
    "Monitor's error",
    "Within its interval",
    "Drift found",
)

Trial = dict[str, float]


def trial_of(program: Program, models: dict[str, Path], data: Path) -> Trial:
    plain, own = (program.json("evaluate", models[name], data) for name in FITS)
    found = program.json("monitor", models["default"], data)
    lower, upper = found["expected_accuracy_lower"], found["expected_accuracy_upper"]
    return {
        "plain ece": plain["ece"],
        "plain excess": plain["confidence"] - plain["accuracy"],
        "accuracy": own["accuracy"],
        "ece": own["ece"],
        "excess": own["confidence"] - own["accuracy"],
        "error": abs(found["expected_accuracy"] - own["accuracy"]),
        "within": lower <= own["accuracy"] <= upper,
        "drifted": found["drifted"],
    }


def summary(name: str, trials: list[Trial]) -> list[str]:
    def cell(key: str) -> str:
        values = [trial[key] for trial in trials]
        if key in ("within", "drifted"):
            return f"{sum(values):.0f} of {len(values)}"
        return f"{100 * (max(values) if key.endswith('excess') else fmean(values)):.1f}"

    return [name, *map(cell, trials[0])]


def false_alarms(program: Program, model: Path, x: Array, y: Array, scratch: Path) -> str:
    """On samples that share no row."""
    samples = np.array_split(np.random.default_rng(0).permutation(len(y)), max(len(y) // 200, 1))
    files = (images.saved(scratch, x[rows], y[rows]) for rows in samples)
    alarms = sum(program.json("monitor", model, file)["drifted"] for file in files)
    return f"It found drift in {alarms} of {len(samples)} clean samples.\n"


def main() -> int:
    parser = study.make_parser(__doc__)
    parser.add_argument("--sets", type=study.names_among(SETS), default=SETS, metavar="A,B")
    arguments = parser.parse_args()
    study.require_folders(parser, (arguments.data / name for name in arguments.sets))
    folder = arguments.output / "quick" if arguments.quick else arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    program = Program(arguments.program, arguments.threads)
    steps = arguments.steps or (600 if arguments.quick else None)
    rows = 200 if arguments.quick else 1_000
    sections = []
    for name in arguments.sets:
        models = {fit: folder / f"{name}-{fit}.dubito" for fit in FITS}
        for fit, model in models.items():
            if not model.exists():
                effort = ("--steps", steps) if steps else ()
                program.text("fit", arguments.data / name, "-o", model, *FITS[fit], *effort)
        x, y = images.read(arguments.data / name, test=True)
        y = np.array(program.json("info", models["default"])["classes"])[y]
        scratch = folder / f"{name}-rows.npz"
        trials: dict[str, list[Trial]] = {}
        for damage in KINDS:
            for severity in SEVERITIES:
                shown = damage(x[:rows].astype(float), severity, np.random.default_rng(severity))
                trial = trial_of(program, models, images.saved(scratch, shown, y[:rows]))
                trials.setdefault(damage.__name__.replace("_", " "), []).append(trial)
        trials["all"] = [trial for own in trials.values() for trial in own]
        table = (summary(kind, own) for kind, own in trials.items())
        sections.append(study.markdown(f"{name}, in percent", HEADINGS, table))
        sections.append(false_alarms(program, models["default"], x, y, scratch))
        scratch.unlink()
    study.publish(sections, folder)
    return 0


if __name__ == "__main__":
    study.run(main)
