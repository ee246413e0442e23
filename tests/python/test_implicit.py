"""Blocks with objectives, models with no likelihood, and the options of vi that go with them."""

import numpy as np
import pytest

import dubito as db
from samples import normal_mean


def test_a_gan_written_as_blocks_finds_the_mean():
    model = db.Model()
    x = model.input("x")
    fake = model.random("mean", db.Flat()) + model.random_per_row("noise", db.Normal(0, 1))
    slope = model.random("slope", db.Normal(0, 0.03))
    critic = db.Block("slope", "map", objective=slope * (x - fake))
    generator = db.Block("mean", "map", objective=[slope * fake])
    data = {"x": np.random.default_rng(0).normal(3, 1, 500)}
    posterior = db.fit(model, data, [critic, generator])
    assert posterior.sample("mean")[0] == pytest.approx(data["x"].mean(), abs=0.05)


@pytest.mark.parametrize(("game", "seed"), [("plain", 1), ("wasserstein", 2), ("wasserstein", 3)])
def test_a_saved_gan_has_every_mode_of_a_ring(game, seed, tmp_path):
    angles = np.arange(8) * np.pi / 4
    centres = 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    data = {"x": np.random.default_rng(0).normal(np.tile(centres, (250, 1)), 0.1)}
    model = db.Model()
    hidden = db.nn.mlp(model, model.random_per_row("noise", db.Normal(0, 1), 8), [64, 64])
    model.random("x", db.Implicit(db.nn.dense(model, "output", hidden, 2)))
    db.fit(model, data, "adversarial", game=game, seed=seed, steps=4000).save(tmp_path / "gan")
    rows = db.posterior_predictive(model, db.Posterior.load(tmp_path / "gan"), data, draws=1)["x"]
    shares = (np.linalg.norm(rows[0, :, None] - centres, axis=-1) < 0.3).mean(axis=0)
    assert shares.min() > 1 / 16


def test_likelihood_free_recovers_a_conjugate_posterior():
    draws = db.fit(*normal_mean(), "likelihood-free", steps=2000).sample("mu", draws=4000)
    assert draws.mean() == pytest.approx(1, abs=0.08)
    assert draws.std() == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("options", [{"guide": db.guides.hierarchical(components=2)}, {"reuse": 2}])
def test_the_options_of_vi_find_a_gaussian(options):
    draws = db.fit(*normal_mean(), "vi", steps=6000, **options).sample("mu", draws=4000)
    assert draws.mean() == pytest.approx(1, abs=0.03)
    assert draws.std() == pytest.approx(1 / 3, abs=0.03)


def test_only_vi_takes_a_guide():
    with pytest.raises(db.InputError, match="only vi does"):
        db.Method("likelihood-free", guide=db.guides.matrix_normal())
