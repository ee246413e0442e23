"""`mpirun dubito fit` writes what one process does, and survives the loss of any rank."""

import os
import signal

from job import PROGRAM, JobTest, table

FIT = "fit data.csv --target y -o m.dubito"


class ResultTest(JobTest):
    def test_any_number_of_ranks_says_and_writes_the_same(self):
        arguments = f"{FIT} --method sghmc --steps 300 --chains 3 --holdout 0.2 --net mlp:8"
        said, _ = self.alone(arguments)
        for ranks in (1, 2, 3, 5):
            with self.subTest(ranks):
                out, err = self.spread(ranks, arguments)
                self.assertEqual(out, said)
                self.assertEqual("3 chains for 5 ranks, so it leaves 2 idle" in err, ranks == 5)
                self.assert_same("m.dubito")
                self.assertEqual(self.files(0), ["data.csv", "m.dubito"])
                (self.folder(0) / "m.dubito").unlink()

    def test_an_ensemble_on_threads_over_loopback(self):
        arguments = f"{FIT} --method ensemble --steps 300 --validation 0.2 --threads 2"
        self.alone(arguments)
        self.spread(3, arguments, OMPI_MCA_btl="self,tcp")
        self.assert_same("m.dubito")

    def test_draws_larger_than_a_piece_of_a_message(self):
        network = "--net mlp:1100,1100 --batch 4"
        arguments = f"{FIT} --method sgld --rate 1e-9 --steps 12 --keep 3 --chains 2 {network}"
        self.alone(arguments)
        self.spread(2, arguments)
        self.assert_same("m.dubito")


class RefusalTest(JobTest):
    def assert_refused(self, job, message, status=2):
        _, err = self.finish(job, status)
        self.assertEqual(err.count("dubito: "), 1, err)
        self.assertIn(message, err)
        self.assertEqual(self.files(0), ["data.csv"])

    def command(self, flags=""):
        return [PROGRAM, *f"{FIT} --steps 100 --chains 3 {flags}".split()]

    def test_other_data(self):
        (self.folder(2) / "data.csv").write_text(table(2))
        self.assert_refused(self.start([self.command()] * 3), "rank 2 has read other data")

    def test_a_file_that_one_rank_lacks(self):
        (self.folder(1) / "data.csv").unlink()
        self.assert_refused(self.start([self.command()] * 3), "rank 1: cannot read data.csv")

    def test_other_options(self):
        job = self.start([self.command(), self.command("--seed 1")])
        self.assert_refused(job, "rank 1 has other arguments than rank 0")

    def test_a_mistake_that_all_share_is_told_once(self):
        job = self.start([self.command("--net nonsense")] * 3)
        self.assert_refused(job, self.alone(f"{FIT} --net nonsense", 2)[1])

    def test_standard_input(self):
        job = self.start([[PROGRAM, "fit", "-", "--target", "y", "-o", "m.dubito"]] * 2)
        self.assert_refused(job, "standard input reaches only one")

    def test_a_pipe(self):
        os.mkfifo(self.root / "pipe")
        job = self.start([[PROGRAM, "fit", "../pipe", "--target", "y", "-o", "m.dubito"]] * 2)
        self.assert_refused(job, "the stream ../pipe reaches only one")

    def test_divergence(self):
        job = self.start([self.command("--method sgld --rate 1e6")] * 3)
        self.assert_refused(job, "diverged", status=3)


class BreakTest(JobTest):
    """Each chain takes seconds, and is broken off within its first few hundredths."""

    LONG = f"{FIT} --steps 30000 --keep 50 --chains 3 --checkpoint-every 0.02 --resume"

    def break_off(self, ranks, victims, how, status):
        state = self.folder(0) / "m.dubito.checkpoint" / "fit-1.state"
        before = state.read_bytes() if state.exists() else b""

        def every_chain_is_saved():
            now = state.read_bytes() if state.exists() else b""
            return now != before and all(b"chain%d/steps" % i in now for i in range(3))

        job = self.start_noting_ids(ranks, self.LONG)
        self.wait_until(every_chain_is_saved, job)
        for rank in victims:
            os.kill(self.process_id(rank), how)
        _, err = self.finish(job, status)
        self.assertEqual(self.files(0), ["data.csv", "m.dubito.checkpoint"])
        return err

    def test_a_job_that_is_stopped_and_killed_resumes_to_the_same_bytes(self):
        self.alone(self.LONG)

        err = self.break_off(3, [0, 1, 2], signal.SIGTERM, 130)
        self.assertIn("Saved a checkpoint", err)
        self.assertIn("repeat the command with --resume", err)

        err = self.break_off(4, [3], signal.SIGTERM, 130)
        self.assertIn("dubito: rank 3 was interrupted.", err)

        self.break_off(3, [0], signal.SIGKILL, 128 + signal.SIGKILL)
        self.break_off(2, [1], signal.SIGKILL, 128 + signal.SIGKILL)

        _, err = self.spread(3, self.LONG)
        self.assertIn("Resuming the fit", err)
        self.assertNotIn("damaged", err)
        self.assert_same("m.dubito")
        self.assertEqual(self.files(0), ["data.csv", "m.dubito"])
