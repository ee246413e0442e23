import os
import random
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import shift
import study


def write_bars(folder: Path, part: str, count: int) -> None:
    """IDX files of one bar each: class 0 lies across, and class 1 upright."""
    generator, side = random.Random(part), 12
    labels = bytes(index % 2 for index in range(count))
    pixels = bytearray(count * side * side)
    for index, upright in enumerate(labels):
        place = generator.randrange(4, 8)
        for along in range(side):
            row, column = (along, place) if upright else (place, along)
            pixels[(index * side + row) * side + column] = 255
    images = struct.pack(">4I", 0x803, count, side, side) + pixels
    (folder / f"{part}-images-idx3-ubyte").write_bytes(images)
    (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, count) + labels)


class Tables(unittest.TestCase):
    def test_clean_scores_leave_out_shifted_images(self) -> None:
        common = {"method": "vi", "nll": "1", "ece": "0.02", "ece_floor": "0.01", "seconds": "5"}
        scores = (("none", "0.9"), ("noise", "0.1"), ("none", "0.8"))
        results = [{**common, "shift": name, "accuracy": value} for name, value in scores]
        table = shift.clean_table("set", results)
        self.assertIn("| `vi` | 85.0 ± 7.1 | 1 | 2 | 1 | 5 | 2 | 8.60 |", table)
        self.assertIn("| `recast-adaptive` | - | - | - | - | - | 0 | - |", table)

    def test_correlations_keep_their_sign(self) -> None:
        common = {"method": "sgld", "shift": "rotation", "first": "ece", "second": "entropy"}
        rows = [{**common, "pearson": value} for value in ("-0.9", "-0.7")]
        self.assertIn(
            "| ECE with entropy | noise | - | - | - | - | - | - | - |\n"
            "| ECE with entropy | rotation | - | - | -0.80 ± 0.14 | - | - | - | - |\n"
            "| ECE with entropy | published size | - | 0.91 | 0.61 | 0.51 | 0.61 | 0.66 | - |\n",
            shift.association_table("set", rows, "pearson"),
        )


class Command(unittest.TestCase):
    def setUp(self) -> None:
        self.data = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.data / "mnist").mkdir()
        write_bars(self.data / "mnist", "train", 32)
        write_bars(self.data / "mnist", "t10k", 16)

    def study(self, *flags: str) -> subprocess.CompletedProcess[str]:
        words = (self.data, os.environ["DUBITO_PROGRAM"], "-o", self.data / "out", *flags)
        command = [sys.executable, "-B", shift.__file__, *map(str, words), "--threads", "1"]
        return subprocess.run(command, capture_output=True, text=True)

    def test_scores_every_method_at_every_severity(self) -> None:
        result = self.study("--quick", "--sets", "mnist", "--steps", "120")
        self.assertEqual(result.returncode, 0, result.stderr)
        folder = self.data / "out/quick"
        self.assertEqual(result.stdout, (folder / "tables.md").read_text(encoding="utf-8"))
        rows = study.read_rows(folder / "mnist/results.csv")
        for method in shift.METHODS:
            for name, severities in (("none", 1), ("noise", 13), ("rotation", 25)):
                found = study.numbers(rows, "rows", method=method, shift=name)
                self.assertEqual(found, [16] * severities)
        self.assertIn("| `ensemble` | 100 |", result.stdout)
        self.assertIn("| `default` | 100 |", result.stdout)
        self.assertNotRegex(result.stdout, r"\| rotation \|.* - \|")

    def test_misses_a_data_set_before_it_fits_any(self) -> None:
        result = self.study()
        self.assertEqual((result.returncode, (self.data / "out").exists()), (2, False))
        self.assertIn("cifar10. studies/download.py fetches", result.stderr)
