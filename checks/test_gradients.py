"""A Hessian-vector product of the induction toy matches PyTorch's in f64."""

import importlib.util
import subprocess

import torch
from common import BINARY, ROOT
from safetensors.torch import load_file, save_file
from torch.nn.attention import SDPBackend, sdpa_kernel


def toy_in_pytorch():
    """The model of the stored references, at the toy's full size."""
    spec = importlib.util.spec_from_file_location("reference", ROOT / "tests/optim/reference/make.py")
    assert spec and spec.loader
    reference = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reference)
    vars(reference).update(VOCAB=64, CONTEXT=64, WIDTH=64)
    return reference.Transformer(reference.Config(d_head=16, d_ff=256)).double()


def test_hessian_vector_product(tmp_path):
    torch.manual_seed(0)
    model = toy_in_pytorch()
    weights = dict(model.named_parameters())
    for weight in weights.values():
        weight.data += 0.1 * torch.randn_like(weight)
    vector = {name: torch.randn_like(weight) for name, weight in weights.items()}
    tokens = torch.randint(64, (3, 64))
    targets = torch.randint(64, (3, 64))
    targets[:, :5] = -1

    with sdpa_kernel(SDPBackend.MATH):  # the fused kernel has no second derivative
        loss = torch.nn.functional.cross_entropy(model(tokens).transpose(1, 2), targets, ignore_index=-1)
    slopes = torch.autograd.grad(loss, list(weights.values()), create_graph=True)
    expected = torch.autograd.grad(slopes, list(weights.values()), list(vector.values()))

    given = {"tokens": tokens.int(), "targets": targets.int()}
    given |= {f"weight.{name}": weight.detach() for name, weight in weights.items()}
    given |= {f"vector.{name}": part for name, part in vector.items()}
    save_file(given, tmp_path / "in.safetensors")
    program = BINARY.parent / "tests" / "hessian_product"
    subprocess.check_call([program, tmp_path / "in.safetensors", tmp_path / "out.safetensors"])
    ours = load_file(tmp_path / "out.safetensors")

    assert ours.keys() == weights.keys()
    for name, part in zip(weights, expected, strict=True):
        assert ours[name].dtype == torch.float64
        assert (ours[name] - part).abs().max() < 1e-11 * part.abs().max(), name
