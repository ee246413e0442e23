"""Each way to infer, on a model whose posterior is known."""

import pickle

import numpy as np
import pandas as pd
import pytest

import dubito as db
from samples import line, normal_mean


def assert_is_the_posterior(draws):
    """Of normal_mean, to four standard errors of 400 independent draws."""
    assert draws.mean() == pytest.approx(1, abs=0.067)
    assert draws.std() == pytest.approx(1 / 3, abs=0.047)


def langevin(state, step):
    log_density, gradient = step.log_density_and_gradient(state.position)
    state.position += 0.01 * gradient + 0.02**0.5 * step.random.normal(size=1)
    state.memory = state.memory + 1
    assert state.memory[0] == step.index + 1
    return log_density, None


def count_from_zero(state):
    state.memory = np.zeros(1)


@pytest.mark.parametrize(
    "method",
    [
        "nuts",
        "metropolis",
        db.Method("hmc", leapfrogs=5),
        db.Method("mclmc", energy_error=1e-4),
        db.Method("vi", guide=db.guides.full_rank("mu"), learning_rate=0.02),
        [db.Block("mu", "nuts")],
        db.Conditional(distribution=lambda latents: db.Normal(1, 1 / 3)),
        db.Conditional(draw=lambda latents, random: random.normal(1, 1 / 3)),
        db.MetropolisHastings(lambda position, random: (position + random.normal(), 0)),
        db.Sampler("langevin", langevin, init=count_from_zero),
    ],
    ids=lambda method: type(method).__name__,
)
def test_finds_the_posterior(method):
    posterior = db.fit(*normal_mean(), method, steps=6000, warmup=None, chains=2)
    assert_is_the_posterior(posterior.sample("mu", draws=2000))


@pytest.mark.parametrize("gradient", [None, lambda x: 9 * (1 - x)])
def test_samples_a_density_with_no_model(gradient):
    steps = 1000 if gradient else 6000
    posterior = db.fit_density(
        lambda x: -4.5 * (x[0] - 1) ** 2, [0.0], gradient=gradient, steps=steps
    )
    assert_is_the_posterior(posterior.sample("x"))


def test_regression_has_the_conjugate_posterior():
    model, data = line()
    covariance = np.linalg.inv(np.eye(2) + 4 * data["x"].T @ data["x"])
    mean = covariance @ (4 * data["x"].T @ data["y"])
    posterior = db.fit(model, data, method="nuts", chains=4, seed=0, acceptance=0.9)
    assert posterior.info()["options"]["acceptance"] == 0.9
    draws = posterior.sample("w")
    np.testing.assert_allclose(draws.mean(axis=0), mean, atol=0.01)
    np.testing.assert_allclose(draws.std(axis=0), np.diag(covariance) ** 0.5, rtol=0.1)
    columns = posterior.predict({"x": [[3, 0]]}).uncertainty()
    assert columns["mean"] == pytest.approx(3 * draws[:, 0].mean(), rel=1e-5)
    assert columns["aleatoric_variance"] == pytest.approx(0.25)
    assert np.array_equal(pickle.loads(pickle.dumps(posterior)).sample("w"), draws)


def test_a_bernoulli_site_has_the_measures_of_two_classes():
    model = db.Model()
    model.random("y", db.Bernoulli(model.random("p", db.Beta(1, 1))))
    posterior = db.fit(model, {"y": [True, True, False]}, "nuts", steps=100)
    columns, draws = posterior.predict().uncertainty(), posterior.sample("p")
    assert columns["p_1"] == pytest.approx(draws.mean(), rel=1e-5)
    assert columns["epistemic"] == pytest.approx(2 * draws.var(), rel=1e-4)
    with pytest.raises(TypeError, match="must map names to arrays"):
        posterior.predict(np.ones(3))


def test_gibbs_finds_each_rows_cluster():
    model = db.Model()
    cluster = model.random_per_row("cluster", db.Categorical([0, 0]))
    centres = model.random("centres", db.Normal([-5, 5], 1))
    model.random("y", db.Normal(centres[cluster], 1))
    blocks = [db.Block("cluster", "gibbs"), db.Block("", db.Method("nuts", depth=4))]
    posterior = db.fit(model, pd.DataFrame({"y": [-6, 6, 5, -5]}), blocks, steps=200, chains=1)
    assert posterior.sample("cluster").mean(axis=0).tolist() == [0, 1, 1, 0]


