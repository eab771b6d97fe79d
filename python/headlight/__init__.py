"""Trains small transformers on a CPU, and shows what each attention head learned.

import headlight as hl

run = hl.train("induction")  # in a notebook, `run` shows the report
"""

from . import nn, optim  # noqa: I001 (which would give each name a line)
from ._arrays import from_dlpack, from_numpy, tensor
from ._commands import circuit, describe, evaluate, export, generate, inspect, report, run_command, sweep, train
from ._core import (
    Batch, Bf16Scope, DType, GradcheckResult, LossTerms, Mask, NoTape, Profiler, RandomScope, Tape, Tensor, Tokenizer,
    abs, add_loss, add_summed_loss, arange, argmax, argsort, attend, attention, attention_scores, bf16_available,
    blas_kernel, broadcast_to, cast, clamp, clone, concat, contiguous, conv1d, cos, count_targets, cross_entropy,
    cross_entropy_per_target, cumprod, cumsum, detach, dropout, elu, embedding, embedding_sum, empty, equal, exp, eye,
    flip, full, gather, gelu, gelu_tanh, grad, gradcheck, gradgradcheck, hessian_vector_product, index_add,
    index_select, layer_norm, linear, linear_scan, log, log_sigmoid, log_softmax, log_value, logsumexp, matmul, max,
    maximum, mean, mean_squared_error, min, minimum, nonzero, not_equal, one_hot, ones, pad, permute,
    positions_from_padding, pow, rand, randint, randn, relu, reshape, rms_norm, roll, rotary, scatter, scatter_add,
    select, set_threads, sigmoid, sign, silu, simd_target, sin, slice, softmax, softplus, sort, split, sqrt, squeeze,
    stack, sum, tanh, threads, topk, transpose, tril, triu, unsqueeze, version, where, zeros,
)  # fmt: skip
from ._custom_op import custom_op
from ._errors import Error, HeadlightWarning, InputError, NonFiniteError
from ._parts import Progress, Role, StepContext
from ._patterns import Patterns
from ._results import Analysis, Circuit, Run, Sweep, Table
from ._tasks import Task
from .nn._model import Model, load

__version__ = version()
f32, f64, i32 = DType.f32, DType.f64, DType.i32

__all__ = [
    "Analysis", "Batch", "Bf16Scope", "Circuit", "DType", "Error", "GradcheckResult", "HeadlightWarning", "InputError",
    "LossTerms", "Mask", "Model", "NoTape", "NonFiniteError", "Patterns", "Profiler", "Progress", "RandomScope", "Role",
    "Run", "StepContext", "Sweep", "Table", "Tape", "Task", "Tensor", "Tokenizer", "abs", "add_loss", "add_summed_loss",
    "arange", "argmax", "argsort", "attend", "attention", "attention_scores", "bf16_available", "blas_kernel",
    "broadcast_to", "cast", "circuit", "clamp", "clone", "concat", "contiguous", "conv1d", "cos", "count_targets",
    "cross_entropy", "cross_entropy_per_target", "cumprod", "cumsum", "custom_op", "describe", "detach", "dropout",
    "elu", "embedding", "embedding_sum", "empty", "equal", "evaluate", "exp", "export", "eye", "f32", "f64", "flip",
    "from_dlpack", "from_numpy", "full", "gather", "gelu", "gelu_tanh", "generate", "grad", "gradcheck",
    "gradgradcheck", "hessian_vector_product", "i32", "index_add", "index_select", "inspect", "layer_norm", "linear",
    "linear_scan", "load", "log", "log_sigmoid", "log_softmax", "log_value", "logsumexp", "matmul", "max", "maximum",
    "mean", "mean_squared_error", "min", "minimum", "nn", "nonzero", "not_equal", "one_hot", "ones", "optim", "pad",
    "permute", "positions_from_padding", "pow", "rand", "randint", "randn", "relu", "report", "reshape", "rms_norm",
    "roll", "rotary", "run_command", "scatter", "scatter_add", "select", "set_threads", "sigmoid", "sign", "silu",
    "simd_target", "sin", "slice", "softmax", "softplus", "sort", "split", "sqrt", "squeeze", "stack", "sum", "sweep",
    "tanh", "tensor", "threads", "topk", "train", "transpose", "tril", "triu", "unsqueeze", "version", "where", "zeros",
]  # fmt: skip
