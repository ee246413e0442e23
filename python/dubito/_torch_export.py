"""A PyTorch module as an ONNX file, which is trusted only once it gives PyTorch's answers."""

import io
import logging
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import torch

from dubito import _core
from dubito._running import run
from dubito._torch_call import Call, plain_attention, tensors_of
from dubito._torch_samples import Sample
from dubito.errors import InputError

_TOLERANCE = 1e-3
"""As a share of the largest output."""


def _axes(name: str, with_tokens: Collection[str]) -> dict[int, str]:
    return {0: "rows", 1: "tokens"} if name in with_tokens else {0: "rows"}


# Neither exporter may fold constants, which would rename the weights. The older one merges equal
# weights too, unless the outermost module says that it is training.
def _trace(call: Call, sample: Sample, with_tokens: Collection[str], path: Path) -> None:
    call.training = True
    torch.onnx.export(
        call,
        tensors_of(sample),
        str(path),
        dynamo=False,
        input_names=list(sample),
        dynamic_axes={name: _axes(name, with_tokens) for name in sample},
        do_constant_folding=False,
        training=torch.onnx.TrainingMode.PRESERVE,
        opset_version=18,
    )


def _capture(call: Call, sample: Sample, with_tokens: Collection[str], path: Path) -> None:
    call.training = False
    shapes = tuple(
        dict.fromkeys(_axes(name, with_tokens), torch.export.Dim.AUTO) for name in sample
    )
    torch.onnx.export(
        call,
        tensors_of(sample),
        path,
        dynamo=True,
        input_names=list(sample),
        dynamic_shapes=(shapes,),
        optimize=False,
        verbose=False,
    )


# Tracing takes a fraction of the time, so it goes first.
EXPORTERS: dict[str, Callable[[Call, Sample, Collection[str], Path], None]] = {
    "TorchScript": _trace,
    "dynamo": _capture,
}


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters warn of much that may be wrong. The check says whether anything is."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(level)


def _with_fewer_tokens(call: Call, sample: Sample) -> tuple[list[str], Sample] | None:
    """The inputs that count tokens and a shorter sample, if the module takes other lengths."""
    ids = [it for it in sample.values() if it.ndim == 2 and it.dtype.kind != "f"]
    if not ids or (tokens := ids[0].shape[1]) < 3:
        return None
    names = [name for name, it in sample.items() if it.ndim in (2, 3) and it.shape[1] == tokens]
    shorter = sample | {name: sample[name][:, : tokens * 2 // 3] for name in names}
    try:
        call.answers(shorter)
    except Exception:  # Whatever a module of one length raises.
        return None
    return names, shorter


def _to_trace(sample: Sample) -> Sample:
    """Fewer rows than are checked. One is padded, or a trace might leave the mask out."""
    rows = {name: it[:2].copy() for name, it in sample.items()}
    if "attention_mask" in rows:
        rows["attention_mask"][1, -1] = 0
    return rows


def _check(call: Call, sample: Sample, path: Path, threads: int) -> None:
    expected = call.answers(sample)
    found = run(lambda _: _core.network_answers(path, sample, threads))
    if found.size != expected.size:
        raise InputError(f"its output has shape {found.shape}, but PyTorch's has {expected.shape}.")
    gap, size = np.abs(found.ravel() - expected.ravel()).max(), np.abs(expected).max()
    if not gap <= _TOLERANCE * size:
        raise InputError(f"it is off by {gap:.3g}, where PyTorch's outputs reach {size:.3g}.")


def export_checked(call: Call, sample: Sample, path: Path, threads: int) -> None:
    """Leave the number of rows open, and that of tokens if possible."""
    plans: list[tuple[list[str], list[Sample]]] = [([], [sample])]
    if (fewer := _with_fewer_tokens(call, sample)) is not None:
        plans.insert(0, (fewer[0], [fewer[1], sample]))
    faults = {}
    for with_tokens, samples in plans:
        for name, export in EXPORTERS.items():
            try:
                with _quietly(), plain_attention():
                    export(call, _to_trace(sample), with_tokens, path)
                for rows in samples:
                    _check(call, rows, path, threads)
                return
            except Exception as error:  # The exporters have no common class of errors.
                reason = str(error.__cause__ or error).strip().partition("\n")[0]
                faults[name] = reason.replace(f"{path}: ", "") or type(error).__name__
    reasons = "".join(f"\n  By {name}: {reason}" for name, reason in faults.items())
    raise InputError(f"no export of {path.stem} gives PyTorch's answers.{reasons}")
