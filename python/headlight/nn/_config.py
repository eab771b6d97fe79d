"""A model's settings."""

import functools
from typing import Any

from .. import _core
from .._keywords import as_settings


class Config:
    """Describes a model and each of its parts: Config(layers=1, d_model=32, activation="relu").

    The keywords are hl.train()'s for the model, and those that your layers declare. Each is an attribute. The
    defaults are the induction toy's.
    """

    __slots__ = "_native", "_values"

    def __init__(self, **settings: Any) -> None:
        self._wrap(_core.Config().changed(as_settings(settings)))

    def _wrap(self, native: _core.Config) -> "Config":
        self._native = native
        self._values = native.values()
        return self

    @classmethod
    def _of(cls, native: _core.Config) -> "Config":
        return cls.__new__(cls)._wrap(native)

    def replace(self, **changes: Any) -> "Config":
        """A copy with these settings changed."""
        return Config._of(self._native.changed(as_settings(changes)))

    def to_dict(self) -> dict[str, Any]:
        """Every setting."""
        return dict(self._values)

    @property
    def head_size(self) -> int:
        """d_head, or d_model / heads if that is 0."""
        return self._native.head_size

    @property
    def value_size(self) -> int:
        """d_value, or head_size if that is 0."""
        return self._native.value_size

    @property
    def kv_head_count(self) -> int:
        """kv_heads, or heads if that is 0."""
        return self._native.kv_head_count

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._values:
            raise AttributeError(f"a Config has no setting {key!r}; a layer declares its own as it is registered")
        return self._values[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._values]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self._values == other._values

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Config, **self._values), ()

    def __repr__(self) -> str:
        usual = _core.Config().values()
        always = "layers", "heads", "d_model", "d_ff", "context", "vocab"
        shown = (f"{key}={value!r}" for key, value in self._values.items() if key in always or value != usual.get(key))
        return f"Config({', '.join(shown)})"


def native_config(config: Config) -> _core.Config:
    if not isinstance(config, Config):
        raise TypeError(f"expected an hl.nn.Config, but got {type(config).__name__}")
    return config._native
