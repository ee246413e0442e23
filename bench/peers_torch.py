"""The workloads in PyTorch. peer.py describes the command line. A variant's options:

eager, compile  how it runs
cpp             a compiled graph is called from C++
cl              channels-last layout
flat            one parameter vector in place of a list
bN              N images in each forward pass of W2
"""

import math
import os
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

import peer

VARIANTS = {
    "W1": "eager,eager+cl,eager+cl+flat,compile+cl",
    "W2": "eager+b250,eager+cl+b100,eager+cl+b250,eager+cl+b2000,compile+cl+b250",
    "W3": "eager,eager+flat,compile,compile+flat,compile+flat+cpp",
}
LENET = [(6, 1, 5, 5), (16, 6, 5, 5), (120, 400), (84, 120), (10, 84)]
MLP = [(50, 13), (50, 50), (1, 50)]

Parameters = Sequence[Tensor]
Shapes = Sequence[tuple[int, ...]]


def laid_out(tensor: Tensor, options: list[str]) -> Tensor:
    if "cl" in options and tensor.dim() == 4:
        return tensor.to(memory_format=torch.channels_last)
    return tensor


def initial(shapes: Shapes, options: list[str]) -> list[Tensor]:
    parameters = []
    for shape in shapes:
        weights = torch.randn(shape) * math.sqrt(2 / math.prod(shape[1:]))
        parameters += [laid_out(weights, options), torch.zeros(shape[0])]
    return parameters


def mlp(parameters: Parameters, x: Tensor) -> Tensor:
    for index in range(0, len(parameters) - 2, 2):
        x = functional.relu(functional.linear(x, parameters[index], parameters[index + 1]))
    return functional.linear(x, parameters[-2], parameters[-1])


def lenet(parameters: Parameters, x: Tensor) -> Tensor:
    # Pooling before the ReLU is the same function and is cheaper.
    for index, padding in ((0, 2), (2, 0)):
        x = functional.conv2d(x, parameters[index], parameters[index + 1], padding=padding)
        x = functional.relu(functional.max_pool2d(x, 2))
    return mlp(parameters[4:], x.flatten(1))


def sgld(
    nll: Callable[[Parameters], Tensor], shapes: Shapes, options: list[str], work: int
) -> peer.Work:
    """One step under a standard normal prior, which counts as `work`."""
    parts = initial(shapes, options)
    sizes, dimensions = [part.numel() for part in parts], [part.shape for part in parts]
    state = [torch.cat([part.flatten() for part in parts])] if "flat" in options else parts

    def loss(parameters: Parameters) -> Tensor:
        if "flat" in options:
            pieces = zip(parameters[0].split(sizes), dimensions, strict=True)
            parameters = [piece.view(shape) for piece, shape in pieces]
        return nll(parameters)

    def update(gradients: Parameters) -> int:
        noise = [torch.randn(tensor.shape) for tensor in state]
        torch._foreach_mul_(state, 1 - peer.STEP_SIZE)
        torch._foreach_add_(state, noise, alpha=math.sqrt(2 * peer.STEP_SIZE))
        torch._foreach_add_(state, gradients, alpha=-peer.STEP_SIZE)
        return work

    if "compile" in options:  # Forward, backward and update in one graph.
        compiled: peer.Work = torch.compile(
            lambda: update(torch.func.grad(loss)(state)),
            fullgraph=True,
            options={"cpp_wrapper": "cpp" in options},
        )
        return compiled

    for tensor in state:
        tensor.requires_grad_()

    def step() -> int:
        gradients = torch.autograd.grad(loss(state), state)
        with torch.no_grad():
            return update(gradients)

    return step


def prediction(options: list[str]) -> peer.Work:
    draws = [initial(LENET, options) for _ in range(peer.DRAWS)]
    images = torch.randn(peer.PREDICTED_IMAGES, 1, 28, 28)
    chunks = [laid_out(chunk, options) for chunk in images.split(peer.images_per_pass(options))]

    def probabilities(parameters: Parameters, x: Tensor) -> Tensor:
        return lenet(parameters, x).softmax(1)

    forward = torch.compile(probabilities) if "compile" in options else probabilities

    def predict() -> int:
        with torch.inference_mode():
            sums = [sum(forward(draw, chunk) for draw in draws) for chunk in chunks]
            return len(torch.cat(sums) / len(draws)) * len(draws)

    return predict


def build(workload: str, options: list[str]) -> peer.Work:
    torch.manual_seed(0)
    torch.compiler.reset()
    if workload == "W1":
        images = laid_out(torch.randn(peer.IMAGE_BATCH, 1, 28, 28), options)
        labels = torch.randint(10, (peer.IMAGE_BATCH,))

        def categorical_nll(parameters: Parameters) -> Tensor:
            return functional.cross_entropy(lenet(parameters, images), labels, reduction="sum")

        return sgld(categorical_nll, LENET, options, work=peer.IMAGE_BATCH)
    if workload == "W2":
        return prediction(options)

    x, y = torch.randn(peer.TABLE_BATCH, 13), torch.randn(peer.TABLE_BATCH, 1)

    def normal_nll(parameters: Parameters) -> Tensor:
        return 0.5 * functional.mse_loss(mlp(parameters, x), y, reduction="sum")

    return sgld(normal_nll, MLP, options, work=1)


def configure(_workload: str, threads: int) -> None:
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    torch.set_num_threads(threads)


if __name__ == "__main__":
    peer.run(f"PyTorch {torch.__version__}", VARIANTS, configure, build)
