"""Token ids equal those of the `tokenizers` package, and for a folder those of transformers."""

import json
import random
import subprocess

import pytest
from common import BINARY
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from transformers import AutoTokenizer, Qwen2Tokenizer

PRINT_TOKENS = BINARY.parent / "tests" / "print_tokens"

SAMPLES = [
    "naïve café, cafe\u0301 Ångström ﬁne Straße ΑΒΓ привет שלום مرحبا हिन्दी",
    "我能吞下玻璃。日本語のテキスト、ｶﾀｶﾅ 한국어 \u1112\u1161\u11ab",
    "😀 👩\u200d👩\u200d👧 🇳🇴 ❤\ufe0f 👍🏽",
    "0 12 345 6789 3.14159 1,000,000 x86_64 ½ ² Ⅷ ٣٤٥ １２３",
    "a  b   c\t\td \n \n\ne\r\nf\x0b\x0c\x1c\x1d\x1e\x1f\x85\xa0\u1680\u180e\u2003\u2028\u202f\u3000\u200b\ufeff g  ",
    "I'm sure they'VE said it's 'tis we'll don’t",
    "<|endoftext|> x<|endoftext|><|im_start|>user <|endoftext \x00\x04\x7f",
]


def hard_text():
    """The samples, and then their characters and words shuffled together."""
    whole = " ".join(SAMPLES)
    shuffled = random.Random(0).choices([*whole, *whole.split(" ")], k=30_000)
    return "\n".join(SAMPLES) + "".join(shuffled) + "a" * 5000 + " " * 5000


@pytest.fixture
def print_tokens(tmp_path):
    def run(tokenizer, text, *flags):
        file = tmp_path / "text"
        file.write_bytes(text.encode())
        output = subprocess.check_output([PRINT_TOKENS, tokenizer, file, *flags]).decode()
        return output if flags else [int(line) for line in output.split()]

    return run


def reference_ids(file, text):
    return Tokenizer.from_file(str(file)).encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("model", ["gpt2", "smollm2"])
def test_hard_text(model, request, print_tokens):
    file = request.getfixturevalue(model) / "tokenizer.json"
    assert print_tokens(file, hard_text()) == reference_ids(file, hard_text())


@pytest.mark.parametrize("model", ["gpt2", "smollm2"])
def test_shakespeare(model, request, shakespeare, print_tokens):
    file = request.getfixturevalue(model) / "tokenizer.json"
    text = shakespeare.read_text()
    assert print_tokens(file, text) == reference_ids(file, text)


def test_vocab_and_merges(gpt2, print_tokens):
    if not (gpt2 / "merges.txt").exists():
        pytest.skip("this snapshot has only tokenizer.json")
    expected = reference_ids(gpt2 / "tokenizer.json", hard_text())
    assert print_tokens(gpt2 / "vocab.json", hard_text()) == expected
    written = Tokenizer.from_str(print_tokens(gpt2 / "vocab.json", "", "--json"))
    assert written.encode(hard_text()).ids == expected


def byte_level(**settings):
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, **settings}


def added(token, content, **settings):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": token, "content": content, **flags, **settings}


LLAMA3_SPLIT = {
    "type": "Split",
    "behavior": "Isolated",
    "invert": False,
    "pattern": {
        "Regex": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    },
}

OTHER_SETTINGS = {
    "as-pythia": {
        "normalizer": {"type": "NFC"},
        "added_tokens": [added(50257, "   ", normalized=True), added(50258, "  ", normalized=True)],
    },
    "as-llama3": {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [LLAMA3_SPLIT, byte_level(use_regex=False)]},
    },
    "stripping": {
        "normalizer": {"type": "NFKC"},
        "pre_tokenizer": byte_level(add_prefix_space=True),
        "added_tokens": [added(50257, "<|im_start|>", lstrip=True), added(50258, "x86_64", rstrip=True)],
    },
}


@pytest.mark.parametrize("name", OTHER_SETTINGS)
def test_other_settings(name, gpt2, tmp_path, print_tokens):
    settings = json.loads((gpt2 / "tokenizer.json").read_bytes()) | OTHER_SETTINGS[name]
    settings["model"]["ignore_merges"] = name == "as-llama3"
    file = tmp_path / "tokenizer.json"
    file.write_text(json.dumps(settings))
    assert print_tokens(file, hard_text()) == reference_ids(file, hard_text())


def test_a_folder_that_qwen2s_class_wrote(gpt2, tmp_path, print_tokens):
    tokenizer = Qwen2Tokenizer(vocab=str(gpt2 / "vocab.json"), merges=str(gpt2 / "merges.txt"))
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|im_start|>"]})
    tokenizer.save_pretrained(tmp_path / "qwen2")
    assert print_tokens(tmp_path / "qwen2", hard_text()) == tokenizer.encode(hard_text())


