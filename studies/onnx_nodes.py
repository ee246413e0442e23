"""Runs ONNX's own node tests through dubito's importer, as docs/onnx.md reports.

Usage: python studies/onnx_nodes.py build/release/onnx_runner [PART_OF_NAME]
It needs onnx 1.22, whose wheel holds the tests, and onnxruntime.
"""

import collections
import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

Arrays = dict[str, Any]


def read_arrays(folder: Path, kind: str, declared: Any) -> Arrays:
    return {
        value.name: numpy_helper.to_array(onnx.load_tensor(folder / f"{kind}_{index}.pb"))
        for index, value in enumerate(declared)
    }


def with_constants(model: Any, inputs: Arrays, fed: list[str]) -> Any:
    """The inputs that are not fed become initializers, as a network's weights and axes are."""
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for value in list(changed.graph.input):
        if value.name not in fed:
            changed.graph.input.remove(value)
            changed.graph.initializer.append(
                numpy_helper.from_array(inputs[value.name], value.name)
            )
    return changed


def with_layer(model: Any, output: str) -> Any:
    """dubito needs weights to infer, so a layer that multiplies by 1 follows the output."""
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    if not (opsets := [each.version for each in model.opset_import if not each.domain]):
        changed.opset_import.append(helper.make_opsetid("", 1))
    changed.graph.initializer.append(numpy_helper.from_array(np.ones((1, 1), "f4"), ":one"))
    changed.graph.initializer.append(numpy_helper.from_array(np.array([-1]), ":last"))
    changed.graph.node.extend(
        [
            helper.make_node("Cast", [output], [":real"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Unsqueeze", [":real", ":last"], [":column"])
            if max(opsets, default=1) >= 13
            else helper.make_node("Unsqueeze", [":real"], [":column"], axes=[-1]),
            helper.make_node("MatMul", [":column", ":one"], [":y"]),
        ]
    )
    changed.graph.output.append(helper.make_tensor_value_info(":y", onnx.TensorProto.FLOAT, None))
    return changed


def agrees(found: Any, wanted: Any) -> bool:
    found, wanted = (np.asarray(each, float).ravel() for each in (found, wanted))
    return found.size == wanted.size and np.allclose(found, wanted, 1e-3, 1e-5, equal_nan=True)


def run_elsewhere(model: Any, inputs: Arrays) -> Any:
    with contextlib.suppress(Exception):
        return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
    with contextlib.suppress(Exception):
        return np.asarray(ReferenceEvaluator(model).run(None, inputs)[0])
    return np.zeros(0)


def keeps_rows_apart(model: Any, inputs: Arrays, wanted: Any) -> bool:
    """Whether the rows give what they should when other rows come before them."""
    opened = onnx.ModelProto()
    opened.CopyFrom(model)
    del opened.graph.value_info[:]
    for value in [*opened.graph.input, *opened.graph.output]:
        value.type.tensor_type.ClearField("shape")
    more = {
        name: np.concatenate([rows[-1:] * 1.5 + 1 if rows.dtype == "f4" else rows[-1:], rows])
        for name, rows in inputs.items()
    }
    found = run_elsewhere(opened, more)
    rows = len(next(iter(inputs.values())))
    return (
        wanted.shape[:1] == found[1:].shape[:1] == (rows,) and agrees(found[1:], wanted)
        if found.ndim
        else False
    )


def verdict(runner: str, model: Any, inputs: Arrays, outputs: Arrays) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/inputs.npz", **inputs)
        results = []
        for name, wanted in outputs.items():
            onnx.save(with_layer(model, name), f"{folder}/node.onnx")
            words = [runner, f"{folder}/node.onnx", f"{folder}/inputs.npz", ":y"]
            ran = subprocess.run(words, capture_output=True, text=True, check=False)
            if ran.returncode == 0 and not agrees(ran.stdout.split(), wanted):
                return "wrong", name
            if ran.returncode not in (0, 2):
                return "crashes", ran.stderr
            results.append(ran)
    return ("agrees", "") if results[0].returncode == 0 else ("refused", results[0].stderr)


def run_test(runner: str, folder: Path) -> tuple[bool, str, str] | None:
    """Whether it is in float32 and keeps rows apart, and how it went. None if it has no rows."""
    model = onnx.load(folder / "model.onnx")
    values = [*model.graph.input, *model.graph.output]
    if not model.graph.input or not all(value.type.HasField("tensor_type") for value in values):
        return None
    inputs = read_arrays(folder / "test_data_set_0", "input", model.graph.input)
    outputs = read_arrays(folder / "test_data_set_0", "output", model.graph.output)
    name, first = next(iter(inputs.items()))
    wanted = next(iter(outputs.values()))
    if first.ndim == 0 or first.size == 0 or first.dtype.kind not in "fiub":
        return None
    alike = [key for key, each in inputs.items() if each.ndim > 1 and len(each) == len(first)]
    fed, is_apart = [name], False
    for names in (
        [name],
        [key for key in inputs if key in alike or inputs[key].shape == first.shape],
    ):
        rows = {key: inputs[key] for key in names}
        if wanted.dtype.kind in "fiub" and keeps_rows_apart(
            with_constants(model, inputs, names), rows, wanted
        ):
            fed, is_apart = names, True
            break
    rows = {key: inputs[key] for key in fed}
    is_counted = is_apart and first.dtype == wanted.dtype == "f4"
    return is_counted, *verdict(runner, with_constants(model, inputs, fed), rows, outputs)


def main() -> None:
    onnxruntime.set_default_logger_severity(4)
    np.seterr(all="ignore")
    tests = Path(onnx.__file__).parent / "backend/test/data/node"
    if not tests.is_dir():
        sys.exit(f"onnx {onnx.__version__} holds no node tests. Install 1.22.")
    counts: collections.Counter[tuple[bool, str]] = collections.Counter()
    for folder in sorted(tests.glob(f"*{sys.argv[2]}*" if len(sys.argv) > 2 else "*")):
        if result := run_test(sys.argv[1], folder):
            is_counted, outcome, detail = result
            counts[is_counted, outcome] += 1
            if outcome in ("wrong", "crashes") or (is_counted and outcome == "refused"):
                print(outcome, folder.name, detail.split("node.onnx")[-1].strip(), flush=True)
    for (is_counted, outcome), count in sorted(counts.items()):
        print("float32, rows apart:" if is_counted else "others:", count, outcome)


if __name__ == "__main__":
    main()
