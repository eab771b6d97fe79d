"""NumPy's indexing. Integers, plain slices, None and ... give views, and anything else gathers a copy."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import as_argument
from ._core import DType, Mask, Tensor
from ._errors import InputError
from ._types import TensorLike


def read(x: Tensor, index: Any) -> Tensor:
    parts = _parts_of(x, index)
    if all(map(_makes_a_view, parts)):
        return _view(x, parts)
    result = _gathered(x, parts)
    if all(_makes_a_view(part) or isinstance(part, slice) for part in parts):
        _core.forbid_writes(result)  # with a step it is a view in NumPy, so a write would be lost
    return result


def write(x: Tensor, index: Any, values: TensorLike) -> None:
    if _core.is_tracked(x) or (isinstance(values, Tensor) and _core.is_tracked(values)):
        raise InputError(
            "a write in place has no gradient, and a tape is recording; build a new tensor with hl.where(), "
            "hl.concat() or hl.scatter(), or change a parameter after backward()"
        )
    parts = _parts_of(x, index)
    if all(map(_makes_a_view, parts)):
        _view(x, parts).assign(values.cast(x.dtype) if isinstance(values, Tensor) else values)
        return
    _core.lend_array(x)[tuple(map(_for_numpy, parts))] = np.asarray(values)


def _parts_of(x: Tensor, index: Any) -> tuple[Any, ...]:
    parts = list(index) if isinstance(index, tuple) else [index]
    for place, part in enumerate(parts):
        if not isinstance(part, Tensor) or isinstance(part, Mask) or part.dtype != DType.i32:
            continue
        if part.ndim == 0:
            parts[place] = int(part)
        elif _could_be_a_mask(part, x.shape):
            raise InputError(
                "this index is all zeros and ones, and may be meant to select or to count; "
                "give `index != 0` for a mask, or np.asarray(index) for places"
            )
    return tuple(parts)


def _could_be_a_mask(index: Tensor, shape: tuple[int, ...]) -> bool:
    """Arithmetic on masks gives plain integers, and so does a batch's padding."""
    fits = any(shape[axis : axis + index.ndim] == index.shape for axis in range(len(shape)))
    return fits and index.size > 2 and bool(((index == 0) | (index == 1)).all())


def _makes_a_view(part: Any) -> bool:
    if isinstance(part, slice):
        return part.step is None or part.step == 1
    return part is None or part is ... or (isinstance(part, int | np.integer) and not isinstance(part, bool))


def _for_numpy(part: Any) -> Any:
    return np.asarray(part) if isinstance(part, Tensor) else part


def _view(x: Tensor, parts: tuple[Any, ...]) -> Tensor:
    skipped = x.ndim - sum(part is not None and part is not ... for part in parts)
    if skipped < 0 or sum(part is ... for part in parts) > 1:
        raise IndexError(f"too many indices for the shape {x.shape}")
    axis = 0
    for part in parts:
        if part is ...:
            axis += skipped
        elif part is None:
            x = x.unsqueeze(axis)
            axis += 1
        elif isinstance(part, slice):
            begin, end, _ = part.indices(x.shape[axis])
            if end - begin != x.shape[axis]:
                x = x.slice(axis, begin, max(begin, end))
            axis += 1
        elif -x.shape[axis] <= part < x.shape[axis]:
            x = x.select(axis, int(part))
        else:
            raise IndexError(f"the index {part} is outside an axis of size {x.shape[axis]}")
    return x


def _gathered(x: Tensor, parts: tuple[Any, ...]) -> Tensor:
    """Lets NumPy index each axis's coordinates, which are broadcast and so take no memory until then."""
    index = tuple(map(_for_numpy, parts))
    places = np.zeros(np.broadcast_to(0, x.shape)[index].shape, np.int64)
    for size, coordinates in zip(x.shape, np.indices(x.shape, sparse=True), strict=True):
        places = places * size + np.broadcast_to(coordinates, x.shape)[index]
    return x.reshape(x.size).index_select(0, as_argument(places.reshape(-1))).reshape(places.shape)
