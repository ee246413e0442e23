"""The columns that an estimator was fitted on, and how new rows are matched to them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from dubito import _core
from dubito._arrays import Array, MatrixLike, listed
from dubito._frames import Cells, Inputs, feature_names, read_inputs
from dubito._posterior import Posterior
from dubito._reading import Reading
from dubito._roles import INPUT_ROLES, Role, free_name, role_cells
from dubito._targets import in_order_of
from dubito.errors import DataWarning, InputError, _warn


class InputLayout:
    missing: str | float | Sequence[str | float] | None
    n_features_in_: int
    feature_names_in_: Array

    def _targets(self, y: ArrayLike, learning: bool) -> dict[str, Cells]:
        """The checked columns of y, by name."""
        raise NotImplementedError

    def _learn_layout(self, posterior: Posterior, inputs: Inputs | None) -> None:
        """From the inputs that it was just fitted to, or else from a loaded posterior alone."""
        info = posterior.info()
        self._columns: list[str] = info.get("columns", [])
        self._target_names: list[str] = info["targets"]
        self._is_table = not info.keys() & {"image_shape", "sequence_steps", "inputs"}
        self._reading = Reading.of(posterior)
        self._label_shape: list[int] = info.get("label_shape", [])
        self._has_labels = bool(self._label_shape) and len(self._target_names) > 1
        # A file knows the columns that came as arrays only by their names, after those of X.
        self._role_columns = {
            it.rstrip("_"): it for it in self._columns if it.rstrip("_") in INPUT_ROLES
        }
        self._added_columns = []
        if inputs is None:
            own = [name for name in self._columns if name not in self._role_columns.values()]
            is_array = self._columns[: len(own)] == feature_names(len(own)) and (
                own or not self._columns
            )
            names = None if is_array else self._columns
            if names is None:
                self._added_columns = self._columns[len(own) :]
            shape = next(iter(info["inputs"].values())) if "inputs" in info else None
            width = (
                [*shape, 1]
                if shape is not None
                else info.get("image_shape", [info.get("sequence_steps", len(names or own))])
            )[0]
        else:
            names, width = inputs.names, inputs.width
        self.n_features_in_ = width
        self._is_numbered = names is None if inputs is None else inputs.is_numbered
        self._names: list[str] = names or feature_names(width)
        self._takes_arrays = posterior._core.takes_arrays() and width == len(self._columns)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    @property
    def _has_positions(self) -> bool:
        return bool(self._label_shape) and not self._has_labels

    def _read(self, X: "MatrixLike | Inputs", name: str = "X") -> Inputs:
        """With any texts or pictures as the arrays that the model takes."""
        return X if isinstance(X, Inputs) else self._reading.arrays(read_inputs(X, name))

    def _source(
        self,
        X: MatrixLike,
        y: ArrayLike | None,
        length: ArrayLike | None,
        name: str = "X",
        *,
        sample_weight: Role = None,
        **given: Role,
    ) -> _core.DataSource:
        """New rows. A data frame's columns are found by name if the model's have names."""
        names = self._names if hasattr(self, "feature_names_in_") else None
        inputs = self._read(X, name).labelled_like(names, self._is_numbered)
        targets = {} if y is None else self._new_targets(y)
        added = self._role_inputs(inputs, given)
        weight = ""
        if sample_weight is not None:
            weight = free_name("sample_weight", {*inputs.keys, *self._names, *targets})
            added[weight] = role_cells("sample_weight", sample_weight, inputs)
        if self._is_table and inputs.may_be_table and length is None:
            source = self._table_source(inputs, targets, added)
        else:
            inputs = inputs.selected(names) if names and inputs.names else inputs
            source = inputs.as_arrays(targets, length, added)
        source.weight = weight
        return source

    def _new_targets(self, y: ArrayLike) -> dict[str, Cells]:
        if self._has_positions:
            return self._targets(y, learning=False)
        targets = self._targets(in_order_of(self._target_names, y), learning=False)
        if len(targets) != len(self._target_names):
            message = f"y has {len(targets)} targets, but the model has {len(self._target_names)}."
            raise InputError(message)
        return dict(zip(self._target_names, targets.values(), strict=True))

    def _role_inputs(self, inputs: Inputs, given: Mapping[str, Role]) -> dict[str, Cells]:
        """The model's columns of time and exposure, where they come beside X."""
        added: dict[str, Cells] = {}
        for keyword in INPUT_ROLES:
            values, column = given.get(keyword), self._role_columns.get(keyword)
            if values is not None:
                if column is None:
                    raise InputError(
                        f"{keyword} is given, but the model has no input of that name."
                    )
                added[column] = role_cells(keyword, values, inputs)
            elif column in self._added_columns and column not in inputs.keys:
                raise InputError(
                    f"the model was fitted with {keyword}=, so it needs the {keyword} of each row "
                    f"of {inputs.name} too."
                )
        return added

    def _table_source(
        self, inputs: Inputs, targets: dict[str, Cells], added: dict[str, Cells]
    ) -> _core.DataSource:
        has_names = hasattr(self, "feature_names_in_")
        missing = listed(self.missing)
        if inputs.names and (has_names or set(self._columns) <= {*inputs.names, *added}):
            return inputs.as_table(inputs.names, added | targets, missing, self._columns)
        if inputs.width != self.n_features_in_:
            raise InputError(
                f"{inputs.name} has {inputs.width} features, but {type(self).__name__} is "
                f"expecting {self.n_features_in_} features as input."
            )
        if has_names:
            _warn(
                f"{inputs.name} has no column names, so they are taken in the order of "
                "feature_names_in_.",
                DataWarning,
            )
        if self._takes_arrays and inputs.array is not None and not (missing or added):
            return inputs.as_arrays(targets, None)
        return inputs.as_table(self._names, added | targets, missing, self._columns)
