"""Tensors to and from arrays, and the rules for their dtypes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._core import DType, Mask, Tensor
from ._errors import InputError
from ._host import warn
from ._types import Array, DTypeLike, TensorLike

_NUMPY: dict[DType, "np.dtype[Any]"] = {
    DType.f32: np.dtype(np.float32),
    DType.f64: np.dtype(np.float64),
    DType.i32: np.dtype(np.int32),
}
_OURS = {theirs: ours for ours, theirs in _NUMPY.items()}
_I32 = np.iinfo(np.int32)


def tensor(values: TensorLike, dtype: DTypeLike | None = None, requires_grad: bool = False) -> Tensor:
    """A copy of an array, a number or nested lists.

    Integers become i32, with a range check, and booleans a Mask. A float64 array stays f64, and all other floats
    become f32.
    """
    array = _numbers(values.detach() if isinstance(values, Tensor) else values)
    usual = DType.f64 if array.dtype == np.float64 and hasattr(values, "dtype") else DType.f32
    wanted = dtype_named(dtype) if dtype is not None else usual if array.dtype.kind == "f" else DType.i32
    result = _core.empty(array.shape, wanted)
    _core.lend_array(result)[...] = _converted(array, wanted)
    result.requires_grad = requires_grad
    is_mask = isinstance(values, Mask) or array.dtype.kind == "b"
    return _core.as_mask(result) if is_mask and dtype is None else result


def from_numpy(array: Array) -> Tensor:
    """A tensor on the array's own memory. An array that would need a copy is refused, so that no write is lost."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a NumPy array, but got {type(array).__name__}; hl.tensor() takes anything")
    if array.dtype not in _OURS:
        raise InputError(f"a tensor shares only float32, float64 or int32, and not {array.dtype}; hl.tensor() copies")
    if not _has_shareable_layout(array):
        raise InputError("a tensor cannot share an array that is reversed or not aligned; hl.tensor() copies")
    return _core.borrow_array(array, _OURS[array.dtype], array.flags.writeable)


def from_dlpack(array: Any) -> Tensor:
    """As from_numpy(), for another library's array on the CPU, such as PyTorch's."""
    return from_numpy(np.from_dlpack(array))


def as_argument(values: TensorLike, floats: DType = DType.f32) -> Tensor:
    """What stands where a tensor is expected. It may or may not be a copy, so it is read-only."""
    if isinstance(values, Tensor):
        return values
    array = _numbers(values)
    dtype = (DType.f32 if floats == DType.i32 else floats) if array.dtype.kind == "f" else DType.i32
    array = _converted(array, dtype)
    return _core.borrow_array(array if _has_shareable_layout(array) else array.copy(), dtype, False)


def dtype_named(name: DTypeLike) -> DType:
    for ours, theirs in _NUMPY.items():
        if name is ours or (name is not None and (theirs == name or str(name) == ours.name)):
            return ours
    hint = "; a shape goes in one tuple, as in hl.zeros((2, 3))" if isinstance(name, int) else ""
    raise InputError(f"the dtypes are hl.f32, hl.f64 and hl.i32, and {name!r} is none of them{hint}")


def is_numeric(value: object) -> bool:
    return isinstance(value, Tensor | np.ndarray | np.number | np.bool_ | int | float | list | tuple)


def _numbers(values: TensorLike) -> Array:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"these values are no array: {error}") from None
    if array.dtype == object and array.size > 0 and all(isinstance(each, int) for each in array.flat):
        raise InputError(f"integers must fit i32, from {_I32.min} to {_I32.max}")
    if array.dtype.kind not in "biuf":
        given = f"an array of {array.dtype}" if isinstance(values, np.ndarray) else repr(values)[:60]
        raise TypeError(f"expected a tensor, an array or real numbers, but got {given}")
    return array


def _converted(array: Array, dtype: DType) -> Array:
    if dtype == DType.i32 and array.size > 0 and not np.can_cast(array.dtype, np.int32):
        for extreme in array.min().item(), array.max().item():
            if not _I32.min <= extreme <= _I32.max:
                raise InputError(f"{extreme} does not fit i32, from {_I32.min} to {_I32.max}; use dtype=hl.f64")
    return array.astype(_NUMPY[dtype], copy=False)


def _has_shareable_layout(array: Array) -> bool:
    return array.flags.aligned and all(step >= 0 and step % array.itemsize == 0 for step in array.strides)


def _values(x: Tensor) -> Array:
    array = _core.lend_array(x)
    if isinstance(x, Mask):
        array = np.asarray(array != 0)
        array.flags.writeable = False
    return array


def to_numpy(x: Tensor) -> Array:
    if _core.is_tracked(x):
        warn("no gradient flows through an array; use Headlight's ops or hl.custom_op, or detach() if that is meant")
    return _values(x)


def to_array(x: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    return np.array(to_numpy(x), dtype=dtype, copy=copy)


def to_list(x: Tensor) -> Any:
    return _values(x).tolist()


def to_dlpack(x: Tensor, **options: Any) -> Any:
    array = to_numpy(x)
    can_say_read_only = options.get("max_version") is not None
    return (array if array.flags.writeable or can_say_read_only else array.copy()).__dlpack__(**options)


def call_numpy(x: Tensor, function: Callable[..., Any], types: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    def plain(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(plain, value))
        return to_numpy(value) if isinstance(value, Tensor) else value

    return function(*plain(arguments), **{key: plain(value) for key, value in keywords.items()})


def pickled(x: Tensor) -> tuple[Any, ...]:
    return tensor, (np.array(_values(x)), None, x.requires_grad)


def describe(x: Tensor) -> str:
    notes = f", shape={x.shape}" if x.size > np.get_printoptions()["threshold"] or x.size == 0 else ""
    notes += ", dtype=hl.f64" if x.dtype == DType.f64 else ""
    notes += ", requires_grad=True" if x.requires_grad else ""
    return f"tensor({np.array2string(_values(x), separator=', ', precision=4, prefix='tensor(')}{notes})"
