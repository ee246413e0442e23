"""What a posterior predicts, draw by draw."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dubito import _core
from dubito._arrays import Array, numbers, prediction_columns, tail_columns
from dubito._positions import by_row, columns_by_row
from dubito._running import run
from dubito.errors import InputError


class Predictive:
    """The likelihood's parameters for each row under each posterior draw.

    A row's posterior predictive distribution is the equal mixture of its draws. Every array here
    is [draws, rows, ...]. A Classifier's has its classes in the order of `classes_`, and takes and
    simulates their labels.
    """

    def __init__(
        self,
        core: _core.Predictive,
        posterior: _core.Posterior,
        labels: Array | None = None,
        label_shape: Sequence[int] = (),
        has_labels: bool = False,
    ) -> None:
        """`labels` name the classes in the model's own order, which its calibration keeps."""
        self._core = self._in_model_order = core
        self._posterior = posterior
        self._labels = labels
        self._label_shape, self._has_labels = label_shape, has_labels
        if labels is not None and (labels != np.sort(labels)).any():
            logits = core.parameters["logits"][..., np.argsort(labels)]
            self._core = _core.Predictive(core.family, {"logits": logits})

    def __repr__(self) -> str:
        lines, draws = self._core.shape()[:2]
        rows = lines // math.prod(self._label_shape)
        return f"<dubito.Predictive {self.family}: {draws} draws of {rows} rows>"

    @property
    def family(self) -> str:
        """Such as "categorical", "normal" or "student-t"."""
        return self._core.family

    @property
    def parameters(self) -> dict[str, Array]:
        """By name, such as "logits", or "location" and "scale"."""
        return {name: self._draws_first(array) for name, array in self._core.parameters.items()}

    def means(self) -> Array:
        """The mean of each draw's distribution."""
        return self._draws_first(self._core.means())

    def variances(self) -> Array:
        """The variance of each draw's distribution."""
        return self._draws_first(self._core.variances())

    def log_prob(self, observed: ArrayLike) -> Array:
        """The log density of each row's observation under each draw."""
        if self._labels is not None:
            observed = _positions(observed, np.sort(self._labels))
        if self._label_shape:
            observed = np.ravel(observed)
        return self._draws_first(self._core.log_probs(numbers("observed", observed)))

    def pit(self, observed: ArrayLike, *, seed: int = 0) -> Array:
        """For each observed value, the chance of a lower one: uniform, if this is calibrated.

        A value with a chance of its own, such as a count, adds a random share of that.
        """
        values = numbers("observed", observed)
        return run(lambda _: self._core.pit(values, seed))

    def sample(self, *, seed: int = 0) -> Array:
        """One simulated observation for each draw and row."""
        draws = self._core.replicate(seed)
        if self._label_shape:
            draws = draws.reshape(len(draws), -1, *self._label_shape)
        return draws if self._labels is None else np.sort(self._labels)[draws.astype(int)]

    def uncertainty(
        self,
        *,
        level: float = 0.9,
        quantiles: ArrayLike = (),
        above: float | None = None,
        threads: int = 0,
    ) -> dict[str, Array]:
        """The columns of `dubito predict`, for an outcome of any family.

        `level` is the probability within intervals and sets, which are conformal if the posterior
        is calibrated. For a regression, `quantiles` adds columns such as "q0.1", and `above` adds
        "p_above", the chance that the target exceeds it.
        """
        tails = tail_columns(quantiles, above)
        arrays = run(
            lambda _: self._posterior.uncertainty(self._in_model_order, level, threads, tails)
        )
        columns = prediction_columns(arrays, self._labels, tails)
        own_shape = self._core.site_shape() if "probabilities" in arrays else ()
        return columns_by_row(columns, self._label_shape or own_shape, self._has_labels, None)

    def uncertainty_matrices(self, row: int) -> dict[str, Array]:
        """One row's "aleatoric" and "epistemic" covariance of the classes."""
        return self._core.matrices(row)

    def _draws_first(self, array: Array) -> Array:
        return np.moveaxis(by_row(array, self._label_shape), 1 + len(self._label_shape), 0)


def _positions(labels: ArrayLike, classes: Array) -> Array:
    given = np.asarray(labels)
    places = {label: k for k, label in enumerate(classes.tolist())}
    try:
        return np.reshape([places[label] for label in given.ravel().tolist()], given.shape)
    except KeyError as error:
        raise InputError(f"{error} is not among the classes {classes.tolist()}.") from None
