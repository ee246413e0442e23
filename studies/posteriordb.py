#!/usr/bin/env python3
"""Check dubito's NUTS against Stan's reference draws, and time it beside NumPyro's.

    studies/posteriordb.py DATA build/release/posteriordb

DATA has a folder for each posterior, as `studies/download.py posteriordb` makes them. It needs
NumPy and NumPyro, and prints a Markdown table. The exit status is 1 if one of dubito's means is
over 0.1 reference sd out, or one of its sds over 10%. docs/results.md has the protocol.
"""

import argparse
import csv
import json
import math
import os
import statistics
import subprocess
import sys
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

# One core, or XLA's idle threads would spin and be charged for. The second flag compiles a small
# loop as one function, where XLA would else dispatch each of its ops.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=65536"
)

import numpy as np  # noqa: E402
from numpyro.diagnostics import effective_sample_size  # noqa: E402

import posteriordb_numpyro as peer  # noqa: E402

CHAINS, WARMUP, DRAWS = 4, 1_000, 1_000

# Their tails are too long for a mean or an sd to settle, so their quantiles are judged.
LONG_TAILED = {"K_m", "V_m"}

# From NumPyro's own starts a chain can stick, which would say nothing of its speed. So there it
# starts at the reference's means.
STICKY = {"arma-arma11", "hudson_lynx_hare-lotka_volterra"}

Array = Any
Reference = dict[str, tuple[float, float]]


@dataclass
class Result:
    mean_error: float
    sd_error: float
    least_ess: float
    seconds: float

    @property
    def speed(self) -> float:
        return self.least_ess / self.seconds

    @property
    def matches(self) -> bool:
        return self.mean_error <= 0.1 and self.sd_error <= 0.1


def log_quantile_summary(lower: float, median: float, upper: float) -> tuple[float, float]:
    """The mean and sd of the normal that has the logarithms' median and 90% width."""
    return math.log(median), math.log(upper / lower) / 3.29


def read_reference(folder: Path) -> Reference:
    with (folder / "reference.csv").open() as file:
        return {
            line["parameter"]: (
                log_quantile_summary(*(float(line[key]) for key in ("q05", "q50", "q95")))
                if line["parameter"] in LONG_TAILED
                else (float(line["mean"]), float(line["sd"]))
            )
            for line in csv.DictReader(file)
        }


def judge(draws: dict[str, Array], seconds: float, reference: Reference) -> Result:
    """Take the worst of the reference's parameters. Each site's draws come chain after chain."""
    sites = {name: np.reshape(values, (CHAINS, DRAWS, -1)) for name, values in draws.items()}
    if "z" in sites:
        sites["theta"] = sites["mu"] + sites["tau"] * sites["z"]
    mean_errors, sd_errors, sizes = [], [], []
    for parameter, (mean, sd) in reference.items():
        name, _, entry = parameter.rstrip("]").partition("[")
        series = sites[name][:, :, int(entry or 1) - 1]
        centre, spread = series.mean(), series.std(ddof=1)
        if parameter in LONG_TAILED:
            centre, spread = log_quantile_summary(*np.quantile(series, [0.05, 0.5, 0.95]))
            series = np.log(series)
        mean_errors.append(abs(centre - mean) / sd)
        sd_errors.append(abs(spread / sd - 1))
        sizes.append(effective_sample_size(series))
    return Result(np.max(mean_errors), np.max(sd_errors), np.min(sizes), seconds)


def run_dubito(program: Path, folder: Path, seed: int, *mass: str) -> Result:
    command = [str(program.resolve()), str(folder.parent), folder.name, str(seed), *mass]
    output = json.loads(subprocess.check_output(command))
    for warning in output["warnings"]:
        print(f"{folder.name}, seed {seed}: {warning}", file=sys.stderr)
    return judge(output["draws"], output["seconds"], read_reference(folder))


def run_peer(sampler: peer.Sampler, folder: Path, seed: int, patience: float) -> Result | None:
    outcome = sampler.run(seed, CHAINS, patience)
    return judge(*outcome, read_reference(folder)) if outcome else None


