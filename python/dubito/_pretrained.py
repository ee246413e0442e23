"""What a pretrained PyTorch model says about its pictures."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dubito._pictures import USUAL_CROP
from dubito.errors import InputError

USUAL_SIDE = 224


@dataclass
class Preprocessing:
    sizes: list[tuple[int, int]] = field(default_factory=list)
    """To try in turn, as (height, width)."""
    crop: float | None = None
    scaling: dict[str, Any] = field(default_factory=dict)
    """As `net_options` has it."""


def height_and_width(size: Any) -> tuple[int, int]:
    sides = np.ravel(size)
    if sides.size not in (1, 2) or sides.dtype.kind not in "iu" or (sides < 1).any():
        raise InputError(f"image_size is {size!r}, but must be a side or (height, width).")
    return int(sides[0]), int(sides[-1])


def _scaling(mean: Any, std: Any) -> dict[str, Any]:
    return {"input_scaling": "unit", "input_mean": mean, "input_std": std}


def _of_timm(config: dict[str, Any]) -> Preprocessing:
    crop = 0 if config.get("crop_mode") == "squash" else config.get("crop_pct", USUAL_CROP)
    size = height_and_width(config["input_size"][1:])
    return Preprocessing([size], min(crop, 1), _scaling(config.get("mean"), config.get("std")))


def _of_processor(processor: Any) -> Preprocessing:
    processor = getattr(processor, "image_processor", processor)
    if not hasattr(processor, "image_mean") or not hasattr(processor, "to_dict"):
        raise InputError(
            f"image_processor is a {type(processor).__name__}, but must be one of transformers, "
            "as AutoImageProcessor gives."
        )
    config = processor.to_dict()

    def sides(key: str) -> tuple[int, int]:
        size = config.get(key) or {}
        shortest = size.get("shortest_edge") or USUAL_SIDE
        return size.get("height") or shortest, size.get("width") or shortest

    size, crop = sides("size"), 0.0
    if config.get("do_center_crop"):
        size, crop = sides("crop_size"), min(sides("crop_size")) / min(size)
    elif (config.get("size") or {}).get("shortest_edge"):
        crop = config.get("crop_pct") or 1
    normalises = config.get("do_normalize", True)
    mean, std = (config["image_mean"], config["image_std"]) if normalises else (0, 1)
    # dubito first divides by 255, whatever factor the processor has.
    factor = 255 * (config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1)
    scaling = _scaling(np.divide(mean, factor), np.divide(std, factor))
    return Preprocessing([size], min(crop, 1), scaling)


def preprocessing_of(net: Any, processor: Any) -> Preprocessing:
    """From the image processor of a Hugging Face model, or else from the model itself."""
    if processor is not None:
        return _of_processor(processor)
    # timm leaves ImageNet's settings on a model that was built for other pictures.
    config = getattr(net, "pretrained_cfg", None)
    channels = getattr(net, "in_chans", 3)
    if isinstance(config, dict) and config.get("input_size", [0])[0] == channels:
        return _of_timm(config)
    size = getattr(getattr(net, "config", None), "image_size", None)
    if size is None:
        return Preprocessing()
    # DINOv2 says 518, but stretches its positions to any size, and is used at 224.
    own = height_and_width(size)
    return Preprocessing([(USUAL_SIDE, USUAL_SIDE), own] if min(own) > USUAL_SIDE else [own])
