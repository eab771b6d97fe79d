"""Mistral, Qwen2, Qwen3 and Llama 3 give transformers' logits, however they are run, and again after an export."""

import json
import subprocess

import h5py
import pytest
import torch
from common import BINARY, run
from reference import open_model, random_model
from transformers import AutoConfig, AutoTokenizer, PreTrainedTokenizerFast, Qwen2Tokenizer

WRITE_LOGITS = BINARY.parent / "tests" / "write_logits"
TOLERANCE = 1e-4
NOISE = 0.12  # on the weights; with much more, rounding in f32 alone nears the tolerance

# A row spans three of the attention kernel's blocks of keys, and the longest window more than one.
LENGTH = 150
ROW_LENGTHS = torch.tensor([LENGTH, 131, 77, 9])
TOKENS = torch.randint(101, (len(ROW_LENGTHS), LENGTH), generator=torch.Generator().manual_seed(0))
RIGHT_PADDING = (torch.arange(LENGTH) < ROW_LENGTHS[:, None]).long()
PADDINGS = {"none": None, "right": RIGHT_PADDING, "left": RIGHT_PADDING.flip(1)}

SIZES = {
    "vocab_size": 101,
    "hidden_size": 48,
    "intermediate_size": 52,
    "num_hidden_layers": 3,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 160,
}
# With heads of 16 and a base of 100, these keep two frequencies, blend three and divide three.
SCALING = {"rope_type": "llama3", "factor": 6.0, "low_freq_factor": 0.75, "high_freq_factor": 4.5}
ORIGINAL = {"original_max_position_embeddings": 64}
LLAMA3 = {"model_type": "llama", "head_dim": 16}
SLIDING = {"use_sliding_window": True, "sliding_window": 21}
FULL, SLIDES = "full_attention", "sliding_attention"

# Each config.json, in the spellings of transformers 4 and 5. What it leaves out has transformers' default.
CONFIGS: dict[str, dict[str, object]] = {
    "mistral": {"model_type": "mistral", "sliding_window": 70, "rope_theta": 77.0},
    "mistral-odd-heads": {"model_type": "mistral", "sliding_window": None, "hidden_size": 50, "head_dim": 14},
    "mistral-layer-types": {
        "model_type": "mistral",
        "head_dim": 8,
        "sliding_window": 5,
        "layer_types": [FULL, SLIDES, SLIDES],
    },
    "qwen2": {"model_type": "qwen2", "sliding_window": 4, "max_window_layers": 0, "tie_word_embeddings": True},
    "qwen2-window": {"model_type": "qwen2", **SLIDING, "max_window_layers": 1, "hidden_size": 50, "head_dim": 10},
    "qwen2-late-window": {"model_type": "qwen2", **SLIDING, "num_key_value_heads": None},
    "qwen3": {"model_type": "qwen3", "rms_norm_eps": 0.01, "rope_scaling": None, "rope_theta": 1000000},
    "qwen3-everything": {
        "model_type": "qwen3",
        **SLIDING,
        "max_window_layers": 0,
        "layer_types": [FULL, FULL, SLIDES],
        "hidden_size": 50,
        "head_dim": 16,
        "attention_bias": True,
        "rope_parameters": SCALING | ORIGINAL | {"rope_theta": 100.0},
    },
    "llama3": LLAMA3 | {"rope_scaling": SCALING | ORIGINAL, "rope_theta": 100.0},
    "llama3-parameters": LLAMA3 | {"rope_parameters": SCALING | {"rope_theta": 100.0}},
    "llama3-original-on-top": LLAMA3 | {"rope_scaling": SCALING | ORIGINAL, "original_max_position_embeddings": 30},
    "neox-scaled": {"model_type": "gpt_neox", "rotary_pct": 0.5, "rope_scaling": SCALING | ORIGINAL},
}
# No Mistral has layers of both kinds, so that one becomes a Qwen2 whose biases are zeros.
EXPORTED_AS = {"mistral-layer-types": "qwen2"}


def save_random_model(name, folder):
    text = json.dumps(SIZES | CONFIGS[name])
    folder.mkdir()
    (folder / "config.json").write_text(text)
    random_model(AutoConfig.from_pretrained(folder), NOISE).save_pretrained(folder)
    (folder / "config.json").write_text(text)
    return folder


def their_logits(model, padding=None):
    positions = None if padding is None else (padding.cumsum(1) - 1).clamp(min=0)
    with torch.no_grad():
        return model(TOKENS, attention_mask=padding, position_ids=positions).logits


def our_logits(model, scratch, padding=None, tokens=TOKENS):
    """Those of one pass, and those through the cache."""
    with h5py.File(scratch / "input.h5", "w") as file:
        file["tokens"] = tokens.numpy()
        if padding is not None:
            file["padding"] = padding.numpy()
    subprocess.run([WRITE_LOGITS, model, scratch / "input.h5", scratch / "logits.h5"], check=True)
    with h5py.File(scratch / "logits.h5") as file:
        return torch.stack([torch.from_numpy(file[name][:]) for name in ("whole", "cached")])


def check_same_logits(ours, reference, scratch):
    for side, padding in PADDINGS.items():
        errors = (our_logits(ours, scratch, padding) - their_logits(reference, padding)).abs()
        whole, cached = (errors if padding is None else errors[:, padding.bool()]).flatten(1).amax(1)
        print(f"largest differences with padding {side}: whole {whole:.1e}, cached {cached:.1e}")
        assert whole < TOLERANCE
        assert cached < TOLERANCE


