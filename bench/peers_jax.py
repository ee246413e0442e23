"""The workloads in JAX. peer.py describes the command line. A variant's options:

threefry, rbg    the random number generator
flat             one parameter vector in place of a list
bulk             the noise of a whole scan is drawn beforehand
noscan           one compiled call for each step
window, reshape  how max pooling is written
bN               N images in each forward pass of W2
"""

import math
import os
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.flatten_util import ravel_pytree

import peer

VARIANTS = {
    "W1": "window,reshape,window+noscan,reshape+noscan,reshape+noscan+rbg",
    "W2": "window+b100,reshape+b100,reshape+b500,window+b2000",
    "W3": "threefry,flat,flat+rbg,flat+bulk,flat+bulk+rbg",
}
LENET = [(5, 5, 1, 6), (5, 5, 6, 16), (400, 120), (120, 84), (84, 10)]
MLP = [(13, 50), (50, 50), (50, 1)]

Parameters = list[Array]
Loss = Callable[[Parameters, Array, Array], Array]

generator = np.random.default_rng(0)


def normal(*shape: int) -> Array:
    return jnp.asarray(generator.standard_normal(shape, dtype=np.float32))


def initial(shapes: Sequence[tuple[int, ...]]) -> Parameters:
    parameters = []
    for shape in shapes:
        parameters += [normal(*shape) * math.sqrt(2 / math.prod(shape[:-1])), jnp.zeros(shape[-1])]
    return parameters


def pool(x: Array, options: list[str]) -> Array:
    if "window" in options:
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    rows, height, width, channels = x.shape
    return x.reshape(rows, height // 2, 2, width // 2, 2, channels).max((2, 4))


def mlp(parameters: Parameters, x: Array) -> Array:
    for index in range(0, len(parameters) - 2, 2):
        x = jax.nn.relu(x @ parameters[index] + parameters[index + 1])
    return x @ parameters[-2] + parameters[-1]


def lenet(parameters: Parameters, x: Array, options: list[str]) -> Array:
    # Pooling before the bias and ReLU is the same function and is cheaper.
    for index, padding in ((0, "SAME"), (2, "VALID")):
        x = lax.conv_general_dilated(
            x, parameters[index], (1, 1), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        x = jax.nn.relu(pool(x, options) + parameters[index + 1])
    return mlp(parameters[4:], x.reshape(len(x), -1))


def sgld(
    nll: Loss, parts: Parameters, batch: tuple[Array, Array], steps: int, options: list[str]
) -> peer.Work:
    """Steps under a standard normal prior, `steps` to a scan. Its work is counted in steps."""
    flat, unravel = ravel_pytree(parts)
    state = [flat] if "flat" in options else parts
    shapes = [tensor.shape for tensor in state]
    key = jax.random.key(0, impl="rbg" if "rbg" in options else "threefry2x32")

    def loss(parameters: Parameters, x: Array, y: Array) -> Array:
        return nll(unravel(parameters[0]) if "flat" in options else parameters, x, y)

    def draw(key: Array, *leading: int) -> Parameters:
        keys = zip(jax.random.split(key, len(shapes)), shapes, strict=True)
        return [jax.random.normal(each, (*leading, *shape)) for each, shape in keys]

    def advance(start: Parameters, key: Array, x: Array, y: Array) -> tuple[Parameters, Array]:
        def step(parameters: Parameters, source: Array) -> tuple[Parameters, None]:
            noise = source if "bulk" in options else draw(source)
            terms = zip(parameters, jax.grad(loss)(parameters, x, y), noise, strict=True)
            spread = math.sqrt(2 * peer.STEP_SIZE)
            return [w - peer.STEP_SIZE * (g + w) + spread * z for w, g, z in terms], None

        key, used = jax.random.split(key)
        if "noscan" in options:
            return step(start, used)[0], key
        sources = draw(used, steps) if "bulk" in options else jax.random.split(used, steps)
        return lax.scan(step, start, sources)[0], key

    compiled = jax.jit(advance, donate_argnums=(0, 1))

    def run() -> int:
        nonlocal state, key
        state, key = jax.block_until_ready(compiled(state, key, *batch))
        return 1 if "noscan" in options else steps

    return run


def prediction(options: list[str]) -> peer.Work:
    draws = [initial(LENET) for _ in range(peer.DRAWS)]
    rows = peer.images_per_pass(options)
    chunks = [normal(rows, 28, 28, 1) for _ in range(peer.PREDICTED_IMAGES // rows)]
    add = jax.jit(lambda mean, draw, x: mean + jax.nn.softmax(lenet(draw, x, options)) / len(draws))

    def predict() -> int:
        for chunk in chunks:
            mean = jnp.zeros((rows, 10))
            for draw in draws:
                mean = add(mean, draw, chunk)
            mean.block_until_ready()
        return len(chunks) * rows * len(draws)

    return predict


def build(workload: str, options: list[str]) -> peer.Work:
    def categorical_nll(parameters: Parameters, images: Array, one_hot: Array) -> Array:
        return -(jax.nn.log_softmax(lenet(parameters, images, options)) * one_hot).sum()

    def normal_nll(parameters: Parameters, x: Array, y: Array) -> Array:
        return 0.5 * ((mlp(parameters, x) - y) ** 2).sum()

    if workload == "W1":
        labels = jax.nn.one_hot(generator.integers(10, size=peer.IMAGE_BATCH), 10)
        batch = normal(peer.IMAGE_BATCH, 28, 28, 1), labels
        run = sgld(categorical_nll, initial(LENET), batch, 5, options)
        return lambda: peer.IMAGE_BATCH * run()
    if workload == "W2":
        return prediction(options)
    batch = normal(peer.TABLE_BATCH, 13), normal(peer.TABLE_BATCH, 1)
    return sgld(normal_nll, initial(MLP), batch, 200, options)


def configure(workload: str, _threads: int) -> None:
    """XLA reads its flags when the first array is made. Any already in XLA_FLAGS prevail."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_threefry_partitionable", False)  # Half the hashing for each number.
    flags = ["--xla_cpu_prefer_vector_width=512"]
    if workload == "W3":  # Lets XLA compile the whole loop as one kernel.
        flags += ["--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"]
    os.environ["XLA_FLAGS"] = " ".join([*flags, os.environ.get("XLA_FLAGS", "")])


if __name__ == "__main__":
    peer.run(f"JAX {jax.__version__}", VARIANTS, configure, build)
