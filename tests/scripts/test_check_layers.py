import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from check_layers import clashes

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"

CMAKE_LISTS = """
dubito_layer(core LIBRARIES fmt::fmt)
dubito_layer(kernels ON core LIBRARIES hwy::hwy)
dubito_layer(data ON core)
dubito_layer(inference
  ON kernels data)
"""


def check(file: str, header: str) -> subprocess.CompletedProcess[str]:
    """Run the check on a tree of one file, which includes `header`."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "CMakeLists.txt").write_text(CMAKE_LISTS)
        (root / file).parent.mkdir(parents=True)
        (root / file).write_text(f"#pragma once\n#include {header}\n")
        return subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True)


class CheckLayers(unittest.TestCase):
    def test_finds_a_type_that_two_layers_define(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shared = "namespace dubito {\nstruct Tick {\n};\n"
        hidden = "namespace {\nstruct Line {};\n}  // namespace\n"
        for layer in ("core", "data"):
            (root / "src" / layer).mkdir(parents=True)
            (root / "src" / layer / "a.cc").write_text(shared + hidden)
        found = list(clashes(root))
        self.assertEqual(found, ["src/data/a.cc: Tick is also a type of src/core/a.cc."])

    def test_allows_includes_that_point_down(self) -> None:
        for file, header in [
            ("src/inference/a.cc", '"core/b.h"'),
            ("src/data/a.cc", '"dubito/tensor.h"'),
            ("src/data/a.cc", "<fmt/core.h>"),
            ("src/kernels/a.cc", "<hwy/highway.h>"),
            ("include/dubito/fit.h", '"dubito/tensor.h"'),
            ("include/dubito/fit.h", "<string_view>"),
            ("examples/a.cc", "<dubito/fit.h>"),
        ]:
            with self.subTest(file=file, header=header):
                result = check(file, header)
                self.assertEqual((result.returncode, result.stdout), (0, ""))

    def test_refuses_the_rest(self) -> None:
        for file, header, message in [
            ("src/core/a.cc", '"data/b.h"', "src/core/a.cc:2: may not include data/b.h"),
            ("src/data/a.h", "<kernels/b.h>", "data is not on kernels"),
            ("src/data/a.cc", '"dubito/fit.h"', "data is not on inference"),
            ("src/data/a.cc", '"../kernels/b.h"', "with no .."),
            ("src/inference/a.cc", "<hwy/highway.h>", "Highway stays"),
            ("src/other/a.cc", "<vector>", "no layer"),
            ("include/dubito/other.h", "<vector>", "no layer"),
            ("include/dubito/tensor.h", '"dubito/fit.h"', "core is not on inference"),
            ("include/dubito/fit.h", '"core/b.h"', "only public and standard"),
            ("include/dubito/fit.h", "<fmt/core.h>", "only public and standard"),
            ("bench/a.cc", '"core/b.h"', "only public"),
        ]:
            with self.subTest(file=file, header=header):
                result = check(file, header)
                self.assertEqual(result.returncode, 1)
                self.assertIn(message, result.stdout)
