"""Users' functions, which may leave out an argument that they have no use for."""

import inspect
from collections.abc import Callable
from typing import Any


def with_optional_last(function: Callable[..., Any], count: int, name: str) -> Callable[..., Any]:
    """A function of `count` arguments, which passes the last on only if it is required or is called `name`.

    Any other default is left alone, as in `lambda z, head=head: ...`.
    """
    if not callable(function):
        raise TypeError(f"expected a function, but got {function!r}")
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a built-in one
        parameters = []
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    last = positional[count - 1] if len(positional) >= count else None
    if last is not None and (last.default is last.empty or last.name == name):
        return function
    return lambda *arguments: function(*arguments[:-1])
