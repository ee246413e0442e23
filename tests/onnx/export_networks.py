"""Writes networks/: tiny networks as PyTorch's two exporters emit them, and ONNX Runtime's answers.

It needs torch, onnx, onnxscript and onnxruntime. The tests need none of them.
"""

import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import nn
from torch.nn import functional

FOLDER = Path(__file__).parent / "networks"
ROWS = 3


class LeNet5(nn.Module):
    """With fewer channels and units than the original, to keep the file small."""

    def __init__(self, channels=(3, 4), units=(8, 7)):
        super().__init__()
        self.conv1 = nn.Conv2d(1, channels[0], 5, padding=2)
        self.conv2 = nn.Conv2d(*channels, 5)
        self.fc1 = nn.Linear(channels[1] * 25, units[0])
        self.fc2 = nn.Linear(*units)
        self.fc3 = nn.Linear(units[1], 10)

    def forward(self, x):
        x = functional.max_pool2d(self.conv1(x).relu(), 2)
        x = functional.max_pool2d(self.conv2(x).relu(), 2)
        return self.fc3(self.fc2(self.fc1(x.view(x.size(0), -1)).relu()).relu())


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.shortcut = nn.Sequential(*(shortcut if stride > 1 else []))

    def forward(self, x):
        return (self.body(x) + self.shortcut(x)).relu()


def resnet(widths=(4, 6), depth=1, colours=3, classes=5):
    """torchvision's layout: widths (64, 128, 256, 512) and depth 2 give ResNet-18."""
    layers = [nn.Conv2d(colours, widths[0], 7, 2, 3, bias=False), nn.BatchNorm2d(widths[0])]
    layers += [nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    for before, width in zip((widths[0], *widths), widths, strict=False):
        layers.append(Block(before, width, 1 if width == before else 2))
        layers += [Block(width, width, 1) for _ in range(depth - 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], classes)]
    return nn.Sequential(*layers, *head)


class Mobile(nn.Module):
    """Depthwise and grouped filters, a channel shuffle, squeeze-and-excite and a ConvNeXt block."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1),
            nn.Hardswish(),
            nn.Conv2d(4, 8, 3, 2, 1, groups=4, bias=False),
            nn.BatchNorm2d(8),
            nn.ReLU6(),
        )
        self.branch = nn.Sequential(nn.Conv2d(4, 4, 3, padding=1, groups=2), nn.GroupNorm(2, 4))
        self.excite = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid())
        self.mix = nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 6), nn.GELU(), nn.Linear(6, 8))
        self.head = nn.Linear(8, 4)

    def forward(self, x):
        kept, changed = self.stem(x).chunk(2, dim=1)
        x = torch.cat([kept, self.branch(changed)], dim=1)
        rows, channels, height, width = x.shape
        x = x.view(rows, 2, channels // 2, height, width).transpose(1, 2).reshape(x.shape)
        x = x * self.excite(x)
        x = x + self.mix(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        return self.head(x.mean((2, 3)))


class Windows(nn.Module):
    """Awkward strides, paddings, dilations and pools, and normalisation that cannot be folded."""

    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(
            nn.BatchNorm2d(2), nn.Conv2d(2, 3, (2, 4), padding="same"), nn.PReLU(3)
        )
        self.paths = nn.ModuleList(
            [
                nn.MaxPool2d(3, 2, ceil_mode=True),
                nn.MaxPool2d(2, 2, 1, ceil_mode=True),
                nn.AvgPool2d(3, 2, 1, ceil_mode=True),
                nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
                nn.AvgPool2d((2, 3), (2, 1), (0, 1)),
                nn.Conv2d(3, 2, 3, (2, 1), (1, 2), dilation=(2, 3)),
                nn.Sequential(nn.ZeroPad2d((1, 0, 0, 2)), nn.Conv2d(3, 2, 3, 3)),
                nn.Sequential(nn.Flatten(2), nn.Conv1d(3, 2, 4, 3, 1), nn.MaxPool1d(3, 2, 1)),
            ]
        )

    def forward(self, x):
        x = self.first(x)
        return torch.cat([path(x).flatten(1) for path in self.paths], dim=1)


class Activations(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Linear(5, 6), nn.BatchNorm1d(6))
        kinds = [nn.LeakyReLU(0.2), nn.ELU(0.7), nn.SELU(), nn.CELU(1.5), nn.GELU("tanh")]
        kinds += [nn.SiLU(), nn.Mish(), nn.Softplus(), nn.Softsign(), nn.Hardtanh(), nn.Tanh()]
        kinds += [nn.Sigmoid(), nn.Softmax(1), nn.LogSoftmax(1), nn.LayerNorm(6), nn.GLU()]
        self.kinds = nn.ModuleList(kinds)

    def forward(self, x):
        x = self.first(x) * 3
        return torch.cat([kind(x) for kind in self.kinds] + [x[:, 1:4] ** 2 - x[:, 0, None]], dim=1)


def mlp():
    hidden = [nn.Linear(5, 12), nn.ReLU(), nn.Dropout(0.25), nn.Linear(12, 9), nn.Tanh()]
    return nn.Sequential(*hidden, nn.Dropout(0.5), nn.Linear(9, 3), nn.Softmax(1))


def scramble(network):
    """Fresh normalisation is the identity, and fresh layers shrink a signal: both hide faults."""
    for module in network.modules():
        if isinstance(module, (nn.Linear, nn.Conv1d, nn.Conv2d)):
            nn.init.kaiming_normal_(module.weight)
        elif getattr(module, "weight", None) is not None:
            nn.init.uniform_(module.weight, 0.5, 1.5)
        if isinstance(getattr(module, "bias", None), torch.Tensor):
            nn.init.normal_(module.bias, 0, 0.3)
        if getattr(module, "running_mean", None) is not None:
            module.running_mean.normal_(0, 0.3)
            module.running_var.uniform_(0.5, 2)
    return network.eval()


def export(network, x, path, *, dynamo, any_batch=True, **options):
    if any_batch and dynamo:
        options["dynamic_shapes"] = ({0: "rows"},)
    elif any_batch:
        options["dynamic_axes"] = {"x": {0: "rows"}}
    torch.onnx.export(
        network, (x,), path, input_names=["x"], dynamo=dynamo, verbose=False, **options
    )


def without_notes(path):
    """The new exporter records stack traces, which are large and name local paths."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    path.write_bytes(model.SerializeToString())


