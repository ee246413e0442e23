"""The networks in PyTorch, and its settings. peers_torch.py describes the options."""

import math
import os
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import peer
from peer import Options

Parameters = Sequence[Tensor]
Shapes = Sequence[tuple[int, ...]]


def dense_shapes(widths: Sequence[int]) -> Shapes:
    return [(outputs, inputs) for inputs, outputs in pairwise(widths)]


LENET = [(6, 1, 5, 5), (16, 6, 5, 5), *dense_shapes(peer.LENET_MLP)]
SMALL_MLP = dense_shapes(peer.SMALL_MLP)
WIDE_MLP = dense_shapes(peer.WIDE_MLP)


def configure(_options: Options) -> None:
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)


def compiled_if_asked(function: Callable[..., Any], options: Options) -> Callable[..., Any]:
    if "compile" not in options:
        return function
    settings = {"cpp_wrapper": "cpp" in options, "fallback_random": "aten" in options}
    compiled: Callable[..., Any] = torch.compile(function, fullgraph=True, options=settings)
    return compiled


def laid_out(tensor: Tensor, options: Options) -> Tensor:
    if "cl" in options and tensor.dim() == 4:
        return tensor.to(memory_format=torch.channels_last)
    return tensor


def initial(shapes: Shapes, options: Options) -> list[Tensor]:
    parameters = []
    for shape in shapes:
        weights = torch.randn(shape) * math.sqrt(2 / math.prod(shape[1:]))
        parameters += [laid_out(weights, options), 0.1 * torch.randn(shape[0])]
    return parameters


def mlp(parameters: Parameters, x: Tensor) -> Tensor:
    for index in range(0, len(parameters) - 2, 2):
        x = functional.linear(x, parameters[index], parameters[index + 1]).relu_()
    return functional.linear(x, parameters[-2], parameters[-1])


def lenet_features(parameters: Parameters, x: Tensor, groups: int = 1) -> Tensor:
    """With several draws' filters side by side, `groups` keeps their channels apart."""
    # Pooling before the ReLU is the same function and is cheaper.
    x = functional.conv2d(x, parameters[0], parameters[1], padding=2)
    x = functional.max_pool2d(x, 2).relu_()
    x = functional.conv2d(x, parameters[2], parameters[3], groups=groups)
    return functional.max_pool2d(x, 2).relu_()


def lenet(parameters: Parameters, x: Tensor) -> Tensor:
    return mlp(parameters[4:], lenet_features(parameters, x).flatten(1))