def reference_means(folder: Path) -> dict[str, Array]:
    means: dict[str, list[float]] = {}
    for parameter, (mean, _) in read_reference(folder).items():
        means.setdefault(parameter.partition("[")[0], []).append(mean)
    return {name: np.squeeze(values) for name, values in means.items()}


def best_peer(folder: Path, seeds: range) -> tuple[str, list[Result]]:
    """Choose NumPyro's mass on the first seed, and run the other seeds with it."""
    fields = json.loads((folder / "data.json").read_text())
    data = {name: np.array(value, float) for name, value in fields.items()}
    model = peer.MODELS[folder.name.partition("-")[0]](data)
    centre = reference_means(folder) if folder.name in STICKY else None
    trials: list[tuple[str, peer.Sampler, Result]] = []
    for mass in peer.MASSES:
        sampler = peer.Sampler(model, mass, WARMUP, DRAWS, centre)
        # Past this, it would lose even if each draw were worth two independent ones.
        patience = min((2 * CHAINS * DRAWS / t[2].speed for t in trials), default=math.inf)
        result = run_peer(sampler, folder, seeds[0], patience)
        print(f"{folder.name}, NumPyro, {mass}: {result or 'too slow'}", file=sys.stderr)
        if result and result.speed > 0:
            trials.append((mass, sampler, result))
    mass, sampler, first = max(trials, key=lambda trial: trial[2].speed)
    others = (run_peer(sampler, folder, seed, math.inf) for seed in seeds[1:])
    return mass, [first, *filter(None, others)]


def kept_peer(folder: Path, seeds: range, keep: Path | None) -> tuple[str, list[Result]]:
    """As best_peer, through a file in `keep`, since compiling NumPyro's samplers takes minutes."""
    if keep is None:
        return best_peer(folder, seeds)
    file = keep / f"{folder.name}-{len(seeds)}.json"
    if not file.exists():
        mass, results = best_peer(folder, seeds)
        keep.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps([mass, [astuple(result) for result in results]]))
    mass, rows = json.loads(file.read_text())
    return mass, [Result(*row) for row in rows]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="runs of each sampler [3]")
    parser.add_argument("--only", default="", help="a part of the names of the posteriors to run")
    parser.add_argument(
        "--keep", type=Path, help="a folder to keep NumPyro's results in, and reuse"
    )
    arguments = parser.parse_args()
    seeds = range(max(arguments.seeds, 1))
    folders = sorted(file.parent for file in arguments.data.glob(f"*{arguments.only}*/data.json"))
    if not folders:
        parser.error(
            f"{arguments.data} has no such posterior. Run studies/download.py posteriordb."
        )

    print("| Posterior | Mean error, sd | Sd error | ESS | NumPyro's ESS | Its mass | Ratio |")
    print("|---|---|---|---|---|---|---|")
    ratios, matches = [], True
    for folder in folders:
        defaults = [run_dubito(arguments.program, folder, seed) for seed in seeds]
        ours = [run_dubito(arguments.program, folder, seed, "auto") for seed in seeds]
        mass, theirs = kept_peer(folder, seeds, arguments.keep)
        print(f"{folder.name}: dubito {ours}, NumPyro {theirs}", file=sys.stderr)
        speed, peer_speed = (statistics.median(r.speed for r in runs) for runs in (ours, theirs))
        ess, peer_ess = (statistics.median(r.least_ess for r in runs) for runs in (ours, theirs))
        ratios.append(speed / peer_speed)
        matches &= all(result.matches for result in defaults)
        print(
            f"| {folder.name} | {max(r.mean_error for r in defaults):.3f} "
            f"| {max(r.sd_error for r in defaults):.1%} | {ess:,.0f} | {peer_ess:,.0f} | {mass} "
            f"| {ratios[-1]:.1f} |",
            flush=True,
        )
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}.")
    print("Every run of dubito matches the reference." if matches else "Some runs do NOT match.")
    return 0 if matches else 1


if __name__ == "__main__":
    sys.exit(main())
