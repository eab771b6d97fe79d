"""Temporary files, through which the library takes lists and gives pages."""

import json
import os
import pathlib
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import InputError

_UNNAMED = "headlight-scratch-"


class ScratchFolder:
    """A folder that is removed with its last reference, and not by a child of fork()."""

    def __init__(self) -> None:
        self.path = pathlib.Path(tempfile.mkdtemp(prefix="headlight-"))
        self.removal = weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: pathlib.Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


@contextmanager
def scratch_file(name: str) -> Iterator[str]:
    """A path for the library to read or write. Messages call it by its name alone."""
    with tempfile.TemporaryDirectory(prefix=_UNNAMED) as folder:
        try:
            yield os.path.join(folder, name)
        except InputError as error:
            error.args = (without_scratch_folders(str(error)),)
            raise


def without_scratch_folders(message: str) -> str:
    return re.sub(re.escape(os.path.join(tempfile.gettempdir(), _UNNAMED)) + r"\w+/", "", message)


@contextmanager
def records_file(name: str, records: Iterable[Any]) -> Iterator[str]:
    """Lists are read as JSON Lines, so that one reader has all the rules. Line 1 is the first record."""

    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            return str(value)
        return (value[0] if getattr(value, "shape", ())[:-1] == (1,) else value).tolist()  # as from to_tokens()

    with scratch_file(name) as file:
        with open(file, "w", encoding="utf-8") as lines:
            lines.writelines(json.dumps(each, default=plain) + "\n" for each in records)
        yield file
