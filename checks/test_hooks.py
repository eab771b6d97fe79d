"""Each of Headlight's hook points has its name, its shape and its values in TransformerLens."""

import h5py
import numpy as np
import pytest
import torch
from common import ids, run
from transformer_lens import TransformerBridge
from transformers import AutoTokenizer

FAMILIES = {
    "gpt2": (["--positions", "learned"], 16),
    "llama": (["--kv-heads", "2", "--activation", "swiglu", "--norm", "rms"], 17),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_hook_points(family, gpt2, tmp_path):
    flags, count = FAMILIES[family]
    tokens = [0, 5, 9]
    sizes = ["--layers", 1, "--d-model", 24, "--heads", 4, "--d-ff", 20, "--context", 16]
    run("train", "--out", tmp_path / "run", "--steps", 0, *sizes, *flags)
    run("inspect", tmp_path / "run", "--tokens", ids(tokens), "--dump", tmp_path / "dump.h5")
    with h5py.File(tmp_path / "dump.h5") as dump:
        ours = {name: dump[name][:] for name in dump if "hook_" in name}
    assert len(ours) == count

    run("export", tmp_path / "run", "--out", tmp_path / "exported")
    unused = AutoTokenizer.from_pretrained(gpt2)
    lens = TransformerBridge.boot_transformers(str(tmp_path / "exported"), device="cpu", tokenizer=unused)
    lens.set_use_attn_result(True)
    _, cache = lens.run_with_cache(torch.tensor([tokens]))
    for name, values in ours.items():
        assert values.shape == cache[name].shape, name
        visible = np.isfinite(values)  # they write another number for a masked score
        np.testing.assert_allclose(values[visible], cache[name].numpy()[visible], atol=1e-4, err_msg=name)
