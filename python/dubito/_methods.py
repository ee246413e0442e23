"""The methods of inference: those built in, blocks of them, and a user's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dubito import _core
from dubito._arrays import Array, numbers
from dubito._core.distributions import Distribution
from dubito._core.guides import Guide
from dubito._core.ops import Value
from dubito.errors import InputError

Option: TypeAlias = float | str | Guide | None


def split_options(options: Mapping[str, Option]) -> tuple[dict[str, float], dict[str, str]]:
    """The numbers and the words, by the names that the library gives them. None is the default."""
    values: dict[str, float] = {}
    words: dict[str, str] = {}
    for name, value in options.items():
        if isinstance(value, str):
            words[name.replace("_", "-")] = value
        elif isinstance(value, Real):
            values[name.replace("_", "-")] = float(value)
        elif value is not None:
            raise InputError(f"the option {name} is {value!r}, but must be a number or a word.")
    return values, words


class Method:
    """A built-in method with its options, as in `Method("nuts", acceptance=0.95)`.

    `describe_methods()` lists them. For a hand-written model there are also "metropolis",
    "gibbs", "adversarial" and "likelihood-free", and the `guide` of "vi" may be one from
    `dubito.guides`.
    """

    def __init__(self, name: str, **options: Option) -> None:
        self._description = ", ".join([repr(name), *(f"{k}={v!r}" for k, v in options.items())])
        guide = options.get("guide")
        if isinstance(guide, Guide):
            if name != "vi":
                raise InputError(f"{name} takes no Guide: only vi does.")
            options["guide"] = "mean-field"
        values, words = split_options(options)
        self._core = _core.Method(name, values, words)
        if isinstance(guide, Guide):
            self._core = _core.Method.variational(
                guide,
                values.pop("learning-rate", None),
                words.get("noise"),
                values.pop("kl-weight", None),
                int(values.pop("reuse")) if "reuse" in values else None,
            )
            if values:
                raise InputError(f"vi: give {' and '.join(values)} to the guide itself.")

    def __repr__(self) -> str:
        return f"Method({self._description})"


def describe_methods() -> str:
    """Each method that suits a network, with its options and their defaults."""
    text = _core.describe_methods().replace("their flags", "their options")
    lines = [line.partition("--") for line in text.splitlines()]
    return "\n".join(start + rest[:15].replace("-", "_") + rest[15:] for start, _, rest in lines)


@dataclass(frozen=True)
class Block:
    """Some latent sites, and the method that infers them given the others.

    A list of blocks is a method, whose step is a step of each in turn. In `sites`, * stands for any
    text, ? for one character, and | separates alternatives; "" takes every latent that no other
    block names.

    The sum of `objective`, a scalar of the model's graph or several, takes the log-likelihood's
    place for this block. One that is per row is summed over the rows. The priors still count.
    """

    sites: str
    method: "MethodLike"
    batch: int | None = None
    objective: Value | Sequence[Value] = ()


@dataclass(frozen=True, kw_only=True)
class Conditional:
    """A method that redraws one site from a conditional that you know. Give one of the functions.

    Each gets the current value of every latent site, and `draw` also a random generator.
    """

    distribution: Callable[[dict[str, Array]], Distribution] | None = None
    draw: Callable[[dict[str, Array], np.random.Generator], ArrayLike] | None = None


@dataclass(frozen=True)
class MetropolisHastings:
    """Metropolis-Hastings with your own proposal, on the unconstrained scale.

    `propose(position, random)` returns the new position, and log q(old | new) - log q(new | old).
    """

    propose: Callable[[Array, np.random.Generator], tuple[ArrayLike, float]]


@dataclass
class SamplerState:
    """All that changes as one chain of a `Sampler` runs."""

    position: Array
    """The latent sites end to end, in the model's order and on the unconstrained scale."""
    memory: Array
    """A vector that is the sampler's own, at first empty."""


@dataclass(frozen=True)
class SamplerStep:
    """What a fit hands to one step of a `Sampler`."""

    _density: Callable[[ArrayLike, bool], tuple[float, Array]]
    random: np.random.Generator
    index: int
    warmup: int
    """Steps below this index are not kept, so they may tune the sampler."""
    target_changed: bool
    """A density remembered from the last step no longer holds."""

    def log_density(self, position: ArrayLike) -> float:
        """With its Jacobians, and any batch scaled up to all the rows."""
        return self._density(position, False)[0]

    def log_density_and_gradient(self, position: ArrayLike) -> tuple[float, Array]:
        return self._density(position, True)


