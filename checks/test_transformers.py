"""Models pass both ways between Headlight and transformers, and compute the same."""

import json
import shutil

import h5py
import numpy as np
import pytest
import torch
from common import GPT2, SMOLLM2, ids, run
from reference import open_model, random_model
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    GenerationConfig,
    GPT2Config,
    GPTNeoXConfig,
    LlamaConfig,
)

TEXT = "When Mary and John went to the café in 1999, John gave a drink to"
SIZES = {
    "vocab_size": 101,
    "hidden_size": 48,
    "num_hidden_layers": 3,
    "num_attention_heads": 6,
    "max_position_embeddings": 40,
}
SMALL_MODELS = {
    "gpt2": GPT2Config(
        **SIZES, n_inner=52, activation_function="relu", layer_norm_epsilon=0.01, tie_word_embeddings=False
    ),
    "llama-grouped": LlamaConfig(
        **SIZES,
        intermediate_size=52,
        num_key_value_heads=2,
        head_dim=14,
        rms_norm_eps=0.01,
        rope_parameters={"rope_type": "default", "rope_theta": 77.0},
    ),
    "llama-biased": LlamaConfig(
        **SIZES,
        intermediate_size=52,
        num_key_value_heads=1,
        attention_bias=True,
        mlp_bias=True,
        tie_word_embeddings=True,
    ),
    "neox-parallel": GPTNeoXConfig(
        **SIZES,
        intermediate_size=52,
        layer_norm_eps=0.01,
        rope_parameters={"rope_type": "default", "rope_theta": 77.0, "partial_rotary_factor": 0.5},
    ),
    "neox-sequential": GPTNeoXConfig(
        **SIZES,
        intermediate_size=52,
        use_parallel_residual=False,
        attention_bias=False,
        hidden_act="gelu_new",
        tie_word_embeddings=True,
    ),
}


def check_same_pass(reference, model, tokens, tmp_path):
    """Logits and every layer's pattern agree to 1e-3, absolutely."""
    run("inspect", model, "--tokens", ids(tokens), "--dump", tmp_path / "dump.h5")
    with torch.no_grad():
        expected = reference(torch.tensor([tokens]), output_attentions=True)
    assert len(expected.attentions) == reference.config.num_hidden_layers
    with h5py.File(tmp_path / "dump.h5") as dump:
        logits = np.abs(dump["logits"][:] - expected.logits.numpy()).max()
        patterns = np.max(
            [
                np.abs(dump[f"blocks.{layer}.attn.hook_pattern"][:] - pattern.numpy()).max()
                for layer, pattern in enumerate(expected.attentions)
            ]
        )
    print(f"largest differences: logits {logits:.1e}, patterns {patterns:.1e}")
    assert logits < 1e-3
    assert patterns < 1e-3


@pytest.mark.parametrize(("name", "fixture"), [(GPT2, "gpt2"), (SMOLLM2, "smollm2")])
def test_a_real_model_computes_and_generates_as_in_transformers(name, fixture, request, tmp_path):
    folder = request.getfixturevalue(fixture)
    reference, tokenizer = open_model(folder), AutoTokenizer.from_pretrained(folder)
    tokens = tokenizer.encode(TEXT)
    check_same_pass(reference, name, tokens, tmp_path)

    text = reference.generate(torch.tensor([tokens]), max_new_tokens=20, do_sample=False)[0]
    expected = tokenizer.decode(text, skip_special_tokens=True) + "\n"
    command = ["generate", name, "--prompt", TEXT, "--max-tokens", 20]
    assert run(*command, "--temperature", 0) == expected
    assert run(*command, "--top-p", 0.9) == run(*command, "--top-p", 0.9, "--no-cache")


@pytest.mark.parametrize(("dtype", "shard_size"), [("float32", "1GB"), ("float16", "30KB"), ("bfloat16", "1GB")])
@pytest.mark.parametrize("kind", SMALL_MODELS)
def test_a_random_model_comes_in_and_goes_out_again(kind, dtype, shard_size, tmp_path):
    model = random_model(SMALL_MODELS[kind])
    saved = tmp_path / "saved"
    model.to(getattr(torch, dtype)).save_pretrained(saved, max_shard_size=shard_size)
    assert (saved / "model.safetensors.index.json").exists() == (shard_size == "30KB")

    tokens = torch.randint(101, (33,)).tolist()
    check_same_pass(open_model(saved), saved, tokens, tmp_path)
    run("export", saved, "--out", tmp_path / "exported")
    check_same_pass(open_model(tmp_path / "exported"), saved, tokens, tmp_path)


# As people and older versions write them. What they leave out has transformers' default.
WRITTEN_CONFIGS = [
    {"model_type": "gpt2", "n_head": 2, "n_inner": None, "activation_function": "gelu_accurate"},
    {"model_type": "gpt2", "activation_function": "gelu_python_tanh", "eos_token_id": [3, 4], "n_ctx": 8},
    {"model_type": "llama", "rope_scaling": {}, "rope_parameters": {"rope_theta": 7.0}, "rope_theta": 9.0},
    {"model_type": "llama", "rope_scaling": {"type": "default"}, "rope_theta": 9.0, "num_key_value_heads": None},
    {"model_type": "gpt_neox", "rope_theta": 7.0, "partial_rotary_factor": 1.0, "bos_token_id": None},
    {"model_type": "gpt_neox", "rotary_emb_base": 7, "rotary_pct": 0.5, "hidden_dropout": 0.25},
]


