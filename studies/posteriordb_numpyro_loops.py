"""The six posteriors of posteriordb_loops.cc in NumPyro, with the same steps in lax.scan."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.distributions import constraints

Array = Any
Data = dict[str, Array]
Model = Callable[[], None]


def arma(d: Data) -> Model:
    def model() -> None:
        mu = numpyro.sample("mu", dist.Normal(0, 10))
        phi = numpyro.sample("phi", dist.Normal(0, 2))
        theta = numpyro.sample("theta", dist.Normal(0, 2))
        sigma = numpyro.sample("sigma", dist.HalfCauchy(2.5))

        def step(forecast: Array, y: Array) -> tuple[Array, Array]:
            return mu + phi * y + theta * (y - forecast), forecast

        _, forecasts = jax.lax.scan(step, mu + phi * mu, d["y"])
        numpyro.sample("y", dist.Normal(forecasts, sigma), obs=d["y"])

    return model


def garch(d: Data) -> Model:
    def model() -> None:
        mu = numpyro.sample("mu", dist.ImproperUniform(constraints.real, (), ()))
        alpha0 = numpyro.sample("alpha0", dist.ImproperUniform(constraints.positive, (), ()))
        alpha1 = numpyro.sample("alpha1", dist.Beta(1, 2))
        beta1 = numpyro.sample("beta1", dist.Uniform(0, 1 - alpha1))

        def step(variance: Array, y: Array) -> tuple[Array, Array]:
            return alpha0 + alpha1 * (y - mu) ** 2 + beta1 * variance, variance

        _, variances = jax.lax.scan(step, jnp.asarray(d["sigma1"] ** 2), d["y"])
        numpyro.sample("y", dist.Normal(mu, jnp.sqrt(variances)), obs=d["y"])

    return model


def ordered_pair(name: str, centres: list[float]) -> Array:
    pair = numpyro.sample(name, dist.ImproperUniform(constraints.positive_ordered_vector, (), (2,)))
    numpyro.factor(f"{name}_prior", dist.Normal(np.array(centres), 1).log_prob(pair).sum())
    return pair


def add_hidden_chain(concentrations: Array, emissions: Array) -> None:
    rows = [numpyro.sample(f"theta{k + 1}", dist.Dirichlet(concentrations[k])) for k in range(2)]
    moves = jnp.log(jnp.stack(rows))

    def step(forward: Array, emission: Array) -> tuple[Array, None]:
        return jax.nn.logsumexp(forward[:, None] + moves, axis=0) + emission, None

    last, _ = jax.lax.scan(step, emissions[0], emissions[1:])
    numpyro.factor("y", jax.nn.logsumexp(last))


def hidden_means(d: Data) -> Model:
    def model() -> None:
        mu = ordered_pair("mu", [3.0, 10.0])
        add_hidden_chain(np.ones((2, 2)), -0.5 * (d["y"][:, None] - mu) ** 2)

    return model


def hidden_rates(d: Data) -> Model:
    def model() -> None:
        phi, rate = ordered_pair("phi", [0.0, 3.0]), ordered_pair("lambda", [0.0, 3.0])
        emissions = jnp.log(phi * rate) - phi * d["u"][:, None] - rate * d["v"][:, None]
        add_hidden_chain(d["alpha"], emissions)

    return model


def solve(slope: Callable[[Array, Array], Array], initial: Array, times: Array) -> Array:
    """Five steps of the classical Runge-Kutta method between one time and the next."""
    parts = 5
    widths = np.repeat(np.diff(times, prepend=0) / parts, parts)

    def step(z: Array, entries: tuple[Array, Array]) -> tuple[Array, Array]:
        t, h = entries
        k1 = slope(t, z)
        k2 = slope(t + h / 2, z + h / 2 * k1)
        k3 = slope(t + h / 2, z + h / 2 * k2)
        k4 = slope(t + h, z + h * k3)
        after = z + h / 6 * (k1 + 2 * (k2 + k3) + k4)
        return after, after

    _, path = jax.lax.scan(step, initial, (np.cumsum(widths) - widths, widths))
    return path[parts - 1 :: parts]


def lotka_volterra(d: Data) -> Model:
    centres, scales = np.array([1, 0.05, 1, 0.05]), np.array([0.5, 0.05, 0.5, 0.05])

    def model() -> None:
        theta = numpyro.sample("theta", dist.TruncatedNormal(centres, scales, low=0.0))
        initial = numpyro.sample("z_init", dist.LogNormal(np.log(10), 1).expand([2]))
        sigma = numpyro.sample("sigma", dist.LogNormal(-1, 1).expand([2]))

        def slope(_: Array, z: Array) -> Array:
            return z * jnp.stack([theta[0] - theta[1] * z[1], theta[3] * z[0] - theta[2]])

        path = jnp.vstack([initial, solve(slope, initial, d["ts"])])
        counts = np.vstack([d["y_init"], d["y"]])
        numpyro.sample("y", dist.LogNormal(jnp.log(path), sigma, validate_args=False), obs=counts)

    return model


def one_compartment(d: Data) -> Model:
    def model() -> None:
        absorption, half_way, fastest, sigma = (
            numpyro.sample(name, dist.HalfCauchy(1)) for name in ("k_a", "K_m", "V_m", "sigma")
        )

        def slope(t: Array, c: Array) -> Array:
            absorbed = d["D"] / d["V"] * absorption * jnp.exp(-absorption * t)
            return absorbed - fastest / d["V"] * c / (half_way + c)

        path = solve(slope, jnp.zeros(()), d["times"])
        likelihood = dist.LogNormal(jnp.log(path), sigma, validate_args=False)
        numpyro.sample("y", likelihood, obs=d["C_hat"])

    return model


MODELS: dict[str, Callable[[Data], Model]] = {
    "arma": arma,
    "bball_drive_event_0": hidden_rates,
    "garch": garch,
    "hmm_example": hidden_means,
    "hudson_lynx_hare": lotka_volterra,
    "one_comp_mm_elim_abs": one_compartment,
}