@dataclass(frozen=True)
class Sampler:
    """A sampler of your own, which gets chains, kept draws, health checks and the file.

    `step` changes the state. It returns the log density at the old position or the new, and the
    probability with which a proposal was accepted, or None.
    """

    name: str
    step: Callable[[SamplerState, SamplerStep], tuple[float, float | None]]
    _: KW_ONLY
    init: Callable[[SamplerState], None] | None = None
    uses_gradient: bool = True
    uses_batches: bool = False


MethodLike: TypeAlias = str | Method | Conditional | MetropolisHastings | Sampler | Sequence[Block]


# The stubs cannot say that the library passes arrays to the functions below, so those take Any.


def _conditional(conditional: Conditional) -> _core.Method:
    distribution, draw = conditional.distribution, conditional.draw
    if draw and not distribution:

        def drawn(latents: Any, seed: int) -> Array:
            return numbers("draw", draw(latents, np.random.default_rng(seed)))

        return _core.Method.conditional_draw(drawn)
    if draw or not distribution:
        raise InputError("a Conditional needs exactly one of its functions, distribution or draw.")

    def checked(latents: Any) -> Distribution:
        result: object = distribution(latents)
        if not isinstance(result, Distribution):
            raise TypeError(f"a Conditional's distribution returned {type(result).__name__}.")
        return result

    return _core.Method.conditional_distribution(checked)


def _proposal(method: MetropolisHastings) -> _core.Method:
    def propose(position: Any, seed: int) -> tuple[Array, float]:
        proposed, correction = method.propose(position, np.random.default_rng(seed))
        return numbers("proposal", proposed), float(correction)

    return _core.Method.proposal(propose)


def _sampler(sampler: Sampler) -> _core.Method:
    def contents(state: SamplerState) -> tuple[Array, Array]:
        return numbers("position", state.position), numbers("memory", state.memory)

    def init(position: Any, memory: Any) -> tuple[Array, Array]:
        state = SamplerState(position, memory)
        if sampler.init:
            sampler.init(state)
        return contents(state)

    def step(
        position: Any, memory: Any, density: Any, seed: int, index: int, warmup: int, changed: bool
    ) -> tuple[Array, Array, float, float | None]:
        state = SamplerState(position, memory)
        now = SamplerStep(density, np.random.default_rng(seed), index, warmup, changed)
        log_density, acceptance = sampler.step(state, now)
        return *contents(state), float(log_density), acceptance

    return _core.Method.sampler(
        sampler.name, init, step, sampler.uses_gradient, sampler.uses_batches
    )


def core_method(method: MethodLike | None, options: Mapping[str, Option]) -> _core.Method:
    """The library's form of any method. Only a name, or none, takes options beside it."""
    if method is None:
        given = {name for name, value in options.items() if value is not None}
        if not given:
            return _core.Method()
        # Options say which of the two default methods is meant.
        of_nuts = {"acceptance", "depth", "mass", "hierarchy"}
        method = "nuts" if given <= of_nuts else "recast-adaptive"
    if isinstance(method, str):
        return Method(method, **options)._core
    if options:
        raise TypeError(f"{', '.join(options)}: only a method that is given by name takes options.")
    if isinstance(method, Method):
        return method._core
    if isinstance(method, Conditional):
        return _conditional(method)
    if isinstance(method, MetropolisHastings):
        return _proposal(method)
    if isinstance(method, Sampler):
        return _sampler(method)
    blocks = method if isinstance(method, Sequence) else [method]
    return _core.Method.blocks([_block(block) for block in blocks])


def _block(block: object) -> tuple[str, _core.Method, int | None, list[Value]]:
    if not isinstance(block, Block):
        raise TypeError(f"{block!r} is not a method, a method's name or a Block.")
    terms = [block.objective] if isinstance(block.objective, Value) else list(block.objective)
    return block.sites, core_method(block.method, {}), block.batch, terms
