"""Attention patterns with their tokens."""

import pathlib
from collections.abc import Sequence

from . import _core
from ._arrays import as_argument
from ._core import Tensor
from ._errors import InputError
from ._files import scratch_file
from ._page import Page
from ._types import TensorLike


class Patterns(Page):
    """Patterns from anywhere, as a picture: [query, key], [head, query, key], or a batch with one row of those.

    hl.Patterns(cache["blocks.5.attn.hook_pattern"], model.to_str_tokens(tokens))
    """

    values: Tensor
    """[head, query, key]"""

    def __init__(
        self, patterns: TensorLike, tokens: Sequence[object], heads: Sequence[str] = (), title: str = ""
    ) -> None:
        values = as_argument(patterns)
        if values.ndim == 4 and len(values) != 1:
            raise InputError(f"these patterns are of {len(values)} rows; choose one, as in patterns[0]")
        self.values = values[0] if values.ndim == 4 else values[None] if values.ndim == 2 else values
        self.tokens = [str(each) for each in tokens]
        self.heads = [str(each) for each in heads]
        with scratch_file("page.html") as page:
            _core.write_pattern_page(page, self.values, self.tokens, title, self.heads)
            text = f"<Patterns [head, query, key] of the shape {self.values.shape}>"
            super().__init__(pathlib.Path(page).read_text("utf-8"), text)
