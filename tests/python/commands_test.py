"""The subcommands as functions give what the command gives."""

import json
import sys
import types
from pathlib import Path

import h5py
import headlight as hl
import numpy as np
import pandas as pd
import pytest


def flags(settings):
    return [f"--{key}={value}" for key, value in settings.items()]


def weights(folder):
    return {name: np.asarray(each).tobytes() for name, each in hl.load(folder).state_dict().items()}


def test_a_run_has_the_commands_bits_and_each_side_resumes_the_others(command, tiny):
    settings = {**tiny, "context": 16, "dropout": 0.1, "seed": 3}
    command("train", "--out", "whole", *flags(settings))
    assert weights(hl.train("induction", **settings)) == weights("whole")

    hl.train("induction", out="begun-here", **{**settings, "steps": 3})
    command("train", "--resume", "begun-here", "--steps", 6)
    command("train", "--out", "begun-there", *flags({**settings, "steps": 3}))
    resumed = hl.train(resume="begun-there", steps=6, quiet=True)
    assert weights("begun-here") == weights(resumed) == weights("whole")
    assert resumed.history["step"].tolist() == list(range(7))


def test_a_runs_records(toy):
    history = pd.DataFrame(toy.history)
    assert history.dropna(subset="val_loss")["step"].tolist() == [0, 3, 6]
    assert pd.DataFrame(toy.head_history).query("head == '1.0'")["step"].tolist() == [0, 3, 6]
    assert toy.analysis.heads["head"].tolist() == ["0.0", "0.1", "1.0", "1.1"]
    assert toy.config["layers"] == toy.model.config.layers == 2 and "validation loss" in repr(toy)
    assert hl.train(fork=toy.checkpoints[4], quiet=True).history["loss"][-1] == history["loss"].iloc[-1]


def test_a_run_is_not_changed_by_a_later_one_in_its_folder(tiny):
    first, second = (hl.train(out="run", overwrite=True, seed=seed, context=8, **tiny) for seed in (1, 2))
    assert first.config["seed"] == 1 and first.history["loss"][0] != second.history["loss"][0]
    assert not (first.model([1]) == second.model([1])).all()


def test_an_analysis_that_the_page_lacks_is_shown_as_text(toy):
    def shown(**keywords):
        return hl.inspect(toy, tokens=[1, 2, 3], **keywords)._repr_mimebundle_()["text/html"]

    assert not shown().startswith("<details open")
    for part in "attribution", "composition", "importance", "lens":
        assert shown(**{part: True}).startswith("<details open"), part


def test_a_temporary_folder_lasts_as_long_as_the_run_or_its_model(tiny):
    run = hl.train(context=8, **tiny)
    folder, model = run.folder, run.model
    del run
    assert folder.exists()
    del model
    assert not folder.exists()


@pytest.mark.parametrize(
    ("function", "keywords", "words"),
    [
        (hl.inspect, {}, ["inspect"]),
        (hl.inspect, {"ablate": [(0, 1), "1.0"], "lens": True}, ["inspect", "--ablate=0.1,1.0", "--lens"]),
        (hl.inspect, {"tokens": np.array([[1, 2, 1]]), "head": "1.0"}, ["inspect", "--tokens=1,2,1", "--head=1.0"]),
        (hl.evaluate, {"ablate": "0.*", "ablation": "zero"}, ["eval", "--ablate=0.*", "--ablation=zero"]),
        (hl.evaluate, {"ablate": np.array(["0.1"])}, ["eval", "--ablate=0.1"]),
        (hl.evaluate, {"ablate": []}, ["eval"]),
        (hl.circuit, {"edges": 5}, ["circuit", "--edges=5"]),
        (hl.describe, {"batch": 2}, ["describe", "--batch=2"]),
    ],
)
def test_results_are_the_commands(toy, command, function, keywords, words):
    assert function(toy, **keywords).to_dict() == json.loads(command(*words, toy.folder, "--json"))


def test_pairs_from_a_list_with_a_metric_of_your_own(toy):
    pairs = [{"clean": hl.tensor([[0, 1, 2, 1]]), "corrupted": [0, 3, 4, 5], "answer": 2, "wrong": 4}]
    stock = hl.circuit(toy, pairs=pairs, edges=9)
    own = hl.circuit(toy, pairs=pairs, edges=9, metric=lambda logits, right, wrong: (logits * (right - wrong)).sum(-1))
    np.testing.assert_allclose(own.edges["score"], stock.edges["score"], rtol=1e-3)
    with pytest.raises(hl.InputError, match=r"^your pairs line 2"):
        hl.circuit(toy, pairs=[*pairs, {**pairs[0], "clean": [1]}])


def test_hooks_are_in_force_in_the_tools(toy):
    with toy.model.edit("blocks.0.attn.hook_z", lambda z: z * 0):
        edited = hl.evaluate(toy.model)["loss"]
    assert edited == hl.evaluate(toy, ablate="0.*", ablation="zero")["loss"] != hl.evaluate(toy)["loss"]


