import subprocess
import sys

import dubito as db
from stubs import STUBS, stubs


def command(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_the_stubs_are_those_of_the_bindings():
    kept = {path.name: path.read_text() for path in STUBS.glob("*.pyi")}
    assert kept == stubs(), "Run: cmake --build --preset release --target python_stubs"


def test_every_public_name_has_a_docstring():
    for module in (db, db.nn, db.guides):
        for name in dir(module):
            assert name.startswith("_") or getattr(module, name).__doc__, name


def test_brings_the_command():
    assert db.__version__ in command("-m", "dubito", "--version").stdout
    refused = command("-m", "dubito", "info", "absent\udcff.dubito")
    assert refused.returncode == 2
    assert refused.stderr.startswith("dubito: ")


def test_the_command_does_not_wait_for_the_large_libraries():
    loaded = command("-c", "import sys, dubito.__main__; print(*sys.modules)").stdout.split()
    assert "dubito._core" in loaded
    assert not {"sklearn", "matplotlib", "pandas"} & set(loaded)
