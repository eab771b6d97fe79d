"""The package and PyTorch in one process, imported in either order."""

import json
import subprocess
import sys
import textwrap

import pytest

ORDERS = ["import torch, headlight as hl", "import headlight as hl, torch"]

# MKL has BLAS's and LAPACK's names too, and other bits. Few rows at a time go to BLAS and not to our own tile.
RESULTS = """
    import hashlib, json
    import numpy as np

    run = hl.train("induction", steps=20, threads=2, quiet=True)
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2, 300, 300))
    products = [hl.tensor(left, dtype) @ hl.tensor(b, dtype) for left in (a, a[:1]) for dtype in (hl.f32, hl.f64)]

    def digest(tensors):
        return hashlib.sha256(b"".join(np.asarray(each.detach()).tobytes() for each in tensors)).hexdigest()

    heads = run.analysis.to_dict()["heads"]
    print(json.dumps({"weights": digest(run.model.parameters()), "products": digest(products), "heads": heads}))
"""


def python(*pieces):
    """Runs code in a new interpreter, and returns the last line that it printed."""
    code = "\n".join(map(textwrap.dedent, pieces))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().rpartition("\n")[2]


@pytest.fixture(scope="module")
def without_torch():
    return json.loads(python("import headlight as hl, sys", RESULTS, "assert 'torch' not in sys.modules"))


@pytest.mark.parametrize("imports", ORDERS)
def test_one_openmp_runtime_serves_both_and_torch_keeps_its_threads(imports):
    python(
        imports,
        r"""
        import pathlib, re

        def torch_threads():
            torch.ones(1 << 20).tanh()
            return torch.get_num_threads()

        torch.set_num_threads(3)
        assert torch_threads() == 3
        hl.set_threads(2)
        hl.train("induction", steps=5, threads=2, quiet=True)
        hl.ones((64, 64), hl.f64) @ hl.ones((64, 64), hl.f64)
        assert torch_threads() == 3

        runtimes = set(re.findall(r"\S*/lib[gi]?omp[^/\s]*$", pathlib.Path("/proc/self/maps").read_text(), re.M))
        assert len(runtimes) == 1, runtimes
        """,
    )


def test_importing_it_leaves_the_threads_that_torch_chose():
    count = "print(torch.get_num_threads())"
    assert python("import headlight, torch", count) == python("import torch", count)
    assert python("import torch; torch.set_num_threads(3); import headlight", count) == "3"


@pytest.mark.parametrize("imports", ORDERS)
def test_torch_changes_no_bit(imports, without_torch):
    assert json.loads(python(imports, "torch.ones(64, 64) @ torch.ones(64, 64)", RESULTS)) == without_torch


@pytest.mark.parametrize("imports", ORDERS)
def test_dlpack_shares_memory_both_ways(imports):
    python(
        imports,
        """
        import numpy as np

        ours = hl.zeros((2, 3))
        torch.from_dlpack(ours)[1, 2] = 5
        assert ours[1, 2].item() == 5

        theirs = torch.zeros(2, 3)
        borrowed = hl.from_dlpack(theirs.T)
        theirs[1, 2] = 7
        assert borrowed[2, 1].item() == 7

        model = hl.nn.Transformer(hl.nn.Config(layers=1, heads=2, d_model=8, d_ff=8, vocab=11, context=7), seed=1)
        _, cache = model.run_with_cache([[1, 2, 3]])
        pattern = cache["blocks.0.attn.hook_pattern"]
        assert not np.asarray(pattern).flags.writeable
        assert torch.from_dlpack(pattern).data_ptr() == np.asarray(pattern).ctypes.data
        """,
    )
