"""Sharing a process with other packages, and with fork(). Each case has an interpreter of its own."""

import importlib.metadata
import json
import re
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path

import headlight as hl
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def python(tiny):
    """Unlike the fixture `script`, it imports nothing, since the order of imports is under test."""

    def run(*pieces):
        code = "\n".join([f"tiny = {tiny!r}", *map(textwrap.dedent, pieces)])
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("imports", ["import h5py, headlight as hl", "import headlight as hl, h5py"])
def test_h5py_and_headlight_read_what_the_other_wrote(python, imports):
    python(
        imports,
        """
        import numpy as np

        run = hl.train("induction", out="run", **tiny)
        name, ours = next(iter(dict(run.model.named_parameters()).items()))
        checkpoint = max(run.folder.glob("checkpoints/*.h5"))
        with h5py.File(checkpoint, "r+") as file:
            theirs = file["parameters"][name]
            assert np.array_equal(theirs, ours)
            theirs[...] = 0.25
        assert (np.asarray(dict(hl.load(checkpoint).named_parameters())[name]) == 0.25).all()
        """,
    )


# A child that waited for OpenMP's threads would hang, and the fixture's timeout would fail the test.
AFTER_A_THREADED_OP = """
    import os
    import headlight as hl, numpy as np

    def work(_=None):
        x = hl.tensor(np.linspace(-1, 1, 1 << 20, dtype=np.float32).reshape(1024, 1024))
        return hl.sum(hl.tanh(x) * x).item()

    hl.set_threads(2)
    before = len(os.listdir("/proc/self/task"))
    expected = work()
    assert len(os.listdir("/proc/self/task")) > before, "the op started no thread"
"""


def test_multiprocessing_forks_after_a_threaded_op(python):
    python(
        AFTER_A_THREADED_OP,
        """
        import multiprocessing

        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(work, range(2)).get(timeout=60) == [expected, expected]
        assert work() == expected
        """,
    )


def test_a_sweep_runs_after_a_threaded_op(python):
    python(
        AFTER_A_THREADED_OP,
        """
        sweep = hl.sweep("induction", vary={"seed": [1, 2]}, threads=2, **tiny)
        assert list(sweep.results["seed"]) == [1, 2]
        assert work() == expected
        """,
    )


def test_numpy_keeps_its_threads(python):
    python(
        """
        import numpy, threadpoolctl

        blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
        blas.limit(limits=3)

        def counts():
            return [each["num_threads"] for each in blas.info()]

        assert counts() == [3]
        import headlight as hl
        assert counts() == [3]
        hl.set_threads(1)
        assert counts() == [3]
        hl.train("induction", threads=2, **tiny)
        assert counts() == [3]
        """
    )


def test_its_blas_is_neither_loaded_nor_exported(python):
    python(
        """
        import ctypes, pathlib, numpy

        def blas_files():
            paths = pathlib.Path("/proc/self/maps").read_text().split()
            return {path for path in paths if "blas" in path.rpartition("/")[2]}

        numpys = blas_files()
        assert numpys, "not even NumPy's is seen"
        import headlight as hl
        assert (hl.ones((64, 64)) @ hl.ones((64, 64)))[0, 0].item() == 64
        assert blas_files() == numpys

        extension = ctypes.CDLL(hl._core.__file__)
        assert hasattr(extension, "PyInit__core")
        for name in "cblas_sgemm", "dgeev_", "openblas_set_num_threads":
            assert not hasattr(extension, name), name
        """
    )


def test_it_imports_only_numpy_and_the_standard_library(python):
    printed = python(
        """
        import json, sys

        before = set(sys.modules)
        import headlight as hl
        hl.train("induction", **tiny)
        new = {name.partition(".")[0] for name in set(sys.modules) - before if hasattr(sys.modules[name], "__file__")}
        print(json.dumps(sorted(new - sys.stdlib_module_names)))
        """
    )
    assert json.loads(printed.splitlines()[-1]) == ["headlight", "numpy"]


def installed():
    """The distribution that the package under test came in, or None for a build folder's."""
    site = Path(hl.__file__).parents[1]
    return next(iter(importlib.metadata.distributions(name="headlight-ml", path=[str(site)])), None)


def test_the_metadata_asks_only_for_numpy_and_names_the_pythons_served():
    if distribution := installed():
        pythons = distribution.metadata["Requires-Python"]
        needs = [each for each in distribution.requires if "extra ==" not in each]
        tag = "cp312-abi3" if ".abi3." in hl._core.__file__ else "cp311-cp311"
        assert f"Tag: {tag}-" in distribution.read_text("WHEEL")
        assert distribution.version == hl.__version__
    else:
        project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        pythons, needs = project["requires-python"], project["dependencies"]

    assert [re.split(r"[^\w-]", each)[0] for each in needs] == ["numpy"]
    (oldest_that_builds,) = re.findall(r"find_package\(Python ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())
    assert pythons == f">={oldest_that_builds}"
