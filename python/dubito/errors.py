"""What dubito raises, and what it warns of."""

import inspect
import re
import warnings


class Error(Exception):
    """The base of every error that dubito raises. Its message names the cause."""


class InputError(Error, ValueError):
    """A model, an option, the data or a file cannot be used as given."""


class InferenceError(Error, RuntimeError):
    """The input was valid, but inference diverged."""


class HealthWarning(UserWarning):
    """A fit found a reason not to trust itself."""


class DataWarning(UserWarning):
    """Something about the data, or the way it is used, may not be what was meant."""


_IMPORT_NUMBERS = ("input_mean", "input_std", "target_mean", "target_std")
_IMPORT_OPTIONS = (*_IMPORT_NUMBERS, "input_scaling", "classes", "prior_width")
_IMPORT_PARAMETERS = ("new_head", "random_layers", "adapters", "net_output", "crop")

# The command line's flags, where the keyword is not simply the same word.
_KEYWORDS = {"seed": "random_state", "weight": "sample_weight", "group": "groups"}
_KEYWORDS |= {name: f'net_options["{name}"]' for name in _IMPORT_OPTIONS}

# What to use for those that have no keyword.
_SUBSTITUTES = {
    "task regression": "`Regressor`",
    "task classification": "`Classifier`",
    "as-category": '`astype("category")`',
    "as-number": "another name",
    "drop": "`DataFrame.drop`",
}
_QUOTATION_OR_FLAG = re.compile(
    rf'"[^"]*"|(\b[Pp]ass )?(?<![\w-])--((?:{"|".join(_SUBSTITUTES)})(?![\w-])|[a-z][a-z-]*)'
)


def _with_keywords(message: str) -> str:
    """Name Python's keywords where the library names flags. What it quotes is the user's own."""

    def keyword(match: re.Match[str]) -> str:
        verb, flag = match[1] or "", match[2]
        if flag is None:
            return match[0]
        if flag in _SUBSTITUTES:
            return verb.replace("pass", "use").replace("Pass", "Use") + _SUBSTITUTES[flag]
        name = flag.replace("-", "_")
        return f"{verb}`{_KEYWORDS.get(name, name)}`"

    return _QUOTATION_OR_FLAG.sub(keyword, message)


def _warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called into dubito."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("dubito."):
        frame, level = frame.f_back, level + 1
    warnings.warn(_with_keywords(message), category, stacklevel=level)
