import contextlib
import gzip
import io
import math
import sys
from unittest import mock

import numpy as np
from test_compare import StandIns

import million_rows
import study
import time_to_quality

# The NLL is SCALE / steps on the held-out rows, and half of that on the test rows.
CONTENDER = """
import json, pathlib, sys
model = pathlib.Path("model")
if sys.argv[1] == "fit":
    assert sys.argv[2] == "fit.npz"
    model.write_text(sys.argv[5].removeprefix("--steps="))
else:
    share = {"held.npz": 1, "test.npz": 0.5}[sys.argv[3]]
    print(json.dumps({"nll": share * SCALE / int(model.read_text())}))
"""


class TimeToQuality(StandIns):
    def setUp(self):
        super().setUp()
        self.program = self.script("dubito", CONTENDER.replace("SCALE", "60"))
        self.peer = self.script("peer", CONTENDER.replace("SCALE", "4.5"))
        (self.folder / "mnist").mkdir()
        for part, values in (("train", range(12)), ("t10k", range(20, 23))):
            for kind, header in (("images-idx3", 16), ("labels-idx1", 8)):
                packed = gzip.compress(bytes(header) + bytes(values))
                (self.folder / "mnist" / f"{part}-{kind}-ubyte.gz").write_bytes(packed)

    def printed(self):
        """By its clock, a fit takes steps / 100 seconds, / 200 if tuned, and the peer's / 3."""
        fits = (5, 10, 20, 40, 2.5, 5, 10, 20, 50, 100)
        clock = [(0, 0, now, 0) for seconds in fits for now in (7, 7 + seconds)]
        words = ["study", self.folder, self.program, "-o", self.folder / "out", "--sets=mnist"]
        with (
            mock.patch.object(sys, "argv", list(map(str, words))),
            mock.patch.object(time_to_quality, "PEER", self.peer),
            mock.patch("os.times", side_effect=clock),
            contextlib.redirect_stdout(io.StringIO()) as output,
        ):
            time_to_quality.main()
        return output.getvalue()

    def test_climbs_until_the_held_out_rows_reach_the_target_and_resumes(self):
        text = self.printed()
        self.assertIn("| mnist | 0.02 | held out | default | 30 | 75 | 2.5 |", text)
        self.assertIn("| mnist | 0.02 | held out | tuned | 15 | 75 | 5 |", text)
        self.assertIn("| mnist | 0.02 | test | default | 15 | at most 50 | at most 3.33 |", text)
        self.assertIn("| mnist | default | 4000 | 40 | 0.015 | 0.0075 |\n| mnist | tuned |", text)
        self.program.write_text("")
        self.assertEqual(self.printed(), text)

    def test_holds_out_training_rows_that_are_not_fitted(self):
        time_to_quality.write_parts(self.folder / "mnist", self.folder)
        fit, held, test = (
            np.load(self.folder / f"{part}.npz")["x"].ravel().tolist()
            for part in ("fit", "held", "test")
        )
        self.assertEqual((sorted(fit + held), len(held), test), ([*range(12)], 2, [20, 21, 22]))

    def test_a_target_that_is_not_reached_gives_only_a_bound(self):
        self.assertEqual(time_to_quality.time_to(0.1, [(1, 0.4), (2, math.nan)]), (2, math.inf))
        missed, met = ([time_to_quality.Rung(1, 8, nll, nll)] for nll in (0.2, 0.05))
        cells = [time_to_quality.time_cells(0.1, [own, missed], "held") for own in (met, missed)]
        self.assertEqual(cells, [["at most 8", "over 8", "over 1"], ["over 8", "over 8", "-"]])

    def test_the_large_table_leaves_its_rows_after_a_quarter_is_tested(self):
        million_rows.write(self.folder, 300)
        (entry,) = study.read_rows(self.folder / "index.csv")
        table = np.genfromtxt(self.folder / f"{entry['name']}.csv.gz", delimiter=",", names=True)
        self.assertEqual((len(table), set(table[entry["target"]])), (400, {0, 1}))
