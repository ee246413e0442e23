"""An estimator's network and inputs, made ready for a fit."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dubito import _core
from dubito._arrays import listed, numbers
from dubito._frames import Inputs
from dubito._pictures import USUAL_CROP, channels_last, pictures_in, shape_of, usual_shape
from dubito._pretrained import Preprocessing, height_and_width, preprocessing_of
from dubito._reading import Reading
from dubito._text import stored_tokenizer
from dubito.errors import _IMPORT_NUMBERS, _IMPORT_OPTIONS, _IMPORT_PARAMETERS, InputError

if TYPE_CHECKING:
    import torch

Net: TypeAlias = "str | PathLike[str] | torch.nn.Module | None"


@dataclass
class Prepared:
    inputs: Inputs
    options: dict[str, Any]
    """Those of an imported network that are set."""
    network: str | None = None
    """A name, or an ONNX file."""
    reading: Reading = field(default_factory=Reading)
    """For other rows like these."""
    image_size: Sequence[int] = ()

    @property
    def is_imported(self) -> bool:
        return (self.network or "").lower().endswith(".onnx")

    def set_import(self, command: _core.FitCommand) -> None:
        given = self.options
        layers = given.get("random_layers")
        command.set_import(
            input_scaling=given.get("input_scaling"),
            classes=listed(given.get("classes")),
            random_layers=None if layers is None else str(layers),
            prior_width=given.get("prior_width"),
            adapters=given.get("adapters", 0),
            new_head=bool(given.get("new_head")),
            net_output=str(given.get("net_output", "")),
            crop=given.get("crop"),
            tokenizer=self.reading.tokenizer,
            **{it: numbers(it, given.get(it, ())).ravel().tolist() for it in _IMPORT_NUMBERS},
        )
        command.image_size = self.image_size if self.is_imported else ()


def _options_of(parameters: Mapping[str, Any]) -> dict[str, Any]:
    options = {key: it for key, it in (parameters["net_options"] or {}).items() if it is not None}
    known = sorted({*_IMPORT_OPTIONS, *_IMPORT_PARAMETERS})
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"net_options has {unknown}, but takes only {known}.")
    options |= {it: parameters[it] for it in _IMPORT_PARAMETERS if parameters[it] is not None}
    crop = options.get("crop", 0)
    if crop != 0 and not 0.1 <= crop <= 1:
        raise InputError(f"crop is {crop}, but must be from 0.1 to 1, or 0 to stretch pictures.")
    return options


def _is_module(net: object) -> bool:
    """Whoever has a module has imported PyTorch."""
    return "torch" in sys.modules and isinstance(net, sys.modules["torch"].nn.Module)


def _read_text(prepared: Prepared, tokenizer: Any, module: Any) -> None:
    names = []
    if module is not None:
        from dubito._torch_samples import token_inputs

        names = token_inputs(module)
    elif prepared.is_imported:
        output = str(prepared.options.get("net_output", ""))
        names = _core.network_inputs(str(prepared.network), output)
    elif not (prepared.network or "").startswith("embed"):
        raise InputError('tokenizer needs a net that takes tokens, such as "embed:1000:32".')
    reading = Reading(stored_tokenizer(tokenizer, module, pads_with_zeros=not names), names)
    prepared.inputs = reading.arrays(prepared.inputs)
    prepared.reading = replace(reading, tokens=prepared.inputs.width)


def _export(
    prepared: Prepared, module: Any, sizes: Sequence[tuple[int, int]], folder: str, threads: int
) -> None:
    from dubito._torch_export import export_checked
    from dubito._torch_samples import array_samples, first_taken, picture_samples

    inputs = prepared.inputs
    pictures = inputs.pictures or pictures_in(inputs.array)
    samples = chain(
        () if pictures is None or inputs.named else picture_samples(module, pictures, sizes),
        () if inputs.pictures else array_samples(module, inputs),
    )
    call, sample = first_taken(module, samples, str(prepared.options.pop("net_output", "")))
    if prepared.image_size and next(iter(sample.values())).shape[2:] != tuple(prepared.image_size):
        raise InputError(f"the module does not run on pictures of size {prepared.image_size}.")
    path = Path(folder, f"{type(module).__name__}.onnx")
    export_checked(call, sample, path, threads)
    prepared.network = str(path)
    inputs.holds_ids = any(it.dtype.kind == "i" for it in sample.values())


def _only_need_enlarging(images: Any, shape: Sequence[int]) -> bool:
    """Such thumbnails lose by a crop, and the model enlarges them itself in far less memory."""
    height, width = images.shape[1:3]
    return bool(height <= shape[0] and height * shape[1] == width * shape[0])


def _mask_size(y: Any) -> Sequence[int]:
    """[height, width] if y has a class for each pixel."""
    labels = np.asarray(y)
    return channels_last(labels).shape[1:3] if labels.ndim > 2 else ()


def _read_pictures(prepared: Prepared, said: Preprocessing | None, mask: Sequence[int]) -> None:
    """`said` is None unless the network is a module. `mask` is the size of any pixels' labels."""
    inputs, options = prepared.inputs, prepared.options
    images = None if inputs.named else pictures_in(inputs.array)
    if inputs.pictures is None and images is None:
        if "crop" in options:
            raise InputError("crop is for pictures: a list of them, or an array of bytes.")
        return
    if said and not options.keys() & {"input_scaling", "input_mean", "input_std"}:
        options |= {name: it for name, it in said.scaling.items() if it is not None}
    if mask:
        if options.get("crop"):
            raise InputError("crop would move the pixels away from their labels. Remove it.")
        if inputs.pictures:
            prepared.reading = Reading(image_shape=[*mask, usual_shape(inputs.pictures)[2]])
        return
    shape = None
    if prepared.is_imported:
        output = str(options.get("net_output", ""))
        shape = _core.network_image_shape(str(prepared.network), output, prepared.image_size)
    is_photograph = shape is not None and _core.is_photograph(shape)
    is_asked = "crop" in options or (prepared.image_size and not prepared.is_imported)
    if images is not None and not is_asked:
        is_pretrained = said is not None and (said.crop is not None or is_photograph)
        if shape is None or not is_pretrained or _only_need_enlarging(images, shape):
            return
    pictures = inputs.pictures or list(() if images is None else images)
    if shape is None:
        shape = usual_shape(pictures)
        shape[:2] = prepared.image_size or shape[:2]
    if "crop" not in options and any(list(shape_of(it)[:2]) != shape[:2] for it in pictures):
        if said and said.crop is not None:
            options["crop"] = said.crop
        elif is_photograph:
            options["crop"] = USUAL_CROP
    prepared.reading = Reading(image_shape=shape, crop=options.get("crop", 0), resizes_arrays=True)
    prepared.inputs = replace(inputs, pictures=pictures)


