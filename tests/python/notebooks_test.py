"""The notebooks in examples/ run, draw their pictures, and find what their prose says."""

import json
import os
import sys
import textwrap
from pathlib import Path

import headlight as hl
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

PICTURES = {"induction": 4, "own_task_and_layer": 2, "gpt2_circuit": 2}

# Each runs as its notebook's last cell.
FINDINGS = {
    "induction": """
        measured = accuracy.dropna()
        assert measured[100] < 0.3 and measured.iloc[-1] > 0.97 and measured.diff().max() > 0.3
        assert shift_heads[0].startswith("0.") and induction_heads[0].startswith("1.")
        assert min(intact.values()) > 0.8 and max(silenced.values()) < 0.75 * min(intact.values())
        into_keys = {(source, f"{head}.k") for source in shift_heads for head in induction_heads}
        assert into_keys & set(zip(circuit.edges["from"], circuit.edges["to"]))
        one, two = (results[results["layers"] == layers] for layers in (1, 2))
        assert len(one) == len(two) == 3
        assert one["val_accuracy"].max() < 0.4 and one["induction"].max() < 0.3
        assert two["val_accuracy"].min() > 0.95 and two[["shift", "induction"]].min(axis=None) > 0.4
    """,
    "own_task_and_layer": """
        assert faults["Bilinear"] == [] and "later positions" in faults["Leaky"][0]
        assert isinstance(run.model.blocks[0].mlp, Bilinear)
        assert run.analysis.heads_with_role("two_back") == ["0.0"] and "A rule explains head 0.0" in run.text
        assert history["mean_error"].iloc[0] > 1 and history["mean_error"].iloc[-1] < 0.05
        assert 0.3 < accuracy["none"] < 0.65 and accuracy["bilinear"] > 0.98
    """,
    "gpt2_circuit": """
        assert likeliest[0].item() == mary and set(to_mary.nlargest(3).index) == {"9.9", "9.6", "10.7"}
        found = circuit.to_dict()
        assert found["held_out"] and found["faithfulness"] > 0.8 and max(map(abs, found["random"])) < 0.05
        assert found["graph_edges"] == 32491 and len(edges) < 0.02 * 32491
        writers = edges_into("logits").set_index("from")["score"]
        assert list(writers.nlargest(2).index) == ["9.9", "9.6"] and writers["10.7"] < -1
        assert set(edges_into("9.9.q")["from"]) == {"7.3", "7.9", "8.6", "8.10"}
        assert list(edges_into("8.6.v")["from"][:2]) == ["5.5", "6.9"]
        assert "5.5 (induction)" in circuit.text and "6.9 (induction)" in circuit.text
        whole, silenced, control = leads.values()
        assert 0.35 * whole < silenced < 0.65 * whole and control >= whole
    """,
}


def test_every_notebook_is_tested():
    assert {file.stem for file in EXAMPLES.glob("*.ipynb")} == FINDINGS.keys() == PICTURES.keys()


@pytest.mark.parametrize("name", FINDINGS)
def test_a_notebook_is_stored_without_outputs(name):
    for cell in json.loads((EXAMPLES / f"{name}.ipynb").read_text("utf-8"))["cells"]:
        assert not cell.get("outputs") and cell.get("execution_count") is None, cell["source"]


@pytest.fixture
def kernel(tmp_path_factory, monkeypatch):
    """The name of a kernel with this interpreter and this package, whatever kernels the user has installed."""
    folder = tmp_path_factory.mktemp("jupyter")
    spec = folder / "kernels" / "tested" / "kernel.json"
    spec.parent.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": command, "display_name": "Tested", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(folder))
    monkeypatch.setenv("IPYTHONDIR", str(folder / "ipython"))
    monkeypatch.setenv("PYTHONPATH", str(Path(hl.__file__).parents[1]), prepend=os.pathsep)
    return spec.parent.name


@pytest.mark.notebooks
@pytest.mark.parametrize("name", FINDINGS)
def test_a_notebook_runs(name, kernel, tmp_path):
    import nbclient  # the unmarked tests run without it
    import nbformat

    if name == "gpt2_circuit":
        hl.load("openai-community/gpt2")  # a download in the notebook would draw its bars on stderr
    notebook = nbformat.read(EXAMPLES / f"{name}.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(textwrap.dedent(FINDINGS[name])))
    nbclient.NotebookClient(notebook, kernel_name=kernel, timeout=900).execute(cwd=str(tmp_path))

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    pictures = [output.data for output in outputs if "image/svg+xml" in output.get("data", ())]
    assert len(pictures) == PICTURES[name]
    for picture in pictures:
        assert "<iframe" in picture["text/html"] and "<svg" in picture["image/svg+xml"]
    assert list(tmp_path.iterdir()) == []
