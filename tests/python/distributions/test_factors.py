"""Factors, deterministics, missing outcomes and bounded data, against exact posteriors."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import dubito as db

pytestmark = pytest.mark.filterwarnings("error::dubito.HealthWarning")

RANDOM = np.random.default_rng(0)
Y = RANDOM.normal(2, 1, 200)


def assert_matches(draws, mean, sd, width=0.1):
    assert abs(draws.mean() - mean) < 2 * width * sd
    assert draws.std() == pytest.approx(sd, rel=width)


def on_grid(grid, log_density):
    weights = special.softmax(log_density)
    mean = weights @ grid
    return mean, np.sqrt(weights @ (grid - mean) ** 2)


def only_factors():
    """The global factor pulls as hard as all the rows together, so a wrong N / n shows."""
    model = db.Model()
    mu = model.random("mu", db.Flat())
    model.factor("prior", -0.5 * len(Y) * mu**2)
    model.factor("rows", db.Normal(mu, 1).log_prob(model.input("y")))
    model.deterministic("twice", 2 * mu)
    model.deterministic("residual", model.input("x") - mu)
    return model, {"x": Y, "y": Y}


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (None, {}),
        ("laplace", {"steps": 500}),
        ("metropolis", {"steps": 8000}),
        ("vi", {"steps": 2000, "batch": 20}),
    ],
)
def test_factors_alone_make_a_model(method, options):
    posterior = db.fit(*only_factors(), method, **options)
    draws = posterior.sample("mu", draws=4000)
    assert_matches(draws, Y.mean() / 2, (2 * len(Y)) ** -0.5)
    assert posterior.sample("twice", draws=4000) == pytest.approx(2 * draws)


def test_a_row_factor_is_scaled_up_from_a_batch():
    posterior = db.fit(*only_factors(), "map", steps=2000, batch=20)
    assert posterior.sample("mu")[0] == pytest.approx(Y.mean() / 2, abs=0.02)


def test_gibbs_weighs_by_factors():
    model = db.Model()
    model.factor("tilt", db.gather([0.0, 1, 2], model.random("k", db.Categorical(np.zeros(3)))))
    z = model.random_per_row("z", db.Bernoulli(0.5))
    model.factor("evidence", z * model.input("log_odds"))
    posterior = db.fit(model, {"log_odds": [-1.0, 2.0]})
    assert posterior.info()["method"] == "gibbs"
    shares = np.bincount(posterior.sample("k").astype(int)) / len(posterior.sample("k"))
    assert shares == pytest.approx(special.softmax([0, 1, 2]), abs=0.03)
    assert posterior.sample("z").mean(axis=0) == pytest.approx(special.expit([-1, 2]), abs=0.03)


def test_a_network_in_a_factor_is_a_network():
    model = db.Model()
    out = db.nn.dense(model, "out", db.nn.mlp(model, model.input("x", 1), [4]), 1)
    model.factor("fit", -((out - model.input("y")) ** 2))
    data = {"x": Y[:, None], "y": Y}
    with warnings.catch_warnings(action="ignore"):  # So short a chain need not mix.
        assert db.fit(model, data, steps=600).info()["method"] != "nuts"
    model.deterministic("output", out)
    assert db.fit(model, data, "dropout", steps=20).sample("output", data).std(axis=0).any()
    with pytest.raises(db.InputError, match='curvature for the factor "fit"'):
        db.fit(model, data, db.Method("laplace", curvature="kronecker"))


def test_deterministics_reach_every_view_of_a_posterior(tmp_path):
    model, data = only_factors()
    db.fit(model, data, steps=400).save(tmp_path / "model.dubito")
    posterior = db.Posterior.load(tmp_path / "model.dubito")
    mu = posterior.sample("mu")
    assert posterior.summary()["twice"]["mean"] == pytest.approx(2 * mu.mean())
    assert posterior.info()["parameters"] == 1
    assert posterior.sample("residual", {"x": [5.0]})[:, 0] == pytest.approx(5 - mu)
    with pytest.raises(db.InputError, match=r'^"residual" reads "x"'):
        posterior.sample("residual")
    simulated = db.posterior_predictive(model, posterior, data)
    assert simulated["residual"] == pytest.approx(Y - mu[:, None])
    groups = posterior.to_arviz(data).posterior
    assert groups["twice"].values.ravel() == pytest.approx(2 * mu)
    assert groups["residual"].shape[2] == len(Y)


def test_a_factor_is_never_silently_left_out():
    with pytest.raises(db.InputError, match='"mu" cannot be simulated, since the factor "prior"'):
        model = db.Model()
        model.factor("prior", model.random("mu", db.Normal(0, 1)))
        db.prior_predictive(model)
    model.factor(
        "tilt", model.random_per_row("y", db.Normal(model.random("a", db.Normal(0, 9)), 1))
    )
    with pytest.warns(db.HealthWarning, match='"tilt" changes the distribution of "y"'):
        db.fit(model, {"y": Y}, "map", steps=100)
    with pytest.raises(db.InputError, match='already has a factor or a deterministic named "tilt"'):
        model.deterministic("tilt", 1)
    model.factor("stray", db.Model().input("x"))
    with pytest.raises(db.InputError, match='factor "stray" depends on "x", which belongs to'):
        db.fit(model, {"y": Y})


def test_comparisons_make_conditions():
    x = db.Value([1, 2, 3])
    conditions = [
        x < 2,
        x <= 2,
        np.full(3, 2) < x,
        x == 2,
        x != 2,
        (x > 1) & (x < 3),
        ~(x >= 2) | 0,
    ]
    wanted = [[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 0], [1, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert [db.compute(db.where(it, 1, 0)).tolist() for it in conditions] == wanted


def test_where_guards_what_an_earlier_step_of_a_loop_made():
    model = db.Model()
    a = model.random("a", db.Normal(0, 1))

    def step(state, x):
        return db.sqrt(x * db.exp(2 * a)), db.where(state > 0, db.log(state), 0)

    _, logs = db.scan(step, 0.0, db.Value([1.0, -1, 1, 1]))
    model.factor("twice a", logs)
    assert_matches(db.fit(model, {}).sample("a"), 2, 1)


def test_survival_times_with_their_own_censoring():
    lifetimes, ends = RANDOM.exponential(2, 60), RANDOM.uniform(0, 3, 60)
    time, died = np.minimum(lifetimes, ends), lifetimes < ends
    time[0], died[0] = 0, False
    model = db.Model()
    rate = model.random("rate", db.Gamma(2, 1))
    upper = db.where(model.input("died"), np.inf, model.input("end"))
    model.random("time", db.Censored(db.Weibull(1, 1 / rate), upper=upper))
    posterior = db.fit(model, {"died": died, "end": time, "time": time})
    exact = stats.gamma(2 + died.sum(), scale=1 / (1 + time.sum()))
    assert_matches(posterior.sample("rate"), exact.mean(), exact.std())
    predictive = posterior.predict({"died": [1], "end": [0]})
    assert predictive.means()[:, 0] == pytest.approx(1 / posterior.sample("rate"))


def test_a_truncated_prior_and_likelihood_with_a_latent_bound():
    y = stats.truncnorm(-np.inf, 1, 2, 1).rvs(12, random_state=1)
    model = db.Model()
    limit = model.random("limit", db.Truncated(db.Normal(2, 1), y.max()))
    model.random("y", db.Truncated(db.Normal(2, 1), upper=limit))
    grid = np.linspace(y.max(), 9, 4000)
    exact = on_grid(grid, stats.norm(2).logpdf(grid) - len(y) * stats.norm(2).logcdf(grid))
    assert_matches(db.fit(model, {"y": y}).sample("limit"), *exact)


@pytest.mark.parametrize("method", ["gibbs", "vi"])
def test_a_latent_count_keeps_to_its_range(method):
    model = db.Model()
    model.random("k", db.Truncated(db.Poisson(3), 2, 5))
    draws = db.fit(model, {}, method, steps=2000).sample("k", draws=4000).astype(int)
    masses = stats.poisson(3).pmf(range(6)) * (np.arange(6) >= 2)
    assert np.bincount(draws) / len(draws) == pytest.approx(masses / masses.sum(), abs=0.03)


def test_the_prior_of_a_correlation_and_of_unlike_ordered_entries():
    model = db.Model()
    model.random("r", db.LKJ(3, 2))
    model.random("mu", db.Ordered(db.Truncated(db.Normal([1, 0.5], 1), 0), 2))
    posterior = db.fit(model, {})
    for i, j in [(1, 0), (2, 0), (2, 1)]:
        assert_matches(posterior.sample("r")[:, i, j], 0, 6**-0.5)
    pairs = np.random.default_rng(1).normal([1, 0.5], 1, (200_000, 2))
    pairs = pairs[(pairs[:, 0] > 0) & (pairs[:, 0] < pairs[:, 1])]
    for k in range(2):
        assert_matches(posterior.sample("mu")[:, k], pairs[:, k].mean(), pairs[:, k].std())


@pytest.mark.parametrize("method", [None, db.Method("laplace", curvature="full")])
@pytest.mark.parametrize("per_row", [True, False])
def test_missing_outcomes_drop_out(method, per_row):
    y = np.exp(Y[:40]).reshape(20, 2)
    y[::3, 0] = y[4] = np.nan
    model = db.Model()
    mu = model.random("mu", db.Normal(0, 100))
    outcome = db.Normal(mu, 1) if method else db.LogNormal(mu, 1)
    model.random("y", outcome, 2 if per_row else y.shape)
    data = {"y": np.log(y) if method else y}
    posterior = db.fit(model, data, method, keep=1000, steps=2000)
    assert_matches(posterior.sample("mu"), np.nanmean(np.log(y)), np.isfinite(y).sum() ** -0.5)
    imputed = db.posterior_predictive(model, posterior, data)["y"]
    assert np.isfinite(imputed).all() and imputed.shape[1:] == y.shape
    groups = posterior.to_arviz(data)
    known = np.flatnonzero(np.isfinite(y).any(axis=1))
    assert 4 not in known and np.isfinite(groups.log_likelihood["y"].values).all()
    for group in groups.log_likelihood, groups.observed_data, groups.posterior_predictive:
        assert list(group["y_dim_0"].values) == list(known)


def test_part_of_a_normal_vector_has_its_marginal():
    y = np.random.default_rng(2).multivariate_normal([0, 0], [[1, 1.2], [1.2, 4]], 30)
    y[:8, 0] = y[6:12, 1] = np.nan
    model = db.Model()
    r = model.random("r", db.LKJ(2, 1))
    scale = model.random("scale", db.HalfFlat())
    model.random("y", db.MultivariateNormal(0, db.covariance_matrix(db.stack([1, scale]), r)))
    posterior = db.fit(model, {"y": y})
    rho, s = (
        it.ravel() for it in np.meshgrid(np.linspace(-0.99, 0.99, 199), np.linspace(1, 5, 99))
    )
    density = sum(stats.norm(0, s).logpdf(b) for b in y[:6, 1])
    for a, b in y[12:]:
        density += stats.norm(rho * s * a, s * np.sqrt(1 - rho**2)).logpdf(b)
    assert_matches(posterior.sample("r")[:, 0, 1], *on_grid(rho, density))
    assert_matches(posterior.sample("scale"), *on_grid(s, density))


def test_what_cannot_be_left_out_or_inferred_is_refused():
    def fit(distribution, y, then=None):
        model = db.Model()
        value = model.random("y", distribution(model.random("a", db.HalfNormal(1))))
        if then:
            model.random("z", then(value))
        db.fit(model, {"y": y})

    with pytest.raises(db.InputError, match='"y" has missing values, but "z" depends on it'):
        fit(db.Exponential, [1, np.nan], db.Exponential)
    with pytest.raises(db.InputError, match='"y" lacks only part of a vector'):
        fit(lambda a: db.Dirichlet(a * np.ones(2)), [[0.5, 0.5], [np.nan, 0.5]])
    with pytest.raises(db.InputError, match="NaN throughout"):
        fit(db.Exponential, [np.nan])
    with pytest.raises(db.InputError, match="must be finite"):
        fit(db.Exponential, [np.nan, np.inf])
    with pytest.raises(db.InputError, match=r"holds 4 in row 1 .* be 0 or more, not above 3"):
        fit(lambda a: db.Censored(db.Exponential(a), upper=3), [3, 4])
    with pytest.raises(db.InputError, match='"z" is censored-normal, which has both a density and'):
        fit(db.Exponential, 1.0, lambda y: db.Censored(db.Normal(y, 1), 0))


@pytest.mark.parametrize(
    "outcome",
    [
        lambda h: db.Weibull(1.5, db.exp(h)),
        lambda h: db.OrderedLogistic(h, [-1, 0, 1]),
        lambda h: db.Multinomial(6, h * np.arange(3)),
        lambda h: db.BetaBinomial(9, db.exp(h), 2),
        lambda h: db.LKJ(3, db.exp(h + 1)),
        lambda h: db.ZeroInflated(db.sigmoid(-h), db.NegativeBinomial(db.exp(h), 3)),
        lambda h: db.Hurdle(0.3, db.Poisson(db.exp(h))),
        lambda h: db.Hurdle(0.3, db.LogNormal(h, 1)),
        lambda h: db.Censored(db.Truncated(db.StudentT(5, h, 1), -1), upper=1),
    ],
)
def test_a_saved_model_predicts_each_new_family(outcome, tmp_path):
    x = np.linspace(-1, 1, 300)
    model = db.Model()
    model.random("y", outcome(model.random("slope", db.Normal(0, 3)) * model.input("x")))
    truth = db.Model()
    truth.random("y", outcome(truth.input("x")))
    y = db.prior_predictive(truth, {"x": x}, draws=1)["y"][0]
    db.fit(model, {"x": x, "y": y}, "laplace", steps=100, keep=20).save(tmp_path / "model.dubito")
    posterior = db.Posterior.load(tmp_path / "model.dubito")
    slopes = posterior.sample("slope")
    assert abs(slopes.mean() - 1) < 4 * slopes.std() < 2
    predictive, first = posterior.predict({"x": x[-1:]}), outcome(db.Value(slopes[0]))
    assert predictive.log_prob(y[-1:])[0, 0] == pytest.approx(db.compute(first.log_prob(y[-1])))
    assert predictive.means()[0, 0] == pytest.approx(db.compute(first.mean))
    assert np.isfinite(predictive.log_prob(predictive.sample()[0])).all()


def test_masks_and_pandas_gaps_are_missing_values():
    hidden = np.ma.masked_array([1, 99, 2, 3], [0, 1, 0, 0])
    model = db.Model()
    model.random_per_row("y", db.Normal(model.random("mu", db.Flat()), 1))
    for y in hidden, pd.array([1, None, 2, 3], dtype="Int64"):
        assert db.fit(model, {"y": y}, "map").sample("mu")[0] == pytest.approx(2, abs=0.01)
    total, _ = db.scan(lambda sum, y: (sum + db.where(y == y, y, 0), None), 0, hidden)
    assert db.compute(total) == 6
