"""Keeps a Python object's attributes in step with the members of its C++ module."""

import functools
from collections.abc import Callable
from typing import Any

from .. import _core
from .._core import Tensor
from .._errors import InputError
from ._hooks import Hook, HookPoint

STOCK: dict[str, type["Members"]] = {}  # the package's own classes, by name


class Members:
    _native: _core.Module
    _hooks: list[Hook]
    _kept: list[object]  # what C++ refers to weakly: Python layers within a stock one, and attention's changes
    _members: set[str]

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("headlight."):
            STOCK[cls.__name__] = cls
        elif "__init__" in vars(cls):
            cls.__init__ = _then_registering(cls.__init__)  # type: ignore[method-assign]

    def _hold(self, native: _core.Module, owns_layers: bool = True) -> None:
        if "_native" in self.__dict__:
            raise InputError(f"{type(self).__name__} called super().__init__() twice")
        layers = native.take_python_layers() if owns_layers else []
        self.__dict__.update(_native=native, _hooks=[], _kept=layers, _members=set())

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "forward":
            raise InputError("a model would not see a forward() that is assigned; define it in a class, or use a hook")
        if "_native" in self.__dict__ and name not in self.__dict__:
            self._member(name)
        if name in self.__dict__.get("_members", ()):
            if value is not self.__dict__[name]:
                raise InputError(
                    f"{name} is registered already and cannot be replaced. Change a tensor's values with assign(); "
                    "to tie it, assign it to a new name in a module of your own"
                )
        elif _is_member(value):
            value = self._register(name, value)
        else:
            self._register_within(name, value)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if name in self._members:
            raise InputError(f"{name} is registered, and cannot be removed")
        super().__delattr__(name)

    def _register(self, name: str, value: "Members | HookPoint | Tensor") -> "Members | HookPoint | Tensor":
        if isinstance(value, Members):
            self._native.add_child(name, value._native)
        elif isinstance(value, HookPoint):
            if value._place is not None:
                raise InputError(f"{name} needs a HookPoint of its own")
            self._native.add_hook_point(name, value._axes)
            value._place = self._native, name
        else:
            value = self._native.add_parameter(name, value)
        self._members.add(name)
        return value

    def _register_within(self, name: str, container: Any) -> None:
        if name.startswith("_") or not isinstance(container, list | tuple | dict):
            return
        for key, each in container.items() if isinstance(container, dict) else enumerate(container):
            if not _is_member(each):
                self._register_within(f"{name}.{key}", each)
            elif f"{name}.{key}" not in self._members:
                self._register(f"{name}.{key}", each)
                self._members.add(name.partition(".")[0])

    def __getattr__(self, name: str) -> Any:
        if "_native" not in self.__dict__:
            raise AttributeError(f"{type(self).__name__}.__init__() must call super().__init__() first")
        if name.startswith("_") or (member := self._member(name)) is None:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return member

    def _member(self, name: str) -> Any:
        """Finds and keeps one that C++ registered."""
        member: Any = self._native.tensor_named(name)
        if member is None and name in self._native.hook_names(True):
            member = HookPoint()
            member._place = self._native, name
        if member is None:
            member = self._child(name)
        if member is None and self._native.find(f"{name}.0") is not None:
            children = [each for each in self._native.module_names() if each.rpartition(".")[0] == name]
            member = tuple(map(self._child, children))
            self._members.update(children)
        if member is not None:
            self.__dict__[name] = member
            self._members.add(name)
        return member

    def _child(self, name: str) -> "Members | None":
        native = self._native.find(name)
        if native is None:
            return None
        child: Members = wrap(native, owns_layers=False)
        if native.python_object() is None:
            child._hooks, child._kept = self._hooks, self._kept
        return child


def _then_registering(initialize: Callable[..., None]) -> Callable[..., None]:
    """A list is often filled after it is assigned."""

    @functools.wraps(initialize)
    def initialize_and_register(self: Members, *arguments: Any, **keywords: Any) -> None:
        initialize(self, *arguments, **keywords)
        for name, value in list(vars(self).items()):
            self._register_within(name, value)

    return initialize_and_register


def _is_member(value: object) -> bool:
    return isinstance(value, Members | HookPoint) or (isinstance(value, Tensor) and value.requires_grad)


def wrap(native: _core.Module, owns_layers: bool = True) -> Any:
    """The Python object that made a module, or else a new one of its stock class."""
    module: Any = native.python_object()
    if module is None:
        kind = STOCK[_core.class_name(native)]
        module = kind.__new__(kind)
        module._hold(native, owns_layers)
    return module
