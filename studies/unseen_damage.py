"""Kinds of damage that no fit learns from, and that no default was chosen on.

Each takes images [rows, height, width, channels] from 0 to 255, a severity from 1 to 3 and a
generator. It needs NumPy and Pillow.
"""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from images import Array

Generator = np.random.Generator


def moved(x: Array, down: int, right: int) -> Array:
    padded = np.pad(x, ((0, 0), (down, 0), (right, 0), (0, 0)))
    return padded[:, : x.shape[1], : x.shape[2]]


def translation(x: Array, severity: int, _: Generator) -> Array:
    return moved(x, 2 * severity, 2 * severity)


def jpeg(x: Array, severity: int, _: Generator) -> Array:
    def round_trip(image: Array) -> Array:
        file = io.BytesIO()
        quality = (30, 10, 3)[severity - 1]
        Image.fromarray(image.astype(np.uint8).squeeze()).save(file, "JPEG", quality=quality)
        return np.asarray(Image.open(file)).reshape(image.shape)

    return np.stack([round_trip(image) for image in x])


def salt_and_pepper(x: Array, severity: int, random: Generator) -> Array:
    hit = random.random(x.shape) < (0.03, 0.1, 0.25)[severity - 1]
    return np.where(hit, 255 * random.integers(2, size=x.shape), x)


def pixelation(x: Array, severity: int, _: Generator) -> Array:
    size = severity + 1
    lines = np.minimum(np.arange(x.shape[1]) // size * size + size // 2, x.shape[1] - 1)
    return x[:, lines][:, :, lines]


def stripes(x: Array, severity: int, _: Generator) -> Array:
    signs: Array = np.where(np.arange(x.shape[2]) // 2 % 2, 1, -1)[:, None]
    striped: Array = x + 25 * severity * signs
    return striped


def inversion(x: Array, severity: int, _: Generator) -> Array:
    """Of the top third, two thirds or all."""
    lines = np.arange(x.shape[1])[:, None, None]
    return np.where(3 * lines < severity * x.shape[1], 255 - x, x)


def fog(x: Array, severity: int, random: Generator) -> Array:
    places = np.linspace(0, 3, x.shape[1])
    tents = np.maximum(1 - np.abs(places[:, None] - np.arange(4)), 0)
    cloud: Array = (tents @ random.random((len(x), 4, 4)) @ tents.T)[..., None]
    return x + 0.25 * severity * (255 * cloud - x)


def shear(x: Array, severity: int, _: Generator) -> Array:
    lines, places = np.indices(x.shape[1:3])
    sources = np.rint(places + 0.3 * severity * (lines - x.shape[1] / 2)).astype(int)
    sheared: Array = x[:, lines, sources.clip(0, x.shape[2] - 1)]
    return sheared


def motion_blur(x: Array, severity: int, _: Generator) -> Array:
    places = np.arange(x.shape[2])
    steps = range(-2 * severity, 2 * severity + 1)
    smeared: Array = np.mean([x[:, :, (places + k).clip(0, places[-1])] for k in steps], axis=0)
    return smeared


def posterisation(x: Array, severity: int, _: Generator) -> Array:
    step = 255 / (7, 3, 1)[severity - 1]
    levels: Array = np.rint(x / step) * step
    return levels


KINDS: tuple[Callable[[Array, int, Generator], Array], ...] = (
    translation,
    jpeg,
    salt_and_pepper,
    pixelation,
    stripes,
    inversion,
    fog,
    shear,
    motion_blur,
    posterisation,
)
