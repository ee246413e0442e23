"""What the peers' scripts share: the workloads, the command line and the timing.

A script is run as SCRIPT WORKLOAD THREADS [--variants A,B]. A variant is one way to write the
workload, named by its options joined with +. The script prints one JSON line: the best rate, the
variant that gave it, and the rate or the error of each.
"""

import argparse
import ctypes
import json
import os
import sys
import time
from collections.abc import Callable

# The description and unit of each workload, all in float32.
WORKLOADS = {
    "W1": ("LeNet-5, SGLD, batch 128", "images/s"),
    "W2": ("LeNet-5, prediction", "image-draws/s"),
    "W3": ("MLP 13-50-50-1, SGLD, batch 32", "steps/s"),
}
IMAGE_BATCH = 128
TABLE_BATCH = 32
PREDICTED_IMAGES = 2000
DRAWS = 20
STEP_SIZE = 1e-6  # Small enough that the weights stay finite while they are timed.

# Does some work, and returns how much in the workload's unit.
Work = Callable[[], int]


def images_per_pass(options: list[str]) -> int:
    """The N of W2's option bN."""
    return next(int(option[1:]) for option in options if option[1:].isdigit())


def keep_freed_memory() -> None:
    """Stop glibc returning memory, as page faults on fresh temporaries would handicap a peer."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def best_rate(work: Work, repeats: int = 25, seconds: float = 0.04, budget: float = 5) -> float:
    """The best of several short spells, after two calls that compile and warm up."""
    work()
    work()
    best, deadline = 0.0, time.perf_counter() + budget
    for _ in range(repeats):
        done, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            done += work()
        best = max(best, done / elapsed)
        if time.perf_counter() > deadline:
            break
    return best


def run(
    peer: str,
    variants: dict[str, str],
    configure: Callable[[str, int], None],
    build: Callable[[str, list[str]], Work],
) -> None:
    """Call configure(workload, threads), then time build(workload, options) for each variant."""
    parser = argparse.ArgumentParser(description=f"Time {peer} on one workload.")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("threads", type=int)
    parser.add_argument("--variants", help="separated by commas; by default all")
    arguments = parser.parse_args()
    workload, threads = arguments.workload, arguments.threads

    # Thread pools take their size from the affinity.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    keep_freed_memory()
    configure(workload, threads)

    rates: dict[str, float] = {}
    errors: dict[str, str] = {}
    for variant in (arguments.variants or variants[workload]).split(","):
        try:
            rates[variant] = round(best_rate(build(workload, variant.split("+"))), 1)
        except Exception as error:  # torch.compile, for one, needs a working C++ compiler.
            errors[variant] = f"{type(error).__name__}: {error}"[:300]
    if not rates:
        sys.exit(f"{peer} could run no variant of {workload}: {errors}")

    best = max(rates, key=lambda variant: rates[variant])
    result = {"peer": peer, "workload": workload, "threads": threads, "rate": rates[best]}
    details = {"unit": WORKLOADS[workload][1], "best": best, "variants": rates, "errors": errors}
    print(json.dumps(result | details))
