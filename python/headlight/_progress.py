"""A progress bar: an element in a notebook, a line on a terminal, and nothing in a log."""

import shutil
import sys
import time
from typing import Any

_PATIENCE = 0.5  # seconds before work gets a bar
_INTERVAL = 0.2


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 100
        else f"{seconds / 60:.0f} min"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h"
    )


class ProgressBar:
    def __init__(self) -> None:
        self._began: float | None = None
        self._due = 0.0

    def show(self, name: str, done: int, total: int) -> None:
        now = time.monotonic()
        if self._began is None:
            self._began, self._due = now, now + _PATIENCE
        if now < self._due:
            return
        self._due = now + _INTERVAL
        share = min(done / total, 1) if total > 0 else None
        amount = (
            f"{done:,} of {total:,} steps" if name == "training" else f"{done:,}" if share is None else f"{share:.0%}"
        )
        left = f", {_duration((now - self._began) * (1 - share) / share)} left" if share else ""
        self._draw(f"{name}: {amount}{left}", share)

    def clear(self) -> None:
        self._began = None
        self._erase()

    def make_room(self) -> None:
        """For a line of text."""

    def _draw(self, text: str, share: float | None) -> None: ...

    def _erase(self) -> None: ...


class _TerminalBar(ProgressBar):
    _is_drawn = False

    def make_room(self) -> None:
        self._erase()

    def _draw(self, text: str, share: float | None) -> None:
        bar = "" if share is None else f"{'█' * int(share * 30):░<30} "
        print("\r" + (bar + text)[: shutil.get_terminal_size().columns - 3], end="\x1b[K", file=sys.stderr, flush=True)
        self._is_drawn = True

    def _erase(self) -> None:
        if self._is_drawn:
            print(end="\r\x1b[K", file=sys.stderr, flush=True)
        self._is_drawn = False


class _NotebookBar(ProgressBar):
    """One output that is updated in place, and so needs no widgets."""

    _output: Any = None

    def _draw(self, text: str, share: float | None) -> None:
        import html

        value = "" if share is None else f' value="{share:.3f}"'
        markup = f'<progress{value} style="width:20em;vertical-align:middle"></progress> {html.escape(text)}'
        if self._output is None:
            self._output = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)
        self._output.update({"text/html": markup, "text/plain": text}, raw=True)

    def _erase(self) -> None:
        if self._output is not None:
            self._output.update({"text/html": "", "text/plain": ""}, raw=True)


def progress_bar() -> ProgressBar:
    if in_notebook():
        return _NotebookBar()
    return _TerminalBar() if sys.stderr is not None and sys.stderr.isatty() else ProgressBar()
