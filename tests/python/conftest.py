import os
import subprocess

import pytest

from samples import make_houses

os.environ["MPLBACKEND"] = "agg"
os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, one of scikit-learn's checks is skipped.


@pytest.fixture
def houses():
    """Inputs and prices: numbers, text and gaps."""
    frame = make_houses(200)
    return frame.drop(columns="price"), frame["price"]


@pytest.fixture
def program(tmp_path):
    """Runs the C++ program in the test's folder, and gives what it printed."""

    def run(*arguments):
        command = [os.environ["DUBITO_PROGRAM"], *map(str, arguments), "--threads", "1"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
