"""Deep PILCO (Gal, McAllister and Rasmussen 2016): learn to swing a pole up, from few trials.

    python examples/deep_pilco.py [SEED] [PICTURE.svg]

After each trial a dropout network learns the cart-pole's dynamics. The policy then improves by
gradient descent through particles that are rolled out in that network. Each particle keeps one
dropout mask, and so lives in one plausible world. docs/pilco.md has the results, and how this
differs from the paper.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dubito as db

Array = NDArray[np.float64]
Weights = dict[str, Array]

# A state is the cart's place and speed, and the pole's angle from hanging and its rate.
STEPS, SECONDS, POLE = 30, 0.1, 0.6

# A step is state @ COAST, as if no force acted, plus the network's output in these units.
COAST = np.eye(4) + SECONDS * np.diag([1.0, 0, 1], -1)
USUAL_CHANGE = np.array([0.05, 1.0, 0.1, 2.0])
WIDTH, DROPOUT = 64, 0.05


def cart_pole(state: Array, push: Array) -> Array:
    """The real world, a step later. The cart and the pole weigh 0.5 kg, and a push of 1 is 10 N."""

    def rates(at: Array) -> Array:
        _, speed, angle, turning = at.T
        sin, cos, force = np.sin(angle), np.cos(angle), 10 * push - 0.1 * speed
        cart = (POLE * turning**2 * sin + 1.5 * 9.82 * sin * cos + 4 * force) / (4 - 1.5 * cos**2)
        return np.stack([speed, cart, turning, -1.5 * (cart * cos + 9.82 * sin) / POLE], axis=-1)

    for _ in range(20):  # The midpoint rule.
        state = state + SECONDS / 20 * rates(state + SECONDS / 40 * rates(state))
    return state


def features(state: Any, lib: Any = np) -> Any:
    """`lib` is NumPy or dubito, so that trials and rollouts share their code."""
    angle = state[..., 2:3]
    parts = [state[..., :2], lib.sin(angle), lib.cos(angle), state[..., 3:]]
    return lib.concatenate(parts, -1) / np.array([1.0, 2, 1, 1, 6])


def policy(weights: dict[str, Any], state: Any, lib: Any = np) -> Any:
    hidden = lib.tanh(features(state, lib) @ weights["in"] + weights["bias"])
    return lib.tanh(hidden @ weights["out"])


def cost(state: Any, lib: Any = np) -> Any:
    """Of the distance from the pole's tip to its goal. The wider term gives a slope far away."""
    place, angle = state[..., 0], state[..., 2]
    squared = (place + POLE * lib.sin(angle)) ** 2 + (POLE + POLE * lib.cos(angle)) ** 2
    squared = squared + (state[..., 3] / 10) ** 2  # Or spinning would do nearly as well.
    return 1 - (lib.exp(-squared / (2 * 0.25**2)) + lib.exp(-squared / 2)) / 2


def starts(count: int, random: np.random.Generator) -> Array:
    return random.normal(0, 0.1, (count, 4))


def run(control: Callable[[Array], Array], start: Array) -> tuple[Array, Array]:
    """Real trials: their states [steps + 1, trials, 4] and pushes [steps, trials, 1]."""
    states, pushes = [start], []
    for _ in range(STEPS):
        pushes.append(control(states[-1]))
        states.append(cart_pole(states[-1], pushes[-1][:, 0]))
    return np.stack(states), np.stack(pushes)


def swung_up(states: Array) -> NDArray[np.bool_]:
    """Whether the pole stayed within 15 degrees of upright throughout the last second."""
    return np.asarray((-np.cos(states[-11:, :, 2]) > np.cos(np.radians(15))).all(axis=0))


def learn_dynamics(states: Array, pushes: Array, steps: int, seed: int) -> Weights:
    near = np.abs(states[:-1, :, 0]) < 3  # A runaway cart would swamp what matters.
    inputs = np.concatenate([features(states[:-1]), pushes], -1)[near]
    changes = (states[1:] - states[:-1] @ COAST)[near]

    model = db.Model()
    hidden = model.input("x", 6)
    for layer in ("first", "second"):
        hidden = db.silu(db.nn.dense(model, layer, hidden, WIDTH, prior_scale=3))
    noise = model.random("noise", db.HalfNormal(0.1), 4)
    model.random("y", db.Normal(db.nn.dense(model, "last", hidden, 4, prior_scale=3), noise))
    data = {"x": inputs, "y": changes / USUAL_CHANGE}
    # At these sizes dropout masks only the hidden layers, at the rate DROPOUT.
    method = db.Method("dropout", learning_rate=0.01, validation=0)
    posterior = db.fit(model, data, method, steps=steps, batch=64, seed=seed, threads=1)
    return {site: posterior.sample(site)[0] for site in posterior.info()["sites"]}


