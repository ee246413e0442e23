"""The example's world and its two learners, in brief. docs/pilco.md has the whole runs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

pilco = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples/deep_pilco.py")))


def test_the_energy_changes_by_the_work_of_the_push_and_of_friction():
    def energy(state):
        _, speed, angle, rate = state
        arm = pilco.POLE / 2
        kinetic = speed**2 / 2 + arm * speed * rate * np.cos(angle) / 2 + (arm * rate) ** 2 / 3
        return kinetic - 0.5 * 9.82 * arm * np.cos(angle)

    before = np.array([0, 0.5, 2, 3.0])
    after = pilco.cart_pole(before, np.array(0.4))
    friction = 0.1 * after[0] ** 2 / pilco.SECONDS
    assert energy(after) - energy(before) == pytest.approx(4 * after[0] - friction, abs=0.003)


def test_a_few_trials_beat_hanging_at_rest(tmp_path):
    weights, trials = pilco.deep_pilco(seed=0, most_trials=4)
    fresh, _ = pilco.run(
        lambda state: pilco.policy(weights, state), pilco.starts(20, np.random.default_rng(1))
    )
    assert pilco.cost(fresh[1:]).mean() < 0.68  # At rest it is 0.76.
    pilco.draw(trials, fresh, str(tmp_path / "pilco.svg"))
    assert "<svg" in (tmp_path / "pilco.svg").read_text()
