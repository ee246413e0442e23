"""Progress, Ctrl-C, threads and processes."""

import os
import pty
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dubito as db
from samples import QUICK, make_blobs, normal_mean

START = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parent)!r})
import dubito as db
from samples import *
X, y = make_blobs(90)
"""


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 60)[0], seen
        seen += os.read(descriptor, 4096)


@pytest.mark.parametrize(
    ("call", "sign_of_life"),
    [
        ("db.Classifier(steps=10**9, chains=2, threads=2).fit(X, y)", b"left, loss"),
        ("db.fit(*line(), 'nuts', steps=10**9, threads=2)", b"left, loss"),
        ("db.compare(db.Classifier(steps=10**9), X, y)", b"Comparing"),
    ],
    ids=["estimator", "model", "compare"],
)
def test_shows_progress_on_a_terminal_and_stops_on_ctrl_c(call, sign_of_life):
    code = f"""{START}
try:
    {call}
except KeyboardInterrupt:
    print("stopped", db.Classifier(**QUICK).fit(X, y).n_features_in_)
"""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=theirs
    ) as child:
        try:
            read_until(ours, sign_of_life)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == b"stopped 2\n"
        finally:
            child.kill()
            os.close(ours)
            os.close(theirs)
    assert child.returncode == 0


def test_an_interrupted_fit_resumes_to_the_same_draws(tmp_path):
    calls, stopped = [], threading.Event()

    def draw(latents, random):
        calls.append(None)
        if len(calls) == 100:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if len(calls) >= 100:
            stopped.wait(0.1)  # So that the fit cannot end before the signal is handled.
        return latents["mu"] / 2 + random.normal()

    def fit(**options):
        return db.fit(*normal_mean(), db.Conditional(draw=draw), steps=1000, chains=1, **options)

    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=tmp_path / "state")
    stopped.set()
    resumed = fit(checkpoint=tmp_path / "state", resume=True)
    assert len(calls) == 1000
    assert np.array_equal(resumed.sample("mu"), fit().sample("mu"))
    assert not (tmp_path / "state").exists()


def test_is_silent_off_a_terminal_unless_asked(capsys, houses):
    db.Regressor(**QUICK).fit(*houses)
    assert capsys.readouterr() == ("", "")
    db.Regressor(verbose=True, **QUICK).fit(*houses)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "district" in printed.err


def test_a_fit_lets_other_threads_run():
    """The second chain's thread could never call Python if the first held the GIL."""
    meeting = threading.Barrier(2, timeout=60)

    def draw(latents, random):
        return meeting.wait()

    posterior = db.fit(*normal_mean(), db.Conditional(draw=draw), steps=4, chains=2, threads=2)
    assert posterior.sample("mu").mean() == 0.5


def test_threads_share_one_estimator():
    X, y = make_blobs(300)
    estimator = db.Classifier(**QUICK).fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(estimator.predict_proba, [X] * 8))
    assert all(np.array_equal(each, estimator.predict_proba(X)) for each in results)


def assert_works_again_in_a_forked_child(code):
    code += """
import multiprocessing
work()
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"0\n"


def test_a_process_may_fork_after_a_threaded_fit():
    code = f"""{START}
def work():
    db.fit(*line(), "nuts", steps=50, threads=2).sample("w", threads=2)
"""
    assert_works_again_in_a_forked_child(code)


def test_a_child_may_use_threads_that_its_parent_has_used():
    """Stepping by hand keeps its workers between calls. The barrier needs two at once."""
    code = f"""{START}
import threading, time
def work():
    meeting, calls = threading.Barrier(2, timeout=30), []
    def draw(latents, random):
        calls.append(None)
        time.sleep(0.05)  # A quick step gets no threads.
        return meeting.wait() if len(calls) > 2 else 0
    inference = db.Inference(*normal_mean(), db.Conditional(draw=draw), chains=2, threads=2)
    for _ in range(3):
        inference.step()
"""
    assert_works_again_in_a_forked_child(code)


@pytest.mark.parametrize(
    ("environment", "limit"), [({"OMP_NUM_THREADS": "1"}, None), ({}, 1)], ids=["variable", "pool"]
)
def test_the_default_obeys_a_limit_on_threads_and_a_number_overrides_it(environment, limit):
    code = f"""{START}
import threading, threadpoolctl, time
def threads_used(threads):
    seen = set()
    def draw(latents, random):
        seen.add(threading.get_native_id())
        time.sleep(0.02)
        return 0.0
    db.fit(*normal_mean(), db.Conditional(draw=draw), steps=20, chains=2, threads=threads)
    return len(seen)
with threadpoolctl.threadpool_limits({limit}):
    print(threads_used(0), threads_used(2))
"""
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, env=os.environ | environment
    )
    assert done.stdout == b"1 2\n", done.stderr
