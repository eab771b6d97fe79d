"""On GPT-2, the Python package's cache and edited passes have TransformerLens's values."""

import headlight as hl
import numpy as np
import pytest
import torch
from transformer_lens import TransformerBridge

PROMPT = "When Mary and John went to the park, John gave the ball to"
TEXTS = [PROMPT, "Hello", "Mr Ash met Mr Ash."]
LAYERS = 12
FOR_EACH_HEAD = {
    "set_use_attn_in": ["hook_attn_in"],
    "set_use_split_qkv_input": ["hook_q_input", "hook_k_input", "hook_v_input"],
}


@pytest.fixture(scope="module")
def model(gpt2):
    return hl.load(gpt2)


@pytest.fixture(scope="module")
def lens(gpt2):
    bridge = TransformerBridge.boot_transformers(str(gpt2), device="cpu").requires_grad_(False)
    bridge.set_use_attn_result(True)
    bridge.set_use_hook_mlp_in(True)
    return bridge


def assert_close(ours, theirs, name, mask=None):
    ours, theirs = np.asarray(ours), theirs.numpy()
    assert ours.shape == theirs.shape, name
    if mask is not None:  # the values at a pad mean nothing, and the two sides give it different positions
        axis = 2 if name.endswith(("hook_attn_scores", "hook_pattern")) else 1
        ours, theirs = (np.moveaxis(each, axis, 1)[mask.numpy() == 1] for each in (ours, theirs))
    if name.endswith("hook_attn_scores"):  # they write another number for a hidden key
        hidden = np.isneginf(ours)
        np.testing.assert_array_equal(hidden, theirs < -1e30, err_msg=name)
        ours, theirs = np.where(hidden, 0, ours), np.where(hidden, 0, theirs)
    # Each vector is held to its own size, since the stream is far larger at the first position.
    size = np.maximum(np.abs(theirs).max(axis=-1, keepdims=True), 1)
    assert (np.abs(ours - theirs) / size).max() < 2e-4, name


@pytest.mark.parametrize("texts", [[PROMPT], TEXTS], ids=["one prompt", "padded batch"])
def test_every_hook_point(model, lens, texts):
    batch, tokens = model.to_batch(texts, bos=True), lens.to_tokens(texts)
    assert batch.tokens.tolist() == tokens.tolist()
    assert (batch.padding is not None) == (len(texts) > 1)
    mask = None if batch.padding is None else torch.tensor(batch.padding.tolist())

    def compare(names):
        logits, ours = model.run_with_cache(batch, names=names)
        expected, theirs = lens.run_with_cache(tokens, attention_mask=mask)
        assert_close(logits, expected, "logits", mask)
        for name, values in ours.items():
            assert_close(values, theirs[name], name, mask)
        return set(ours)

    compared = compare([*model.hook_names(), "hook_result", "hook_mlp_in"])
    for switch, names in FOR_EACH_HEAD.items():  # they offer one kind at a time
        getattr(lens, switch)(True)
        try:
            compared |= compare(names)
        finally:
            getattr(lens, switch)(False)
    assert compared == set(model.hook_names(on_request=True))
    assert len(compared) == 4 + 23 * LAYERS


def zero_head(z, hook):
    z[:, :, 9] = 0
    return z


def look_at_the_start(pattern, hook):
    pattern[:, 6] = 0
    pattern[:, 6, :, 0] = 1
    return pattern


@pytest.mark.parametrize(
    "edits",
    [
        [("blocks.9.attn.hook_z", zero_head)],
        [("blocks.9.attn.hook_result", zero_head)],
        [("blocks.8.attn.hook_pattern", look_at_the_start)],
        [("blocks.3.hook_resid_pre", lambda x, hook: x * 0.5), ("blocks.5.mlp.hook_post", lambda x, hook: -x)],
    ],
    ids=["z", "result", "pattern", "stream and neurons"],
)
def test_an_edited_pass(model, lens, edits):
    tokens = model.to_tokens(PROMPT, bos=True)
    plain = model(tokens)
    for name, edit in edits:
        model.edit(name, edit)
    try:
        edited = model(tokens)
    finally:
        model.reset_hooks()
    assert_close(edited, lens.run_with_hooks(lens.to_tokens(PROMPT), fwd_hooks=edits), "logits")
    assert np.abs(np.asarray(edited - plain)).max() > 0.5
