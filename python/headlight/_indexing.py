"""NumPy's indexing. Integers, plain slices, None and ... give views, and anything else gathers a copy."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import as_argument
from ._core import Tensor
from ._errors import InputError
from ._types import TensorLike


def read(x: Tensor, index: Any) -> Tensor:
    parts = index if isinstance(index, tuple) else (index,)
    if all(map(_makes_a_view, parts)):
        return _view(x, parts)
    result = _gathered(x, parts)
    if all(_makes_a_view(part) or isinstance(part, slice) for part in parts):
        _core.forbid_writes(result)  # with a step it is a view in NumPy, so a write would be lost
    return result


def write(x: Tensor, index: Any, values: TensorLike) -> None:
    if _core.is_tracked(x) or (isinstance(values, Tensor) and _core.is_tracked(values)):
        raise InputError(
            "a write in place has no gradient, and a tape is recording; build the tensor with hl.where(), "
            "hl.concat() or hl.scatter(), or write in `with hl.NoTape():`"
        )
    parts = index if isinstance(index, tuple) else (index,)
    if all(map(_makes_a_view, parts)):
        _view(x, parts).assign(values.cast(x.dtype) if isinstance(values, Tensor) else values)
        return
    written = np.array(x)
    written[tuple(map(_for_numpy, parts))] = np.asarray(values)
    x.assign(written)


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
