"""Loops: their forms in Python, and posteriors through them that are known exactly."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import dubito as db

ROOT = Path(__file__).parents[2]


def running_sum(total, x):
    return total + x, total + x


def assert_matches(draws, mean, sd):
    assert np.all(abs(draws.mean(axis=0) - mean) < 0.15 * sd)
    assert draws.std(axis=0) == pytest.approx(sd, rel=0.1)


def test_the_forms_of_its_arguments():
    last, sums = db.scan(running_sum, 0, np.array([1.0, 2, 3]))
    assert db.compute(last) == 6
    assert db.compute(sums).tolist() == [1, 3, 6]
    assert db.compute(db.scan(running_sum, [10, 20], np.int64(4))[0]).tolist() == [16, 26]

    (_, fibonacci), nothing = db.scan(
        lambda pair, _: ((pair[1], pair[0] + pair[1]), None), (0, 1), 9
    )
    assert (db.compute(fibonacci), nothing) == (55, None)

    nothing, (products,) = db.scan(lambda _, x: (None, (x[0] * x[1],)), None, ([1, 2], [3, 4]))
    assert (db.compute(products).tolist(), nothing) == ([3, 8], None)


def test_mistakes_are_named():
    model = db.Model()
    with pytest.raises(db.InputError, match='"kick" is declared inside the step'):
        db.scan(lambda s, _: running_sum(s, model.random("kick", db.Normal(0, 1))), 0, 3)
    with pytest.raises(TypeError, match="must return a pair"):
        db.scan(lambda s, x: s + x, 0, 3)
    with pytest.raises(TypeError, match=r"the initial state must be .* but holds a dict"):
        db.scan(running_sum, {"a": 0}, 3)
    with pytest.raises(ZeroDivisionError):
        db.scan(lambda s, x: (s, 1 / 0), 0, 3)
    model.random("kick", db.Normal(0, 1))


def test_an_autoregression_driven_by_latent_noise(tmp_path):
    """The states are L z for a triangular L, so their posterior is Gaussian."""
    y = np.random.default_rng(0).normal(0, 2, 12)
    model = db.Model()
    kicks = model.random("kicks", db.Normal(0, 1), shape=12)
    _, states = db.scan(lambda s, z: running_sum(0.8 * s, z), 0, kicks)
    model.random("y", db.Normal(model.deterministic("states", states), 0.5))
    db.fit(model, {"y": y}).save(tmp_path / "model.dubito")

    lower = np.tril(0.8 ** np.subtract.outer(np.arange(12), np.arange(12)))
    covariance = np.linalg.inv(np.linalg.inv(lower @ lower.T) + 4 * np.eye(12))
    draws = db.Posterior.load(tmp_path / "model.dubito").sample("states")
    assert_matches(draws, covariance @ (4 * y), np.sqrt(np.diag(covariance)))


@pytest.mark.parametrize("method", ["nuts", "laplace", db.Method("laplace", curvature="kronecker")])
def test_a_linear_recurrence_in_each_row(method):
    """It is a regression on the sum of each row's steps."""
    random = np.random.default_rng(1)
    x = random.normal(size=(400, 5, 2))
    design = x.sum(axis=1)
    y = design @ [1.0, -2] + random.normal(size=400)
    model = db.Model()
    weights = model.random("weights", db.Normal(0, 10), shape=2)
    total, _ = db.scan(lambda s, step: (s + step @ weights, None), 0, model.input("x", (5, 2)))
    model.random("y", db.Normal(total, 1))
    posterior = db.fit(model, {"x": x, "y": y}, method)

    covariance = np.linalg.inv(design.T @ design + np.eye(2) / 100)
    mean = covariance @ design.T @ y
    assert_matches(posterior.sample("weights"), mean, np.sqrt(np.diag(covariance)))
    located = posterior.predict({"x": x[:3]}).parameters["location"]
    assert located.mean(axis=0) == pytest.approx(design[:3] @ mean, abs=0.02)


def test_an_index_in_a_sequence_is_checked():
    model = db.Model()
    table = model.random("table", db.Normal(0, 1), shape=3)
    total, _ = db.scan(lambda s, k: running_sum(s, table[k]), 0, model.input("ids", 2))
    model.random("y", db.Normal(total, 1))
    with pytest.raises(db.InputError, match="an index from 0 to 2"):
        db.fit(model, {"ids": [[0, 3]], "y": [1]})
    posterior = db.fit(model, {"ids": [[0, 2]], "y": [1]}, "map")
    with pytest.raises(db.InputError, match='"ids" picks entry 3 in row 1'):
        posterior.predict({"ids": [[0, 1], [1, 3]]})


def test_the_page_on_loops():
    text = (ROOT / "docs/loops.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)), {})


def test_the_forecast_finds_its_scales(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["forecast.py", str(tmp_path / "forecast.svg")])
    posterior = runpy.run_path(str(ROOT / "examples/forecast.py"))["posterior"]
    for name, truth in {"noise": 1, "drift": 0.03, "wobble": 0.1}.items():
        draws = posterior.sample(name)
        assert abs(draws.mean() - truth) < 3 * draws.std() < 3 * truth
