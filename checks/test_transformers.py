"""Models pass both ways between Headlight and transformers, and compute the same."""

import json

import h5py
import numpy as np
import pytest
import torch
import transformers
from common import GPT2, SMOLLM2, ids, run
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config, GPTNeoXConfig, LlamaConfig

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

transformers.logging.disable_progress_bar()


def open_model(folder):
    model, report = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    assert not any(report.values()), report
    return model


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
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(SMALL_MODELS[kind])
    with torch.no_grad():  # so that biases, gains and patterns are far from their neutral starts
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    saved = tmp_path / "saved"
    model.to(getattr(torch, dtype)).save_pretrained(saved, max_shard_size=shard_size)
    assert (saved / "model.safetensors.index.json").exists() == (shard_size == "30KB")

    tokens = torch.randint(101, (33,)).tolist()
    check_same_pass(open_model(saved), saved, tokens, tmp_path)
    run("export", saved, "--out", tmp_path / "exported")
    check_same_pass(open_model(tmp_path / "exported"), saved, tokens, tmp_path)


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
    (tmp_path / "text.txt").write_text((TEXT + " Mary.\n") * 100, encoding="utf-8")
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
