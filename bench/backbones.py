"""Times pretrained networks in dubito beside ONNX Runtime, on one core.

Usage: python bench/backbones.py FILE.onnx...
Each takes pictures of 224 by 224 pixels, or `input_ids` and `attention_mask`, which are given 128
tokens. dubito goes from bytes or ids to calibrated probabilities, through 100 draws of a new head.
ONNX Runtime runs the file alone. It needs the dubito package and onnxruntime.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

import dubito

ROWS = (1, 2, 32)


def least_seconds(runs: list[Callable[[], object]], rounds: int, calls: int) -> list[float]:
    """They take turns, so that a noisy machine slows all alike, and make some calls in a turn."""
    seconds = np.zeros((rounds, len(runs), calls))
    for index in np.ndindex(seconds.shape):
        start = time.process_time()
        runs[index[1]]()
        seconds[index] = time.process_time() - start
    return list(seconds.min(axis=(0, 2)))


def inputs_for(session: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """For dubito, and for ONNX Runtime."""
    random = np.random.default_rng(0)
    names = [each.name for each in session.get_inputs()]
    if "input_ids" in names:
        arrays = {name: np.full((max(ROWS), 128), "mask" in name, int) for name in names}
        arrays["input_ids"] = random.integers(1000, 9000, (max(ROWS), 128))
        return arrays, arrays
    pictures = random.integers(0, 256, (max(ROWS), 224, 224, 3), np.uint8)
    return {"x": pictures}, {names[0]: pictures.transpose(0, 3, 1, 2).astype("f4", order="C") / 255}


def first(arrays: dict[str, Any], rows: int) -> Any:
    some = {name: array[:rows] for name, array in arrays.items()}
    return some.get("x", some)


def main() -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    print("| Network |", " | ".join(f"{rows} rows" for rows in ROWS), "| 100 draws over 1 |")
    for path in sys.argv[1:]:
        session = onnxruntime.InferenceSession(path, options)
        ours, theirs = inputs_for(session)
        many, one = (
            dubito.Classifier(net=path, new_head=True, threads=1, **settings).fit(
                first(ours, 10), np.arange(10) % 5
            )
            for settings in ({"draws": 100}, {"method": "map"})
        )
        cells = []
        for rows in ROWS:
            fed = {name: array[:rows] for name, array in theirs.items()}
            runs: list[Callable[[], object]] = [
                partial(session.run, None, fed),
                partial(many.predict_proba, first(ours, rows)),
            ]
            if rows == 1:
                runs.append(partial(one.predict_proba, first(ours, rows)))
            peer, own, *single = least_seconds(runs, *((6, 4) if rows < 32 else (3, 1)))
            cells.append(f"{peer / own:.2f}")
            if single:
                added = own / single[0] - 1
        print(f"| {Path(path).stem} |", " | ".join(cells), f"| {added:+.1%} |", flush=True)


if __name__ == "__main__":
    main()