def test_a_custom_guide_joins_a_stock_one():
    model, data = normal_mean()
    model.random("spare", db.Normal(0, 1))
    guide = db.Model()
    guide.random(
        "mu",
        db.Normal(db.guides.learnt(guide, "centre"), db.exp(db.guides.learnt(guide, "spread"))),
    )
    joined = db.guides.custom("mu", guide) + db.guides.point("spare")
    posterior = db.fit(model, data, "vi", guide=joined, learning_rate=0.02)
    assert_is_the_posterior(posterior.sample("mu", draws=2000))
    assert posterior.estimators["spare"] == "point"
    assert posterior.elbo < 0


def test_stepping_by_hand_gives_what_fit_does():
    inference = db.Inference(*normal_mean(), "nuts", steps=50, chains=2)
    while not inference.done:
        inference.step()
    expected = db.fit(*normal_mean(), "nuts", steps=50, chains=2).sample("mu")
    assert np.array_equal(inference.posterior().sample("mu"), expected)
    assert (inference.steps, inference.chains) == (50, 2)
    inference.set("mu", 7, chain=1)
    inference.keep()
    assert inference.posterior().sample("mu").tolist() == [inference.value("mu"), 7]


def test_simulates_from_the_prior_and_the_posterior():
    model, data = normal_mean()
    prior = db.prior_predictive(model, data, draws=2000)
    assert prior["y"].shape == (2000, 8)
    assert prior["y"].var() == pytest.approx(2, abs=0.15)
    posterior = db.fit(model, data, "nuts")
    assert db.posterior_predictive(model, posterior, data)["y"].var() == pytest.approx(
        10 / 9, abs=0.05
    )


def test_criticises_and_calibrates():
    model, data = line()
    posterior = db.fit(model, data, "nuts", steps=200)
    predictive = posterior.predict(data)
    error = predictive.parameters["location"].mean(axis=0) - data["y"]
    assert posterior.evaluate(data, "mse") == pytest.approx(np.mean(error**2), rel=1e-5)
    density = np.log(np.exp(predictive.log_prob(data["y"])).mean(axis=0)).mean()
    assert posterior.evaluate(data, "log-likelihood") == pytest.approx(density)
    assert posterior.check(data | {"y": 3 * data["y"]}, np.std).p_value == 0
    assert posterior.summary("w")["w[1]"]["mean"] == pytest.approx(
        posterior.sample("w")[:, 1].mean()
    )

    _, noisy = line(200, seed=1)
    noisy["y"] += np.random.default_rng(2).normal(0, 2, 200)
    assert posterior.calibrate(noisy).predict(data).uncertainty()["std"].mean() == pytest.approx(
        2.06, abs=0.3
    )


@pytest.mark.parametrize("chains", [1, 2])
def test_an_error_in_a_users_function_reaches_the_caller(chains):
    with pytest.raises(ZeroDivisionError):
        db.fit(*normal_mean(), db.Conditional(draw=lambda latents, random: 1 / 0), chains=chains)


def test_a_steps_density_cannot_be_kept():
    steps = []
    db.fit(
        *normal_mean(), db.Sampler("idle", lambda _, step: (steps.append(step) or 0, None)), steps=4
    )
    with pytest.raises(db.InputError, match="only during that step"):
        steps[0].log_density([0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: db.fit(m, {"y": ["a"]}), '"y" holds str'),
        (lambda m: db.fit(m, {"y": [[1], [1, 2]]}), '"y" is not an array of numbers'),
        (lambda m: db.fit(m, {"Y": [1.0]}), '"Y"'),
        (lambda m: db.fit(m, {"y": [1]}, "nuts", rate=1), 'nuts has no option "rate"'),
        (lambda m: db.fit(m, {"y": [1]}, "nuts", guide=db.guides.point()), "takes no Guide"),
        (lambda m: db.Method("vi", guide=db.guides.low_rank(), rank=2), "to the guide itself"),
        (lambda m: db.fit(m, {"y": [1]}, db.Conditional()), "exactly one"),
        (lambda m: db.fit(m, {"y": [1]}, resume=True), "folder of a checkpoint"),
        (lambda m: db.fit_density(np.sum, [0], "nuts"), "needs the gradient"),
        (lambda m: db.fit_density(np.sum, [0], gradient=lambda x: [1, 1]), "gradient has 2"),
    ],
)
def test_names_what_is_wrong(call, message):
    with pytest.raises(db.InputError, match=message):
        call(normal_mean()[0])
