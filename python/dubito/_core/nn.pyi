# Made from src/python by the build target python_stubs. Do not edit.
# mypy: disable-error-code="type-arg"
from collections.abc import Mapping, Sequence
import os

import dubito._core.model
import dubito._core.ops


def dense(model: dubito._core.model.Model, name: str, x: dubito._core.ops.Value, units: int, *, prior_scale: float = 2.0, start_scale: float = 1.0) -> dubito._core.ops.Value:
    """
    Declare the sites name.weight and name.bias, and act on the last axis of x.

    The weights have the prior Normal(0, prior_scale / sqrt(fan-in)).
    """

def conv(model: dubito._core.model.Model, name: str, image: dubito._core.ops.Value, filters: int, *, kernel: int | Sequence[int] = 3, stride: int | Sequence[int] = 1, padding: int | Sequence[int] = 0, prior_scale: float = 2.0, start_scale: float = 1.0) -> dubito._core.ops.Value:
    """
    Convolve an image [height, width, channels], with sites and priors as in dense.
    """

def lstm(model: dubito._core.model.Model, name: str, x: dubito._core.ops.Value, units: int, *, length: dubito._core.ops.Value | None = None, prior_scale: float = 2.0, start_scale: float = 1.0, state_prior_scale: float = 1.0, state_start_scale: float = 0.5) -> dubito._core.ops.Value:
    """
    The state of an LSTM that has read x [time, features], or its first length steps.
    """

def gru(model: dubito._core.model.Model, name: str, x: dubito._core.ops.Value, units: int, *, length: dubito._core.ops.Value | None = None, prior_scale: float = 2.0, start_scale: float = 1.0, state_prior_scale: float = 1.0, state_start_scale: float = 0.5) -> dubito._core.ops.Value:
    """
    The state of a GRU that has read x [time, features], or its first length steps.
    """

def mlp(model: dubito._core.model.Model, x: dubito._core.ops.Value, widths: Sequence[int], name: str = 'hidden') -> dubito._core.ops.Value:
    """The last of some ReLU layers of these widths, on x flattened."""

def gated(model: dubito._core.model.Model, x: dubito._core.ops.Value, widths: Sequence[int], name: str = 'hidden') -> dubito._core.ops.Value:
    """
    An mlp with a half-Cauchy gate on each input, which switches useless inputs off.
    """

def layer_norm(x: dubito._core.ops.Value) -> dubito._core.ops.Value:
    """x with mean 0 and variance 1 within each row."""

def residual(model: dubito._core.model.Model, name: str, image: dubito._core.ops.Value, kernel: int = 3) -> dubito._core.ops.Value:
    """The image plus two ReLU convolutions of it, which keep its shape."""

def resnet(model: dubito._core.model.Model, image: dubito._core.ops.Value) -> dubito._core.ops.Value:
    """The features of a small residual network, for images of any size."""

def lenet5(model: dubito._core.model.Model, image: dubito._core.ops.Value) -> dubito._core.ops.Value:
    """The last hidden layer of LeNet-5, for images of at least 12 x 12."""

def embedding(model: dubito._core.model.Model, name: str, ids: dubito._core.ops.Value, entries: int, width: int, *, prior_scale: float = 1.0, start_scale: float = 0.5) -> dubito._core.ops.Value:
    """
    Declare the table name.weight, and give the vector of each id along one more axis.
    """

def transformer(model: dubito._core.model.Model, name: str, x: dubito._core.ops.Value, *, heads: int = 1, expansion: int = 2, adds_positions: bool = True, length: dubito._core.ops.Value | None = None) -> dubito._core.ops.Value:
    """
    A block of self-attention and an MLP on x [tokens, width], which keeps its shape.

    Nothing attends to the tokens after the first length. Only the first of several blocks
    needs to add positions.
    """

def from_onnx(model: dubito._core.model.Model, path: str | os.PathLike, x: dubito._core.ops.Value | Mapping[str, dubito._core.ops.Value], *, last_layer_only: bool = False, prior_width: float = 0.3, last_layers: int = 0, adapter_rank: int = 0, output: str = '') -> dubito._core.ops.Value:
    """
    The output of an ONNX network, before any final softmax or sigmoid.

    Its weights become sites that start at their trained values. x must be scaled as in
    training, and an image has its channels last. A dict gives several inputs by name, each in
    the shape that the file gives a row.

    With last_layers only so many are random, and with adapter_rank each of the others gains
    a random change of that rank. output is by default "logits", or else the first.
    """

def classification_head(model: dubito._core.model.Model, name: str, features: dubito._core.ops.Value, classes: int) -> dubito._core.ops.Value:
    """Declare a site that is categorical over so many classes."""

def regression_head(model: dubito._core.model.Model, name: str, features: dubito._core.ops.Value, *, likelihood: str = 'student-t', targets: int = 1) -> dubito._core.ops.Value:
    """
    Declare a real site: 'student-t', 'normal-varying' or 'normal'.

    The priors suit a target with mean 0 and standard deviation 1.
    """
