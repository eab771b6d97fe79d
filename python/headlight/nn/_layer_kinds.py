"""The two kinds of layer that a model can be given."""

from typing import Any, NamedTuple

from .. import _core
from .._arrays import as_argument
from .._core import Batch, Tensor
from .._errors import InputError
from .._types import TensorLike
from ._module import Module


class Layer(Module):
    """A module from one tensor to another. Define forward(self, x)."""

    def __init__(self) -> None:
        self._hold(_core.new_layer(self, self._overrides_forward()))

    def forward(self, x: Any) -> Tensor:
        """The layer's output."""
        return self._native.forward(x)

    def __call__(self, x: TensorLike, *arguments: Any, **keywords: Any) -> Tensor:
        return self.forward(x, *arguments, **keywords)


class AttentionInputs(NamedTuple):
    """What attention may need beside its input."""

    padding: Tensor | None = None
    """i32 [batch, key], where 0 hides a key."""
    bias: Tensor | None = None
    """Added to the scores; it broadcasts to [batch, head, query, key]."""
    memory: Tensor | None = None
    """[batch, key, d_model]: the source of keys and values, for cross-attention."""


class SequenceLayer(Module):
    """A module in which positions meet: attention, a block or a whole model. Define forward(self, x, inputs)."""

    def __init__(self) -> None:
        self._hold(_core.new_sequence_layer(self, self._overrides_forward()))

    def forward(self, x: Any, inputs: AttentionInputs) -> Tensor:
        """The layer's output. Pass `inputs` on to any attention within."""
        return self._native.forward(x, *inputs)

    def __call__(self, x: TensorLike | Batch, inputs: AttentionInputs | None = None, **parts: Any) -> Tensor:
        """Takes padding=, bias= and memory= as keywords too, and a Batch for its tokens and padding."""
        if isinstance(x, Batch):
            return self(x.tokens, inputs, **{"padding": x.padding, **parts})
        given = {name: None if each is None else as_argument(each) for name, each in parts.items()}
        return self.forward(as_argument(x), (inputs or AttentionInputs())._replace(**given))

    def view_parts(self) -> dict[str, Any]:
        """For a whole model to define, so that the tools can read its stream. Each key is optional:

        "embedding" and "output_matrix" are [vocab, d_model], and "final_norm" is a LayerNorm or an RMSNorm.
        "run" is a function from a Batch to logits, "residual" one up to the readout, and "readout" the rest.
        """
        return {}

    def _view_parts(self) -> dict[str, Any]:
        """For C++."""
        parts = {key: each for key, each in self.view_parts().items() if each is not None}
        if unknown := parts.keys() - {"embedding", "output_matrix", "final_norm", "run", "residual", "readout"}:
            raise InputError(f"view_parts() has no key {unknown.pop()!r}; help(hl.nn.SequenceLayer) lists them")
        return {key: each._native if isinstance(each, Module) else each for key, each in parts.items()}
