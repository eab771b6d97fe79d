"""Optimizers and schedules, for a training loop of your own."""

from ._core import SGD, Adam, AdamW, Muon, Optimizer, ParameterGroup, Schedule, clip_grad_norm, decay_matrices_only

__all__ = [
    "SGD",
    "Adam",
    "AdamW",
    "Muon",
    "Optimizer",
    "ParameterGroup",
    "Schedule",
    "clip_grad_norm",
    "decay_matrices_only",
]
