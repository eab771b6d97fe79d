"""Circuits against the literature. The slow checks run with HEADLIGHT_SLOW set, as `.ci/run circuits` does."""

import json
import os
import subprocess
import sys

import pytest
from common import GPT2, ROOT, run

slow = pytest.mark.skipif("HEADLIGHT_SLOW" not in os.environ, reason="the stage `circuits` runs it")

# The prompts and figures of TransformerLens's exploratory analysis notebook.
TEMPLATES = [
    ("When John and Mary went to the shops,{} gave the bag to", " Mary", " John"),
    ("When Tom and James went to the park,{} gave the ball to", " Tom", " James"),
    ("When Dan and Sid went to the shops,{} gave an apple to", " Dan", " Sid"),
    ("After Martin and Amy went to the park,{} gave a drink to", " Martin", " Amy"),
]
LOGIT_DIFFERENCES = [3.337, 3.202, 2.709, 3.797, 1.720, 5.281, 2.601, 5.767]
ATTRIBUTION = {"9.9": 2.985, "10.7": -1.899, "9.6": 1.385, "11.10": -0.970}
RECOVERY = {
    "recovery": {"10.7": -0.480, "5.5": 0.344, "8.6": 0.319, "11.10": -0.278, "8.10": 0.278, "9.9": 0.264},
    "value": {"8.6": 0.317, "8.10": 0.273, "7.9": 0.208},
    "pattern": {"10.7": -0.505, "5.5": 0.344, "11.10": -0.321},
}


@pytest.fixture
def eight_rows(tmp_path):
    rows = [
        {"clean": text.format(wrong), "corrupted": text.format(answer), "answer": answer, "wrong": wrong}
        for text, first, second in TEMPLATES
        for answer, wrong in [(first, second), (second, first)]
    ]
    file = tmp_path / "names.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return ["--pairs", file, "--bos", "--json"]


def test_the_logit_differences_and_their_attribution(eight_rows):
    analysis = json.loads(run("inspect", GPT2, *eight_rows, "--scores-only", "--attribution"))
    assert analysis["pairs"]["each"] == pytest.approx(LOGIT_DIFFERENCES, abs=0.01)
    assert analysis["pairs"]["clean"] == pytest.approx(3.552, abs=0.01)
    shares = {share["component"]: share["logit"] for share in analysis["attribution"]}
    assert {name: shares[name] for name in ATTRIBUTION} == pytest.approx(ATTRIBUTION, abs=0.06)


def test_the_largest_edges_into_the_logits_are_the_name_movers(eight_rows):
    circuit = json.loads(run("circuit", GPT2, *eight_rows, "--edges", 100))
    assert circuit["graph_edges"] == 32_491
    assert circuit["full"] == pytest.approx(3.552, abs=0.01)
    into_logits = {edge["from"]: edge["score"] for edge in circuit["edges"] if edge["to"] == "logits"}
    assert set(list(into_logits)[:4]) == set(ATTRIBUTION)
    assert all(into_logits[name] * share > 0 for name, share in ATTRIBUTION.items())


@slow
def test_patching_by_head_value_and_pattern(eight_rows):
    analysis = json.loads(run("inspect", GPT2, *eight_rows, "--scores-only", "--patching"))
    heads = {head["head"]: head for head in analysis["patching"]["heads"]}
    for kind, published in RECOVERY.items():
        assert {name: heads[name][kind] for name in published} == pytest.approx(published, abs=0.01)


@slow
def test_the_circuit_has_the_heads_of_wang_et_al(tmp_path):
    file = tmp_path / "names.jsonl"
    file.write_bytes(subprocess.check_output([sys.executable, ROOT / "examples" / "name_pairs.py", "200"]))
    circuit = json.loads(run("circuit", GPT2, "--pairs", file, "--bos", "--json"))
    heads = {edge["from"] for edge in circuit["edges"]}
    assert circuit["faithfulness"] >= 0.9
    assert max(circuit["random"]) < 0.1
    assert {"9.9", "10.0", "9.6"} <= heads
    assert len({"7.3", "7.9", "8.6", "8.10"} & heads) >= 3


@slow
@pytest.mark.parametrize("seed", range(1, 6))
def test_the_toy_grows_an_edge_from_a_shift_head_into_an_induction_key(seed, tmp_path):
    run("train", "--out", tmp_path / "run", "--seed", seed)
    scored = json.loads(run("inspect", tmp_path / "run", "--scores-only", "--json"))["heads"]
    roles = {f"{head['layer']}.{head['head']}": head["roles"] for head in scored}
    circuit = json.loads(run("circuit", tmp_path / "run", "--over-training", "--json"))
    edges = [
        edge
        for edge in circuit["edges"]
        if "shift" in roles.get(edge["from"], [])
        and edge["to"].endswith(".k")
        and "induction" in roles[edge["to"][:-2]]
    ]
    assert edges
    scores, steps = edges[0]["scores"], circuit["training"]
    print(edges[0]["from"], edges[0]["to"], scores, [step["accuracy"] for step in steps])
    assert steps[0]["accuracy"] < 0.1
    assert steps[-1]["accuracy"] > 0.9
    assert all(
        abs(score) < 0.1 * scores[-1] for score, step in zip(scores, steps, strict=True) if step["accuracy"] < 0.2
    )
