"""PyTorch's side of ../layers.py. Answers each line of JSON on standard input with one on standard output.

It starts from a file that main.cpp saved, and says how far its own loss and gradients are from those in it.
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch_layers import FORMS, Loss, Problem


def read_tensors(path: str) -> dict[str, Tensor]:
    tensors = {}
    with open(path, "rb") as file:
        while header := file.readline().decode():
            name, sizes = header.split(" ", 1)
            shape = json.loads(sizes)
            values = bytearray(file.read(4 * math.prod(shape)))
            tensors[name] = torch.frombuffer(values, dtype=torch.float32).view(shape).clone()
    return tensors


def worst_error(actual: dict[str, Tensor], expected: dict[str, Tensor]) -> float:
    """The largest difference in any tensor, as a share of that tensor's largest magnitude. NaN if either has one."""
    if actual.keys() != expected.keys():
        return math.inf
    tiny = torch.finfo(torch.float32).tiny
    errors = [(actual[name] - each).abs().max() / each.abs().max().clamp(min=tiny) for name, each in expected.items()]
    return float(torch.stack(errors).max())


def median_seconds(step: Callable[[], None], total: float) -> float:
    for _ in range(2):
        step()
    times: list[float] = []
    while len(times) < 3 or sum(times) < total:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def train(form: Loss, file: str, heads: int, seconds: float) -> dict[str, float]:
    saved = read_tensors(file)
    expected = {name: saved.pop(name) for name in list(saved) if name == "loss" or name.endswith(".grad")}
    x, target = saved.pop("x").requires_grad_("x.grad" in expected), saved.pop("target")
    problem = Problem({name: weight.requires_grad_() for name, weight in saved.items()}, x, target, heads)

    loss = form(problem)
    loss.backward()
    gradients = {f"{name}.grad": each.grad for name, each in (saved | {"x": x}).items() if each.grad is not None}
    error = worst_error(gradients | {"loss": loss.detach()}, expected)

    optimizer = torch.optim.AdamW(problem.weights.values(), lr=1e-4, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        x.grad = None
        form(problem).backward()
        optimizer.step()

    return {"error": error, "step_ms": 1e3 * median_seconds(step, seconds)}


def train_fastest(layer: str, file: str, heads: int, seconds: float) -> dict[str, float]:
    results = [train(form, file, heads, seconds) for form in FORMS[layer]]
    return min(results, key=lambda result: result["step_ms"])


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "compare" in request:
            answer = {"error": worst_error(*map(read_tensors, request["compare"]))}
        else:
            answer = train_fastest(**request) if request else {}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
