"""h5py and TensorBoard read what a run writes."""

import json

import h5py
import numpy as np
import pytest
from common import ids, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tokenizers import Tokenizer


def test_h5py_finds_the_contract_in_a_model_file(char_run):
    with h5py.File(char_run / "model.h5") as file:
        assert file.attrs["format_version"] == 1
        assert json.loads(file["config"][0]) == json.loads((char_run / "config.json").read_text())
        tokenizer = Tokenizer.from_str(file["tokenizer"].asstr()[0])
        parameters = {name: dataset[:] for name, dataset in file["parameters"].items()}
    assert parameters["embed.weight"].shape == (tokenizer.get_vocab_size(), 128)
    assert parameters["blocks.3.attn.qkv.weight"].shape == (3 * 128, 128)
    assert all(values.dtype == np.float32 for values in parameters.values())
    described = json.loads(run("describe", char_run, "--json"))
    assert sum(values.size for values in parameters.values()) == described["parameters"]


def test_h5py_finds_the_contract_in_a_dump(toy_run, tmp_path):
    tokens = [0, 5, 9, 2, 5, 9, 2]
    run("inspect", toy_run, "--tokens", ids(tokens), "--dump", tmp_path / "dump.h5")
    with h5py.File(tmp_path / "dump.h5") as file:
        dump = {name: dataset[:] for name, dataset in file.items()}
    assert dump["tokens"].tolist() == [tokens]
    assert dump["logits"].shape == dump["hook_embed"].shape == (1, 7, 64)

    shapes = {
        (1, 7, 64): "hook_resid_pre hook_resid_mid hook_resid_post hook_attn_out hook_mlp_out",
        (1, 7, 4, 16): "attn.hook_q attn.hook_k attn.hook_v attn.hook_z",
        (1, 4, 7, 7): "attn.hook_attn_scores attn.hook_pattern",
        (1, 7, 4, 64): "attn.hook_result",
        (1, 7, 256): "mlp.hook_pre mlp.hook_post",
    }
    for layer in range(2):
        hooks = {name.removeprefix(f"blocks.{layer}."): values for name, values in dump.items()}
        for shape, names in shapes.items():
            assert {hooks[name].shape for name in names.split()} == {shape}
        mixed = np.einsum("bhqk,bkhd->bqhd", hooks["attn.hook_pattern"], hooks["attn.hook_v"])
        np.testing.assert_allclose(mixed, hooks["attn.hook_z"], atol=1e-4)
        np.testing.assert_allclose(hooks["attn.hook_result"].sum(2), hooks["hook_attn_out"], atol=1e-4)


def check_events(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    log = [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]
    expected = {tag: [(line["step"], line[tag]) for line in log if tag in line] for tag in ("loss", "val_loss")}
    for line in log:
        for head in line.get("heads", []):
            for score in ("shift", "induction"):
                tag = f"{score}/{head['layer']}.{head['head']}"
                expected.setdefault(tag, []).append((line["step"], head["scores"][score]))
    assert len(expected) == 2 + 2 * 8
    for tag, points in expected.items():
        scalars = events.Scalars(tag)
        assert [scalar.step for scalar in scalars] == [step for step, _ in points]
        assert [scalar.value for scalar in scalars] == pytest.approx([value for _, value in points], abs=1e-4)
    return log[-1]["step"]


def test_tensorboard_reads_the_loss_and_the_head_scores(toy_run):
    assert check_events(toy_run) == 100


def test_tensorboard_sees_each_step_of_a_resumed_run_once(tmp_path):
    run("train", "--out", tmp_path / "run", "--steps", 10, "--batch", 2, "--tensorboard")
    run("train", "--resume", tmp_path / "run", "--steps", 20)
    assert check_events(tmp_path / "run") == 20
