"""What mypy must make of a user's code. It is checked against the stubs, and never run."""

from typing import Any, assert_type

import headlight as hl
import numpy as np


class Gate(hl.nn.Layer):
    def __init__(self, config: hl.nn.Config) -> None:
        super().__init__()
        self.up = hl.nn.Linear(config.d_model, config.d_model)

    def forward(self, x: hl.Tensor) -> hl.Tensor:
        return x * hl.sigmoid(self.up(x))


def runs() -> None:
    hl.nn.register_feed_forward("gate", Gate, {"width": (4, "help")})
    run = hl.train("induction", out="runs/toy", seed=1, feed_forward="gate")
    assert_type(run.analysis.heads_with_role("shift"), list[str])
    assert_type(hl.inspect(run).to_dict(), dict[str, Any])
    assert_type(hl.sweep(hl.Task(lambda rng: rng.integers(0, 4, 8), 4), vary={"seed": range(3)}), hl.Sweep)


def hooks(model: hl.Model) -> None:
    tokens = model.to_tokens(["a", "b"], bos=True)
    with model.edit("hook_z", lambda z: z * 0):
        _, cache = model.run_with_cache(tokens, names=["hook_pattern"])
    assert_type(cache["pattern", 1], hl.Tensor)
    assert_type(model(np.asarray(tokens)), hl.Tensor)
    assert_type(hl.generate(model, "text"), str)


def tensors() -> None:
    w = hl.tensor(np.ones((3, 2)), requires_grad=True)
    with hl.Tape() as tape:
        tape.backward(hl.sum(hl.tanh(2 * w @ w.T), axis=(0, 1)))
    assert_type(w.grad, hl.Tensor | None)
    assert_type((w > 0)[0] & (w < 1).any(0), hl.Mask)
    assert_type(hl.optim.AdamW([w], 1e-3).step(max_norm=1), float)
