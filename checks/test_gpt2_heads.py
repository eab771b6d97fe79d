"""GPT-2's heads, against published scores and against TransformerLens."""

import json

import h5py
import numpy as np
import pytest
import torch
from common import GPT2, run
from transformer_lens import FactoredMatrix, TransformerBridge
from transformer_lens.utilities import composition_scores

# As recorded in TransformerLens's demo notebooks, on 50 random tokens repeated once.
PUBLISHED = {
    "induction": {"5.5": 0.93, "7.10": 0.92, "6.9": 0.92, "5.1": 0.92, "7.2": 0.86, "10.1": 0.51},
    "shift": {"4.11": 0.99, "3.7": 0.53},
    "duplicate": {"0.5": 0.70, "3.0": 0.68},
}


def inspect(*flags):
    return json.loads(run("inspect", GPT2, "--json", *flags))


def by_name(analysis):
    return {f"{head['layer']}.{head['head']}": head for head in analysis["heads"]}


@pytest.fixture(scope="module")
def standard():
    return inspect("--composition")


@pytest.fixture(scope="module")
def lens():
    model = TransformerBridge.boot_transformers(GPT2, device="cpu")
    # Folds the norms' gains in, and centres. Folding the value biases too would change what a z of 0 means.
    model.enable_compatibility_mode(disable_warnings=True, fold_value_biases=False)
    return model.eval().requires_grad_(False)


def test_the_published_heads_rank_first(standard):
    heads = by_name(standard)

    def ranked(score):
        return sorted(heads, key=lambda name: -heads[name]["scores"][score])

    assert set(ranked("induction")[:5]) == {"5.1", "5.5", "6.9", "7.2", "7.10"}
    assert {heads[name]["label"] for name in ranked("induction")[:5]} == {"induction"}
    assert ranked("shift")[0] == "4.11"
    assert heads["4.11"]["label"] == "shift"


def check_published_labels(heads):
    for role, published in PUBLISHED.items():
        assert {name for name in published if role not in heads[name]["roles"]} == set()


def test_the_published_heads_have_their_labels_and_no_fixed_offset(standard):
    heads = by_name(standard)
    check_published_labels(heads)
    assert max(heads[name]["scores"]["fixed_offset"] for name in PUBLISHED["induction"]) < 0.1


def test_one_sentence_keeps_the_labels_of_the_probe_beside_it():
    heads = by_name(inspect("--text", "The quick brown fox jumps over a lazy dog.", "--scores-only"))
    assert heads["5.5"]["label"] == "sink"
    check_published_labels({name: head["other_inputs"][0] for name, head in heads.items()})


def test_scores_are_the_published_ones_on_their_probe():
    heads = by_name(inspect("--periods", 50, "--sequences", 10, "--scores-only"))
    check_published_labels(heads)
    for score, published in PUBLISHED.items():
        measured = {name: heads[name]["scores"][score] for name in published}
        print(score, measured)
        assert measured == pytest.approx(published, abs=0.05)


def test_copying_scores(standard, lens):
    # W_E OV W_U has the non-zero eigenvalues of OV (W_U W_E), which is far smaller.
    eigenvalues = (lens.OV @ (lens.W_U @ lens.W_E)).eigenvalues
    expected = eigenvalues.sum(-1).real / eigenvalues.abs().sum(-1)
    measured = np.reshape([head["copying"] for head in standard["heads"]], (12, 12))
    print(f"largest difference: {np.abs(measured - expected.numpy()).max():.1e}")
    np.testing.assert_allclose(measured, expected, atol=1e-3)


@pytest.mark.parametrize(("earlier", "later"), [(0, 1), (0, 11), (2, 9), (3, 7), (4, 5), (4, 6), (10, 11)])
def test_composition_scores(standard, lens, earlier, later):
    def circuits(layer):
        attention = lens.blocks[layer].attn
        return FactoredMatrix(attention.W_Q, attention.W_K.mT), FactoredMatrix(attention.W_V, attention.W_O)

    pairs = {(pair["from"], pair["to"]): pair for pair in standard["composition"]["pairs"]}
    _, writes = circuits(earlier)
    qk, ov = circuits(later)
    for kind, reads in {"query": qk, "key": qk.T, "value": ov}.items():
        measured = [[pairs[f"{earlier}.{a}", f"{later}.{b}"][kind] for b in range(12)] for a in range(12)]
        np.testing.assert_allclose(measured, composition_scores(writes, reads), atol=1e-5)


@pytest.mark.parametrize("kind", ["zero", "mean"])
def test_ablation(lens, kind, tmp_path):
    analysis = inspect(
        *("--periods", 20, "--sequences", 2, "--ablate", "4.11,5.1,5.5", "--ablation", kind, "--scores-only"),
        *("--dump", tmp_path / "dump.h5", "--hooks", "hook_embed"),
    )
    with h5py.File(tmp_path / "dump.h5") as dump:
        tokens, logits = torch.tensor(dump["tokens"][:]).long(), dump["logits"][:]
    _, clean = lens.run_with_cache(tokens, names_filter=lambda name: name.endswith("hook_z"), stop_at_layer=6)

    def ablate(layer, heads):
        name = f"blocks.{layer}.attn.hook_z"
        stand_in = clean[name].mean((0, 1)) if kind == "mean" else torch.zeros(12, 64)

        def replace(z, hook):
            z[:, :, heads] = stand_in[heads]
            return z

        return name, replace

    expected = lens.run_with_hooks(tokens, fwd_hooks=[ablate(4, [11]), ablate(5, [1, 5])]).log_softmax(-1)
    np.testing.assert_allclose(torch.tensor(logits).log_softmax(-1), expected, atol=1e-3)
    # The targets are the tokens of the second copy that the first gives away.
    loss = -expected[:, 21:-1].gather(-1, tokens[:, 22:, None]).mean().item()
    assert analysis["evaluation"]["loss"] == pytest.approx(loss, abs=1e-3)
    assert analysis["evaluation"]["loss"] > analysis["unablated"]["loss"] + 0.05
