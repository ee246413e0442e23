import math
import unittest

import study


class Estimates(unittest.TestCase):
    def test_a_standard_error_is_gals(self) -> None:
        self.assertEqual(str(study.with_error([1, 3])), "2.00 ± 0.71")

    def test_a_deviation_is_the_samples(self) -> None:
        self.assertEqual(str(study.with_deviation([1, 3])), "2.0 ± 1.4")

    def test_a_spread_that_rounds_up_keeps_two_digits(self) -> None:
        self.assertEqual(str(study.Estimate(1.23456, 0.0999)), "1.23 ± 0.10")

    def test_too_few_or_infinite_values_have_no_spread(self) -> None:
        for estimate in (study.with_error, study.with_deviation):
            shown = [str(estimate(values)) for values in ([], [0.5], [1, math.inf])]
            self.assertEqual(shown, ["-", "0.5", "inf"])

    def test_numbers_come_from_the_wanted_rows_alone(self) -> None:
        cells = (("a", "1"), ("b", "2"), ("a", ""), ("a", "nan"), ("a", "3"))
        rows = [{"method": method, "nll": nll} for method, nll in cells]
        self.assertEqual(study.numbers(rows, "nll", method="a"), [1, 3])
