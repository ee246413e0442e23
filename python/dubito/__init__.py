"""Neural networks that say how sure they are.

`Classifier` and `Regressor` fit a stock network in scikit-learn's manner. `Model` and `fit` take a
probabilistic program of your own. `dubito.plots` draws the results with Matplotlib.
"""

import typing as _typing
from importlib import import_module as _import_module

from dubito import _core
from dubito import guides as guides
from dubito import nn as nn
from dubito._core.distributions import *  # noqa: F403
from dubito._core.model import *  # noqa: F403
from dubito._core.ops import *  # noqa: F403
from dubito._inference import Inference as Inference
from dubito._inference import fit as fit
from dubito._inference import fit_density as fit_density
from dubito._inference import posterior_predictive as posterior_predictive
from dubito._inference import prior_predictive as prior_predictive
from dubito._methods import Block as Block
from dubito._methods import Conditional as Conditional
from dubito._methods import Method as Method
from dubito._methods import MetropolisHastings as MetropolisHastings
from dubito._methods import Sampler as Sampler
from dubito._methods import SamplerState as SamplerState
from dubito._methods import SamplerStep as SamplerStep
from dubito._methods import describe_methods as describe_methods
from dubito._monitoring import Monitoring as Monitoring
from dubito._posterior import Posterior as Posterior
from dubito._predictive import Predictive as Predictive
from dubito._scores import Scores as Scores
from dubito._scores import score as score
from dubito._summaries import DescriptionLength as DescriptionLength
from dubito._summaries import Info as Info
from dubito._summaries import PredictiveCheck as PredictiveCheck
from dubito._summaries import Summary as Summary
from dubito.errors import DataWarning as DataWarning
from dubito.errors import Error as Error
from dubito.errors import HealthWarning as HealthWarning
from dubito.errors import InferenceError as InferenceError
from dubito.errors import InputError as InputError

__version__: str = _core.version

# scikit-learn and Matplotlib take a second to import, which the command should not wait for.
if _typing.TYPE_CHECKING:
    from dubito import plots as plots
    from dubito._classifier import Classifier as Classifier
    from dubito._comparison import Comparison as Comparison
    from dubito._comparison import compare as compare
    from dubito._loading import load as load
    from dubito._regressor import Regressor as Regressor
else:
    _HOMES = {
        "Classifier": "_classifier",
        "Comparison": "_comparison",
        "compare": "_comparison",
        "load": "_loading",
        "Regressor": "_regressor",
    }

    def __getattr__(name: str) -> object:
        if name == "plots":
            return _import_module("dubito.plots")
        if name not in _HOMES:
            raise AttributeError(f"module 'dubito' has no attribute {name!r}")
        return getattr(_import_module(f"dubito.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
