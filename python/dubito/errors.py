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


# The command line's flags, where the keyword is not simply the same word.
_KEYWORDS = {
    "--task regression": "Regressor",
    "--task classification": "Classifier",
    "--seed": "random_state",
}
_QUOTATION_OR_FLAG = re.compile(r'"[^"]*"|(?<![\w-])--(?:task \w+ion|[a-z][a-z-]*)')


def _with_keywords(message: str) -> str:
    """Name Python's keywords where the library names flags. What it quotes is the user's own."""

    def keyword(match: re.Match[str]) -> str:
        text = match[0]
        if text.startswith('"'):
            return text
        return f"`{_KEYWORDS.get(text, text[2:].replace('-', '_'))}`"

    return _QUOTATION_OR_FLAG.sub(keyword, message)


def _warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called into dubito."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("dubito."):
        frame, level = frame.f_back, level + 1
    warnings.warn(_with_keywords(message), category, stacklevel=level)
