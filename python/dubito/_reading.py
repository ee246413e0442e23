"""How a model's texts and pictures become arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dubito._frames import Inputs, named_inputs, spelled
from dubito._pictures import pictures_in, resized
from dubito._posterior import Posterior
from dubito._text import tokenized
from dubito.errors import InputError


@dataclass(frozen=True)
class Reading:
    tokenizer: str = ""
    token_inputs: Sequence[str] = ()
    """With none, the ids are the only array."""
    tokens: int | None = None
    image_shape: Sequence[int] | None = None
    crop: float = 0
    resizes_arrays: bool = False
    """Else only a list of pictures is resized."""

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        info = posterior.info()
        inputs = info.get("inputs", {})
        tokenizer = posterior._core.tokenizer()
        return cls(
            tokenizer,
            list(inputs),
            next(iter(inputs.values()))[0] if tokenizer and inputs else None,
            info.get("image_shape"),
            info.get("crop", 0),
            resizes_arrays=".onnx" in info.get("network", ""),
        )

    def arrays(self, inputs: Inputs) -> Inputs:
        """Anything but texts and pictures stays as it is."""
        texts = inputs.texts
        if self.tokenizer and len(inputs.columns) == 1:
            texts = [spelled(cell) for cell in inputs.column(inputs.keys[0])]
        if texts is not None:
            return self._tokens(inputs, texts)
        if inputs.pictures is None and not (self.resizes_arrays and self._differ(inputs)):
            return inputs
        if self.image_shape is None or self.image_shape[2] not in (1, 3):
            raise InputError(f"{inputs.name} is a list of pictures, but the model takes arrays.")
        pictures = inputs.pictures or list(inputs.array if inputs.array is not None else ())
        return replace(inputs, pictures=None, array=resized(pictures, self.image_shape, self.crop))

    def _differ(self, inputs: Inputs) -> bool:
        """An array of the model's own shape was cropped already."""
        images, shape = pictures_in(inputs.array), self.image_shape
        if images is None or shape is None or shape[2] not in (1, 3):
            return False
        is_transposed = inputs.array is not None and inputs.array.shape[1:3] != images.shape[1:3]
        return is_transposed or images.shape[1:] != tuple(shape)

    def _tokens(self, inputs: Inputs, texts: list[str]) -> Inputs:
        if not self.tokenizer:
            raise InputError(
                f"{inputs.name} is a list of texts, but the model has no tokenizer. Fit with one, "
                "or give the texts as a column of a data frame."
            )
        named = tokenized(texts, self.tokenizer, self.token_inputs or ["x"], self.tokens)
        if self.token_inputs:
            return named_inputs(named, inputs.name)
        return Inputs(inputs.name, inputs.rows, array=named["x"], holds_ids=True)
