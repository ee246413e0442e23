"""Predictions from stored draws in PyTorch. peers_torch.py describes the options.

All the draws are taken at once, by grouped convolutions and batched products. Even for many images
that is twice as fast as one draw after another, as LeNet-5's six channels leave SIMD lanes idle.
"""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import torch
from torch import Tensor

import peer
import torch_networks as networks
from peer import Options, Work
from torch_networks import Parameters, Shapes, laid_out


def stored_draws(shapes: Shapes, count: int, options: Options) -> Parameters:
    """Filters side by side, and dense layers as [draw, input, output] and [draw, 1, output]."""
    draws = [networks.initial(shapes, options) for _ in range(count)]
    stacks = [torch.stack(tensors) for tensors in zip(*draws, strict=True)]
    parameters = []
    for weights, bias in zip(stacks[::2], stacks[1::2], strict=True):
        if weights.dim() == 5:
            parameters += [laid_out(weights.flatten(0, 1), options), bias.flatten()]
        else:
            matrices = weights.mT if "dot" in options else weights.mT.contiguous()
            parameters += [matrices, bias[:, None]]
    return parameters


def stacked_mlp(draws: Parameters, x: Tensor) -> Tensor:
    """`x` is [draw, row, input]."""
    for index in range(0, len(draws) - 2, 2):
        x = torch.baddbmm(draws[index + 1], x, draws[index]).relu_()
    return torch.baddbmm(draws[-1], x, draws[-2])


def class_probabilities(draws: Parameters, options: Options, x: Tensor) -> Tensor:
    count = draws[-1].shape[0]
    features = networks.lenet_features(draws, laid_out(x, options), groups=count)
    by_draw = features.reshape(x.shape[0], count, -1).transpose(0, 1)
    return stacked_mlp(draws[4:], by_draw).softmax(2).mean(0)


def mean_and_variance(draws: Parameters, x: Tensor) -> Tensor:
    outputs = stacked_mlp(draws, x.expand(draws[0].shape[0], -1, -1))
    variance, mean = torch.var_mean(outputs, 0, correction=0)
    return torch.stack([mean, variance])


def predictor(
    summary: Callable[[Tensor], Tensor], shape: tuple[int, ...], count: int, options: Options
) -> Callable[[], object]:
    """Each call takes the next of `count` NumPy inputs to a NumPy result."""
    torch.set_grad_enabled(False)
    inputs = cycle(torch.randn(count, *shape).numpy())
    if "trace" in options:  # It needs a function with a name.
        forward = torch.jit.trace(lambda x: summary(x), torch.randn(shape))
    else:
        forward = networks.compiled_if_asked(summary, options)
    return lambda: forward(torch.from_numpy(next(inputs))).numpy()


def images(options: Options) -> Work:
    rows, draws = peer.number(options, "b"), stored_draws(networks.LENET, peer.IMAGE_DRAWS, options)
    summary = partial(class_probabilities, draws, options)
    predict = predictor(summary, (rows, 1, 28, 28), peer.PREDICTED_IMAGES // rows, options)
    return peer.counted(predict, rows * peer.IMAGE_DRAWS)


def table_row(options: Options) -> Work:
    summary = partial(mean_and_variance, stored_draws(networks.SMALL_MLP, peer.ROW_DRAWS, options))
    return peer.counted(predictor(summary, (1, peer.SMALL_MLP[0]), peer.PREDICTED_ROWS, options))


def image_row(options: Options) -> Work:
    draws = stored_draws(networks.LENET, peer.ROW_DRAWS, options)
    summary = partial(class_probabilities, draws, options)
    return peer.counted(predictor(summary, (1, 1, 28, 28), peer.PREDICTED_ROWS, options))
