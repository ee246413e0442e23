"""Classification in scikit-learn's manner."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from dubito import _core
from dubito._arrays import Array, MatrixLike
from dubito._columns import Columns
from dubito._estimator import Estimator, Seed
from dubito._frames import Cells, Inputs, is_gap, spelled
from dubito._inference import Precision
from dubito._methods import Option
from dubito._posterior import Posterior
from dubito._roles import Role
from dubito._targets import in_order_of
from dubito.errors import InputError


def _identity(name: str) -> float | str:
    """A model's file holds classes as text, and takes 1 and 1.0 for the same."""
    try:
        return float(name)
    except ValueError:
        return name.strip()


def _classes_in(labels: Array) -> Array:
    may_have_gaps = labels.dtype.kind in "fO"
    present = labels[[not is_gap(label) for label in labels.tolist()]] if may_have_gaps else labels
    if present.dtype == object and not any(isinstance(label, str) for label in present):
        present = np.array(present.tolist())
    check_classification_targets(present)
    return np.unique(present)


def _labels_named(names: list[str]) -> Array:
    """Numbers or booleans, where the names are just how Python would write those."""
    for kind in (int, float, {"False": False, "True": True}.__getitem__):
        try:
            labels = [kind(name) for name in names]
        except (KeyError, ValueError):
            continue
        if list(map(str, labels)) == names:
            return np.array(labels)
    return np.array(names, dtype=object)


def _classes_of(names: list[str], y: ArrayLike) -> Array:
    """A model's classes, in the type of its labels. An imported network may have more than y."""
    classes = _classes_in(column_or_1d(y))
    seen = {_identity(spelled(label)) for label in classes.tolist()}
    if not seen <= set(map(_identity, names)):
        raise InputError(
            f"of the classes in y, only {names} were read as classes. "
            "Rename the others, or make them None."
        )
    unseen = [name for name in names if _identity(name) not in seen]
    if not unseen:
        return classes
    return np.union1d(classes, unseen if classes.dtype.kind in "OU" else _labels_named(unseen))


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A Bayesian neural network that classifies, and says how sure it is.

    What is left as None is chosen to suit the data and the method.

    Parameters
    ----------
    method : str
        How the posterior is found. `describe_methods()` lists them.
    net : str or path, optional
        "boosted:50,50" for a table, "resnet" for images and "lstm:64" for sequences; or another,
        such as "mlp:100" or an ONNX file.
    net_options : dict, optional
        How an ONNX network is used, by the command line's names: "input_scaling", "input_mean",
        "input_std", "target_mean", "target_std", "classes", "random_layers" and "prior_width".
    method_options : dict, optional
        The method's own, as in {"temperature": 0.5}.
    steps, warmup, keep : int, optional
        For each chain: its steps, those before the first kept draw, and the most draws to store.
    batch : int, optional
        The most rows in a step.
    chains : int, optional
        Also an ensemble's members.
    holdout : float, optional
        The share of the rows to set aside, to score and then to calibrate on.
    by_class : bool
        A class with too few held-out rows for a threshold of its own is in every set.
    missing : value or list, optional
        More marks of a missing cell, such as -999.
    draws : int, optional
        The posterior draws to predict with. By default, all that are stored.
    precision : "float32" or "float64"
    threads : int
        0 is every core, within OMP_NUM_THREADS, threadpoolctl's limit and any CPU quota. Results do
        not depend on it.
    random_state : int, Generator, RandomState or None
        A number is the command line's --seed.
    verbose : bool, optional
        True says how the data was read, and shows progress. By default only progress is shown, and
        only on a terminal or in a notebook.
    augment : str or list, optional
        For images: some of "mirror", "flip", "shift", "rotate" and "zoom", or "none". By default
        "resnet" takes those that the rows show to be harmless, and other networks none.
    as_published : bool
        The method alone: no final temperature, and no doubt of unfamiliar rows.
    drop, as_number, as_category : name, position, list of those or mask, optional
        Columns of a table to leave out, or to keep as numbers or as categories. Positions count
        from 0.
    warm_start : bool
        Each further `fit` starts from the last posterior, and takes a fraction of the steps. Give
        it all the rows, old and new.

    Attributes
    ----------
    classes_ : array
        Sorted, as the columns of `predict_proba` are.
    posterior_ : Posterior
    holdout_scores_ : Scores
        Of the held-out rows before calibration, if there were any.
    n_features_in_ : int
    feature_names_in_ : array
        If the columns had names.
    """

    _task = "classification"

    classes_: Array

    def __init__(
        self,
        method: str = "recast-adaptive",
        *,
        net: str | PathLike[str] | None = None,
        net_options: Mapping[str, Any] | None = None,
        method_options: Mapping[str, Option] | None = None,
        steps: int | None = None,
        warmup: int | None = None,
        keep: int | None = None,
        batch: int | None = None,
        chains: int | None = None,
        holdout: float | None = None,
        by_class: bool = False,
        missing: str | float | Sequence[str | float] | None = None,
        draws: int | None = None,
        precision: Precision = "float32",
        threads: int = 0,
        random_state: Seed = 0,
        verbose: bool | None = None,
        augment: str | Sequence[str] | None = None,
        as_published: bool = False,
        drop: Columns = None,
        as_number: Columns = None,
        as_category: Columns = None,
        warm_start: bool = False,
    ) -> None:
        self._store(locals())

    def predict(
        self, X: MatrixLike, *, time: Role = None, length: ArrayLike | None = None
    ) -> Array:
        """The most probable class of each row."""
        best: Array = self.predict_proba(X, time=time, length=length).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(
        self, X: MatrixLike, *, time: Role = None, length: ArrayLike | None = None
    ) -> Array:
        """The probability of each class, averaged over the posterior, as [rows, classes]."""
        return self._predict(X, length, time=time)["probabilities"][:, np.argsort(self._places)]

    def score(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        time: Role = None,
        length: ArrayLike | None = None,
    ) -> float:
        """The accuracy of the most probable class."""
        predicted = self.predict(X, time=time, length=length)
        actual = in_order_of(self._target_names, y)
        return float(accuracy_score(actual, predicted, sample_weight=sample_weight))

    def _labels(self) -> Array:
        labels: Array = self.classes_[self._places]
        return labels

    def _targets(self, y: ArrayLike, learning: bool) -> dict[str, Cells]:
        labels = column_or_1d(y, warn=True)
        if learning:
            names = [spelled(label) for label in _classes_in(labels).tolist()]
            if len(names) < 2:
                raise InputError(f"y has {len(names)} class, so there is nothing to learn.")
            if lost := [name for name in names if _core.reads_as_missing(name)]:
                raise InputError(
                    f'the class "{lost[0]}" would be read as a missing cell. '
                    "Rename it, or if it is one make it None."
                )
            if len(set(map(_identity, names))) < len(names):
                raise InputError(
                    "some classes differ only in spaces, or in how a number is written. "
                    "Rename or merge them."
                )
        name = getattr(y, "name", None)
        return {name if isinstance(name, str) else "y": list(map(spelled, labels.tolist()))}

    def _adopt(self, posterior: Posterior, inputs: Inputs | None, y: ArrayLike | None) -> None:
        names = posterior.info()["classes"]
        classes = np.sort(_labels_named(names)) if y is None else _classes_of(names, y)
        places = {_identity(spelled(label)): k for k, label in enumerate(classes.tolist())}
        super()._adopt(posterior, inputs, y)
        self.classes_ = classes
        self._places = np.array([places[_identity(name)] for name in names])
