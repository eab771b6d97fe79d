"""What a PyTorch user would write for each row of tests/autograd/op_table.cpp, and the inputs to time it on."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F

Shape = tuple[int, ...]
Function = Callable[..., Any]
Tensor = Any

EXEMPT = {
    "broadcast_to": "its shape is fixed and tiny; 'broadcast_to a new axis' stands for it",
    "linear_scan along 1": "PyTorch has no such op, and a Python loop would flatter Headlight",
    "linear_scan along -1": "PyTorch has no such op, and a Python loop would flatter Headlight",
}


@dataclass(frozen=True)
class Size:
    batch: int
    length: int
    width: int
    heads: int
    product_batch: int  # products and attention do far more work on each element

    @property
    def cube(self) -> Shape:
        return (self.batch, self.length, self.width)


SIZES = {"toy": Size(32, 64, 64, heads=4, product_batch=32), "large": Size(16, 256, 384, heads=6, product_batch=4)}


@dataclass(frozen=True)
class Twin:
    function: Function
    inputs: Callable[[], list[Tensor]]
    broadcasts: dict[str, Callable[[], list[Tensor]]] = field(default_factory=dict)
    transposes: bool = True  # whether it is also timed with an input's last two axes swapped in memory
    is_random: bool = False


Twins = dict[str, Twin]


@functools.cache
def noise() -> Tensor:
    return torch.randn(1 << 23, generator=torch.Generator().manual_seed(0))


def real(*shape: int) -> Tensor:
    count = math.prod(shape)
    start = int(torch.randint(len(noise()) - count, ()))
    return noise()[start : start + count].reshape(shape).clone()


def positive(*shape: int) -> Tensor:
    return real(*shape).abs_().add_(0.5)


def flags(*shape: int) -> Tensor:
    return real(*shape) > 0


def one(function: Function, shape: Shape, draw: Function = real) -> Twin:
    return Twin(function, lambda: [draw(*shape)])


def pair(function: Function, size: Size, first: Function = real, second: Function = real) -> Twin:
    b, t, d = size.cube
    squares = b * t * d // 256
    return Twin(
        function,
        lambda: [first(b, t, d), second(b, t, d)],
        {
            "row": lambda: [first(b, t, d), second(d)],
            "column": lambda: [first(b, t, d), second(b, t, 1)],
            "outer": lambda: [first(squares, 16, 1), second(squares, 1, 16)],
        },
    )


def binary(size: Size) -> Twins:
    _, t, d = cube = size.cube

    def integers(*shape: int) -> Tensor:
        return (real(*shape) * 9).int()

    def masked(function: Function, operands: int) -> Twin:
        return Twin(
            function,
            lambda: [flags(*cube), *(real(*cube) for _ in range(operands))],
            {"mask": lambda: [flags(t, d), *(real(*cube) for _ in range(operands))]},
        )

    twins = {
        "add": pair(operator.add, size),
        "subtract": pair(operator.sub, size),
        "multiply": pair(operator.mul, size),
        "divide": pair(operator.truediv, size, second=positive),
        "maximum": pair(torch.maximum, size),
        "minimum": pair(torch.minimum, size),
        "add, subtract and multiply integers": pair(lambda x, y: (x + y) * x - y * 2, size, integers, integers),
        "where": masked(torch.where, 2),
        "where with a number": masked(lambda c, x: torch.where(c, x, -2.5), 1),
        "where with a number first": masked(lambda c, x: torch.where(c, -2.5, x), 1),
        "where with two numbers": one(lambda c: torch.where(c, 3, -2), cube, flags),
    }
    comparisons = {
        "less": operator.lt,
        "less_equal": operator.le,
        "greater": operator.gt,
        "greater_equal": operator.ge,
        "equal": operator.eq,
        "not_equal": operator.ne,
    }
    for name, compare in comparisons.items():
        twins[name] = pair(compare, size)
        twins[f"{name} with a number"] = one(lambda x, compare=compare: compare(x, 1), cube)
    return twins


def unary(size: Size) -> Twins:
    of_reals: dict[str, Function] = {
        "add a number": lambda x: 2.5 + (x + 1),
        "subtract with numbers": lambda x: 2.5 - (x - 1),
        "multiply by a number": lambda x: 2.5 * (x * 3),
        "negate": torch.neg,
        "clone": lambda x: x.clone(memory_format=torch.contiguous_format),
        "contiguous": lambda x: x.contiguous(),
        "cast": lambda x: x.double().float(),
        "abs": torch.abs,
        "relu": torch.relu,
        "sign": torch.sign,
        "clamp": lambda x: x.clamp(-1, 2),
        "clamp from below": lambda x: x.clamp(min=1),
        "exp": torch.exp,
        "pow 2": lambda x: x.pow(2),
        "pow 3": lambda x: x.pow(3),
        "sin": torch.sin,
        "cos": torch.cos,
        "tanh": torch.tanh,
        "sigmoid": torch.sigmoid,
        "silu": F.silu,
        "softplus": F.softplus,
        "softplus with beta and a threshold": lambda x: F.softplus(x, 2, 4),
        "log_sigmoid": F.logsigmoid,
        "elu": lambda x: F.elu(x, 1.5),
        "gelu": F.gelu,
        "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    }
    of_positives: dict[str, Function] = {
        "divide with numbers": lambda x: 2.5 / (x / 3),
        "log": torch.log,
        "sqrt": torch.sqrt,
        "pow -2": lambda x: x.pow(-2),
        "pow -1.5": lambda x: x.pow(-1.5),
    }
    return {
        **{name: one(function, size.cube) for name, function in of_reals.items()},
        **{name: one(function, size.cube, positive) for name, function in of_positives.items()},
        "dropout": Twin(lambda x: F.dropout(x, 0.25), lambda: [real(*size.cube)], is_random=True),
    }


def reductions(size: Size) -> Twins:
    functions: dict[str, Function] = {
        "sum": torch.sum,
        "mean": torch.mean,
        "max": torch.max,
        "min": torch.min,
        "sum over two axes": lambda x: x.sum((0, 2)),
        "mean over two axes": lambda x: x.mean((-1, 1), True),
    }
    along: dict[str, Function] = {
        "sum": torch.sum,
        "mean": torch.mean,
        "max": lambda x, **axis: x.max(**axis).values,
        "min": lambda x, **axis: x.min(**axis).values,
        "argmax": torch.argmax,
        "logsumexp": torch.logsumexp,
    }
    for name, function in along.items():
        for axis in (0, 1, -1):
            functions[f"{name} along {axis}"] = functools.partial(function, dim=axis, keepdim=axis == 1)
    for function in (torch.softmax, torch.log_softmax, torch.cumsum):
        for axis in (1, -1):
            functions[f"{function.__name__} along {axis}"] = functools.partial(function, dim=axis)
    twins = {name: one(function, size.cube) for name, function in functions.items()}
    for axis in (1, -1):  # factors near 1 keep the products clear of denormals
        product = functools.partial(torch.cumprod, dim=axis)
        twins[f"cumprod along {axis}"] = one(product, size.cube, lambda *shape: 1 + real(*shape) / 100)
    return twins


def rearrangements(size: Size) -> Twins:
    b, t, d = cube = size.cube

    def outer_parts(x: Tensor) -> Tensor:
        first, _, last = x.split([2, d - 4, 2], -1)
        return first * last

    functions: dict[str, Function] = {
        "transpose": lambda x: x.transpose(-2, -1),
        "permute": lambda x: x.permute(2, 0, 1),
        "slice": lambda x: x[:, 1:-1],
        "select": lambda x: x.select(-1, 4),
        "unsqueeze": lambda x: x.unsqueeze(-2),
        "split with a part unused": outer_parts,
        "pad": lambda x: F.pad(x, (2, 3, -1, 2), value=1.5),
        "flip": lambda x: x.flip(1),
        "flip along every axis": lambda x: x.flip(0, -1, 1),
        "roll": lambda x: x.roll(-13, 1),
        "roll as if flat": lambda x: x.roll(-13),
        "tril": lambda x: x.tril(-1),
        "triu": torch.triu,
    }
    return {
        **{name: one(function, cube) for name, function in functions.items()},
        "reshape": one(lambda x: x.reshape(-1, 3), (b, t, d // 3 * 3)),
        "broadcast_to a new axis": one(lambda x: x.broadcast_to(3, *x.shape), (b * t, d)),
        "concat": Twin(lambda *parts: torch.cat(parts, 1), lambda: [real(*cube), real(*cube)]),
        "stack": Twin(lambda *parts: torch.stack(parts, 1), lambda: [real(b * t, d), real(b * t, d)]),
    }


def indexing(size: Size) -> Twins:
    b, t, d = cube = size.cube

    def distinct() -> Tensor:  # along axis 1, since PyTorch leaves open which of two writes lasts
        return (torch.randperm(t)[:, None] + torch.randint(t, (b, 1, d))) % t

    twins = {
        "gather": Twin(
            lambda x, i: x.gather(1, i.expand(cube)),
            lambda: [real(*cube), torch.randint(t, cube)],
            {"column": lambda: [real(*cube), torch.randint(t, (b, t, 1))]},
        ),
        "embedding": Twin(lambda w, i: F.embedding(i, w), lambda: [real(4 * t, d), torch.randint(4 * t, (b, t))]),
        "embedding_sum": Twin(
            lambda w, i, s: F.embedding_bag(i, w, per_sample_weights=s, mode="sum"),
            lambda: [real(4 * t, d), torch.randint(4 * t, (b * t, 8)), real(b * t, 8)],
        ),
        "scatter": Twin(lambda x, i, s: x.scatter(1, i, s), lambda: [real(*cube), distinct(), real(*cube)]),
        "scatter_add": Twin(
            lambda x, i, s: x.scatter_add(1, i, s), lambda: [real(*cube), torch.randint(t, cube), real(*cube)]
        ),
        "scatter a number": Twin(
            lambda x, i: x.scatter(-1, i, 2.5), lambda: [real(*cube), torch.randint(d, (b, t, d // 8))]
        ),
        "nonzero": one(torch.nonzero, (b * t, d), flags),
        "one_hot": Twin(lambda i: F.one_hot(i, 5), lambda: [torch.randint(5, (b * t, d // 5))]),
    }

    def add_slices(axis: int) -> None:
        def selection() -> list[Tensor]:
            return [real(*cube), torch.randint(cube[axis], (cube[axis],))]

        twins[f"index_select along {axis}"] = Twin(lambda x, i: x.index_select(axis, i), selection)
        twins[f"index_add along {axis}"] = Twin(
            lambda x, i, s: x.index_add(axis, i, s), lambda: [*selection(), real(*cube)]
        )

    for axis in (0, 1, -1):
        add_slices(axis)
    return twins


def sorting(size: Size) -> Twins:
    shape = (size.product_batch, size.length, size.width)

    def rows(axis: int, descending: bool, suffix: str) -> Twins:
        return {
            f"argsort {suffix}": one(lambda x: x.argsort(dim=axis, descending=descending, stable=True), shape),
            f"sort {suffix}": one(lambda x: x.sort(dim=axis, descending=descending, stable=True).values, shape),
            f"topk {suffix}": one(lambda x: x.topk(3, axis, descending).values, shape),
            f"topk indices {suffix}": one(lambda x: x.topk(3, axis, descending).indices, shape),
        }

    return rows(1, False, "ascending along 1") | rows(-1, True, "descending along -1")


def products(size: Size) -> Twins:
    b, t, d, h = size.product_batch, size.length, size.width, size.heads
    return {
        "matmul": Twin(
            torch.matmul,
            lambda: [real(b, h, t, d // h), real(b, h, d // h, t)],
            {"matrix": lambda: [real(b, t, d), real(d, d)]},
        ),
        "linear": Twin(F.linear, lambda: [real(b, t, d), real(d, d)]),
        "linear with a bias": Twin(F.linear, lambda: [real(b, t, d), real(d, d), real(d)]),
        "conv1d": Twin(F.conv1d, lambda: [real(b, d, t), real(d, d, 3)]),
        "conv1d with a bias, a stride, padding, dilation and groups": Twin(
            functools.partial(F.conv1d, stride=3, padding=4, dilation=2, groups=2),
            lambda: [real(b, d, t), real(d, d // 2, 5), real(d)],
        ),
        "conv1d causal and depthwise": Twin(
            lambda x, w: F.conv1d(F.pad(x, (6, 0)), w, dilation=2, groups=d), lambda: [real(b, d, t), real(d, 1, 4)]
        ),
    }


def norms(size: Size) -> Twins:
    def row(norm: Function, vectors: int) -> Twin:
        return Twin(
            lambda x, *rest: norm(x, (size.width,), *rest, eps=1e-5),
            lambda: [real(*size.cube), *(real(size.width) for _ in range(vectors))],
        )

    return {
        "layer_norm": row(F.layer_norm, 0),
        "layer_norm with a gain": row(F.layer_norm, 1),
        "layer_norm with a gain and a bias": row(F.layer_norm, 2),
        "rms_norm": row(F.rms_norm, 0),
        "rms_norm with a gain": row(F.rms_norm, 1),
    }


def rotary(size: Size) -> Twins:
    b, t, d_head = size.batch, size.length, size.width // size.heads
    shape = (b, t, size.heads, d_head)

    def table(base: float, dims: int, first: int) -> tuple[Tensor, Tensor]:  # made once, as a model would
        rates = base ** -(torch.arange(dims // 2).double() / (dims // 2))
        angles = (first + torch.arange(t))[:, None, None] * rates
        return angles.cos().float(), angles.sin().float()

    def turn(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        half = cos.size(-1)
        first, second, rest = x.split([half, half, d_head - 2 * half], -1)
        return torch.cat([first * cos - second * sin, second * cos + first * sin, rest], -1)

    whole, part, later = table(10000, d_head, 0), table(500, 6, 11), table(10000, d_head, 4)
    return {
        "rotary": one(lambda x: turn(x, *whole), shape),
        "rotary on a part, later": one(lambda x: turn(x, *part), shape),
        "rotary at given positions": Twin(
            lambda x, at: turn(x, later[0][at], later[1][at]), lambda: [real(*shape), torch.randint(t, (b, t))]
        ),
    }


def losses(size: Size) -> Twins:
    rows, classes = size.batch * size.length, size.width

    def hard(**options: Any) -> Twin:
        loss = functools.partial(F.cross_entropy, **options)
        return Twin(loss, lambda: [real(rows, classes), torch.randint(classes, (rows,))])

    def soft(**options: Any) -> Twin:
        loss = functools.partial(F.cross_entropy, **options)
        return Twin(loss, lambda: [real(rows, classes), real(rows, classes).softmax(-1)])

    return {
        "cross_entropy": hard(),
        "cross_entropy per target": hard(reduction="none"),
        "cross_entropy per target, with label smoothing": hard(reduction="none", label_smoothing=0.25),
        "cross_entropy with soft targets": soft(),
        "cross_entropy with smoothed soft targets": soft(label_smoothing=0.25),
        "mean_squared_error": Twin(F.mse_loss, lambda: [real(*size.cube), real(*size.cube)]),
    }


def attention(size: Size) -> Twins:
    b, t, h, d_head = size.product_batch, size.length, size.heads, size.width // size.heads
    future = torch.ones(t, t, dtype=torch.bool).triu(1)
    outside_window = future | torch.ones(t, t, dtype=torch.bool).tril(-3)

    def heads(count: int) -> list[Tensor]:
        return [real(b, t, h, d_head) for _ in range(count)]

    def fused(*qkv: Tensor, **options: Any) -> Tensor:
        return F.scaled_dot_product_attention(*(x.transpose(1, 2) for x in qkv), **options).transpose(1, 2)

    def scores(q: Tensor, k: Tensor) -> Tensor:
        return (q.transpose(1, 2) * d_head**-0.5) @ k.permute(0, 2, 3, 1)

    def attend(pattern: Tensor, v: Tensor) -> Tensor:
        return (pattern @ v.transpose(1, 2)).transpose(1, 2)

    def masked(q: Tensor, k: Tensor, v: Tensor, padding: Tensor, bias: Tensor) -> Tensor:
        return fused(q, k, v, attn_mask=bias.masked_fill(future | ~padding[:, None, None], -math.inf), scale=0.3)

    def windowed(q: Tensor, k: Tensor, v: Tensor, sink: Tensor) -> Tensor:
        capped = (0.5 * torch.tanh(scores(q, k) * 2)).masked_fill(outside_window, -math.inf)
        return attend(torch.cat([capped, sink[:, None, None].expand(b, h, t, 1)], -1).softmax(-1)[..., :t], v)

    def finite_scores(q: Tensor, k: Tensor) -> Tensor:
        causal = scores(q, k).masked_fill(future, -math.inf)
        return torch.where(causal != -math.inf, causal, 9)

    def padding() -> Tensor:
        return torch.arange(t) < torch.randint(t // 2, t, (b, 1))

    # Nobody keeps a head's features apart in memory, and PyTorch would leave its fused kernel for it.
    row = functools.partial(Twin, transposes=False)
    return {
        "attention causal": row(functools.partial(fused, is_causal=True), lambda: heads(3)),
        "attention bidirectional": row(fused, lambda: heads(3)),
        "attention with padding, a bias and a scale": row(masked, lambda: [*heads(3), padding(), real(h, t, t)]),
        "attention with a window, a sink, a cap and wider values": row(windowed, lambda: [*heads(3), real(h)]),
        "attention_scores": row(finite_scores, lambda: heads(2)),
        "attend": Twin(attend, lambda: [real(b, h, t, t), *heads(1)]),
    }


def twins_at(size: Size) -> Twins:
    groups = (binary, unary, reductions, rearrangements, indexing, sorting, products, norms, rotary, losses, attention)
    return {name: twin for group in groups for name, twin in group(size).items()}