@pytest.mark.parametrize("settings", WRITTEN_CONFIGS)
def test_a_written_config_is_read_as_in_transformers(settings, tmp_path):
    saved, text = tmp_path / "saved", json.dumps(SIZES | {"intermediate_size": 52} | settings)
    (tmp_path / "config.json").write_text(text)
    config = AutoConfig.from_pretrained(tmp_path)
    random_model(config).save_pretrained(saved)
    (saved / "config.json").write_text(text)
    (saved / "generation_config.json").unlink()
    check_same_pass(open_model(saved), saved, list(range(33)), tmp_path)

    run("export", saved, "--out", tmp_path / "exported")
    exported = AutoConfig.from_pretrained(tmp_path / "exported")
    for key in ("bos_token_id", "eos_token_id", "resid_pdrop", "hidden_dropout"):
        expected = getattr(config, key, None)
        assert getattr(exported, key, None) == (None if expected == 50256 else expected)  # past the vocabulary


def test_a_fine_tuned_chat_model_stops_and_keeps_its_settings(smollm2, tmp_path):
    base, tuned, exported = tmp_path / "base", tmp_path / "run", tmp_path / "exported"
    tokenizer = AutoTokenizer.from_pretrained(smollm2)
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2, n_positions=16)
    config.bos_token_id, config.eos_token_id, config.pad_token_id = 1, 2, 2
    config.tie_word_embeddings = False  # or it is slow to unlearn repeating its input
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(base)
    for name in ("tokenizer.json", "tokenizer_config.json", "generation_config.json"):
        shutil.copyfile(smollm2 / name, base / name)
    (tmp_path / "turns.jsonl").write_text('{"text": "Yes, gladly."}\n' * 40)
    flags = ["--data", tmp_path / "turns.jsonl", "--steps", 60, "--batch", 1, "--lr", 0.02, "--warmup", 1]
    run("train", "--from", base, "--out", tuned, *flags)
    assert json.loads((tuned / "config.json").read_text())["dropout"] == config.resid_pdrop == 0.1
    assert run("generate", tuned, "--prompt", "Yes,", "--temperature", 0) == "Yes, gladly.\n"

    run("export", tuned, "--out", exported)
    carried = AutoTokenizer.from_pretrained(exported)
    messages = [{"role": "user", "content": TEXT}]
    assert carried.apply_chat_template(messages) == tokenizer.apply_chat_template(messages)
    assert carried.special_tokens_map == tokenizer.special_tokens_map
    assert set(carried.all_special_ids) == set(tokenizer.all_special_ids)
    assert GenerationConfig.from_pretrained(exported) == GenerationConfig.from_pretrained(smollm2)
    model = open_model(exported)
    assert model.config.pad_token_id == 2
    text = model.generate(**carried("Yes,", return_tensors="pt"), max_new_tokens=10)[0]
    assert carried.decode(text) == "Yes, gladly.<|im_end|>"


def test_the_exported_toy_is_a_gpt_neox(toy_run, tmp_path):
    run("export", toy_run, "--out", tmp_path / "exported")
    reference = open_model(tmp_path / "exported")
    assert type(reference).__name__ == "GPTNeoXForCausalLM"
    check_same_pass(reference, toy_run, [0, *range(5, 36), *range(5, 36)], tmp_path)


def test_the_exported_char_model_is_a_gpt2_with_its_tokenizer(char_run, tmp_path):
    run("export", char_run, "--out", tmp_path / "exported")
    reference = open_model(tmp_path / "exported")
    assert type(reference).__name__ == "GPT2LMHeadModel"

    text = "ROMEO: café , 東京 🙂\n\n\tTo be"
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "exported")
    tokens = tokenizer.encode(text)
    characters = sorted(set((char_run.parent / "text.txt").read_text(encoding="utf-8")))
    assert tokens == [characters.index(character) for character in text]
    assert tokenizer.decode(tokens) == text
    check_same_pass(reference, char_run, tokens, tmp_path)


def test_fine_tuning_keeps_a_model_and_its_tokenizer_exportable(gpt2, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(gpt2)
    config = LlamaConfig(**SIZES | {"vocab_size": len(tokenizer)}, intermediate_size=52, num_key_value_heads=2)
    config.bos_token_id = config.eos_token_id = tokenizer.eos_token_id
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path / "base")
    tokenizer.save_pretrained(tmp_path / "base")
    (tmp_path / "text.txt").write_text((TEXT + " Mary.\n") * 25, encoding="utf-8")
    data = ["--data", tmp_path / "text.txt"]

    run(
        "train",
        "--from",
        tmp_path / "base",
        *data,
        "--out",
        tmp_path / "run",
        "--steps",
        40,
        "--batch",
        2,
        "--lr",
        0.01,
    )
    before, after = (json.loads(run("eval", tmp_path / name, *data, "--json"))["loss"] for name in ("base", "run"))
    assert after < before - 1

    run("export", tmp_path / "run", "--out", tmp_path / "exported")
    exported = AutoTokenizer.from_pretrained(tmp_path / "exported")
    assert exported.encode(TEXT) == tokenizer.encode(TEXT)
    assert exported.eos_token_id == tokenizer.eos_token_id
    check_same_pass(open_model(tmp_path / "exported"), tmp_path / "run", tokenizer.encode(TEXT), tmp_path)
