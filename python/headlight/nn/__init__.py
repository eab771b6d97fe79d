"""Modules, hooks, and the registry of your own layers."""

from ._config import Config
from ._hooks import Cache, Hook, HookPoint
from ._layer_kinds import AttentionInputs, Layer, SequenceLayer
from ._layers import Block, Dropout, Embedding, FeedForward, LayerNorm, Linear, MultiHeadAttention, RMSNorm
from ._model import Transformer
from ._module import Module, ModuleList, Parameter
from ._registry import (
    check_module,
    declare_settings,
    make_attention,
    make_block,
    make_feed_forward,
    make_norm,
    register_architecture,
    register_attention,
    register_block,
    register_feed_forward,
)

__all__ = [
    "AttentionInputs", "Block", "Cache", "Config", "Dropout", "Embedding", "FeedForward", "Hook", "HookPoint",
    "Layer", "LayerNorm", "Linear", "Module", "ModuleList", "MultiHeadAttention", "Parameter", "RMSNorm",
    "SequenceLayer", "Transformer", "check_module", "declare_settings", "make_attention", "make_block",
    "make_feed_forward", "make_norm", "register_architecture", "register_attention", "register_block",
    "register_feed_forward",
]  # fmt: skip
