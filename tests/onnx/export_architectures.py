"""Adds to networks/ tiny transformers, recurrent and segmentation networks, and PyTorch's answers.

It needs what export_networks.py does, and torchvision and transformers. Name some to write only
those.
"""

import sys
import warnings

import numpy as np
import onnxruntime
import torch
import transformers
from export_networks import FOLDER, ROWS, inputs_of, scramble, without_notes
from torch import nn
from torch.nn import functional
from torchvision.models import convnext, mobilenetv3

WORDS = 20
LENGTHS = (7, 4, 2)
SIZES = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "num_labels": 3}


class Logits(nn.Module):
    """A model of Hugging Face's, which takes keywords and gives a dictionary."""

    def __init__(self, config, kind):
        super().__init__()
        self.model = kind.from_config(config)


class Text(Logits):
    def __init__(self, config):
        super().__init__(config, transformers.AutoModelForSequenceClassification)

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


class Vision(Logits):
    def __init__(self, config):
        super().__init__(config, transformers.AutoModelForImageClassification)

    def forward(self, x):
        return self.model(pixel_values=x).logits


class Encoder(nn.Module):
    """Zeros mark the padding."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(WORDS, 8)
        layer = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True)
        self.body = nn.TransformerEncoder(layer, 1, enable_nested_tensor=False)
        self.head = nn.Linear(8, 3)

    def forward(self, input_ids):
        tokens = self.body(self.words(input_ids), src_key_padding_mask=input_ids == 0)
        return self.head(tokens[:, 0])


class Recurrent(nn.Module):
    def __init__(self, body, width):
        super().__init__()
        self.body = body
        self.head = nn.Linear(width, 3)

    def forward(self, x):
        steps = self.body(x)[0]
        return self.head(steps[:, -1] + steps[:, 1])


class UNet(nn.Module):
    """It goes up by a transposed convolution, and by both of the usual resizings."""

    def __init__(self):
        super().__init__()
        self.top = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.GroupNorm(2, 4), nn.SiLU())
        self.middle = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(4, 6, 3, padding=1), nn.ReLU())
        self.bottom = nn.Sequential(nn.Conv2d(6, 6, 3, 2, 1), nn.InstanceNorm2d(6, affine=True))
        self.up = nn.ConvTranspose2d(6, 2, 3, 2, 1, output_padding=1)
        self.head = nn.Conv2d(12, 2, 1)

    def forward(self, x):
        top = self.top(x)
        middle = self.middle(top)
        middle = middle + functional.interpolate(self.bottom(middle), scale_factor=2)
        smooth = functional.interpolate(middle, size=top.shape[2:], mode="bilinear")
        return self.head(torch.cat([top, self.up(middle), smooth], dim=1))


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.look = nn.Sequential(nn.Conv1d(2, 3, 3), nn.ReLU(), nn.Flatten(), nn.Linear(12, 4))
        self.gate = nn.Linear(5, 4)
        self.head = nn.Linear(9, 3)

    def forward(self, signal, facts):
        return self.head(torch.cat([self.look(signal) * self.gate(facts).sigmoid(), facts], dim=1))


def convnext_stages():
    stages = [convnext.CNBlockConfig(4, 6, 1), convnext.CNBlockConfig(6, None, 1)]
    return convnext.ConvNeXt(stages, layer_scale=0.7, num_classes=3)


def mobilenet_blocks():
    def block(*row):
        return mobilenetv3.InvertedResidual(
            mobilenetv3.InvertedResidualConfig(*row, dilation=1, width_mult=1), nn.BatchNorm2d
        )

    blocks = [block(8, 3, 8, 8, False, "RE", 1), block(8, 5, 16, 8, True, "HS", 2)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)]
    return nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.Hardswish(), *blocks, *head)


def tokens(with_mask):
    """The tests compute the same numbers."""
    mask = np.arange(max(LENGTHS)) < np.array(LENGTHS)[:, None]
    ids = (1 + np.arange(mask.size) ** 2 % (WORDS - 1)).reshape(mask.shape) * mask
    return {"input_ids": ids} | ({"attention_mask": mask.astype(np.int64)} if with_mask else {})


def architectures():
    text = {"vocab_size": WORDS, "max_position_embeddings": 9}
    bert = transformers.BertConfig(**SIZES, **text, intermediate_size=12)
    distilbert = transformers.DistilBertConfig(
        dim=8, n_layers=1, n_heads=2, hidden_dim=12, num_labels=3, **text
    )
    vit = transformers.ViTConfig(**SIZES, intermediate_size=12, image_size=12, patch_size=4)
    # It was made for a larger picture than it gets, so it resizes its position codes.
    dinov2 = transformers.Dinov2Config(**SIZES, mlp_ratio=2, image_size=20, patch_size=4)
    lstm = nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True)
    return {
        "bert": lambda: (Text(bert), tokens(with_mask=True)),
        "distilbert": lambda: (Text(distilbert), tokens(with_mask=True)),
        "encoder": lambda: (Encoder(), tokens(with_mask=False)),
        "vit": lambda: (Vision(vit), {"x": inputs_of((3, 12, 12))}),
        "dinov2": lambda: (Vision(dinov2), {"x": inputs_of((3, 12, 12))}),
        "lstm": lambda: (Recurrent(lstm, 6), {"x": inputs_of((5, 4))}),
        "gru": lambda: (Recurrent(nn.GRU(4, 5, batch_first=True), 5), {"x": inputs_of((5, 4))}),
        "unet": lambda: (UNet(), {"x": inputs_of((3, 8, 12))}),
        "convnext": lambda: (convnext_stages(), {"x": inputs_of((3, 24, 16))}),
        "mobilenet": lambda: (mobilenet_blocks(), {"x": inputs_of((3, 13, 18))}),
        "two_inputs": lambda: (
            TwoInputs(),
            {"signal": inputs_of((2, 6)), "facts": inputs_of((5,))},
        ),
    }


def with_random_weights(network):
    """Whatever scramble would leave near a constant, such as a table of words, varies too."""
    for parameter in network.parameters():
        nn.init.normal_(parameter, 0, 0.5)
    scramble(network)
    for module in network.modules():
        if isinstance(module, (nn.Embedding, nn.ConvTranspose2d)):
            nn.init.normal_(module.weight, 0, 0.5)
    return network


def write(name, network, inputs):
    """Each line of NAME.txt is PyTorch's output for a row. ONNX Runtime checks each export."""
    given = tuple(torch.from_numpy(array) for array in inputs.values())
    expected = network(*given).detach().numpy()
    axes = {0: "rows", 1: "tokens"} if "input_ids" in inputs else {0: "rows"}
    ways = {
        "torchscript": {"dynamo": False, "dynamic_axes": dict.fromkeys(inputs, axes)},
        "dynamo": {"dynamo": True, "dynamic_shapes": (axes,) * len(given), "external_data": False},
    }
    for way, options in ways.items():
        path = FOLDER / f"{name}_{way}.onnx"
        example = tuple(tensor[:2] for tensor in given)
        torch.onnx.export(
            network, example, path, input_names=list(inputs), verbose=False, **options
        )
        without_notes(path)
        found = onnxruntime.InferenceSession(path).run(None, inputs)[0]
        np.testing.assert_allclose(found, expected, atol=2e-5, err_msg=path.name)
    np.savetxt(FOLDER / f"{name}.txt", expected.reshape(ROWS, -1), fmt="%.7g")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    builders = architectures()
    for chosen in sys.argv[1:] or builders:
        torch.manual_seed(0)
        module, arrays = builders[chosen]()
        write(chosen, with_random_weights(module), arrays)
