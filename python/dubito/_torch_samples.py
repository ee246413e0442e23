"""A few of a user's rows, in the form in which their PyTorch module takes them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from dubito._arrays import Array
from dubito._frames import Inputs
from dubito._pictures import Picture, channels_last, resized, usual_shape
from dubito._pretrained import USUAL_SIDE
from dubito._torch_call import Call, has_embedding, parameters_of
from dubito.errors import InputError

Sample: TypeAlias = dict[str, Array]

_ROWS = 3


def _spread(rows: int) -> Array:
    return np.linspace(0, rows - 1, _ROWS).astype(int)


def _floats(array: Array) -> Array:
    return np.asarray(np.nan_to_num(array), dtype=np.float32)


def _typed(array: Array) -> Array:
    if array.dtype.kind == "f":
        return _floats(array)
    return array if array.dtype == bool else array.astype(np.int64)


def token_inputs(module: Any) -> list[str]:
    """Which of a tokenizer's arrays it takes: by Hugging Face's names, or else by its own."""
    parameters = parameters_of(module)
    if "input_ids" in parameters:
        return [name for name in ("input_ids", "attention_mask") if name in parameters]
    return [*(parameters[:1] or ["x"]), *[name for name in parameters[1:] if "mask" in name][:1]]


def _is_backbone(module: Any, sample: Sample) -> bool:
    """A large network that gives features or ImageNet's classes sees little in a small picture."""
    if sum(it.numel() for it in module.parameters()) <= 2_000_000:
        return False
    try:
        return Call(module, ["x"], "").answers(sample)[:1].size >= 200
    except Exception:  # Whatever a module raises for a size that it cannot take.
        return True


def picture_samples(
    module: Any, pictures: Sequence[Picture] | Array, sizes: Sequence[tuple[int, int]]
) -> Iterator[Sample]:
    """At those sizes, or else at their own."""
    few = [pictures[row] for row in _spread(len(pictures))]
    is_list = not isinstance(pictures, np.ndarray)
    height, width, colours = usual_shape(few, USUAL_SIDE if is_list else 1 << 15)

    def at(size: Sequence[int], channels: int) -> Sample:
        return {"x": _floats(resized(few, [*size, channels], 0).transpose(0, 3, 1, 2) / 255)}

    own, usual = (height, width), (USUAL_SIDE, USUAL_SIDE)
    if not sizes:
        sizes = [usual] if _is_backbone(module, at(own, 3)) else [own, usual]
    for size in (*sizes, own):
        for channels in dict.fromkeys([colours, 3]):
            yield at(size, channels)


def array_samples(module: Any, inputs: Inputs) -> Iterator[Sample]:
    """The likeliest form first."""
    rows = _spread(inputs.rows)
    if inputs.named is not None:
        taken = [name for name in parameters_of(module) if name in inputs.named]
        arrays = {name: inputs.named[name][rows] for name in taken or inputs.named}
        yield {name: _typed(array) for name, array in arrays.items()}
        yield {name: _floats(array) for name, array in arrays.items()}
    elif inputs.array is None:
        # Only the fit knows how a table's columns become features.
        widths = (getattr(it, "in_features", None) for it in module.modules())
        shape = (_ROWS, next(filter(None, widths), inputs.width))
        yield {"x": _floats(np.random.default_rng(0).normal(size=shape))}
    else:
        array = inputs.array[rows]
        if has_embedding(module) and array.ndim == 2:
            yield {"x": array.astype(np.int64)}
        if array.ndim == 4:
            yield {"x": _floats(channels_last(array).transpose(0, 3, 1, 2))}
        yield {"x": _floats(array)}
        if array.ndim == 3:
            yield {"x": _floats(array[:, None])}


def first_taken(module: Any, samples: Iterable[Sample], output: str) -> tuple[Call, Sample]:
    """The first sample that the module runs on."""
    failures = []
    for sample in samples:
        call = Call(module, list(sample), output)
        try:
            call.answers(sample)
        except InputError:
            raise
        except Exception as error:  # A module may raise anything.
            failures.append((sample, error))
        else:
            return call, sample
    sample, cause = failures[0]
    given = ", ".join(f"{name} as {it.dtype} {list(it.shape)}" for name, it in sample.items())
    raise InputError(f"{type(module).__name__} does not run on {given}: {cause}") from cause
