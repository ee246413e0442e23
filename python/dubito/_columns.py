"""Choices of columns, in the forms that scikit-learn takes."""

from collections.abc import Sequence, Set
from typing import TypeAlias

import numpy as np

from dubito.errors import InputError

Columns: TypeAlias = str | int | Sequence[str | int] | Set[str] | Sequence[bool] | slice | None
"""Names, positions from 0, a slice of those, or a mask with a truth value for each column."""


def chosen_names(keyword: str, chosen: Columns, names: Sequence[str]) -> list[str]:
    """Those of `names` that the parameter `keyword` chooses."""
    if chosen is None:
        return []
    if isinstance(chosen, slice):
        return list(names[chosen])
    items = list(
        np.asarray(sorted(chosen) if isinstance(chosen, Set) else chosen, dtype=object).ravel()
    )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise InputError(
                f"{keyword} is a mask of {len(items)} columns, but X has {len(names)}."
            )
        return [name for name, is_chosen in zip(names, items, strict=True) if is_chosen]
    found = []
    for item in items:
        if isinstance(item, int | np.integer) and -len(names) <= item < len(names):
            found.append(names[int(item)])
        elif str(item).strip() in names:
            found.append(str(item).strip())
        else:
            raise InputError(f"{keyword} has {item!r}, which is no column of X.")
    return list(dict.fromkeys(found))
