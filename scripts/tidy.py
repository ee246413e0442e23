"""Run clang-tidy on many files at a bearable cost.

Nine tenths of its time on a file goes into the standard library and GoogleTest. So files are
checked in batches, each one translation unit, which pays that cost once.
"""

import json
import os
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "lint"
KERNELS = ROOT / "src" / "kernels"
BATCH_SIZE = 150

# In formatted code, a declaration at namespace scope starts in the first column.
DECLARATION = re.compile(
    r"^(?!namespace|using)[a-zA-Z\[][^(={\n]*? (\w+)(?:[({;]| [={:]| final)", re.MULTILINE
)
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)


def compiler_flags() -> list[str]:
    """Every flag that some file needs in order to parse, and the warnings."""
    flags: dict[str, None] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8")):
        if "nanobind" in Path(entry["file"]).parts:  # Its own flags would break our files.
            continue
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        prefixes = ("-D", "-I", "-isystem", "-std", "-W", "-fopenmp")
        flags |= dict.fromkeys(word for word in words if word.startswith(prefixes))
    # In a batch, a local name could seem to shadow another file's constant.
    return [*flags, "-Wno-shadow", "-Wno-unknown-warning-option", "-ferror-limit=0"]


def batches(files: list[Path]) -> list[list[Path]]:
    """Group the files so that no two in a batch declare the same name."""
    groups: list[tuple[list[Path], set[str]]] = []
    for file in files:
        names = set(DECLARATION.findall(file.read_text(encoding="utf-8")))
        for members, taken in groups:
            if len(members) < BATCH_SIZE and names.isdisjoint(taken):
                members.append(file)
                taken |= names
                break
        else:
            groups.append(([file], names))
    return [members for members, _ in groups]


def without_included(files: list[Path]) -> list[Path]:
    """A header is checked along with any of these files that includes it."""
    names = {name for file in files for name in INCLUDE.findall(file.read_text(encoding="utf-8"))}
    included = {ROOT / area / name for area in ("include", "src", "tests") for name in names}
    return [file for file in files if file not in included]


def check(batch: list[Path], flags: list[str]) -> str:
    """The findings in a batch, or nothing if it is clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cc", dir=BUILD) as unit:
        for file in batch:
            unit.write(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n')
        unit.flush()
        command = ["clang-tidy-16", "--quiet", unit.name, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    blamed = set(COMPILE_ERROR.findall(result.stdout))
    if not blamed or len(batch) == 1:
        return result.stdout or f"{result.stderr}clang-tidy exited with {result.returncode}.\n"
    # The files may only clash with each other, so they are tried apart.
    apart = [file for file in batch if str(file) in blamed]
    if len(apart) in (0, len(batch)):
        apart = batch[len(batch) // 2 :]
    return check([file for file in batch if file not in apart], flags) + check(apart, flags)


def tidy(files: list[Path]) -> bool:
    """Print the findings in these sources and headers, and return whether there were none."""
    # Highway includes a kernel's source once for each instruction set, so those go alone, and
    # their headers make sense only inside them.
    kernels = [file for file in files if file.is_relative_to(KERNELS)]
    others = without_included([file for file in files if file not in kernels])
    if any(file.suffix == ".h" for file in kernels):
        kernels = sorted(KERNELS.glob("*.cc"))
    tests = [file for file in others if file.is_relative_to(ROOT / "tests")]
    work = batches([file for file in others if file not in tests])
    # The tests of one layer may reuse a name that those of another take from the library.
    for folder in sorted((ROOT / "tests").iterdir()):
        work += batches([file for file in tests if file.is_relative_to(folder)])
    work = sorted(work, key=len, reverse=True) + [[file] for file in kernels]

    flags = compiler_flags()
    clean = True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(lambda batch: check(batch, flags), work):
            print(findings, end="", flush=True)
            clean = clean and not findings
    return clean
