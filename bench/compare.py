"""Time dubito beside PyTorch and JAX on one core, and print a Markdown table.

Each peer first tries all its variants of a workload. Its best then takes turns with dubito over
several rounds, so that a change in the machine's speed falls on all alike.
"""

import argparse
import json
import os
import platform
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from peer import WORKLOADS

PEERS = ("peers_torch.py", "peers_jax.py")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def measure(command: list[str]) -> Any:
    """The JSON line that a contender prints."""
    result = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def tuned_peers(workload: str) -> dict[str, list[str]]:
    """The command for each peer's best variant, by a name that says which it is."""
    commands = {}
    for script in PEERS:
        say(f"{workload}: trying the variants of {script}")
        command = [sys.executable, str(Path(__file__).with_name(script)), workload, "1"]
        result = measure(command)
        say(f"{workload}: {result['variants']}")
        for variant, error in result["errors"].items():
            say(f"warning: {result['peer']} may not be at its best, as {variant} failed: {error}")
        commands[f"{result['peer']}, {result['best']}"] = [*command, "--variants", result["best"]]
    return commands


def take_turns(commands: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
    """Each contender's rate in each round. A different one goes first each time."""
    names = list(commands)
    rates: dict[str, list[float]] = {name: [] for name in names}
    for index in range(rounds):
        say(f"round {index + 1} of {rounds}")
        first = index % len(names)
        for name in names[first:] + names[:first]:
            rates[name].append(measure(commands[name])["rate"])
    return rates


def spread(values: list[float], style: str) -> str:
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def table_rows(workload: str, rates: dict[str, list[float]]) -> list[str]:
    """A ratio compares rates of the same round."""
    description, unit = WORKLOADS[workload]
    rows = [f"| {workload} {description}, {unit} | dubito | {spread(rates['dubito'], ',.0f')} | |"]
    for name, theirs in rates.items():
        if name != "dubito":
            ratios = [ours / other for ours, other in zip(rates["dubito"], theirs, strict=True)]
            rows.append(f"| | {name} | {spread(theirs, ',.0f')} | {spread(ratios, '.2f')} |")
    return rows


def processor_name() -> str:
    name = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of dubito_bench")
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--rounds", type=int, default=5, help="default: 5")
    cores = sorted(os.sched_getaffinity(0))
    parser.add_argument("--core", type=int, choices=cores, default=cores[-1], metavar="N")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {min(unknown)}. Choose from {', '.join(WORKLOADS)}.")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    os.sched_setaffinity(0, {arguments.core})

    rows = []
    for workload in arguments.workloads or WORKLOADS:
        commands = {"dubito": [arguments.program, workload, "1"], **tuned_peers(workload)}
        rows += table_rows(workload, take_turns(commands, arguments.rounds))

    print(f"One core of {processor_name()}. The median and range of {arguments.rounds} rounds.\n")
    print("| Workload | Library and variant | Rate | dubito's rate over this |\n|---|---|---|---|")
    print("\n".join(rows))


if __name__ == "__main__":
    main()
