"""Module, which wraps one of the library's."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, Self

from .. import _core
from .._arrays import tensor
from .._core import Tensor
from .._errors import InputError
from .._functions import with_optional_last
from .._types import DTypeLike, TensorLike
from ._hooks import Cache, Hook, as_editor
from ._members import STOCK, Members

Names = str | Iterable[str] | Callable[[str], bool]


def Parameter(values: TensorLike, kind: Literal["matrix", "embedding", "gain"] | None = None) -> Tensor:
    """A copy that needs a gradient, and so is registered when a module is assigned it. An array becomes f32.

    Weight decay passes over a gain, and Muon takes only a matrix. By default its rank decides.
    """
    parameter = tensor(values, None if isinstance(values, Tensor) else _core.DType.f32, requires_grad=True)
    if kind is not None:
        if kind not in _core.ParameterKind.__members__ or (kind == "matrix" and parameter.ndim < 2):
            raise InputError(f"kind= is 'gain', 'embedding', or 'matrix' with two axes or more; not {kind!r} here")
        _core.set_parameter_kind(parameter, _core.ParameterKind[kind])
    return parameter


class Module(Members):
    """Owns named parameters, buffers, children and hook points. Assigning one registers it, as in PyTorch.

    So does a list or a dict of them, as it is when __init__ ends, unless its name starts with an underscore.
    Dotted names, such as "blocks.0.attn.hook_z", reach into the children, for checkpoints and hooks alike.
    """

    def __init__(self) -> None:
        self._hold(_core.new_module())

    def _overrides_forward(self) -> bool:
        own_classes = (each for each in type(self).__mro__ if each not in (*STOCK.values(), *Module.__mro__))
        return any(vars(each).keys() & {"forward", "__call__"} for each in own_classes)

    def forward(self, *arguments: Any, **keywords: Any) -> Any:
        """Define it in your class, and call the module itself."""
        raise NotImplementedError(f"{type(self).__name__} has no forward(); define one")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.forward(*arguments, **keywords)

    def _run(self, x: Tensor, *inputs: Any) -> Tensor:
        """For C++, which may still need x after `x += ...`."""
        result = self(x.clone(), *inputs)
        if not isinstance(result, Tensor):
            raise InputError(f"{type(self).__name__}.forward() must return a tensor, and not {type(result).__name__}")
        return result

    # ---- Members

    def add_parameter(self, name: str, values: TensorLike) -> None:
        """The same as assigning Parameter(values)."""
        setattr(self, name, Parameter(values))

    def add_buffer(self, name: str, values: TensorLike) -> None:
        """Adds a tensor that is saved with the model, but that no optimizer changes. Write to it with assign()."""
        self.__dict__[name] = self._native.add_buffer(name, values if isinstance(values, Tensor) else tensor(values))
        self._members.add(name)

    register_buffer = add_buffer  # PyTorch's name

    def __dir__(self) -> list[str]:
        names = [*self.named_parameters(), *self._native.module_names(), *self.hook_names()]
        return [*{*super().__dir__(), *(name.partition(".")[0] for name in names)}]

    def named_parameters(self) -> dict[str, Tensor]:
        """In the order of registration, frozen ones included. A tied parameter appears once."""
        return self._native.named_parameters()

    def parameters(self) -> list[Tensor]:
        """The same without their names, for an optimizer."""
        return list(self.named_parameters().values())

    def parameter_count(self) -> int:
        """How many numbers the parameters hold."""
        return sum(each.size for each in self.parameters())

    def state_dict(self) -> dict[str, Tensor]:
        """The live parameters and buffers."""
        return self.named_parameters() | self._native.named_buffers()

    def load_state_dict(self, state: Mapping[str, TensorLike]) -> None:
        """Copies the values in. Names and shapes must match exactly."""
        buffers = self._native.named_buffers()
        self._native.load_parameters({name: each for name, each in state.items() if name not in buffers})
        self._native.load_buffers({name: each for name, each in state.items() if name in buffers})

    # ---- Modes

    @property
    def training(self) -> bool:
        """A new module starts in training mode, and a loaded one in evaluation mode."""
        return self._native.training()

    def train(self, training: bool = True) -> Self:
        """Turns dropout on."""
        self._native.train(training)
        return self

    def eval(self) -> Self:
        """Turns dropout off."""
        return self.train(False)

    def freeze(self, frozen: bool = True) -> Self:
        """Frozen parameters get no gradient, so optimizers skip them."""
        self._native.freeze(frozen)
        return self

    def zero_grad(self) -> None:
        """Clears every parameter's gradient."""
        self._native.zero_grad()

    def convert(self, dtype: DTypeLike) -> Self:
        """Changes the dtype of every parameter and floating-point buffer, in place."""
        self._native.convert(dtype)
        return self

    # ---- Hooks

    def hook_names(self, on_request: bool = False) -> list[str]:
        """With on_request=True, also those that are too large to cache unasked."""
        return self._native.hook_names(on_request)

    def edit(self, names: Names, editor: Callable[..., TensorLike | None]) -> Hook:
        """Replaces each chosen value with editor(value), or editor(value, name). Use it in a `with` block.

        A name is whole, an ending such as "hook_z", or has stars, as in "blocks.0.*". It may also be a function
        that says whether a name is wanted. The editor gets a copy, and returns a tensor or an array.
        """
        return self._attach("edit", self._select(names), editor)

    def observe(self, names: Names, observer: Callable[..., object]) -> Hook:
        """As edit(), but shows a read-only value, which may be kept. Watching changes no bit of the result."""
        return self._attach("observe", self._select(names), observer)

    def observe_gradient(self, names: Names, observer: Callable[..., object]) -> Hook:
        """As observe(), but shows d loss / d value. Keep it attached through the backward pass."""
        return self._attach("observe_gradient", self._select(names), observer)

    def _attach(self, kind: str, names: list[str], function: Callable[..., Any]) -> Hook:
        function = with_optional_last(function, 2, "name")
        hook = Hook(self._hooks)
        for name in names:
            at_name = partial(lambda name, value: function(value, name), name)
            called = as_editor(at_name) if kind == "edit" else at_name
            hook._hooks[name] = getattr(self._native, kind)(name, called), called
        return hook

    def _select(self, names: Names) -> list[str]:
        if callable(names):
            chosen = list(filter(names, self.hook_names())) or list(filter(names, self.hook_names(on_request=True)))
            if not chosen and self.hook_names():
                raise InputError("that function chooses no hook; hook_names() lists them")
            return chosen
        names = [names] if isinstance(names, str) else list(names)
        return self._native.select_hooks(names) if names else []

    def reset_hooks(self) -> None:
        """Removes every hook that was attached through this module or its parts."""
        parts = (self._native.find(name) for name in self._native.module_names())
        for module in [self, *(each.python_object() for each in [self._native, *parts] if each is not None)]:
            for hook in list(getattr(module, "_hooks", ())):
                hook.remove()

    def _has_hooks(self) -> bool:
        return any(map(self._native.is_watched, self.hook_names(on_request=True)))

    def run_with_cache(self, *arguments: Any, names: Names | None = None, **keywords: Any) -> tuple[Any, Cache]:
        """The module's output, and the values at the chosen hook points.

        By default those are all of hook_names() but hook_result, which costs a product and a stream for each head.
        """
        cache = Cache()
        thread = threading.get_ident()

        def keep(value: Tensor, name: str) -> None:
            if threading.get_ident() != thread:
                return
            value = value.clone()  # it may be a view of a weight, or of a much larger tensor
            _core.forbid_writes(value)
            visits = 0 if name not in cache else sum(each.partition("@")[0] == name for each in cache)
            cache[f"{name}@{visits}" if visits else name] = value

        usual = [name for name in self.hook_names() if not name.endswith("hook_result")]
        with self._attach("observe", usual if names is None else self._select(names), keep):
            return self(*arguments, **keywords), cache

    def __reduce__(self) -> Any:
        raise TypeError("a module cannot be pickled or copied; make another, and give it load_state_dict()")

    def __repr__(self) -> str:
        tensors = self.state_dict()
        width = max(map(len, tensors), default=0)
        lines = [f"\n  {name:{width}}  {each.shape}" for name, each in tensors.items()]
        shown = lines if len(lines) <= 40 else [*lines[:20], "\n  ...", *lines[-4:]]
        return f"{type(self).__name__} with {self.parameter_count():,} parameters{''.join(shown)}"


class ModuleList(Module):
    """Children named 0, 1 and so on. Unlike a list, it may grow after __init__."""

    def __init__(self, modules: Iterable[Module] = ()) -> None:
        super().__init__()
        for module in modules:
            self.append(module)

    def append(self, module: Module) -> None:
        """Adds one at the end."""
        if not isinstance(module, Module):
            raise TypeError(f"a ModuleList holds modules, and not {type(module).__name__}")
        setattr(self, str(len(self)), module)

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[Any]:
        return (self.__dict__[str(place)] for place in range(len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        return list(self)[index]
