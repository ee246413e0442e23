"""W4 through NumPyro's own kernels. peer.py describes the command line.

A variant is hmc or nuts, with any of XLA's options in peers_jax.py.
"""

import jax
import numpyro
from jax import Array
from numpyro.distributions import Normal
from numpyro.infer import HMC, NUTS, init_to_value

import jax_networks as networks
import jax_sampling
import peer


def leapfrog(options: peer.Options) -> peer.Work:
    """Trajectories of over a hundred steps and no adaptation, so that little else is timed."""
    start = {f"w{index}": w for index, w in enumerate(networks.initial(networks.SMALL_MLP))}
    batch = jax_sampling.table_batch(peer.TABLE_ROWS)

    def model(x: Array, y: Array) -> None:
        weights = [
            numpyro.sample(name, Normal().expand(w.shape).to_event()) for name, w in start.items()
        ]
        numpyro.sample("y", Normal(networks.mlp(weights, x), 1), obs=y)

    settings = {
        "step_size": peer.STEP_SIZE,
        "adapt_step_size": False,
        "adapt_mass_matrix": False,
        "init_strategy": init_to_value(values=start),
    }
    if "nuts" in options:
        kernel = NUTS(model, max_tree_depth=7, **settings)
    else:
        kernel = HMC(model, num_steps=128, trajectory_length=None, **settings)
    state = jax.jit(lambda key: kernel.init(key, 0, None, batch, {}))(jax.random.key(0))
    sample = jax.jit(lambda state, batch: kernel.sample(state, batch, {}))

    def run() -> int:
        nonlocal state
        state = jax.block_until_ready(sample(state, batch))
        return int(state.num_steps)

    return run


if __name__ == "__main__":
    peer.run({"W4": (leapfrog, "hmc,hmc+eigen,nuts+eigen")}, networks.configure)
