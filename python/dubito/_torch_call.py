"""A copy of a user's PyTorch module, as a function from tensors to one tensor."""

import copy
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from dubito._arrays import Array
from dubito.errors import InputError


def parameters_of(module: Any) -> list[str]:
    """Those of its `forward`, less *args and **kwargs."""
    parameters = inspect.signature(module.forward).parameters.values()
    return [it.name for it in parameters if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]


def has_embedding(module: Any) -> bool:
    return any(isinstance(it, torch.nn.Embedding) for it in module.modules())


def evaluating_copy(module: Any) -> Any:
    """In float32 on the CPU. The user's own keeps its mode, type and device."""
    module = getattr(module, "_orig_mod", module)  # Under torch.compile.
    if isinstance(module, torch.nn.DataParallel):
        module = module.module
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("net is compiled by torch.jit. Pass the module that it was made from.")
    # weight_norm leaves results of autograd on a module, which deepcopy refuses.
    attributes = (it for part in module.modules() for it in vars(part).values())
    results = {id(it): it.detach() for it in attributes if getattr(it, "grad_fn", None)}
    return copy.deepcopy(module, results).cpu().float().eval()


@contextmanager
def plain_attention() -> Iterator[None]:
    """The fused kernel of nn.Transformer cannot be exported, and has other answers for padding."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)


def _chosen(outputs: Any, wanted: str) -> Any:
    if isinstance(outputs, torch.Tensor):
        outputs = [outputs]
    pairs = outputs.items() if isinstance(outputs, Mapping) else enumerate(outputs)
    tensors = {str(key): it for key, it in pairs if isinstance(it, torch.Tensor)}
    name = wanted or ("logits" if "logits" in tensors else next(iter(tensors), ""))
    if name not in tensors:
        raise InputError(f'net_output is "{name}", but the module gives {list(tensors)}.')
    return tensors[name]


def tensors_of(arrays: Mapping[str, Array]) -> tuple[Any, ...]:
    return tuple(torch.from_numpy(np.array(it, order="C")) for it in arrays.values())


class Call(torch.nn.Module):  # type: ignore[misc]
    """It takes the tensors in the order of `names`, and passes them by name if it can."""

    def __init__(self, module: Any, names: Sequence[str], output: str) -> None:
        super().__init__()
        # As a child, the module would have a prefix on the name of each of its weights.
        for registry in ("_modules", "_parameters", "_buffers", "_non_persistent_buffers_set"):
            self.__dict__[registry] = vars(module)[registry]
        self.__dict__["_called"] = module
        self._keywords = list(names) if set(names) <= set(parameters_of(module)) else None
        self._output = output

    def forward(self, *tensors: Any) -> Any:
        if self._keywords is None:
            return _chosen(self._called(*tensors), self._output)
        named = dict(zip(self._keywords, tensors, strict=True))
        return _chosen(self._called(**named), self._output)

    def answers(self, arrays: Mapping[str, Array]) -> Array:
        with torch.no_grad(), plain_attention():
            return np.asarray(self(*tensors_of(arrays)).numpy())
