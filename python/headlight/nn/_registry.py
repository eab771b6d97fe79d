"""Puts layers of your own into a model, by a name that its config gives. Checkpoints store that name."""

import pickle
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError
from .._functions import with_optional_last
from .._host import warn
from .._keywords import taken_keywords
from .._types import TensorLike
from ._config import Config, native_config
from ._layer_kinds import Layer, SequenceLayer
from ._members import wrap
from ._module import Module

Value = bool | int | float | str
Settings = Mapping[str, Value | tuple[Value, str]]

_makers: dict[tuple[str, str], Callable[[_core.Config, int], Module]] = {}  # C++ holds them weakly
_declared_keys: set[str] = set()


def register_feed_forward(name: str, make: Callable[..., Layer], settings: Settings | None = None) -> None:
    """Lets feed_forward=name choose your layer. Register it before loading a model that has it, too.

    `make` is a class or a function of (config) or (config, layer). `settings` declares keywords that it reads from
    the config, each with its default and perhaps its help: {"experts": (4, "Experts in each layer")}.
    """
    _register("feed_forward", Layer, name, make, settings)


def register_attention(name: str, make: Callable[..., SequenceLayer], settings: Settings | None = None) -> None:
    """As register_feed_forward(), for attention=name."""
    _register("attention", SequenceLayer, name, make, settings)


def register_block(name: str, make: Callable[..., SequenceLayer], settings: Settings | None = None) -> None:
    """As register_feed_forward(), for block=name."""
    _register("block", SequenceLayer, name, make, settings)


def register_architecture(name: str, make: Callable[..., SequenceLayer], settings: Settings | None = None) -> None:
    """As register_feed_forward(), for architecture=name: a whole model from tokens to logits."""
    _register("architecture", SequenceLayer, name, make, settings)


def declare_settings(settings: Settings) -> None:
    """Declares settings that belong to no one layer, such as an objective's. They are stored, and can be swept."""
    _core.declare_settings(_declared(settings))


def make_attention(config: Config, layer: int = 0) -> Any:
    """The attention that the config names, for a block or a model of your own."""
    return _made("attention", config, layer)


def make_feed_forward(config: Config, layer: int = 0) -> Any:
    """The feed-forward layer that the config names."""
    return _made("feed_forward", config, layer)


def make_block(config: Config, layer: int = 0) -> Any:
    """The block that the config names."""
    return _made("block", config, layer)


def make_norm(config: Config) -> Any:
    """The norm that the config names."""
    return _made("norm", config, 0)


def check_module(make: Callable[[], Module], input: TensorLike, causal: bool = True) -> list[str]:
    """Looks for the usual faults in a new module, and returns a sentence for each.

    Those are a wrong gradient, a leak from later positions or other rows, and parameters that are unused or not
    registered. `input` is [batch, position, ...], with at least two of each; keep it small.
    """
    return _core.check_module(make, input, causal)


def _made(place: str, config: Config, layer: int) -> Any:
    return wrap(_core.make_part(place, native_config(config), layer))


def _declared(settings: Settings) -> list[_core.OwnSetting]:
    if taken := (settings.keys() - _declared_keys) & taken_keywords():
        raise InputError(f"{taken.pop()}= is a keyword of Headlight's own; give your setting another name")
    _declared_keys.update(settings)
    pairs = {key: each if isinstance(each, tuple) else (each, "") for key, each in settings.items()}
    return [_core.OwnSetting(key, default, help) for key, (default, help) in pairs.items()]


def _register(place: str, kind: type[Module], name: str, make: Callable[..., Any], settings: Settings | None) -> None:
    make = with_optional_last(make, 2, "layer")

    def maker(config: _core.Config, layer: int) -> Module:
        numpy_draws = pickle.dumps(np.random.get_state())
        made = make(Config._of(config), layer)
        if pickle.dumps(np.random.get_state()) != numpy_draws:
            warn(f"{place}={name!r} draws from np.random, which a run's seed does not set; use hl.randn() or hl.rand()")
        if not isinstance(made, kind):
            raise InputError(f"{place}={name!r} must make an hl.nn.{kind.__name__}, and not {type(made).__name__}")
        return made

    _core.register_part(place, name, maker, _declared(settings or {}))
    _makers[place, name] = maker