def inputs_of(shape):
    """The tests compute the same numbers."""
    count = ROWS * int(np.prod(shape))
    return (np.arange(count) ** 2 % 251 / 62.5 - 2).astype(np.float32).reshape(ROWS, *shape)


def write(name, network, shape):
    """Each line of NAME.txt is ONNX Runtime's output for a row. Every export must give it."""
    x = inputs_of(shape)
    variants = {"torchscript": {"dynamo": False}, "dynamo": {"dynamo": True}}
    variants["dynamo"]["external_data"] = name == "resnet"
    if name == "lenet5":
        variants["one_row"] = {"dynamo": True, "any_batch": False, "external_data": False}
    if name == "resnet":
        variants["unfolded"] = {"dynamo": False, "do_constant_folding": False, "opset_version": 11}
    answers = []
    for variant, options in variants.items():
        path = FOLDER / f"{name}_{variant}.onnx"
        export(network, torch.from_numpy(x[: 1 if variant == "one_row" else 2]), path, **options)
        without_notes(path)
        session = onnxruntime.InferenceSession(path)
        answers.append(np.concatenate([session.run(None, {"x": row[None]})[0] for row in x]))
        np.testing.assert_allclose(answers[-1], answers[0], atol=1e-5, err_msg=path.name)
    np.savetxt(FOLDER / f"{name}.txt", answers[0], fmt="%.7g")


def write_with_dropout(network):
    """As docs/onnx.md says to."""
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.train()
    x = torch.zeros(2, 5)
    preserve = {"training": torch.onnx.TrainingMode.PRESERVE, "do_constant_folding": False}
    export(network, x, FOLDER / "mlp_dropout_torchscript.onnx", dynamo=False, **preserve)
    export(network, x, FOLDER / "mlp_dropout_dynamo.onnx", dynamo=True, external_data=False)
    without_notes(FOLDER / "mlp_dropout_dynamo.onnx")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    perceptron = scramble(mlp())
    write("mlp", perceptron, (5,))
    write_with_dropout(perceptron)
    write("lenet5", scramble(LeNet5()), (1, 28, 28))
    write("resnet", scramble(resnet()), (3, 18, 14))
    write("mobile", scramble(Mobile()), (3, 7, 9))
    write("activations", scramble(Activations()), (5,))
    write("windows", scramble(Windows()), (2, 8, 7))
