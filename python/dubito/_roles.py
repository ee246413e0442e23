"""Weights, groups, times, exposures and marks of censoring, as columns of a table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from dubito._arrays import unmasked
from dubito._frames import Cells, Inputs, spelled
from dubito.errors import InputError

Role: TypeAlias = ArrayLike | str | None
"""A value for each row, or the name of the column of X that holds them."""

INPUT_ROLES = ("time", "exposure")
"""Those that are inputs too, so that predicting needs them."""


def free_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def role_cells(keyword: str, values: ArrayLike | str, inputs: Inputs) -> Cells:
    array = np.asarray(unmasked(inputs.column(values) if isinstance(values, str) else values))
    if array.shape != (inputs.rows,):
        raise InputError(
            f"{keyword} has shape {array.shape}, but needs one value for each of the "
            f"{inputs.rows} rows of {inputs.name}."
        )
    # As doubles, long identifiers would merge.
    if array.dtype.kind in "biuf" and keyword != "groups":
        return array.astype(float)
    return [spelled(value) for value in array]


@dataclass
class Roles:
    """The roles of a fit."""

    columns: dict[str, str] = field(default_factory=dict)
    """The name of each keyword's column."""
    added: dict[str, Cells] = field(default_factory=dict)
    """The columns that came as arrays, under names that X and y do not have."""

    @classmethod
    def of(cls, given: Mapping[str, Role], inputs: Inputs, targets: Collection[str]) -> Self:
        roles = cls()
        for keyword, values in given.items():
            if isinstance(values, str):
                roles.columns[keyword] = values.strip()
            elif values is not None:
                name = free_name(keyword, {*inputs.keys, *targets, *roles.added})
                roles.columns[keyword] = name
                roles.added[name] = role_cells(keyword, values, inputs)
        return roles
