"""`mpirun dubito compare` fills its folder as one process does."""

import csv
import os
import signal

from job import PROGRAM, JobTest, table

COMPARE = "compare data.csv --target y -o out --folds 3 --net mlp:8"
QUICK = f"{COMPARE} --steps 150 --methods sghmc,vi,plain,plain-scaled"


class CompareTest(JobTest):
    def results(self, who):
        with (self.folder(who) / "out" / "results.csv").open() as file:
            return [row | {"seconds": ""} for row in csv.DictReader(file)]

    def assert_same_folder(self):
        self.assertEqual(self.results(0), self.results("alone"))
        self.assert_same("out/associations.csv")
        out = self.folder("alone") / "out"
        for path in [*out.glob("models/*"), *out.glob("figures/*")]:
            self.assert_same(path.relative_to(out.parent))

    def test_cells_are_spread_and_their_fits_reused(self):
        self.alone(QUICK)
        self.spread(4, QUICK)
        self.assert_same_folder()

        # Scoring anew needs the fits, which only rank 0 has.
        seconds = (self.folder(0) / "out" / "state").glob("*.seconds.cbor")
        before = {path: path.read_bytes() for path in seconds}
        self.assertEqual(len(before), 9)
        self.alone(f"{QUICK} --shift noise")
        self.spread(3, f"{QUICK} --shift noise")
        self.assert_same_folder()
        self.assertEqual(before, {path: path.read_bytes() for path in before})

    def test_a_fit_that_diverges_does_not_stop_the_others(self):
        arguments = f"{COMPARE} --steps 150 --methods sgld,plain --rate 1e6"
        self.alone(arguments, 3)
        _, err = self.spread(3, arguments, 3)
        self.assertIn("3 trials failed", err)
        self.assert_same_folder()

    def test_other_data_is_refused(self):
        (self.folder(1) / "data.csv").write_text(table(2))
        _, err = self.spread(2, QUICK, 2)
        self.assertIn("rank 1 has read other data", err)
        self.assertEqual(self.files(0), ["data.csv"])

    def test_a_rank_that_is_short_of_memory_ends_the_job(self):
        large = "--net mlp:1500,1500 --steps 30 --keep 30 --warmup 0 --batch 2 --test-rows 2"
        arguments = f"compare data.csv --target y -o out --folds 2 --methods sgld {large}"
        command = [PROGRAM, *arguments.split(), "--rate", "1e-8", "--threads", "1"]
        limited = ["sh", "-c", 'ulimit -d 250000; exec "$@"', "sh", *command]
        _, err = self.finish(self.start([command, limited]), 2)
        self.assertRegex(err, "dubito: rank 1: .* left under ulimit -d")

    def test_a_job_that_loses_a_rank_goes_on(self):
        arguments = f"{COMPARE} --steps 4000 --methods sghmc --repeats 8"
        self.alone(arguments)
        job = self.start_noting_ids(2, arguments)
        self.wait_until(lambda: any(self.folder(0).glob("out/state/*.trial.cbor")), job)
        os.kill(self.process_id(1), signal.SIGKILL)
        self.finish(job, 128 + signal.SIGKILL)
        _, err = self.spread(3, arguments)
        self.assertRegex(err, r"Going on from \d+ of 24 trials")
        self.assert_same_folder()
