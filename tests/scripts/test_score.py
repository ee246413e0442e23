"""`dubito score` against scikit-learn and SciPy, on files that NumPy wrote."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from scipy import integrate, special, stats
from sklearn import calibration, metrics

PROGRAM = os.environ["DUBITO_PROGRAM"]


class ScoreTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = np.random.default_rng(0)

    def saved(self, name, array):
        np.save(self.folder / name, array)
        return self.folder / f"{name}.npy"

    def command(self, draws, labels, *flags):
        files = [self.saved("draws", draws), "--labels", self.saved("labels", labels)]
        return [PROGRAM, "score", *files, "--json", *flags]

    def score(self, draws, labels, *flags):
        return json.loads(subprocess.check_output(self.command(draws, labels, *flags)))

    def logits(self, rows, disagreement):
        shared = 2 * self.random.normal(size=(rows, 4))
        return shared + disagreement * self.random.normal(size=(7, rows, 4))

    def assert_tenths(self, found, predicted, actual, covered=None):
        tenths = np.split(np.argsort(predicted), 10)
        for tenth, rows in zip(found["coverage_by_tenth"], tenths, strict=True):
            self.assertEqual(tenth["rows"], len(rows))
            self.assertAlmostEqual(tenth["mean_prediction"], predicted[rows].mean(), places=10)
            self.assertAlmostEqual(tenth["mean_actual"], actual[rows].mean(), places=10)
            share = None if covered is None else covered[rows].mean()
            self.assertEqual(tenth.get("coverage"), share)

    def test_two_classes(self):
        smooth = special.expit(self.random.normal(-2.5, 1.5, size=900))
        labels = (self.random.random(900) < smooth).astype(int)
        tied = (np.floor(32 * smooth) + 0.5) / 32
        for p in (tied, smooth):
            found = self.score(np.stack([1 - p, p], axis=1), labels)
            self.assertAlmostEqual(found["auroc"], metrics.roc_auc_score(labels, p), places=10)
            self.assertAlmostEqual(
                found["average_precision"], metrics.average_precision_score(labels, p), places=10
            )
            self.assertEqual(len(found["thresholds"]), 15)
            for point in found["thresholds"]:
                flagged = p >= point["threshold"]
                precision = metrics.precision_score(labels, flagged) if flagged.any() else None
                self.assertAlmostEqual(point["flagged"], flagged.mean())
                self.assertAlmostEqual(point["precision"], precision)
                self.assertAlmostEqual(point["recall"], metrics.recall_score(labels, flagged))
                self.assertAlmostEqual(point["false_positive_rate"], flagged[labels == 0].mean())
        self.assert_tenths(found, smooth, labels)

    def test_classification(self):
        logits, foreign = self.logits(600, 1), self.logits(200, 2)
        labels = (logits[0] + self.random.gumbel(size=(600, 4))).argmax(axis=1)
        found = self.score(logits, labels, "--logits", "--ood", self.saved("foreign", foreign))

        def measures(logits):
            draws = special.softmax(logits, axis=2)
            total = stats.entropy(draws.mean(axis=0), axis=1)
            expected = stats.entropy(draws, axis=2).mean(axis=0)
            return {
                "confidence": -draws.mean(axis=0).max(axis=1),
                "entropy": total,
                "expected_entropy": expected,
                "mutual_information": total - expected,
                "aleatoric": (draws * (1 - draws)).sum(axis=2).mean(axis=0),
                "epistemic": draws.var(axis=0).sum(axis=1),
            }

        p = special.softmax(logits, axis=2).mean(axis=0)
        right, confidence = p.argmax(axis=1) == labels, p.max(axis=1)
        accuracies, confidences = calibration.calibration_curve(right, confidence, n_bins=15)
        counts = np.histogram(confidence, bins=15, range=(0, 1))[0]
        by_mass = calibration.calibration_curve(right, confidence, n_bins=15, strategy="quantile")
        risks = np.cumsum(~right[np.argsort(-confidence)]) / np.arange(1, 601)
        wanted = {
            "accuracy": metrics.accuracy_score(labels, p.argmax(axis=1)),
            "nll": metrics.log_loss(labels, p),
            "brier": sum(metrics.brier_score_loss(labels == k, p[:, k]) for k in range(4)),
            "ece": np.average(abs(accuracies - confidences), weights=counts[counts > 0]),
            "ece_equal_mass": abs(by_mass[0] - by_mass[1]).mean(),
            "aurc": risks.mean(),
        }
        others = measures(foreign)
        for name, own in measures(logits).items():
            wanted[name] = abs(own.mean())
            wanted[f"error_auroc_{name}"] = metrics.roc_auc_score(~right, own)
            both = np.concatenate([own, others[name]])
            wanted[f"ood_auroc_{name}"] = metrics.roc_auc_score(np.arange(800) >= 600, both)
        for key, value in wanted.items():
            self.assertAlmostEqual(found[key], value, places=10, msg=key)
        np.testing.assert_allclose([bin["accuracy"] for bin in found["reliability"]], accuracies)
        np.testing.assert_allclose(
            [each["accuracy"] for each in found["coverage_by_class"]],
            metrics.recall_score(labels, p.argmax(axis=1), average=None),
        )
        self.assert_tenths(found, confidence, right)
        self.assertNotIn("auroc", found)
        curve = found["risk_coverage"]["confidence"]
        np.testing.assert_allclose([point["risk"] for point in curve], risks[11::12], atol=1e-12)

    def test_regression(self):
        y = self.random.normal(size=40)
        mean = y + self.random.normal(size=(5, 40))
        scale = self.random.uniform(0.3, 1.5, size=(5, 40))
        freedom = self.random.uniform(3, 9, size=(5, 40))
        for parameters, draws in (
            ([mean, scale], stats.norm(mean, scale)),
            ([mean, scale, freedom], stats.t(freedom, mean, scale)),
        ):
            found = self.score(np.stack(parameters, axis=2), y, "--task", "regression")
            levels = abs(2 * draws.cdf(y).mean(axis=0) - 1)

            def squared_tails(gap, draws=draws):
                return draws.cdf(y - gap).mean(axis=0) ** 2 + draws.sf(y + gap).mean(axis=0) ** 2

            rmse = metrics.mean_squared_error(y, mean.mean(axis=0)) ** 0.5
            std = np.sqrt(draws.var().mean(axis=0) + mean.var(axis=0))
            self.assertAlmostEqual(found["rmse"], rmse, places=10)
            self.assertAlmostEqual(
                found["nll"], -np.log(draws.pdf(y).mean(axis=0)).mean(), places=9
            )
            errors = mean.mean(axis=0) - y
            self.assertAlmostEqual(found["mae"], abs(errors).mean(), places=10)
            self.assertAlmostEqual(found["bias"], errors.mean(), places=10)
            self.assert_tenths(found, mean.mean(axis=0), y, levels <= 0.9)
            self.assertAlmostEqual(found["std"], std.mean(), places=10)
            self.assertAlmostEqual(found["coverage"], (levels <= 0.9).mean())
            crps = integrate.quad_vec(squared_tails, 0, np.inf)[0].mean()
            self.assertAlmostEqual(found["crps"] / crps, 1, places=3)
            for point in found["coverage_by_level"]:
                self.assertAlmostEqual(point["coverage"], (levels <= point["level"]).mean())

    def test_any_dtype_byte_order_and_memory_order(self):
        # Quarters are exact in every float type, and there are rows enough for several chunks.
        draws = self.random.multinomial(2, [0.5, 0.5], size=(600, 2000)) / 4 + 0.25
        labels = self.random.integers(2, size=2000)
        wanted = self.score(draws, labels)
        self.assertAlmostEqual(wanted["nll"], metrics.log_loss(labels, draws.mean(axis=0)))
        for real, whole, order in (("<f2", "u1", "F"), (">f4", ">i8", "C"), (">f8", "?", "F")):
            found = self.score(draws.astype(real, order=order), labels.astype(whole)[:, None])
            self.assertEqual(found, wanted, real)

    def test_memory_does_not_grow_with_draws_times_rows(self):
        # A child's peak starts at its parent's, so a small interpreter stands between.
        measure = (
            "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )

        def peak(draws):
            command = self.command(np.full((draws, 4000, 4), 0.25, "f4"), np.zeros(4000))
            return int(subprocess.check_output([sys.executable, "-c", measure, *command]))

        self.assertLess(peak(1500), 1.25 * peak(150))
