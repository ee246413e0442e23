"""The posteriors of posteriordb.cc in NumPyro, and a timed run of its NUTS."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.distributions import constraints
from numpyro.infer import NUTS, init_to_uniform, init_to_value
from numpyro.infer.util import initialize_model

import posteriordb_numpyro_loops as loops

Array = Any
Data = dict[str, Array]
Model = Callable[[], None]

numpyro.enable_x64()
FLAT = dist.ImproperUniform(constraints.real, (), ())
HALF_FLAT = dist.ImproperUniform(constraints.positive, (), ())


def regression(x: Array, y: Array, slope: Any, noise: Any) -> Model:
    def model() -> None:
        beta = numpyro.sample("beta", slope.expand([x.shape[1]]))
        numpyro.sample("y", dist.Normal(jnp.dot(x, beta), numpyro.sample("sigma", noise)), obs=y)

    return model


def flat_regression(columns: list[Array], y: Array, noise: Any = HALF_FLAT) -> Model:
    return regression(np.column_stack([np.ones_like(y), *columns]), y, FLAT, noise)


def eight_schools(d: Data) -> Model:
    def model() -> None:
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        tau = numpyro.sample("tau", dist.HalfCauchy(5))
        z = numpyro.sample("z", dist.Normal(0, 1).expand([int(d["J"])]))
        numpyro.sample("y", dist.Normal(mu + tau * z, d["sigma"]), obs=d["y"])

    return model


def autoregression(d: Data) -> Model:
    y, lags = d["y"], int(d["K"])
    x = np.column_stack([y[lags - lag : -lag] for lag in range(1, lags + 1)])

    def model() -> None:
        alpha = numpyro.sample("alpha", dist.Normal(0, 10))
        beta = numpyro.sample("beta", dist.Normal(0, 10).expand([lags]))
        sigma = numpyro.sample("sigma", dist.HalfCauchy(2.5))
        numpyro.sample("y", dist.Normal(alpha + jnp.dot(x, beta), sigma), obs=y[lags:])

    return model


def gaussian_mixture(d: Data) -> Model:
    def model() -> None:
        mu = numpyro.sample("mu", dist.ImproperUniform(constraints.ordered_vector, (), (2,)))
        numpyro.factor("mu_prior", dist.Normal(0, 2).log_prob(mu).sum())
        sigma = numpyro.sample("sigma", dist.HalfNormal(2).expand([2]))
        theta = numpyro.sample("theta", dist.Beta(5, 5))
        first = jnp.log(theta) + dist.Normal(mu[0], sigma[0]).log_prob(d["y"])
        second = jnp.log1p(-theta) + dist.Normal(mu[1], sigma[1]).log_prob(d["y"])
        numpyro.factor("y", jnp.logaddexp(first, second).sum())

    return model


def diamonds(d: Data) -> Model:
    x = d["X"][:, 1:] - d["X"][:, 1:].mean(axis=0)

    def model() -> None:
        b = numpyro.sample("b", dist.Normal(0, 1).expand([x.shape[1]]))
        intercept = numpyro.sample("Intercept", dist.StudentT(3, 8, 10))
        sigma = numpyro.sample("sigma", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
        numpyro.sample("y", dist.Normal(intercept + jnp.dot(x, b), sigma), obs=d["Y"])

    return model


def mesquite(d: Data) -> Model:
    sizes = ("diam1", "diam2", "canopy_height", "total_height", "density")
    return flat_regression([*(np.log(d[name]) for name in sizes), d["group"]], np.log(d["weight"]))


def election(d: Data) -> Model:
    ages = [d["age_discrete"] == age for age in (2, 3, 4)]
    columns = [d["real_ideo"], d["race_adj"], *ages, d["educ1"], d["gender"], d["income"]]
    return flat_regression(columns, d["partyid7"])


def gaussian_process(d: Data) -> Model:
    distances = (d["x"][:, None] - d["x"]) ** 2

    def model() -> None:
        rho = numpyro.sample("rho", dist.Gamma(25, 4))
        alpha = numpyro.sample("alpha", dist.HalfNormal(2))
        sigma = numpyro.sample("sigma", dist.HalfNormal(1))
        covariance = alpha**2 * jnp.exp(distances * (-0.5 / rho**2)) + sigma * np.eye(len(d["x"]))
        numpyro.sample("y", dist.MultivariateNormal(0.0, covariance), obs=d["y"])

    return model


MODELS: dict[str, Callable[[Data], Model]] = {
    "arK": autoregression,
    "diamonds": diamonds,
    "earnings": lambda d: flat_regression([d["height"]], np.log(d["earn"])),
    "eight_schools": eight_schools,
    "gp_pois_regr": gaussian_process,
    "kidiq": lambda d: flat_regression([d["mom_iq"]], d["kid_score"], dist.HalfCauchy(2.5)),
    "low_dim_gauss_mix": gaussian_mixture,
    "mesquite": mesquite,
    "nes2000": election,
    "sblrc": lambda d: regression(d["X"], d["y"], dist.Normal(0, 10), dist.HalfNormal(10)),
    **loops.MODELS,
}

MASSES = {
    "dense, unregularised": {"dense_mass": True, "regularize_mass_matrix": False},
    "dense": {"dense_mass": True},
    "diagonal": {"dense_mass": False},
}


class Sampler:
    """Runs STRIDE steps as one compiled loop. No compiling or progress bar is timed."""

    STRIDE = 100

    def __init__(
        self, model: Model, mass: str, warmup: int, draws: int, centre: Data | None = None
    ) -> None:
        strategy = init_to_value(values=centre) if centre else init_to_uniform
        self.model = initialize_model(jax.random.key(0), model, init_strategy=strategy)
        self.is_centred = bool(centre)
        self.kernel = NUTS(potential_fn=self.model.potential_fn, **MASSES[mass])
        self.warmup, self.draws = warmup, draws
        self.slope = jax.jit(jax.value_and_grad(self.model.potential_fn))

        def step(state: Any, _: None) -> tuple[Any, Any]:
            state = self.kernel.sample(state, (), {})
            return state, state.z

        stride = jax.jit(lambda state: jax.lax.scan(step, state, length=self.STRIDE))
        self.stride = stride.lower(self.start(0, 0)).compile()

    def start(self, seed: int, chain: int) -> Any:
        """Start as NumPyro does: uniformly between -2 and 2 on the unconstrained scale, and again
        until the density and its gradient are finite. With a centre, start within 0.1 of it."""
        generator = np.random.default_rng([seed, chain])
        sites = self.model.param_info.z.items()
        for _ in range(100):
            point = {name: jnp.asarray(generator.uniform(-2, 2, z.shape)) for name, z in sites}
            if self.is_centred:
                point = {name: z + point[name] / 20 for name, z in sites}
            if all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(self.slope(point))):
                break
        key = jax.random.key(generator.integers(2**31))
        return jax.block_until_ready(self.kernel.init(key, self.warmup, point, (), {}))

    def run(self, seed: int, chains: int, patience: float) -> tuple[Data, float] | None:
        """Return the draws and their processor time, or give up after `patience` seconds."""
        kept, seconds = [], 0.0
        for chain in range(chains):
            state = self.start(seed, chain)
            for step in range(0, self.warmup + self.draws, self.STRIDE):
                began = time.process_time()
                state, positions = jax.block_until_ready(self.stride(state))
                seconds += time.process_time() - began
                if seconds > patience:
                    return None
                if step >= self.warmup:
                    kept.append(positions)
        joined = {name: np.concatenate([part[name] for part in kept]) for name in kept[0]}
        draws = jax.jit(jax.vmap(self.model.postprocess_fn))(joined)
        return {name: np.asarray(values) for name, values in draws.items()}, seconds
