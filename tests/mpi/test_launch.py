"""When the program joins a job, and when it runs alone."""

import shutil
from pathlib import Path

from job import PROGRAM, JobTest

FIT = "fit data.csv --target y -o m.dubito --steps 100 --chains 2"


class LaunchTest(JobTest):
    def test_a_plain_run_loads_no_mpi(self):
        _, err = self.alone(FIT, LD_DEBUG="files")
        self.assertIn("libc.so", err)
        self.assertNotRegex(err, "libmpi|dubito-mpi")

    def test_other_commands_run_on_their_own(self):
        self.alone(FIT)
        predict = "predict ../alone/m.dubito data.csv -o"
        self.alone(f"{predict} 0.csv")
        self.finish(self.start([[PROGRAM, *predict.split(), f"{rank}.csv"] for rank in (0, 1)]))
        self.assert_same("0.csv")
        self.assertEqual(self.files(1), ["1.csv", "data.csv"])

    def test_a_program_without_its_module_says_so(self):
        bare = shutil.copy(PROGRAM, self.root / "dubito")
        for variable in ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"):
            _, err = self.alone(FIT, 2, bare, **{variable: "4"})
            self.assertIn("one of 4 ranks, but this dubito has no MPI", err)
        self.assertEqual(self.files("alone"), ["data.csv"])
        self.alone(FIT, 0, bare, SLURM_NTASKS="4", SLURM_PROCID="0")
        self.alone(FIT, 0, bare, SLURM_STEP_NUM_TASKS="4", OMPI_COMM_WORLD_SIZE="1")

    def test_a_launcher_that_mpi_does_not_know(self):
        _, err = self.alone(FIT, 2, PMI_SIZE="2", OMPI_MCA_ess_singleton_isolated="1")
        self.assertIn("2 ranks were started, but MPI sees 1", err)

    def test_the_script_of_one_rank_may_call_it(self):
        _, err = self.finish(self.start([["true"], ["sh", "-c", f"'{PROGRAM}' {FIT} --quiet; :"]]))
        self.assertIn("This runs alone", err)
        self.assertEqual(self.files(1), ["data.csv", "m.dubito"])

    def test_the_user_has_the_last_word(self):
        wrapped = ["sh", "-c", f"'{PROGRAM}' {FIT}; exit $?"]
        self.finish(self.start([wrapped] * 2, DUBITO_MPI="1"))
        self.assertEqual([self.files(0), self.files(1)], [["data.csv", "m.dubito"], ["data.csv"]])

        self.finish(self.start([[PROGRAM, *FIT.split()]] * 2, DUBITO_MPI="0"))
        self.assertEqual(self.files(1), ["data.csv", "m.dubito"])
        self.assertIn("must be 0, 1 or unset", self.alone(FIT, 2, DUBITO_MPI="yes")[1])

    def test_ranks_that_would_round_differently_are_refused(self):
        if "avx2" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this processor has only the portable kernels")
        commands = [["env", f"DUBITO_ISA={isa}", PROGRAM, "fit"] for isa in ("avx2", "portable")]
        _, err = self.finish(self.start(commands), 2)
        self.assertRegex(err, "rank 1 runs dubito .* with portable .* set DUBITO_ISA")
