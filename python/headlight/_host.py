"""Where the library's messages and progress go, and how Ctrl-C reaches it."""

import functools
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from ._errors import Error, HeadlightWarning
from ._files import without_scratch_folders
from ._progress import in_notebook, progress_bar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def warn(text: str) -> None:
    """Warns at the user's line."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, HeadlightWarning, stacklevel=level)


class Watcher:
    """What the library calls during long work."""

    def __init__(self) -> None:
        self.interruption: BaseException | None = None
        self._bar = progress_bar()

    def note(self, text: str) -> None:
        self._bar.make_room()
        stream = sys.stdout if in_notebook() else sys.stderr  # a notebook shows stderr as an alarm
        print(without_scratch_folders(text), file=stream)

    def warn(self, text: str) -> None:
        self._bar.make_room()
        warn(without_scratch_folders(text))

    def show(self, name: str, done: int, total: int) -> None:
        self._bar.show(name, done, total)

    def clear(self) -> None:
        self._bar.clear()

    def should_stop(self) -> bool:
        return self.interruption is not None

    def defer(self, handler: Callable[..., object], *signal_and_frame: object) -> None:
        """Keeps what the first Ctrl-C raises for later, so that a run can save itself even from within a layer."""
        try:
            handler(*signal_and_frame)
        except BaseException as raised:
            if self.interruption is not None:
                raise
            self.interruption = raised.with_traceback(None)


def watched(
    work: Callable[Concatenate[Watcher, _Arguments], _Result],
    *arguments: _Arguments.args,
    **keywords: _Arguments.kwargs,
) -> _Result:
    """Calls one of the extension's long functions."""
    __tracebackhide__ = True
    watcher = Watcher()
    handler = signal.getsignal(signal.SIGINT) if threading.current_thread() is threading.main_thread() else None
    if callable(handler):
        signal.signal(signal.SIGINT, functools.partial(watcher.defer, handler))
    try:
        result = work(watcher, *arguments, **keywords)
    except Error as error:
        if watcher.interruption is None:
            raise
        watcher.interruption.args = watcher.interruption.args or (str(error),)  # which says how to go on
    finally:
        if callable(handler):
            signal.signal(signal.SIGINT, handler)
        watcher.clear()
    if watcher.interruption is not None:
        raise watcher.interruption
    return result
