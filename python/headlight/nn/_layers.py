"""The stock layers. Each may be subclassed. New weights draw from the current RandomScope."""

from collections.abc import Callable

from .. import _core
from .._core import Tensor
from .._types import TensorLike
from ._config import Config, native_config
from ._hooks import as_editor
from ._layer_kinds import Layer, SequenceLayer

Change = Callable[[Tensor], TensorLike | None]


class Linear(Layer):
    """x @ weight.T, and a bias only if asked. The weight is [out, in]."""

    weight: Tensor

    def __init__(self, in_features: int, out_features: int, bias: bool = False, init_std: float = 0.02) -> None:
        self._hold(_core.new_linear(self, self._overrides_forward(), in_features, out_features, bias, init_std))

    @property
    def bias(self) -> Tensor | None:
        """[out], or None."""
        return self._native.tensor_named("bias")


class Embedding(Layer):
    """Rows of a weight [count, width], by index."""

    weight: Tensor

    def __init__(self, count: int, width: int, init_std: float = 0.02) -> None:
        self._hold(_core.new_embedding(self, self._overrides_forward(), count, width, init_std))


class LayerNorm(Layer):
    """Centres and scales the last axis. Its hook points are hook_scale and hook_normalized."""

    weight: Tensor

    def __init__(self, width: int, epsilon: float = 1e-5, bias: bool = True) -> None:
        self._hold(_core.new_layer_norm(self, self._overrides_forward(), width, epsilon, bias))


class RMSNorm(Layer):
    """Scales the last axis. Its hook points are hook_scale and hook_normalized."""

    weight: Tensor

    def __init__(self, width: int, epsilon: float = 1e-5) -> None:
        self._hold(_core.new_rms_norm(self, self._overrides_forward(), width, epsilon))


class Dropout(Layer):
    """Zeroes elements in training mode, and does nothing in evaluation mode."""

    def __init__(self, probability: float) -> None:
        self._hold(_core.new_dropout(self, self._overrides_forward(), probability))


class FeedForward(Layer):
    """down(activation(up(x))), or with SwiGLU, down(silu(gate(x)) * up(x))."""

    up: Linear
    down: Linear

    def __init__(self, config: Config) -> None:
        self._hold(_core.new_feed_forward(self, self._overrides_forward(), native_config(config)))


class MultiHeadAttention(SequenceLayer):
    """Attention on [batch, position, d_model], with the standard hook points.

    A variant calls the change_ methods in its __init__ and reuses the rest. Each change comes just before its
    stage's hook point, and gets the value in that hook point's shape.
    """

    qkv: Linear
    """Its output is every query head, then every key head, then every value head."""
    out: Linear

    def __init__(self, config: Config, layer: int | None = None) -> None:
        self._hold(_core.new_attention(self, self._overrides_forward(), native_config(config), layer))

    def _change(self, stage: str, change: Change) -> None:
        self._kept.append(editor := as_editor(change))
        _core.change_attention(self._native, stage, editor)

    def change_queries(self, change: Change) -> None:
        """[batch, position, head, d_head], before the QK-norm and the rotary turn."""
        self._change("queries", change)

    def change_keys(self, change: Change) -> None:
        """[batch, position, kv_head, d_head], before the QK-norm and the rotary turn."""
        self._change("keys", change)

    def change_values(self, change: Change) -> None:
        """[batch, position, kv_head, d_value]."""
        self._change("values", change)

    def change_scores(self, change: Change) -> None:
        """[batch, head, query, key], after the scale, the cap and the bias. Hidden keys stay hidden."""
        self._change("scores", change)

    def change_pattern(self, change: Change) -> None:
        """[batch, head, query, key], after the softmax. Hidden keys stay hidden."""
        self._change("pattern", change)

    def change_output(self, change: Change) -> None:
        """Each head's z, [batch, position, head, d_value], before W_O."""
        self._change("output", change)

    def w_q(self, head: int) -> Tensor:
        """A view [d_model, d_head], so that q = x @ w_q."""
        return _core.head_weights(self._native, head)[0]

    def w_k(self, head: int) -> Tensor:
        """A view [d_model, d_head]. Grouped heads share it."""
        return _core.head_weights(self._native, head)[1]

    def w_v(self, head: int) -> Tensor:
        """A view [d_model, d_value]. Grouped heads share it."""
        return _core.head_weights(self._native, head)[2]

    def w_o(self, head: int) -> Tensor:
        """A view [d_value, d_model]."""
        return _core.head_weights(self._native, head)[3]


class Block(SequenceLayer):
    """Attention and a feed-forward layer around a residual stream, as config.layout arranges them."""

    def __init__(self, config: Config, layer: int = 0) -> None:
        self._hold(_core.new_block(self, self._overrides_forward(), native_config(config), layer))
