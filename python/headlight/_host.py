"""Where the library's messages and progress go, and how Ctrl-C reaches it."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from ._errors import Error, HeadlightWarning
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
        self.interrupted = False
        self._bar = progress_bar()

    def note(self, text: str) -> None:
        self._bar.make_room()
        print(text, file=sys.stdout if in_notebook() else sys.stderr)  # a notebook shows stderr as an alarm

    def warn(self, text: str) -> None:
        self._bar.make_room()
        warn(text)

    def show(self, name: str, done: int, total: int) -> None:
        self._bar.show(name, done, total)

    def clear(self) -> None:
        self._bar.clear()

    def should_stop(self) -> bool:
        return self.interrupted

    def interrupt(self, *signal_and_frame: object) -> None:
        """The first Ctrl-C only asks, so that a run can save itself even from within a Python layer."""
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True


def watched(
    work: Callable[Concatenate[Watcher, _Arguments], _Result],
    *arguments: _Arguments.args,
    **keywords: _Arguments.kwargs,
) -> _Result:
    """Calls one of the extension's long functions."""
    watcher = Watcher()
    on_main_thread = threading.current_thread() is threading.main_thread()
    takes_ctrl_c = on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if takes_ctrl_c:
        signal.signal(signal.SIGINT, watcher.interrupt)
    try:
        result = work(watcher, *arguments, **keywords)
    except Error as error:
        if watcher.interrupted:
            raise KeyboardInterrupt(str(error)) from None
        raise
    finally:
        if takes_ctrl_c:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        watcher.clear()
    if watcher.interrupted:
        raise KeyboardInterrupt
    return result