def test_text_in_and_out(tiny, command):
    Path("text.txt").write_text("naïve café\n" * 200, "utf-8")
    run = hl.train("char", data=Path("text.txt"), context=8, **tiny)
    model = run.model
    assert model.to_string(model.to_tokens("café")) == "café" and model.to_str_tokens("é\n") == ["é", "\\n"]
    batch = model.to_batch(["naïve", "ca"])
    assert batch.padding.tolist() == [[1] * 5, [1, 1, 0, 0, 0]]
    np.testing.assert_allclose(model(batch.tokens)[1, :2], model("ca")[0], atol=1e-5)
    text = model.generate("na", max_tokens=9, seed=2)
    assert text + "\n" == command("generate", run.folder, "--prompt=na", "--max-tokens=9", "--seed=2")
    assert model.to_string(hl.generate(run, model.to_tokens("na"), max_tokens=9, seed=2)) == text
    model.save("model.h5")
    assert (hl.load("model.h5")("café") == model("café")).all()


def test_a_sweep_and_its_results(tiny):
    sweep = hl.sweep("induction", vary={"seed": range(2), "ablate": [None, ["0.0", "0.1"]]}, context=8, **tiny)
    results = pd.DataFrame(sweep.results)
    assert results["ablate"].tolist() == ["", "0.0,0.1"] * 2 and results["seed"].tolist() == [0, 0, 1, 1]
    alone = hl.train("induction", seed=1, context=8, **tiny)
    assert (sweep.model(results["run"][2])([1, 2]) == alone.model([1, 2])).all()
    assert "<svg" in sweep.svg()


def test_each_result_shows_a_frame_and_a_still(toy):
    _, cache = toy.model.run_with_cache([1, 2, 3])
    patterns = hl.Patterns(cache["pattern", 0], ["<b>", "&", "c"])
    assert (toy.model.patterns([1, 2, 3], "0.*").values == patterns.values).all()
    for result in toy, toy.analysis, hl.inspect(toy), hl.report(toy), hl.circuit(toy, edges=3), patterns:
        bundle = result._repr_mimebundle_()
        assert "<script" not in bundle["text/html"] and "<iframe" in bundle["text/html"]
        assert "<svg" in bundle["image/svg+xml"] and "<b>" not in bundle["image/svg+xml"]


def test_dump_and_export(toy):
    hl.inspect(toy, tokens=[1, 2], dump="dump.h5", hooks=["hook_z"])
    with h5py.File("dump.h5") as dump:
        np.testing.assert_array_equal(dump["blocks.0.attn.hook_z"], toy.model.run_with_cache([1, 2])[1]["z", 0])
    hl.export(toy, "exported")
    np.testing.assert_allclose(hl.load("exported")([1, 2]), toy.model([1, 2]), atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda toy: hl.train(step=3), "did you mean steps="),
        (lambda toy: hl.train(steps="many"), "steps: "),
        (lambda toy: hl.train(d_model=7), "d_model"),
        (lambda toy: hl.train(out=toy.folder), "overwrite=True"),
        (lambda toy: hl.train("sort", resume=toy), "fork="),
        (lambda toy: hl.train(from_=toy, layers=5), "layers= is 5"),
        (lambda toy: hl.train(roles=["shift"]), "hl.Role"),
        (lambda toy: hl.sweep(vary={"seed": 3}), "list of values"),
        (lambda toy: hl.inspect(toy, text="a", tokens=[1]), "only one of text= and tokens="),
        (lambda toy: hl.inspect(toy, bos=True), "add pairs=FILE"),
        (lambda toy: hl.inspect(toy, head=1.1), "as '1.10'"),
        (lambda toy: hl.inspect(toy, lens="perhaps"), "lens: "),
        (lambda toy: hl.circuit(toy, edges=2, faithfulness=0.5), "edges= or faithfulness="),
        (lambda toy: hl.report(toy, "."), "out='.' is a folder"),
        (lambda toy: hl.generate(toy, "text"), "tokens="),
        (lambda toy: hl.inspect(hl.nn.Linear(2, 2)), "hl.Model"),
    ],
)
def test_errors_are_worded_with_keywords(toy, call, message):
    with pytest.raises(ValueError) as caught:
        call(toy)
    assert isinstance(caught.value, hl.InputError) and message in str(caught.value) and "--" not in str(caught.value)


def test_help_lists_the_keywords():
    assert "d_model:" in hl.train.__doc__ and "from_:" in hl.train.__doc__ and "scores_only:" in hl.inspect.__doc__
    assert not any("--" in each.__doc__ for each in (hl.train, hl.sweep, hl.inspect, hl.circuit, hl.generate))


def test_load_downloads_what_is_not_cached_or_says_how(toy, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(hl.InputError, match="pip install huggingface_hub"):
        hl.load("someone/toy")

    asked = []

    def snapshot_download(name, **options):
        asked.append(name)
        repository = tmp_path / "cache/models--someone--toy"
        (repository / "refs").mkdir(parents=True)
        (repository / "refs/main").write_text("a" * 40)
        hl.export(toy, repository / "snapshots" / ("a" * 40))

    monkeypatch.setitem(sys.modules, "huggingface_hub", types.SimpleNamespace(snapshot_download=snapshot_download))
    Path("runs").mkdir()
    with pytest.raises(hl.InputError, match="runs/typo"):
        hl.load("runs/typo")
    assert [hl.load("someone/toy").config.layers for _ in range(2)] == [2, 2] and asked == ["someone/toy"]
