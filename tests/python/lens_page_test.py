"""The calls and the claims of docs/from-transformer-lens.md, on a tiny model that stands in for GPT-2."""

import re
from pathlib import Path

import headlight as hl
import numpy as np
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "from-transformer-lens.md").read_text("utf-8")
TABLES = re.findall(r"^\| TransformerLens \| Headlight \|\n\|---\|---\|\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
ROWS = [row.split(" | ")[1].removesuffix(" |") for table in TABLES for row in table.splitlines()]
NAME = "blocks.1.attn.hook_z"


@pytest.fixture
def page(monkeypatch):
    """The names that the page takes for granted, and those that its opening example makes."""
    config = hl.nn.Config(layers=2, heads=4, d_model=16, d_ff=16, vocab=256, context=32, positions="learned")
    model = hl.nn.Transformer(config, tokenizer=hl.Tokenizer.bytes(), bos=0).eval()
    monkeypatch.setattr(hl, "load", {"openai-community/gpt2": model}.__getitem__)
    names = {"text": "abcab", "texts": ["abc", "a"], "name": NAME, "f": lambda value: value * 0}
    names["pairs"] = [{"clean": f"a{x}ca", "corrupted": f"a{y}ca", "answer": x, "wrong": y} for x, y in ("bd", "ef")]
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)  # noqa: S102
    return names | {"mask": np.ones(names["tokens"].shape, int)}


def test_every_table_of_calls_is_read():
    assert len(TABLES) == 4


@pytest.mark.filterwarnings("ignore:The gap between")  # the model is untrained
@pytest.mark.parametrize("row", ROWS)
def test_a_rows_calls_run(page, row):
    calls = re.findall(r"`(.+?)`", row)
    assert calls
    for call in calls:
        exec(call, page)  # noqa: S102


def test_the_example_ablates_a_head(page):
    assert not np.allclose(page["ablated"], page["logits"])
    np.testing.assert_allclose(page["model"](page["tokens"]), page["logits"], atol=1e-5)


def test_bos_comes_only_when_asked_for(page):
    model = page["model"]
    assert model.to_tokens("ab").tolist() == [[97, 98]] and model.to_tokens("ab", bos=True).tolist() == [[0, 97, 98]]
    assert model("ab").shape[1] == 2
    seen = []
    with model.observe("hook_embed", seen.append):
        model.generate("ab", max_tokens=1)
    assert seen[0].shape[1] == 2


def test_the_cache_is_read_only(page):
    scores = page["cache"]["attn_scores", 0]
    assert scores[0, 0, 0, 1].item() == -np.inf
    with pytest.raises(hl.Error, match="read-only"):
        scores[0] = 0
    copy = scores.clone()
    copy[0] = 0
    assert not np.any(copy)


def test_hooks_for_each_head_need_no_switch(page):
    _, cache = page["model"].run_with_cache([1, 2, 3], names=["hook_result", "hook_q_input"])
    assert [each.shape for each in cache.values()] == [(1, 3, 4, 16)] * 4
