"""Training an LSTM with Gal's dropout in JAX. peers_jax.py describes the options."""

import jax
import jax.numpy as jnp
from jax import Array, lax

import jax_networks as networks
import peer
from jax_networks import Parameters, normal
from peer import LSTM_BATCH, LSTM_FEATURES, LSTM_TIMES, LSTM_UNITS, Options, Work

Cell = tuple[Array, Array]  # The state h and the memory c.
Adam = tuple[Parameters, Parameters, Parameters, Array]  # Weights, two moments and the step.

MASK_WIDTHS = (LSTM_FEATURES, LSTM_UNITS, LSTM_UNITS)
STEPS = 10  # In one compiled call.


def draw_masks(key: Array) -> list[Array]:
    """For the inputs, the state and the last state. Each row keeps its own through time."""
    kept = jax.random.bernoulli(key, peer.KEEP, (LSTM_BATCH, sum(MASK_WIDTHS)))
    return list(jnp.split(kept / peer.KEEP, [LSTM_FEATURES, LSTM_FEATURES + LSTM_UNITS], 1))


def loss(parameters: Parameters, masks: list[Array], x: Array, y: Array, options: Options) -> Array:
    """`x` is [time, row, feature]. The gates' weights have the inputs' rows, then the state's."""
    weights, bias, *head = parameters
    x = x * masks[0]
    if "hoist" in options:
        x, weights = x @ weights[:LSTM_FEATURES] + bias, weights[LSTM_FEATURES:]

    def step(cell: Cell, x: Array) -> tuple[Cell, None]:
        h, c = cell
        if "hoist" in options:
            gates = x + (h * masks[1]) @ weights
        else:
            gates = jnp.concatenate([x, h * masks[1]], 1) @ weights + bias
        i, f, g, o = jnp.split(gates, 4, 1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

    zeros = jnp.zeros((LSTM_BATCH, LSTM_UNITS))
    (h, _), _ = lax.scan(step, (zeros, zeros), x, unroll=peer.number(options, "u"))
    return ((networks.mlp(head, h * masks[2]) - y) ** 2).mean()


def adam(state: Adam, gradients: Parameters) -> Adam:
    weights, means, squares, count = state
    count = count + 1
    decayed = [g + peer.WEIGHT_DECAY * w for g, w in zip(gradients, weights, strict=True)]
    means = [0.9 * m + 0.1 * g for m, g in zip(means, decayed, strict=True)]
    squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, decayed, strict=True)]
    rate, correction = peer.LEARNING_RATE / (1 - 0.9**count), 1 / (1 - 0.999**count)
    terms = zip(weights, means, squares, strict=True)
    weights = [w - rate * m / (jnp.sqrt(v * correction) + 1e-8) for w, m, v in terms]
    return weights, means, squares, count


def training(options: Options) -> Work:
    weights = networks.initial([(LSTM_FEATURES + LSTM_UNITS, 4 * LSTM_UNITS), (LSTM_UNITS, 1)])
    means, squares = ([jnp.zeros_like(w) for w in weights] for _ in range(2))
    state, key = (weights, means, squares, jnp.zeros(())), jax.random.key(0)
    batch = normal(LSTM_TIMES, LSTM_BATCH, LSTM_FEATURES), normal(LSTM_BATCH, 1)

    def advance(start: Adam, key: Array, x: Array, y: Array) -> tuple[Adam, Array]:
        def step(state: Adam, key: Array) -> tuple[Adam, None]:
            return adam(state, jax.grad(loss)(state[0], draw_masks(key), x, y, options)), None

        keys = jax.random.split(key, STEPS + 1)
        return lax.scan(step, start, keys[1:])[0], keys[0]

    compiled = jax.jit(advance, donate_argnums=(0, 1))

    def run() -> int:
        nonlocal state, key
        state, key = jax.block_until_ready(compiled(state, key, *batch))
        return STEPS

    return run
