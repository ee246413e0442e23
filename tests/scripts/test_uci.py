import json
import math
import os
import random
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import uci
import uci_chart
import uci_tables

PROGRAM = Path(os.environ["DUBITO_PROGRAM"])


def scored(method: str, *pairs: tuple[float, float]) -> list[dict[str, str]]:
    return [{"method": method, "rmse": str(rmse), "nll": str(nll)} for rmse, nll in pairs]


class Tables(unittest.TestCase):
    def test_counts_only_the_defaults_wins(self) -> None:
        table = uci_tables.against_gal(
            {
                "boston": scored("recast-adaptive", (2, 2.2), (4, 2.4)) + scored("vi", (0, 9)),
                "yacht": scored("recast-adaptive", (0.5, 1)),
                "wine": scored("vi", (0.1, 0.1)),
            }
        )
        self.assertIn("| boston | -2.300 ± 0.071 | -2.402 ± 0.042 | 3.00 ± 0.71 | 2.90 ±", table)
        self.assertIn("log-likelihood on 2 of 3 tables, and the better mean RMSE on 1.", table)

    def test_the_chart_measures_from_gals_scores(self) -> None:
        his = uci_tables.gal("wine", "rmse").mean, -uci_tables.gal("wine", "log_likelihood").mean
        rows = scored("recast-adaptive", his) + scored("vi", (2 * his[0], his[1] + 1))
        picture = list(ElementTree.fromstring(uci_chart.chart({"wine": rows})))

        def places(attribute: str, *colours: str) -> list[str]:
            paths = (
                e.attrib["d"] for e in picture if "d" in e.attrib and e.get(attribute) in colours
            )
            return [path.partition(",")[0] for path in paths]

        ticks = places("stroke", "#000", "#ccc")  # Three in each panel.
        self.assertEqual(places("fill", uci_chart.MARKERS[0][0])[1:], [ticks[1], ticks[4]])
        self.assertEqual(places("fill", uci_chart.MARKERS[3][0])[1:], [ticks[0], ticks[5]])

    def test_the_chart_names_a_score_that_is_off_its_scale(self) -> None:
        self.assertIn(">at -12<", uci_chart.chart({"wine": scored("vi", (1, 13))}))


class Programs(unittest.TestCase):
    def setUp(self) -> None:
        self.data = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = self.data / "uci/yacht"
        self.table.mkdir(parents=True)

    def write(self, rows: Sequence[tuple[float, float]], *splits: object) -> None:
        lines = [f"{x},7.1,{y}\n" for x, y in rows]
        (self.table / "data.csv").write_text("".join(["x,constant,y\n", *lines]))
        (self.table / "test_rows.csv").write_text("".join(f"{split}\n" for split in splits))

    def protocol(self, *words: object) -> subprocess.CompletedProcess[str]:
        command = map(str, (PROGRAM.with_name("gal_protocol"), self.table, *words))
        return subprocess.run(list(command), capture_output=True, text=True)

    def study(self, *flags: str) -> subprocess.CompletedProcess[str]:
        words = (uci.__file__, self.data, PROGRAM, "-o", self.data / "out", "--tables", "yacht")
        effort = ("--steps", "600", "--epochs", "20", "--threads", "1")
        command = [sys.executable, "-B", *map(str, words), *effort, *flags]
        return subprocess.run(command, capture_output=True, text=True)

    def test_the_protocol_finds_the_noise_in_the_targets_units(self) -> None:
        generator = random.Random(0)
        noise = [generator.gauss(0, 2) for _ in range(200)]
        rows = [(x, 500 + x / 20 + error) for x, error in enumerate(noise)]
        self.write(rows, ",".join(map(str, range(0, 200, 4))))
        found = json.loads(self.protocol(0, 300, 200, 0.025, 0.25, 2.5).stdout)
        variance = sum(error**2 for error in noise[::4]) / 50
        self.assertEqual(found["precision"], 0.25)
        self.assertAlmostEqual(found["rmse"], math.sqrt(variance), delta=0.1)
        ideal = -variance / 8 - math.log(8 * math.pi) / 2
        self.assertAlmostEqual(found["log_likelihood"], ideal, delta=0.05)

    def test_the_protocol_validates_on_the_benchmarks_rows_and_never_on_test_rows(self) -> None:
        # NumPy's RandomState(1).permutation(10) is 2 9 6 4 0 3 1 7 8 5, so 7 and 8 validate.
        def choice(outlier: int) -> object:
            self.write([(x, x + 30 * (x == outlier)) for x in range(10)], 5)
            return json.loads(self.protocol(0, 100, 50, 0.001, 0.1).stdout)["precision"]

        self.assertEqual([choice(row) for row in (7, 8, 5)], [0.001, 0.001, 0.1])

    def test_the_protocol_names_bad_input(self) -> None:
        self.write([(x, x) for x in range(10)], 5, 10)
        for words, problem in (
            ((0, 1, 1), "usage"),
            ((0, 1, 1, "wide"), '"wide" is not a number'),
            ((0, 1, 1, 0), "0 is not above 0"),
            ((1, 1, 1, 1), "split 1: it names a test row that data.csv lacks"),
            ((2, 1, 1, 1), "split 2: test_rows.csv has no such line"),
        ):
            result = self.protocol(*words)
            self.assertEqual(result.returncode, 2)
            self.assertIn(problem, result.stderr)

    def test_the_study_scores_every_method_and_resumes(self) -> None:
        self.write([(x, round(2 * x + math.sin(x))) for x in range(40)], "20,0,7", "5,15", "1,2")
        first = self.study("--quick")
        self.assertEqual(first.returncode, 0, first.stderr)
        self.assertRegex(first.stdout, r"\| yacht (\| [\d.]+ s \(2\) ){4}\|")
        self.assertRegex(first.stdout, r"\| yacht \| log-likelihood \| -[\d.]+ ± ")
        self.assertEqual(first.stderr.count("Gal's protocol"), 2)
        self.assertTrue((self.data / "out/quick/uci.svg").exists())
        again = self.study("--quick")
        self.assertEqual(again.stdout, first.stdout)
        self.assertNotIn("Gal's protocol", again.stderr)
