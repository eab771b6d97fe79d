"""Writes the reference files beside this script, for pytorch_test.cpp. Needs torch and safetensors.

PyTorch computes in float64 from float32 weights, so the tests measure Headlight's rounding alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

VOCAB, CONTEXT, WIDTH, HEADS, LAYERS, BATCH, STEPS = 11, 7, 16, 4, 2, 3, 10


@dataclass
class Config:
    kv_heads: int = HEADS
    d_head: int = WIDTH // HEADS
    d_ff: int = 10
    causal: bool = True
    tied: bool = False
    positions: str = "rotary"
    rotary_base: float = 10000
    rotary_dims: int = 0
    activation: str = "gelu"
    layout: str = "pre_norm"
    rms: bool = False
    bias: bool = False


CONFIGS = {
    "toy": Config(),
    "gpt2": Config(tied=True, positions="learned", activation="gelu_tanh", bias=True),
    "llama": Config(kv_heads=2, d_head=6, rotary_base=500, activation="swiglu", rms=True),
    "neox": Config(kv_heads=1, d_head=6, rotary_dims=4, activation="silu", layout="parallel"),
    "encoder": Config(causal=False, positions="sinusoidal", activation="relu", layout="post_norm"),
    "attention_only": Config(d_ff=0, positions="none"),
}

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "relu": functional.relu,
    "silu": functional.silu,
}


def angles(features: int, base: float) -> Tensor:
    """[position, features / 2]"""
    return torch.outer(torch.arange(CONTEXT).double(), base ** (-torch.arange(0, features, 2).double() / features))


def make_norm(config: Config) -> nn.Module:
    return nn.RMSNorm(WIDTH, eps=1e-5) if config.rms else nn.LayerNorm(WIDTH)


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.qkv = nn.Linear(WIDTH, (HEADS + 2 * config.kv_heads) * config.d_head, config.bias)
        self.out = nn.Linear(HEADS * config.d_head, WIDTH, config.bias)

    def rotate(self, x: Tensor) -> Tensor:
        dims = self.config.rotary_dims or self.config.d_head
        pairs = torch.complex(x[..., : dims // 2], x[..., dims // 2 : dims])
        turned = pairs * torch.exp(1j * angles(dims, self.config.rotary_base))
        return torch.cat([turned.real, turned.imag, x[..., dims:]], -1)

    def forward(self, x: Tensor) -> Tensor:
        config = self.config
        heads = self.qkv(x).unflatten(-1, (-1, config.d_head)).transpose(1, 2)
        q, k, v = heads.split([HEADS, config.kv_heads, config.kv_heads], 1)
        if config.positions == "rotary":
            q, k = self.rotate(q), self.rotate(k)
        z = functional.scaled_dot_product_attention(q, k, v, is_causal=config.causal, enable_gqa=True)
        output: Tensor = self.out(z.transpose(1, 2).flatten(2))
        return output


class FeedForward(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.activation = config.activation
        if self.activation == "swiglu":
            self.gate = nn.Linear(WIDTH, config.d_ff, config.bias)
        self.up = nn.Linear(WIDTH, config.d_ff, config.bias)
        self.down = nn.Linear(config.d_ff, WIDTH, config.bias)

    def forward(self, x: Tensor) -> Tensor:
        if self.activation == "swiglu":
            hidden = functional.silu(self.gate(x)) * self.up(x)
        else:
            hidden = ACTIVATIONS[self.activation](self.up(x))
        output: Tensor = self.down(hidden)
        return output


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.ln1, self.attn = make_norm(config), Attention(config)
        if config.d_ff:
            self.ln2, self.mlp = make_norm(config), FeedForward(config)

    def forward(self, x: Tensor) -> Tensor:
        if self.config.layout == "post_norm":
            x = self.ln1(x + self.attn(x))
            x = self.ln2(x + self.mlp(x))
        elif self.config.layout == "parallel":
            x = x + self.attn(self.ln1(x)) + self.mlp(self.ln2(x))
        else:
            x = x + self.attn(self.ln1(x))
            if self.config.d_ff:
                x = x + self.mlp(self.ln2(x))
        return x


class Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embed = nn.Embedding(VOCAB, WIDTH)
        if config.positions == "learned":
            self.pos_embed = nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.Sequential(*(Block(config) for _ in range(LAYERS)))
        self.ln_final = make_norm(config)
        self.unembed = nn.Linear(WIDTH, VOCAB, bias=False)
        if config.tied:
            self.unembed.weight = self.embed.weight

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embed(tokens)
        if self.config.positions == "learned":
            x = x + self.pos_embed.weight
        if self.config.positions == "sinusoidal":
            phase = angles(WIDTH, 10000)
            x = x + torch.stack([phase.sin(), phase.cos()], -1).flatten(1)
        logits: Tensor = self.unembed(self.ln_final(self.blocks(x)))
        return logits


def snapshot(x: Tensor | None) -> Tensor:
    assert x is not None
    return x.detach().to(torch.float32 if x.is_floating_point() else torch.int32, copy=True)


def model_reference(config: Config) -> dict[str, Tensor]:
    model = Transformer(config).double()
    parameters = dict(model.named_parameters())
    for name, parameter in parameters.items():
        is_gain = parameter.dim() == 1 and name.endswith("weight")
        parameter.data.copy_(torch.randn(parameter.shape) * 0.3 + is_gain)
    tokens = torch.randint(VOCAB, (STEPS, BATCH, CONTEXT))
    targets = torch.randint(-1, VOCAB, (STEPS, BATCH, CONTEXT))
    saved = {"tokens": snapshot(tokens), "targets": snapshot(targets)}
    saved |= {f"initial.{name}": snapshot(p) for name, p in parameters.items()}

    groups = [
        {"params": [p for p in parameters.values() if p.dim() > 1]},
        {"params": [p for p in parameters.values() if p.dim() == 1], "weight_decay": 0},
    ]
    # A key bias has a true gradient of 0, and the usual epsilon would turn its rounding noise into steps.
    optimizer = torch.optim.AdamW(groups, 3e-3, (0.9, 0.98), 1e-5 if config.bias else 1e-8, 0.1)
    losses, norms = [], []
    for step in range(STEPS):
        optimizer.zero_grad()
        logits = model(tokens[step])
        losses.append(functional.cross_entropy(logits.transpose(1, 2), targets[step], ignore_index=-1))
        torch.autograd.backward(losses[-1])
        if step == 0:
            saved["logits"] = snapshot(logits)
            saved |= {f"gradient.{name}": snapshot(p.grad) for name, p in parameters.items()}
        norms.append(nn.utils.clip_grad_norm_(model.parameters(), 1))
        optimizer.step()
    saved |= {"losses": snapshot(torch.stack(losses)), "norms": snapshot(torch.stack(norms))}
    return saved | {f"final.{name}": snapshot(p) for name, p in parameters.items()}


def optimizer_reference() -> dict[str, Tensor]:
    makers: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
        "adam": torch.optim.Adam,
        "adam_tuned": lambda p: torch.optim.Adam(p, 0.05, (0.8, 0.9), 0.01, 0.3),
        "adamw": torch.optim.AdamW,
        "adamw_tuned": lambda p: torch.optim.AdamW(p, 0.05, (0.8, 0.9), 0.01, 0.3),
        "sgd": lambda p: torch.optim.SGD(p, 0.01),
        "sgd_momentum": lambda p: torch.optim.SGD(p, 0.05, momentum=0.9, weight_decay=0.3),
        "sgd_nesterov": lambda p: torch.optim.SGD(p, 0.05, momentum=0.9, nesterov=True),
    }
    saved = {"initial": torch.randn(37) * 0.1, "gradients": torch.randn(STEPS, 37) * torch.logspace(-9, 0, 37)}
    for name, make in makers.items():
        parameter = saved["initial"].double().requires_grad_()
        optimizer = make([parameter])
        for gradient in saved["gradients"]:
            parameter.grad = gradient.double()
            optimizer.step()
        saved[name] = snapshot(parameter)
    return saved


def main() -> None:
    folder = Path(__file__).parent
    torch.manual_seed(0)
    save_file(optimizer_reference(), folder / "optimizers.safetensors")
    for name, config in CONFIGS.items():
        save_file(model_reference(config), folder / f"{name}.safetensors")


if __name__ == "__main__":
    main()
