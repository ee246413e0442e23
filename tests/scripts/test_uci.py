import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import uci


class Uci(unittest.TestCase):
    def setUp(self) -> None:
        self.data = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = self.data / "line"
        self.table.mkdir()
        rows = [f"{x},{2 * x + math.sin(x):.3f}\n" for x in range(40)]
        (self.table / "data.csv").write_text("".join(["x,y\n", *rows]))
        (self.table / "test_rows.csv").write_text("20,0,7\n5,15,25\n1,2,3\n")

    def study(self, *flags: str) -> tuple[int, list[str]]:
        """The exit status, and the cells of the table's only row."""
        program = os.environ["DUBITO_PROGRAM"]
        command = [sys.executable, uci.__file__, str(self.data), program, "--splits", "2", *flags]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        return result.returncode, result.stdout.splitlines()[-1].strip("| ").split(" | ")

    def test_keeps_test_rows_out_of_training(self) -> None:
        train, test = self.data / "train.csv", self.data / "test.csv"
        self.assertEqual(uci.write_parts(uci.read_splits(self.table)[0], train, test), "y")
        seen, unseen = (
            [int(row.split(",")[0]) for row in path.read_text().split()[1:]]
            for path in (train, test)
        )
        self.assertEqual(unseen, [0, 7, 20])
        self.assertEqual(sorted(seen + unseen), list(range(40)))

    def test_reports_standard_errors_and_failures(self) -> None:
        row = uci.table_row("t", [(1, -2, 5, 1), None, (3, -2.2, 5, 1)])
        self.assertEqual(row, "| t | 2.00 ± 0.71 | -2.100 ± 0.071 | 5 | 1 | 3 | 1 |")

    def test_runs_the_program(self) -> None:
        status, cells = self.study("--", "--steps", "1200")
        self.assertEqual((status, cells[0], cells[-2:]), (0, "line", ["2", "0"]))

    def test_fails_if_a_fit_does(self) -> None:
        status, cells = self.study("--", "--method", "unheard-of")
        self.assertEqual((status, cells[-2:]), (1, ["2", "2"]))
