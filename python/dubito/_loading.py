"""Opening a model's file, whoever wrote it."""

from os import PathLike
from typing import Any

from dubito._classifier import Classifier
from dubito._posterior import Posterior
from dubito._regressor import Regressor


def load(path: str | PathLike[str]) -> Any:
    """Open a .dubito file. That never runs code, as unpickling may.

    One from an estimator or from `dubito fit` gives a fitted Classifier or Regressor, which
    predicts the same numbers as the command line. One from a hand-written model gives a Posterior.
    For a type checker, each of those three has a `load` of its own.
    """
    posterior = Posterior.load(path)
    task = posterior.info().get("task")
    if task is None:
        return posterior
    return (Classifier if task == "classification" else Regressor)._of(posterior)
