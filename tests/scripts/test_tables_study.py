import os
import unittest
from pathlib import Path

import tables
from simulated_tables import Design


class TablesStudy(unittest.TestCase):
    def test_a_seed_gives_one_table(self) -> None:
        first, again, other = (list(Design(seed).test_rows()) for seed in (1_000, 1_000, 1_008))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_only_a_discrete_target_may_be_covered_more(self) -> None:
        self.assertTrue(tables.holds({"coverage": "0.98", "noise": "counts"}))
        self.assertFalse(tables.holds({"coverage": "0.98", "noise": "skewed"}))
        self.assertFalse(tables.holds({"coverage": "0.84", "noise": "counts"}))

    def test_measures_a_fit(self) -> None:
        design = Design(1_000)
        design.rows = 300
        row = tables.measure(Path(os.environ["DUBITO_PROGRAM"]), design)
        self.assertGreater(float(row["coverage"]), 0.7)
        self.assertIn("| all | 1 |", tables.summary([row]))