@pytest.mark.parametrize("name", CONFIGS)
def test_logits_match_before_and_after_an_export(name, tmp_path):
    saved, exported = save_random_model(name, tmp_path / "saved"), tmp_path / "exported"
    original = open_model(saved)
    check_same_logits(saved, original, tmp_path)

    run("export", saved, "--out", exported)
    reopened = open_model(exported)
    assert reopened.config.model_type == EXPORTED_AS.get(name, CONFIGS[name]["model_type"])
    check_same_logits(saved, reopened, tmp_path)
    check_same_logits(exported, original, tmp_path)


def test_a_padded_row_of_gpt2_has_the_logits_of_the_row_alone(gpt2, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(gpt2)
    row = tokenizer.encode("She poured the tea into a")
    tokens, padding = torch.tensor([[tokenizer.eos_token_id] * 3 + row]), torch.tensor([[0] * 3 + [1] * len(row)])
    ours = our_logits(gpt2, tmp_path, padding, tokens)[:, 0, 3:]
    with torch.no_grad():
        error = (ours - open_model(gpt2)(torch.tensor([row])).logits).abs().max()
    print(f"largest difference {error:.1e}")
    assert error < 1e-3  # these logits are about -100
    assert tokenizer.decode(ours[:, -1].argmax(-1)) == " bowl bowl"


def with_settings(**changes):
    def change(folder):
        (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
        return open_model(folder)

    return change


def with_filled(ending, value):
    def change(folder):
        model = open_model(folder)
        for name, parameter in model.named_parameters():
            if name.endswith(ending):
                parameter.data.fill_(value)
        return model

    return change


def without_qk_norm(folder):
    model = open_model(folder)
    for layer in model.model.layers:
        layer.self_attn.q_norm = layer.self_attn.k_norm = torch.nn.Identity()
    return model


MISTAKES = {
    "no-window": ("mistral", with_settings(sliding_window=None)),
    "window-one-longer": ("mistral", with_settings(sliding_window=71)),
    "window-in-every-layer": ("qwen2-window", with_settings(max_window_layers=0)),
    "window-though-switched-off": ("qwen2", with_settings(use_sliding_window=True)),
    "no-query-bias": ("qwen2", with_filled("q_proj.bias", 0)),
    "no-key-bias": ("qwen2", with_filled("k_proj.bias", 0)),
    "no-value-bias": ("qwen2", with_filled("v_proj.bias", 0)),
    "no-qk-norm": ("qwen3", without_qk_norm),
    "no-query-gain": ("qwen3", with_filled("q_norm.weight", 1)),
    "no-key-gain": ("qwen3", with_filled("k_norm.weight", 1)),
    "no-scaling": ("llama3", with_settings(rope_scaling=None)),
    "usual-low-factor": ("llama3", with_settings(rope_scaling=SCALING | ORIGINAL | {"low_freq_factor": 1.0})),
    "usual-high-factor": ("llama3", with_settings(rope_scaling=SCALING | ORIGINAL | {"high_freq_factor": 4.0})),
    "no-original-context": ("llama3", with_settings(rope_scaling=SCALING)),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_comparison_would_show_a_mistake(mistake, tmp_path):
    name, change = MISTAKES[mistake]
    saved = save_random_model(name, tmp_path / "saved")
    ours = our_logits(saved, tmp_path)
    error = (ours - their_logits(change(saved))).abs().max()
    print(f"moves the logits by {error:.1e}")
    assert error > 100 * TOLERANCE


ATTENTION_ONLY: dict[str, list[object]] = {
    "gpt_neox": [],
    "gpt2": ["--positions", "learned", "--activation", "swiglu"],
    "llama": ["--norm", "rms", "--kv-heads", 2, "--layout", "parallel"],
    "mistral": ["--norm", "rms", "--sliding-window", 9],
}


@pytest.mark.parametrize("model_type", ATTENTION_ONLY)
def test_an_attention_only_model_is_exported(model_type, tmp_path):
    sizes = ["--d-ff", 0, "--vocab", 101, "--context", LENGTH, "--steps", 3, "--batch", 2]
    run("train", "--out", tmp_path / "run", *sizes, *ATTENTION_ONLY[model_type])
    run("export", tmp_path / "run", "--out", tmp_path / "exported")
    reference = open_model(tmp_path / "exported")
    assert reference.config.model_type == model_type
    check_same_logits(tmp_path / "run", reference, tmp_path)


@pytest.mark.parametrize("splits_as_qwen2", [True, False])
def test_a_qwen2_export_keeps_its_tokenizer(splits_as_qwen2, gpt2, tmp_path):
    saved, exported = tmp_path / "saved", tmp_path / "exported"
    tokenizer = AutoTokenizer.from_pretrained(gpt2)
    if splits_as_qwen2:
        tokenizer = Qwen2Tokenizer(vocab=str(gpt2 / "vocab.json"), merges=str(gpt2 / "merges.txt"))
    random_model(AutoConfig.for_model("qwen2", **SIZES | {"vocab_size": len(tokenizer)})).save_pretrained(saved)
    tokenizer.save_pretrained(saved)

    result = subprocess.run([BINARY, "export", saved, "--out", exported], capture_output=True, text=True, check=True)
    text = "In 1999, they'VE met.\n\n<|endoftext|>"
    assert PreTrainedTokenizerFast.from_pretrained(exported).encode(text) == tokenizer.encode(text)
    assert (AutoTokenizer.from_pretrained(exported).encode(text) == tokenizer.encode(text)) == splits_as_qwen2
    assert ("PreTrainedTokenizerFast" in result.stderr) != splits_as_qwen2
