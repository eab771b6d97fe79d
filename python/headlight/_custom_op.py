"""An op of your own, with its gradient."""

import functools
from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import as_argument
from ._core import DType, Tensor
from ._errors import InputError


def custom_op(function: Callable[..., tuple[Any, Callable[..., Any]]], *, differentiable: bool = False) -> Any:
    """Makes an op of a function that returns its output and its backward function:

        @hl.custom_op
        def softplus(x):
            return hl.log(1 + hl.exp(x)), lambda upstream: upstream * hl.sigmoid(x)

    Neither is recorded, and both may use NumPy. The backward function gets a gradient for each output, and returns
    one for each tensor among the positional arguments: as a tuple, if there are several. A tensor that the
    function only closes over counts as a constant, so pass a parameter as an argument.

    With differentiable=True the op has second derivatives too. Its backward function must then compute with
    Headlight's ops alone, from the op's inputs and the upstream gradient.
    """
    name = getattr(function, "__name__", "custom_op")

    @functools.wraps(function)
    def op(*arguments: Any, **keywords: Any) -> Any:
        if any(isinstance(each, Tensor) and _core.is_tracked(each) for each in _nested(arguments, keywords)):
            raise InputError(f"{name}: a tensor that needs a gradient must be a positional argument of its own")
        inputs = [each for each in arguments if isinstance(each, Tensor)]
        floats = DType.f64 if any(each.dtype == DType.f64 for each in inputs) else DType.f32
        has_several = False

        def forward() -> tuple[list[Tensor], Callable[[list[Tensor]], list[Tensor | None]]]:
            nonlocal has_several
            result = function(*arguments, **keywords)
            if not (isinstance(result, tuple) and len(result) == 2 and callable(result[1])):
                raise InputError(f"{name} must return its output and its backward function")
            has_several = isinstance(result[0], tuple)
            outputs = [_owned(each, floats) for each in _as_tuple(result[0])]
            return outputs, functools.partial(_gradients, name, inputs, result[1])

        outputs = _core.apply_op(name, inputs, forward, differentiable)
        return tuple(outputs) if has_several else outputs[0]

    return op


def _nested(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    return [*keywords.values(), *(item for each in arguments if isinstance(each, list | tuple) for item in each)]


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _owned(values: Any, floats: DType) -> Tensor:
    """An array may be a buffer that the op fills again."""
    return values if isinstance(values, Tensor) else as_argument(values, floats).clone()


def _gradients(
    name: str, inputs: list[Tensor], backward: Callable[..., Any], upstreams: list[Tensor]
) -> list[Tensor | None]:
    gradients = _as_tuple(backward(*(each.clone() for each in upstreams)))  # other ops may share an upstream one
    if len(gradients) != len(inputs):
        raise InputError(f"{name}'s backward function gave {len(gradients)} gradients for {len(inputs)} tensors")
    return [None if each is None else _owned(each, x.dtype) for each, x in zip(gradients, inputs, strict=True)]
