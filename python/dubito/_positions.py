"""Results of a model that gives a row many classes. The library has a line for each of them."""

from collections.abc import Sequence

import numpy as np

from dubito._arrays import Array


def by_row(lines: Array, label_shape: Sequence[int], tokens: int | None = None) -> Array:
    """As [rows, *label_shape, ...], or with as many tokens as the inputs had."""
    rows = lines.reshape(-1, *label_shape, *lines.shape[1:])
    if tokens is None or tokens == label_shape[0]:
        return rows
    # Whatever lies beyond the model's room was only padding.
    return rows[:, np.minimum(np.arange(tokens), label_shape[0] - 1)]


def columns_by_row(
    columns: dict[str, Array], label_shape: Sequence[int], has_labels: bool, tokens: int | None
) -> dict[str, Array]:
    """Labels share a row's novelty, and each has just one probability."""
    if not label_shape:
        return columns
    shaped = {name: by_row(lines, label_shape, tokens) for name, lines in columns.items()}
    if "padding" in shaped:
        shaped["padding"][:, label_shape[0] :] = True
    if not has_labels:
        return shaped
    shared = {it: shaped[it][:, 0] for it in ("novelty", "outside_training") if it in shaped}
    return {"p" if it == "p_1" else it: shaped[it] for it in shaped if it != "p_0"} | shared
