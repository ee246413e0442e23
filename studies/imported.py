"""Trains LeNet-5 in PyTorch, imports it, and scores some methods on it, as docs/onnx.md reports.

Usage: python studies/imported.py DUBITO MNIST_FOLDER. It needs torch, onnxscript and onnxruntime.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]
import torch
from torch import nn

MEAN, STD = 0.1307, 0.3081
FITS = [
    "--method map --steps 0",
    "--method dropout --steps 0",
    "--method laplace",
    "--method laplace --random-layers last",
    "--random-layers last",
    "--steps 1200",
]


def read_part(folder: Path, part: str) -> tuple[Any, Any]:
    images = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    pixels = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28)
    return pixels, np.frombuffer(labels, np.uint8, offset=8).astype(int)


def scaled(images: Any) -> Any:
    return (torch.tensor(images[:, None]) / 255 - MEAN) / STD


def train_and_export(images: Any, labels: Any, path: Path) -> None:
    layers = [nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5)]
    layers += [nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(400, 120), nn.ReLU()]
    layers += [nn.Dropout(0.25), nn.Linear(120, 84), nn.ReLU(), nn.Dropout(0.25), nn.Linear(84, 10)]
    network = nn.Sequential(*layers)
    x, y, steps = scaled(images), torch.tensor(labels), 1600
    adam = torch.optim.Adam(network.parameters(), 0.003)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps)
    for _ in range(steps):
        rows = torch.randint(len(x), (64,))
        adam.zero_grad()
        nn.functional.cross_entropy(network(x[rows]), y[rows]).backward()
        adam.step()
        schedule.step()
    options = {"input_names": ["x"], "dynamic_shapes": ({0: "rows"},), "verbose": False}
    torch.onnx.export(network.train(), (x[:2],), path, **options)
    torch.onnx.export(network.eval(), (x[:2],), path.with_stem("plain"), **options)


def main(program: Path, mnist: Path, folder: Path) -> None:
    def dubito(arguments: str) -> bytes:
        words = [str(program), *arguments.split(), "--threads", "1", "--quiet"]
        return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    def fit(rows: str, flags: str) -> None:
        dubito(f"fit {rows} --net net.onnx --input-mean {MEAN} --input-std {STD} -o m {flags}")

    x, y = read_part(mnist, "train")
    test_x, test_y = read_part(mnist, "t10k")
    np.savez(folder / "own.npz", x=x[:20_000], y=y[:20_000])
    np.savez(folder / "new.npz", x=x[-500:], y=y[-500:])
    np.savez(folder / "test.npz", x=test_x, y=test_y)
    train_and_export(x[:20_000], y[:20_000], folder / "net.onnx")

    fit("new.npz", FITS[0])
    dubito("predict m test.npz --save-draws draws.npy")
    session = onnxruntime.InferenceSession(folder / "plain.onnx")
    logits = torch.tensor(session.run(None, {"x": scaled(test_x).numpy()})[0])
    gaps = np.log(np.load(folder / "draws.npy")[0]) - logits.double().log_softmax(1).numpy()
    print(f"Log probabilities differ from ONNX Runtime's by at most {np.abs(gaps).max():.1e}.")

    for flags in FITS:
        cells = [f"`{flags}`"]
        for rows in ("own.npz", "new.npz"):
            fit(rows, flags)
            scores = json.loads(dubito("evaluate m test.npz --json --draws 20"))
            cells += [f"{scores[key]:.4f}" for key in ("accuracy", "nll", "mutual_information")]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(scratch))
