"""Check the named files, or every file that git does not ignore. ./dev lint sets up the tools.

Usage: lint.py [FILE_OR_FOLDER...]
"""

import subprocess
import sys
from pathlib import Path

from tidy import ROOT, tidy

SHELL_SCRIPTS = (ROOT / "dev", ROOT / ".ci" / "run")


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted(ROOT / name for name in names if (ROOT / name).is_file())


def chosen_files(arguments: list[str]) -> list[Path]:
    files = project_files()
    chosen: set[Path] = set()
    for argument in arguments or [str(ROOT)]:
        matches = {file for file in files if file.is_relative_to(Path(argument).resolve())}
        if not matches:
            sys.exit(f"lint: {argument} names no file of this project.")
        chosen |= matches
    return sorted(chosen)


def main() -> int:
    files = chosen_files(sys.argv[1:])
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    shell = [file for file in files if file in SHELL_SCRIPTS]
    commands: dict[str, tuple[list[str], list[Path]]] = {
        "layers": ([sys.executable, "scripts/check_layers.py"], [ROOT]),
        "clang-format": (["clang-format-16", "--dry-run", "--Werror"], cpp),
        "ruff format": (["ruff", "format", "--diff", "--quiet"], python),
        "ruff check": (["ruff", "check", "--quiet"], python),
        "mypy": (["mypy", "--no-error-summary"], typed),
        "shellcheck": (["shellcheck"], shell),
    }

    failed = []
    for name, (command, paths) in commands.items():
        if paths:
            print(f"lint: {name}", flush=True)
            if subprocess.run([*command, *map(str, paths)], cwd=ROOT).returncode != 0:
                failed.append(name)
    if cpp:
        print("lint: clang-tidy", flush=True)
        if not tidy(cpp):
            failed.append("clang-tidy")

    print(f"lint: failed: {', '.join(failed)}" if failed else "lint: clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
