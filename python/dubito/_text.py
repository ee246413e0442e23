"""Text, through a network's own tokenizer. It needs the package `tokenizers`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dubito._arrays import Array
from dubito.errors import DataWarning, InputError, _warn

_MOST_TOKENS = 512


def _parsed(text: str) -> Any:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise ImportError("text needs a tokenizer. Run: pip install tokenizers") from error
    try:
        return Tokenizer.from_str(text)
    except Exception as error:  # The package raises nothing more exact.
        raise InputError(f"tokenizer is not a tokenizer.json: {error}") from error


def stored_tokenizer(tokenizer: Any, net: Any, pads_with_zeros: bool) -> str:
    """A tokenizer.json that also says how to pad a text, and where to cut it for that network."""
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if isinstance(backend, str | PathLike):
        own = _parsed(Path(backend).read_text(encoding="utf-8"))
    elif hasattr(backend, "to_str"):
        own = _parsed(backend.to_str())
    else:
        raise InputError(
            f"tokenizer is a {type(tokenizer).__name__}, but must be a fast tokenizer of "
            "transformers, a tokenizers.Tokenizer or the path of a tokenizer.json."
        )
    limits = [
        # A backend's own truncation is only that of its last call.
        getattr(tokenizer, "model_max_length", (own.truncation or {}).get("max_length")),
        getattr(getattr(net, "config", None), "max_position_embeddings", None),
    ]
    own.enable_truncation(
        min(_MOST_TOKENS, *(limit or _MOST_TOKENS for limit in limits)),
        direction=getattr(tokenizer, "truncation_side", "right"),
    )
    pad = getattr(tokenizer, "pad_token_id", (own.padding or {}).get("pad_id"))
    pad = 0 if pads_with_zeros or pad is None else pad
    own.enable_padding(pad_id=pad, pad_token=own.id_to_token(pad) or "[PAD]")
    return str(own.to_str())


def _part_for(name: str) -> str:
    if "mask" in name:
        return "attention_mask"
    return "type_ids" if "type" in name or "segment" in name else "ids"


def tokenized(
    texts: Sequence[str], tokenizer: str, names: Iterable[str], length: int | None
) -> dict[str, Array]:
    """An array [rows, tokens] for each of a network's inputs, by default as long as needed."""
    own = _parsed(tokenizer)
    if length is not None:
        most = min(length, own.truncation["max_length"])
        own.enable_truncation(**own.truncation | {"max_length": most})
        own.enable_padding(**own.padding | {"length": length})
    rows = own.encode_batch(texts)
    tokens = own.truncation["max_length"]
    # A tokenizer may stop at the limit, and then tells of no overflow.
    full = [
        text for text, row in zip(texts, rows, strict=True) if sum(row.attention_mask) == tokens
    ]
    own.no_padding()
    own.enable_truncation(tokens + 1)
    if cut := sum(len(row) > tokens for row in own.encode_batch(full)):
        _warn(f"{cut:,} of {len(rows):,} texts are cut to {tokens} tokens.", DataWarning)
    return {
        name: np.array([getattr(row, _part_for(name)) for row in rows], dtype=np.int32)
        for name in names
    }
