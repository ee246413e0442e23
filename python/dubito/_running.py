"""Running the library's long calls, with progress, warnings and Ctrl-C.

Each call gets a thread of its own. The caller stays in Python, where signals are handled.
"""

import contextvars
import re
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NoReturn, TypeVar

from tqdm import tqdm

from dubito import _core
from dubito.errors import DataWarning, _warn, _with_keywords

T = TypeVar("T")

_WARNING = "warning: "
_OUTSIDE = re.compile(r"(\d+) of (\d+) rows? lies? outside the training data")
_BAR = "{percentage:3.0f}%|{bar:30}| {remaining} left{postfix}"


def is_watched() -> bool:
    """Whether standard error goes to a terminal or a notebook."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class _Display:
    """Shows what a monitor has heard, and keeps the warnings for the end."""

    def __init__(self, monitor: _core.Monitor, verbose: bool | None) -> None:
        self.warnings: list[str] = []
        self._monitor = monitor
        self._verbose = verbose
        self._shows_bar = is_watched() if verbose is None else verbose
        self._bar: tqdm[NoReturn] | None = None

    def show_messages(self) -> None:
        for message in self._monitor.take_messages():
            if message.startswith(_WARNING):
                self.warnings.append(message.removeprefix(_WARNING).rstrip())
            elif self._verbose:
                tqdm.write(_with_keywords(message.rstrip()), file=sys.stderr)

    def show_progress(self) -> None:
        progress = self._monitor.progress()
        if progress is None or not self._shows_bar:
            return
        if self._bar is None:
            # tqdm alone draws nothing on a terminal that gives its size as 0.
            columns, lines = shutil.get_terminal_size()
            self._bar = tqdm(
                total=progress.steps,
                initial=progress.step,
                leave=False,
                bar_format=_BAR,
                ncols=columns,
                nrows=lines,
            )
        elif progress.step < self._bar.n or progress.steps != self._bar.total:
            self._bar.reset(progress.steps)  # A fit starts again if it lowers its rate.
        self._bar.set_postfix_str(f"loss {progress.loss:#.4g}", refresh=False)
        self._bar.update(progress.step - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self.show_messages()


def _started(work: Callable[[_core.Monitor], T], monitor: _core.Monitor) -> Future[T]:
    future: Future[T] = Future()
    threads = _core.default_threads()

    def settle() -> None:
        _core.set_default_threads(threads)
        try:
            future.set_result(work(monitor))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[settle], name="dubito").start()
    return future


def _is_usual(warning: str) -> bool:
    """Any sample has a few rows beyond another's range, so every fold of a search would warn."""
    found = _OUTSIDE.match(warning.replace(",", ""))
    return found is not None and 2 * int(found[1]) <= int(found[2])


def run(work: Callable[[_core.Monitor], T], verbose: bool | None = False) -> T:
    """The work's result. Its warnings become Python's."""
    monitor = _core.Monitor()
    display = _Display(monitor, verbose)
    future = _started(work, monitor)
    try:
        while not wait([future], timeout=0.1).done:
            display.show_messages()
            display.show_progress()
    finally:
        monitor.stop()
        wait([future])
        display.close()
    for message in display.warnings:
        if not _is_usual(message):
            _warn(message, DataWarning)
    return future.result()
