import unittest

import compare


class Compare(unittest.TestCase):
    def test_takes_ratios_within_a_round(self) -> None:
        rates = {"dubito": [3000.0, 6000.0, 4000.0], "peer": [1000.0, 2000.0, 500.0]}
        ours, theirs = compare.table_rows("W3", rates)
        self.assertIn("| dubito | 4,000 (3,000 to 6,000) |", ours)
        self.assertEqual(theirs, "| | peer | 1,000 (500 to 2,000) | 3.00 (3.00 to 8.00) |")
