import gzip
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

import labelling
import robustness
import unseen_damage


def write_bars(folder, part, count):
    """Class 0 lies across, and class 1 upright."""
    labels = np.arange(count, dtype=np.uint8) % 2
    x = np.random.default_rng(count).integers(0, 40, (count, 12, 12), dtype=np.uint8)
    x[labels == 0, 5, :] = x[labels == 1, :, 6] = 255
    files = {
        "images-idx3": struct.pack(">4I", 2051, count, 12, 12) + x.tobytes(),
        "labels-idx1": struct.pack(">2I", 2049, count) + labels.tobytes(),
    }
    for name, contents in files.items():
        (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(contents))


class Studies(unittest.TestCase):
    def output_of(self, script, *flags):
        data = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (data / "mnist").mkdir()
        write_bars(data / "mnist", "train", 130)
        write_bars(data / "mnist", "t10k", 16)
        words = [data, os.environ["DUBITO_PROGRAM"], "-o", data / "out", "--threads=1", *flags]
        return subprocess.check_output([sys.executable, "-B", script.__file__, *words], text=True)

    def test_each_damage_keeps_the_shape_and_grows_with_severity(self):
        ramp = np.linspace(0, 255, 32)
        x = np.stack([ramp[:, None] * ramp / 255] * 3, axis=-1)[None]
        for damage in unseen_damage.KINDS:
            mild, severe = (damage(x, it, np.random.default_rng(0)) for it in (1, 3))
            self.assertEqual(severe.shape, x.shape)
            self.assertLess(np.abs(mild - x).mean(), np.abs(severe - x).mean(), damage.__name__)

    def test_robustness_scores_every_kind(self):
        text = self.output_of(robustness, "--quick", "--sets=mnist", "--steps=40")
        self.assertRegex(text, r"\| all \|.* of 30 \|")
        self.assertIn("drift in 0 of 1 clean samples", text)

    def test_labelling_starts_both_from_the_same_fit(self):
        text = self.output_of(labelling, "--quick", "--steps=20")
        self.assertIn("| `suggest` | 100.0 | 100.0 |\n| at random | 100.0 | 100.0 |", text)
