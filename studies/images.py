"""MNIST and CIFAR-10 as arrays, and the program run on arrays. It needs NumPy."""

import gzip
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def read(folder: Path, *, test: bool) -> tuple[Array, Array]:
    """The images [rows, height, width, channels] and labels that download.py left in a folder."""

    def unpacked(name: str, offset: int = 0) -> Array:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=offset)

    if not (folder / "test_batch.bin.gz").exists():
        part = "t10k" if test else "train"
        labels = unpacked(f"{part}-labels-idx1-ubyte.gz", 8)
        pixels = unpacked(f"{part}-images-idx3-ubyte.gz", 16).reshape(len(labels), -1)
        side = round(pixels.shape[1] ** 0.5)
        return pixels.reshape(-1, side, side, 1), labels
    names = ["test_batch"] if test else [f"data_batch_{number}" for number in range(1, 6)]
    records = np.concatenate([unpacked(f"{name}.bin.gz") for name in names]).reshape(-1, 3073)
    return records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), records[:, 0]


def saved(path: Path, images: Array, labels: Array) -> Path:
    np.savez(path, x=np.ascontiguousarray(np.rint(images.clip(0, 255)), np.uint8), y=labels)
    return path


class Program:
    def __init__(self, path: Path, threads: int) -> None:
        self._path = path
        self._flags = ["--quiet", f"--threads={threads}"]

    def text(self, *words: object) -> str:
        return subprocess.check_output([self._path, *map(str, words), *self._flags], text=True)

    def json(self, *words: object) -> Any:
        return json.loads(self.text(*words, "--json"))
