"""Build a wheel that carries the shared libraries it needs, as build/wheels/dubito-*.whl.

./dev wheel sets up the tools. The wheel is for this Python's minor version, and for any Linux whose
C and C++ runtimes are as new as its tag says.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    # auditwheel looks for patchelf on the path.
    tools = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*arguments: str | Path) -> None:
        subprocess.run([sys.executable, "-m", *arguments], check=True, env=os.environ | tools)

    with TemporaryDirectory() as folder:
        run("pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
        [plain] = Path(folder).glob("*.whl")
        run("auditwheel", "repair", "--wheel-dir", ROOT / "build" / "wheels", plain)


if __name__ == "__main__":
    main()
