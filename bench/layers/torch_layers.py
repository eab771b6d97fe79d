"""The layers of layers.cpp in PyTorch, in eager mode. Each function gives the loss."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Problem(NamedTuple):
    weights: dict[str, Tensor]
    x: Tensor
    target: Tensor
    heads: int


Loss = Callable[[Problem], Tensor]


def mixture_of_experts(problem: Problem) -> Tensor:
    w, x, target, _ = problem
    count = len(w["router"])
    scores = F.linear(x, w["router"])
    best, chosen = scores.topk(2)
    load = F.one_hot(chosen, count).float().mean((1, 2))
    imbalance = (load * scores.softmax(-1).mean(1)).sum(1).mean() * count

    tokens = x.flatten(0, 1)
    order = chosen.flatten().argsort(stable=True)
    routed = order // 2
    shares = tokens.index_select(0, routed).split(chosen.flatten().bincount(minlength=count).tolist())
    outputs = [
        F.linear(F.gelu(F.linear(share, w[f"experts.{i}.up.weight"])), w[f"experts.{i}.down.weight"])
        for i, share in enumerate(shares)
    ]
    gates = best.softmax(-1).view(-1, 1).index_select(0, order)
    y = torch.zeros_like(tokens).index_add_(0, routed, gates * torch.cat(outputs))
    return F.mse_loss(y.view_as(x), target) + 0.01 * imbalance


def gated_linear_attention(problem: Problem) -> Tensor:
    w, x, target, heads = problem
    chunk = 32
    packed = F.linear(x, w["project_in"]).view(len(x), -1, chunk, 4, heads, x.shape[2] // heads)
    q, k, v, gate = (part.transpose(2, 3).contiguous() for part in packed.unbind(3))
    decay = (F.logsigmoid(gate) / 16).cumsum(3).exp()
    queries, keys = q * decay, (k / decay).mT

    state = x.new_zeros(len(x), heads, v.shape[-1], v.shape[-1])
    earlier = [state]
    for chunk_decay, update in zip(decay[..., -1, :, None].unbind(1)[:-1], (keys @ v).unbind(1), strict=False):
        state = chunk_decay * (state + update)
        earlier.append(state)

    z = (queries @ keys).tril_() @ v + queries @ torch.stack(earlier, 1)
    z = F.rms_norm(z, z.shape[-1:], eps=1e-5)
    return F.mse_loss(F.linear(z.transpose(2, 3).reshape_as(x), w["project_out"]), target)


@functools.cache
def causal_bias(context: int) -> Tensor:
    return torch.full((context, context), -math.inf).triu(1) - math.log(context)


def sigmoid_attention(problem: Problem) -> Tensor:
    w, x, target, heads = problem
    packed = F.linear(x, w["project_in"]).unflatten(-1, (3, heads, -1))
    q, k, v = (part.transpose(1, 2).flatten(0, 1) for part in packed.unbind(2))
    pattern = torch.baddbmm(causal_bias(x.shape[1]), q, k.mT, alpha=q.shape[-1] ** -0.5).sigmoid_()
    z = (pattern @ v).unflatten(0, (-1, heads)).transpose(1, 2).reshape_as(x)
    return F.mse_loss(F.linear(z, w["project_out"]), target)


def short_convolution(problem: Problem) -> Tensor:
    """As a sum of shifted streams, which is faster than F.conv1d."""
    w, x, target, _ = problem
    filters = w["filters"][:, 0].T.contiguous()
    padded = F.pad(F.linear(x, w["project_in"]), (0, 0, len(filters) - 1, 0))
    mixed = w["bias"]
    for tap, weights in enumerate(filters):
        mixed = torch.addcmul(mixed, padded[:, tap : tap + x.shape[1]], weights)
    return F.mse_loss(F.linear(F.silu(mixed), w["project_out"]), target)


def sparse_autoencoder(problem: Problem, dense_decoder: bool) -> Tensor:
    w, x, _, _ = problem
    tokens = x.flatten(0, 1)
    matches = F.linear(tokens - w["center"], w["encoder"], w["encoder_bias"])
    values, features = matches.topk(16, sorted=False)
    if dense_decoder:
        decoded = torch.zeros_like(matches).scatter_(-1, features, values.relu()) @ w["dictionary"]
    else:
        decoded = F.embedding_bag(features, w["dictionary"], per_sample_weights=values.relu(), mode="sum")
    return F.mse_loss(decoded + w["center"], tokens)


# A layer has several forms where the fastest depends on the size.
FORMS: dict[str, list[Loss]] = {
    "mixture_of_experts": [mixture_of_experts],
    "gated_linear_attention": [gated_linear_attention],
    "sigmoid_attention": [sigmoid_attention],
    "short_convolution": [short_convolution],
    "sparse_autoencoder": [functools.partial(sparse_autoencoder, dense_decoder=dense) for dense in (False, True)],
}
