"""Each of Headlight's hook points has its name, its shape and its values in TransformerLens."""

import h5py
import numpy as np
import pytest
import torch
from common import ids, run
from transformer_lens import TransformerBridge
from transformers import AutoTokenizer

LLAMA = ["--kv-heads", "2", "--activation", "swiglu", "--norm", "rms"]
FAMILIES = {
    "gpt2": (["--positions", "learned"], 23),
    "llama": (LLAMA, 24),
    "qwen3": ([*LLAMA, "--qk-norm"], 28),
}
TOKENS = [0, 5, 9]


def dumped(folder, *flags):
    run("inspect", folder / "run", "--tokens", ids(TOKENS), "--dump", folder / "dump.h5", *flags)
    with h5py.File(folder / "dump.h5") as dump:
        return {name: dump[name][:] for name in dump if "hook_" in name}


def compare(ours, lens):
    _, cache = lens.run_with_cache(torch.tensor([TOKENS]))
    for name, values in ours.items():
        assert values.shape == cache[name].shape, name
        visible = np.isfinite(values)  # they write another number for a masked score
        np.testing.assert_allclose(values[visible], cache[name].numpy()[visible], atol=1e-4, err_msg=name)


@pytest.mark.parametrize("family", FAMILIES)
def test_hook_points(family, gpt2, tmp_path):
    flags, count = FAMILIES[family]
    sizes = ["--layers", 1, "--d-model", 24, "--heads", 4, "--d-ff", 20, "--context", 16]
    # A few steps move the gains off 1, which tells hook_normalized from a norm's output.
    run("train", "--out", tmp_path / "run", "--steps", 20, "--warmup", 0, "--lr", 0.01, *sizes, *flags)
    run("export", tmp_path / "run", "--out", tmp_path / "exported")
    unused = AutoTokenizer.from_pretrained(gpt2)
    lens = TransformerBridge.boot_transformers(str(tmp_path / "exported"), device="cpu", tokenizer=unused)

    ours = dumped(tmp_path)
    assert len(ours) == count
    lens.set_use_attn_result(True)
    lens.set_use_hook_mlp_in(True)
    compare(ours, lens)

    # Both sides keep the copies for each head only on request, and they offer one kind at a time.
    for switch, hooks in [
        (lens.set_use_attn_in, ["hook_attn_in"]),
        (lens.set_use_split_qkv_input, ["hook_q_input", "hook_k_input", "hook_v_input"]),
    ]:
        ours = dumped(tmp_path, "--hooks", ",".join(hooks))
        assert len(ours) == len(hooks)
        switch(True)
        compare(ours, lens)
        switch(False)
