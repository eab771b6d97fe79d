"""The forms that arguments may take."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

if TYPE_CHECKING:
    from ._core import DType, Tensor

Array: TypeAlias = "np.ndarray[Any, Any]"
TensorLike: TypeAlias = Union["Tensor", Array, np.generic, float, Sequence[Any]]
ShapeLike: TypeAlias = int | Sequence[int]
DTypeLike: TypeAlias = Union["DType", str, type, "np.dtype[Any]"]
Path: TypeAlias = str | os.PathLike[str]
