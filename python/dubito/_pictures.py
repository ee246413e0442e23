"""Pictures of any size: files, Pillow's images and arrays of bytes."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from dubito import _core
from dubito._arrays import Array
from dubito.errors import InputError

Picture: TypeAlias = Any

USUAL_CROP = 224 / 256
_USUAL_LONGEST_SIDE = 64
_MOST_CHANNELS = 4


def are_pictures(items: Sequence[Any]) -> bool:
    """Arrays that all have one shape are not, since they stack."""
    first = items[0]
    if isinstance(first, str):
        return all(str(it).lower().endswith((".png", ".jpg", ".jpeg")) for it in items)
    if isinstance(first, np.ndarray):
        is_picture = first.dtype == np.uint8 and first.ndim in (2, 3)
        return is_picture and len({np.shape(it) for it in items}) > 1
    return isinstance(first, PathLike) or hasattr(first, "getbands")


def channels_last(images: Array) -> Array:
    """As [rows, height, width, channels], by the rule with which the importer reads arrays."""
    if images.ndim == 3:
        return images[..., None]
    is_first = images.shape[1] <= _MOST_CHANNELS < images.shape[3]
    return images.transpose(0, 2, 3, 1) if is_first else images


def pictures_in(array: Array | None) -> Array | None:
    """Those of an array of bytes, unless it has too many channels to hold pictures."""
    if array is None or array.dtype != np.uint8 or array.ndim not in (3, 4):
        return None
    images = channels_last(array)
    return images if images.shape[3] <= _MOST_CHANNELS else None


def _opened(picture: Picture) -> Path | Array:
    if isinstance(picture, str | PathLike):
        return Path(picture)
    if hasattr(picture, "getbands") and picture.mode not in ("L", "LA", "RGB", "RGBA"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    pixels = np.asarray(picture)
    if not pixels.size or (images := pictures_in(pixels[None])) is None:
        raise InputError(
            f"a picture holds {pixels.dtype.name} in the shape {pixels.shape}, but must hold bytes "
            "as [height, width] or [height, width, channels]."
        )
    return np.ascontiguousarray(images[0])


def shape_of(picture: Picture) -> tuple[int, ...]:
    """[height, width, channels]"""
    opened = _opened(picture)
    return tuple(_core.picture_shape(opened)) if isinstance(opened, Path) else opened.shape


def usual_shape(pictures: Sequence[Picture], longest_side: int = _USUAL_LONGEST_SIDE) -> list[int]:
    """That at which `dubito fit` would read a folder of them."""
    return _core.usual_picture_shape([shape_of(it) for it in pictures], longest_side)


def resized(pictures: Sequence[Picture], shape: Sequence[int], crop: float) -> Array:
    """As bytes. With a positive `crop`, only that share of each one's shorter side is kept."""
    images = np.empty((len(pictures), *shape), dtype=np.uint8)
    for row, picture in enumerate(pictures):
        images[row] = np.rint(_core.resized_picture(_opened(picture), shape, crop))
    return images
