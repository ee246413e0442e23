"""Runs the program on real ranks of this machine, each in a working folder of its own."""

import math
import os
import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["DUBITO_PROGRAM"]
MPIEXEC = os.environ["DUBITO_MPIEXEC"]
PATIENCE = 300

# Shared memory and loopback only, with no remote shell, as any user and on any number of cores.
ENVIRONMENT = os.environ | {
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def table(seed):
    numbers = random.Random(seed)
    rows = [(numbers.random(), numbers.random(), numbers.gauss(0, 0.1)) for _ in range(200)]
    return "a,b,y\n" + "".join(f"{a},{b},{math.sin(4 * a) + noise}\n" for a, b, noise in rows)


class JobTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def folder(self, name):
        """A rank's working folder, or that of the process which runs "alone"."""
        path = self.root / str(name)
        if not path.exists():
            path.mkdir()
            (path / "data.csv").write_text(table(1))
        return path

    def files(self, name):
        return sorted(path.name for path in self.folder(name).iterdir())

    def popen(self, command, folder, variables):
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=ENVIRONMENT | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def start(self, commands, **variables):
        """A job with one command for each rank."""
        words = []
        for rank, command in enumerate(commands):
            words += [":", "-n", "1", "-wdir", self.folder(rank), *command]
        return self.popen([MPIEXEC, *words[1:]], self.root, variables)

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, err)
        return out, err

    def alone(self, arguments, status=0, program=PROGRAM, **variables):
        command = [program, *arguments.split()]
        return self.finish(self.popen(command, self.folder("alone"), variables), status)

    def spread(self, ranks, arguments, status=0, **variables):
        job = self.start([[PROGRAM, *arguments.split()]] * ranks, **variables)
        outputs = self.finish(job, status)
        for rank in range(1, ranks):
            self.assertLessEqual(set(self.files(rank)), {"data.csv"})
        return outputs

    def assert_same(self, name):
        ours, theirs = ((self.folder(who) / name).read_bytes() for who in (0, "alone"))
        self.assertTrue(ours == theirs, f"{name} differs from one process's")

    def wait_until(self, condition, job):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertIsNone(job.poll(), "the job ended first")
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def start_noting_ids(self, ranks, arguments):
        """As start. Each rank first leaves its process's number where process_id finds it."""
        script = 'echo $$ > ../id$OMPI_COMM_WORLD_RANK; exec "$@"'
        return self.start([["sh", "-c", script, "sh", PROGRAM, *arguments.split()]] * ranks)

    def process_id(self, rank):
        return int((self.root / f"id{rank}").read_text())
