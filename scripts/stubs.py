"""Write the type stubs of the extension module, which must be importable, from its bindings.

The build target python_stubs runs it, and a test checks that it has been.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STUBS = Path(__file__).resolve().parents[1] / "python" / "dubito" / "_core"
HEADING = """\
# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
"""


def stubs() -> dict[str, str]:
    """The text of each stub, by its file's name."""
    with TemporaryDirectory() as folder:
        generator = [sys.executable, "-m", "nanobind.stubgen", "--quiet", "--recursive"]
        subprocess.run([*generator, "-m", "dubito._core", "-O", folder], check=True)
        return {
            path.name: HEADING + path.read_text(encoding="utf-8")
            for path in Path(folder).rglob("*.pyi")
        }


if __name__ == "__main__":
    for name, text in stubs().items():
        (STUBS / name).write_text(text, encoding="utf-8")
