"""Runs the code in the README and the Python page, as a reader would: in order, in one folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from samples import make_houses

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/python.md"]

# These install and test the project, which is what is running this.
SET_UP = re.compile(r"^(\./dev|pip|sudo|git|cd) (.*\\\n)*.*\n", re.MULTILINE)

CPP_PROGRAM = """
#include <dubito/dubito.h>
using namespace dubito;
int main() {{
  const Tensor features = Normal(0, Value(Tensor({{13}}, std::vector(13, 1.0)))).sample(50);
  const Tensor targets = Normal(0, 1).sample(50);
  {}
}}
"""


def code_in(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.fixture
def run(tmp_path):
    """Runs a command among the files that the pages speak of."""
    for seed, name in enumerate(["houses.csv", "test.csv", "new.csv"]):
        frame = make_houses(60, seed)
        frame.drop(columns="price" if name == "new.csv" else []).to_csv(
            tmp_path / name, index=False
        )
    path = f"{Path(os.environ['DUBITO_PROGRAM']).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.mark.parametrize("page", PAGES)
def test_python_and_shell(page, run):
    python, shell = code_in(page, "python"), SET_UP.sub("", code_in(page, "sh"))
    assert python or shell.strip()
    run(sys.executable, "-c", python)
    run("bash", "-euo", "pipefail", "-c", shell)


def test_the_readmes_cpp(run, tmp_path):
    snippet = code_in("README.md", "cpp")
    assert snippet
    (tmp_path / "main.cc").write_text(CPP_PROGRAM.format(snippet))
    library = Path(os.environ["DUBITO_LIBRARY"])
    flags = ["-std=c++20", f"-I{ROOT / 'include'}", f"-Wl,-rpath,{library.parent}"]
    run(os.environ["DUBITO_COMPILER"], *flags, "main.cc", library)
    run("./a.out")
