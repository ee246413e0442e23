"""Runs dubito_bench and the peers' scripts, and keeps each peer's best variants in a file."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

# Times something once more, and returns its JSON line, which has a "rate".
Contender = Callable[[], dict[str, Any]]


class BenchError(Exception):
    """Ends the benchmark with its message."""


@dataclass(frozen=True)
class Peer:
    name: str
    script: str
    packages: tuple[str, ...]

    def command(self, workload: str) -> list[str]:
        return [sys.executable, "-B", str(Path(__file__).with_name(self.script)), workload]

    def versions(self) -> list[str]:
        try:
            return [f"{package} {metadata.version(package)}" for package in self.packages]
        except metadata.PackageNotFoundError as error:
            raise BenchError(
                f"{sys.executable} lacks {error.name}. Install bench/requirements.txt."
            ) from error


PYTORCH = Peer("PyTorch", "peers_torch.py", ("torch",))
JAX = Peer("JAX", "peers_jax.py", ("jax",))
NUMPYRO = Peer("NumPyro", "peers_numpyro.py", ("numpyro", "jax"))


def peers_of(workload: str) -> list[Peer]:
    return [PYTORCH, JAX, NUMPYRO] if workload == "W4" else [PYTORCH, JAX]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def processor_name() -> str:
    name = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    try:
        result = subprocess.run(
            command, env=os.environ | (environment or {}), capture_output=True, text=True
        )
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}.") from error
    if result.returncode != 0:
        raise BenchError(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def json_of(command: list[str], environment: dict[str, str] | None = None) -> Any:
    output = output_of(command, environment)
    try:
        return json.loads(output)
    except json.JSONDecodeError as error:
        raise BenchError(f"{' '.join(command)} printed {output[:200]!r}, not JSON.") from error


def dubito(program: Path, workload: str, threads: int = 1, isa: str = "") -> Contender:
    command = [str(program), workload, str(threads)]
    return lambda: json_of(command, {"DUBITO_ISA": isa} if isa else None)


@contextmanager
def serving(peer: Peer, workload: str, variant: str) -> Iterator[Contender]:
    """One process for all the rounds, which imports and compiles once and sleeps between them."""
    command = [*peer.command(workload), "--serve", variant]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=os.environ | ONE_THREAD, stdin=pipe, stdout=pipe, bufsize=0
    ) as process:

        def answer() -> Any:
            assert process.stdout
            if line := process.stdout.readline():
                return json.loads(line)
            raise BenchError(f"{' '.join(command)} ended with status {process.wait()}.")

        def measure() -> Any:
            assert process.stdin
            with suppress(BrokenPipeError):
                process.stdin.write(b"\n")
            return answer()

        answer()  # It is ready, and will take no time from another's turn.
        yield measure


def read_tuning(tuned: Path) -> dict[str, dict[str, dict[str, float]]]:
    """Rates by processor and versions, then by workload, then by variant."""
    with suppress(ValueError):
        known = json.loads(tuned.read_text()) if tuned.exists() else {}
        if isinstance(known, dict):
            return known
    raise BenchError(f"{tuned} is not a JSON object. Delete it to tune the peers afresh.")


def best_variant(peer: Peer, workload: str, tuned: Path) -> str:
    """From the file `tuned`, or else by trying them all. Only a search with no failure is kept."""
    known = read_tuning(tuned)
    entries = known.setdefault(f"{processor_name()}; {', '.join(peer.versions())}", {})
    if workload not in entries:
        say(f"{workload}: trying the variants of {peer.name}")
        result = json_of(peer.command(workload), ONE_THREAD)
        say(f"{workload}: {result['rates']}")
        for variant, failure in result["errors"].items():
            say(f"warning: {peer.name} may not be at its best, as {variant} failed: {failure}")
        if not result["rates"]:
            raise BenchError(f"{peer.name} could run no variant of {workload}.")
        entries[workload] = result["rates"]
        if not result["errors"]:
            tuned.parent.mkdir(parents=True, exist_ok=True)
            tuned.write_text(json.dumps(known, indent=2) + "\n")
    rates = entries[workload]
    return max(rates, key=rates.__getitem__)