@pytest.fixture(scope="module")
def small():
    """A tokenizer.json whose merges cross every kind of boundary, so that another split gives other ids."""
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.pre_tokenizer.use_regex = False
    tokenizer.train_from_iterator(SAMPLES, min_frequency=1, show_progress=False, special_tokens=["<|endoftext|>"])
    tokenizer.pre_tokenizer.use_regex = True
    return tokenizer.to_str()


PATTERNS = [
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s",
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"[\p{Han}\p{Hiragana}]+|[\p{L}&&[^\p{Lu}]]+|\h{,2}",
    r"(?=(\d{3})+(?!\d))",
    r"^\w|\w$|\b|(?i:ss)",
    r"(?m:e.)|\X",
    r"a\Kb?|[[:punct:]]*",
    r"[[:^punct:]]{2}",
]


@pytest.mark.parametrize("split", [{}, {"behavior": "Removed", "invert": True}], ids=["isolated", "matches"])
@pytest.mark.parametrize("pattern", [*({"Regex": text} for text in PATTERNS), {"String": "."}, {"String": ""}])
def test_split_patterns(pattern, split, small, tmp_path, print_tokens):
    steps = [LLAMA3_SPLIT | split | {"pattern": pattern}, byte_level(use_regex=False)]
    file = tmp_path / "tokenizer.json"
    file.write_text(json.dumps(json.loads(small) | {"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}}))
    text = "\n".join(SAMPLES)
    assert print_tokens(file, text) == reference_ids(file, text)


def listed(**tokens):
    """added_tokens_decoder, with <|endoftext|> and these. A folder's ids only give the order."""
    entries = {str(5000 + i): {"content": text, **flags} for i, (text, flags) in enumerate(tokens.items())}
    return {"added_tokens_decoder": {"0": {"content": "<|endoftext|>", "special": True}} | entries}


CONFIG, SPECIAL, ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
FILES_BESIDE = {
    "prefix-space": {CONFIG: {"add_prefix_space": True}},
    "listed": {CONFIG: listed(x86={"lstrip": True}, sure={"rstrip": True}, a={"single_word": True})},
    "named": {CONFIG: {"pad_token": "user", "eos_token": "345", "image_token": "ne", "extra_special_tokens": ["12"]}},
    "split": {CONFIG: listed(user={}, said={"special": True}) | {"split_special_tokens": True}},
    "older": {
        CONFIG: {"pad_token": "tis"},
        SPECIAL: {"pad_token": {"content": "user", "rstrip": True}, "additional_special_tokens": ["12", "said"]},
        ADDED: {"said": 5001, "x86": 5000},
    },
    "superseded": {CONFIG: listed(user={}), SPECIAL: {"pad_token": "said"}, ADDED: {"x86": 5000}},
}


@pytest.mark.parametrize(
    "kind", ["gpt2", "gpt_neox", "llama", "gpt2-pair", "gpt_neox-pair", "qwen2-pair", "qwen3-pair"]
)
@pytest.mark.parametrize("name", FILES_BESIDE)
def test_the_files_beside_a_tokenizer(name, kind, small, tmp_path, print_tokens):
    model_type = kind.removesuffix("-pair")
    if model_type != kind:
        Tokenizer.from_str(small).model.save(str(tmp_path))
    else:
        normalizer = {"type": "NFC"} if kind == "gpt_neox" else None
        (tmp_path / "tokenizer.json").write_text(json.dumps(json.loads(small) | {"normalizer": normalizer}))
    for file, contents in (FILES_BESIDE[name] | {"config.json": {"model_type": model_type}}).items():
        (tmp_path / file).write_text(json.dumps(contents))
    text = "\n".join(SAMPLES) + "<|padding|>"
    expected = AutoTokenizer.from_pretrained(tmp_path).encode(text, add_special_tokens=False)
    assert print_tokens(tmp_path, text) == expected

    written = Tokenizer.from_str(print_tokens(tmp_path, "", "--json"))
    written.encode_special_tokens = name == "split"
    assert written.encode(text).ids == expected


@pytest.mark.parametrize("kind", ["characters", "bytes"])
def test_written_tokenizers(kind, print_tokens):
    text = "\n".join(SAMPLES)
    written = Tokenizer.from_str(print_tokens(kind, text, "--json"))
    ids = print_tokens(kind, text)
    assert written.encode(text).ids == ids
    assert written.decode(ids) == text