def improve_policy(
    weights: Weights, dynamics: Weights, steps: int, random: np.random.Generator
) -> Weights:
    """Each row of this model is a particle, and its log density is minus the particle's cost."""
    model = db.Model()
    sites = {name: model.random(name, db.Normal(0, 3), it.shape) for name, it in weights.items()}
    masks = model.input("masks", (2, WIDTH))

    def dense(layer: str, x: db.Value) -> db.Value:
        return x @ dynamics[f"{layer}.weight"] + dynamics[f"{layer}.bias"]

    def step(state: db.Value, _: db.Value) -> tuple[db.Value, db.Value]:
        x = db.concatenate([features(state, db), policy(sites, state, db)])
        x = db.silu(dense("first", x)) * masks[0]
        x = db.silu(dense("second", x)) * masks[1]
        state = state @ COAST + dense("last", x) * USUAL_CHANGE
        # The swing is chaotic, so the exact gradient explodes. This lets it fade by a fifth a step.
        return 0.8 * state + 0.2 * db.stop_gradient(state), cost(state, db)

    _, costs = db.scan(step, model.input("start", 4), STEPS)
    model.factor("reward", -db.sum(costs))

    kept = random.random((2000, 2, WIDTH)) > DROPOUT
    particles = {"start": starts(len(kept), random), "masks": kept / (1 - DROPOUT)}
    method = db.Method("map", learning_rate=0.004, validation=0)
    search = db.Inference(
        model, particles, method, steps=steps, batch=32, precision="float32", threads=1
    )
    for name, values in weights.items():
        search.set(name, values)
    while not search.done:
        search.step()
    return {name: search.value(name) for name in weights}


def deep_pilco(seed: int, most_trials: int = 40, steps: int = 1000) -> tuple[Weights, Array]:
    """The last policy, and the states of every trial. It stops at three successes in a row."""
    random = np.random.default_rng(seed)
    shapes = {"in": (5, 32), "bias": (32,), "out": (32, 1)}
    weights = {name: random.normal(0, 0.1, shape) for name, shape in shapes.items()}
    trials, pushes = run(lambda _: random.uniform(-1, 1, (1, 1)), starts(1, random))
    while trials.shape[1] < most_trials and swung_up(trials)[-3:].sum() < 3:
        dynamics = learn_dynamics(trials, pushes, 4 * steps, seed)
        weights = improve_policy(weights, dynamics, steps, random)
        states, used = run(partial(policy, weights), starts(1, random))
        trials, pushes = np.hstack([trials, states]), np.hstack([pushes, used])
        print(f"trial {trials.shape[1]}: mean cost {cost(states[1:]).mean():.2f}")
    return weights, trials


def draw(trials: Array, fresh: Array, path: str) -> None:
    from matplotlib import pyplot

    figure, (left, middle, right) = pyplot.subplots(1, 3, figsize=(10, 3), layout="constrained")
    left.plot(np.arange(trials.shape[1]) + 1, cost(trials[1:]).mean(axis=0), "o-")
    left.set(title="Learning", xlabel="trial", ylabel="mean cost", ylim=(0, 1))
    left.locator_params(axis="x", integer=True)
    times = SECONDS * np.arange(STEPS + 1)
    middle.plot(times, -POLE * np.cos(fresh[:, :20, 2]), color="C0", linewidth=0.6)
    middle.set(title="From 20 new starts", xlabel="seconds", ylabel="tip's height (m)")
    for time, (place, _, angle, _) in zip(times, trials[:, -1], strict=True):
        ends = [place, place + POLE * np.sin(angle)], [0, -POLE * np.cos(angle)]
        right.plot(*ends, "-s", markevery=[0], color=pyplot.get_cmap()(time / times[-1]))
    right.set(title="The last trial, from dark to light", xlabel="place (m)", aspect="equal")
    figure.savefig(path, metadata={"Date": None} if path.endswith(".svg") else None)


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    weights, trials = deep_pilco(seed)
    fresh, _ = run(partial(policy, weights), starts(200, np.random.default_rng([seed, 1])))
    print(f"It swings up from {swung_up(fresh).mean():.0%} of new starts.")
    if len(sys.argv) > 2:
        draw(trials, fresh, sys.argv[2])
