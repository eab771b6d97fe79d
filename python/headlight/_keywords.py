"""The command's flags as keywords: their names, their values as text, and their place in a message."""

import keyword
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._errors import InputError

PARTS = "task", "objective", "count", "metrics", "roles", "conditions", "groups", "callbacks"
_FUNCTIONS = {"eval": "evaluate"}
_COMMANDS = "train", "sweep", "inspect", "circuit"
_ONLY_FOR_TERMINALS = "json"
_LISTS_OF_HEADS = "ablate", "freeze", "head"
_switches: set[str] = set()


def keyword_of(key: str) -> str:
    return key + "_" if keyword.iskeyword(key) else key


def key_of(name: str) -> str:
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def as_text(key: str, value: Any) -> str:
    """A keyword's value as the command would be given it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if key in _LISTS_OF_HEADS:
        return _heads_text(key, value)
    if isinstance(value, numbers.Real):
        return str(value)
    if isinstance(value, _core.Tensor | np.ndarray):
        if value.ndim > 1 and len(value) > 1:
            raise InputError(f"{keyword_of(key)}= takes one row, but got the shape {value.shape}")
        value = np.ravel(np.asarray(value)).tolist()
    if isinstance(value, list | tuple | range):
        return ",".join(as_text(key, each) for each in value)
    raise InputError(f"{keyword_of(key)}= takes text, a number or a list of those, and not {type(value).__name__}")


def _heads_text(key: str, heads: Any) -> str:
    if isinstance(heads, tuple) and len(heads) == 2 and all(isinstance(each, numbers.Integral) for each in heads):
        return f"{heads[0]}.{heads[1]}"
    if isinstance(heads, Iterable):
        return ",".join(as_text(key, each) for each in heads)
    raise InputError(f"{key}= takes heads as '1.10' or (1, 10), and not {heads!r}: as a number, 1.10 would be 1.1")


def as_settings(keywords: Mapping[str, Any]) -> list[tuple[str, str]]:
    """None leaves a setting as it is, and so does an empty list of heads."""
    texts = [(key_of(name), as_text(key_of(name), value)) for name, value in keywords.items() if value is not None]
    return [(key, text) for key, text in texts if text or key not in _LISTS_OF_HEADS]


def check_known(command: str, names: Iterable[str]) -> None:
    known = [keyword_of(key) for key, _, _ in _core.command_keys(command) if key != _ONLY_FOR_TERMINALS]
    for name in names:
        if keyword_of(name) in known:
            continue
        if name in PARTS:
            raise InputError(f"{name}= takes a Python object here, and not text; help(hl.train) describes it")
        import difflib

        function = "hl." + _FUNCTIONS.get(command, command)
        nearest = difflib.get_close_matches(name, [*known, *PARTS], n=1)
        remedy = f"did you mean {nearest[0]}=?" if nearest else f"help({function}) lists them"
        error = InputError(f"{function}() has no keyword {name}=; {remedy}")
        error.setting = name
        raise error


def taken_keywords() -> set[str]:
    """A setting of such a name would be mistaken for one of the functions' own keywords."""
    keys = {key for command in ("train", "sweep", "describe") for key, _, _ in _core.command_keys(command)}
    return keys | {*PARTS, "preset", "from_", "help", "seconds"}


def keywords_help(command: str) -> str:
    keys = [each for each in _core.command_keys(command) if each[0] != _ONLY_FOR_TERMINALS]
    return "".join(f"\n        {keyword_of(key)}: {help}" for key, help, _ in keys)


def spell(command: str, arguments: list[tuple[str, str]]) -> str:
    """What a message tells its reader to type, such as hl.train(resume='runs/toy')."""
    function = "hl." + _FUNCTIONS.get(command, command)
    if ("help", "") in arguments:
        return f"help({function})"
    words = [_spell_argument(key, value) for key, value in arguments]
    if command and command not in ("train", "sweep"):
        words.insert(0, "model")
    return f"{function}({', '.join(words)})" if command else ", ".join(words)


def _spell_argument(key: str, value: str) -> str:
    if not _switches:
        _switches.add("overwrite")  # first, since the keys' help is spelled too
        _switches.update(key for each in _COMMANDS for key, _, is_switch in _core.command_keys(each) if is_switch)
    if key == "vary" and value:
        return "vary={'seed': range(10)}"
    is_bare = re.fullmatch(r"|[A-Z]+|-?\d+(\.\d+)?", value) and (key not in _LISTS_OF_HEADS or not value)
    text = "True" if key in _switches and not value else value if is_bare else repr(value)
    return f"{keyword_of(key)}={text}" if key else text
