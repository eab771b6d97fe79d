"""Hook points, the hooks on them, and the values that they gave."""

from collections.abc import Callable
from typing import Any, Literal, Self

from .. import _core
from .._arrays import as_argument
from .._core import Tensor
from .._errors import InputError
from .._types import TensorLike


class HookPoint:
    """A named place in a forward pass. Assign it in __init__, and call it in forward: x = self.hook_up(x).

    `axes` tells the tools what its value is: "stream" for [batch, position, ...], "per_head" for [batch, position,
    head, ...] or "pattern" for [batch, head, query, key]. A standard name, such as hook_pattern, brings its own.
    """

    def __init__(self, axes: Literal["stream", "per_head", "pattern"] | None = None) -> None:
        self._axes = axes
        self._place: tuple[_core.Module, str] | None = None

    def _placed(self) -> tuple[_core.Module, str]:
        if self._place is None:
            raise InputError("a HookPoint gets its name as a module's attribute; assign it in __init__")
        return self._place

    def __call__(self, value: TensorLike) -> Tensor:
        module, name = self._placed()
        result = module.pass_hook(name, value)
        return result.clone() if self.watched else result  # an observer may keep the value, and the layer write to it

    @property
    def watched(self) -> bool:
        """Whether it has any hook, for a value that is worth computing only then."""
        module, name = self._placed()
        return module.is_watched(name)

    def __repr__(self) -> str:
        return "HookPoint()"


class Hook:
    """Stays attached until its `with` block ends, remove() is called, or its model is freed."""

    def __init__(self, attached: list["Hook"]) -> None:
        self._attached = attached
        self._hooks: dict[str, tuple[_core.Hook, Callable[[Tensor], Any]]] = {}  # C++ holds a function weakly
        attached.append(self)

    def remove(self) -> None:
        """Detaches it. A second call does nothing."""
        for native, _ in self._hooks.values():
            native.remove()
        self._hooks.clear()
        if self in self._attached:
            self._attached.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()

    def __repr__(self) -> str:
        return f"<Hook on {', '.join(self._hooks) or 'nothing'}>"


def as_editor(function: Callable[[Tensor], Any]) -> Callable[[Tensor], Tensor]:
    """The function gets a copy, so it may write to that and return it, or return nothing."""

    def edit(value: Tensor) -> Tensor:
        copy = value.clone()
        edited = function(copy)
        if edited is None or isinstance(edited, Tensor):
            return copy if edited is None else edited
        return as_argument(edited, value.dtype).cast(value.dtype).clone()

    return edit


class Cache(dict[Any, Tensor]):
    """Read-only activations by hook name, in the order of the pass. cache["pattern", 5] is short for a name."""

    def __missing__(self, key: object) -> Tensor:
        short, layer = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
        if isinstance(layer, int) and layer < 0:
            layer += 1 + max((int(name.split(".")[1]) for name in self if name.startswith("blocks.")), default=0)
        start = "" if layer is None else f"blocks.{layer}."
        names = [
            name for name in self if name.startswith(start) and f".{name}".endswith((f".hook_{short}", f".{short}"))
        ]
        if len(names) == 1:
            return self[names[0]]
        raise KeyError(f"{key!r} fits {'several' if names else 'none'} of {', '.join(names or list(self)[:24])}")

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join([f"<Cache of {len(self)} tensors>", *(f"{name:{width}}  {self[name].shape}" for name in self)])