@contextmanager
def prepare(parameters: Mapping[str, Any], inputs: Inputs, y: Any) -> Iterator[Prepared]:
    """For an estimator of those parameters. A module's ONNX file lasts as long as the context."""
    net, processor = parameters["net"], parameters["image_processor"]
    prepared = Prepared(inputs, _options_of(parameters))
    if parameters["image_size"] is not None:
        prepared.image_size = height_and_width(parameters["image_size"])
    module = None
    if _is_module(net):
        from dubito._torch_call import evaluating_copy

        module = evaluating_copy(net)
    elif isinstance(net, str | PathLike):
        prepared.network = fspath(net)
        inputs.holds_ids = prepared.network.startswith("embed")
    elif net is not None:
        raise InputError(
            f"net is a {type(net).__name__}, but must be a name, an ONNX file or a torch.nn.Module."
        )
    if parameters["tokenizer"] is not None:
        _read_text(prepared, parameters["tokenizer"], module)
    elif inputs.texts is not None:
        prepared.reading.arrays(inputs)  # For its error.
    said = None
    is_bytes = inputs.pictures is not None or pictures_in(inputs.array) is not None
    if processor is not None and not (is_bytes and (module is not None or prepared.is_imported)):
        raise InputError("image_processor is for a pretrained net, on pictures that are bytes.")
    if prepared.image_size and not is_bytes:
        raise InputError("image_size is for pictures: a list of them, or an array of bytes.")
    if is_bytes and (module is not None or processor is not None):
        said = preprocessing_of(module, processor)
        if prepared.image_size:
            said.sizes = [height_and_width(prepared.image_size)]
        elif module is None:
            prepared.image_size = said.sizes[0]
    mask = _mask_size(y) if is_bytes else ()
    with ExitStack() as stack:
        if module is not None:
            folder = stack.enter_context(TemporaryDirectory(prefix="dubito-"))
            sizes = (said.sizes if said else []) or ([height_and_width(mask)] if mask else [])
            _export(prepared, module, sizes, folder, parameters["threads"])
            del module  # A second copy of the weights.
        _read_pictures(prepared, said, mask)
        prepared.inputs = prepared.reading.arrays(prepared.inputs)
        yield prepared
