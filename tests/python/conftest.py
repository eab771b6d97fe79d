import os
import subprocess
import sys
import textwrap

import headlight as hl
import pytest

TINY = {"layers": 1, "heads": 2, "d_model": 16, "d_ff": 16, "batch": 4, "steps": 6, "probe_every": 3, "quiet": True}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny():
    """Settings for a run of a fraction of a second, on any task."""
    return dict(TINY)


@pytest.fixture(scope="session")
def toy():
    return hl.train("induction", **{**TINY, "layers": 2}, context=16, vocab=16, checkpoint_every=2)


@pytest.fixture
def config():
    return hl.nn.Config(layers=2, heads=2, d_model=8, d_ff=12, vocab=11, context=7)


@pytest.fixture
def model(config):
    return hl.nn.Transformer(config, seed=1)


@pytest.fixture(scope="session")
def command():
    def run(*arguments):
        words = [os.environ["HEADLIGHT_BINARY"], *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout

    return run


@pytest.fixture(scope="session")
def script():
    """Runs code in a new interpreter, which must end well and warn of no leak."""

    def run(code, may_leak=False, **environment):
        words = [sys.executable, "-X", "dev", "-c", "import headlight as hl, numpy as np\n" + textwrap.dedent(code)]
        done = subprocess.run(
            words, capture_output=True, text=True, timeout=300, env=os.environ | environment, check=False
        )
        assert done.returncode == 0 and (may_leak or "leaked" not in done.stderr), done.stderr
        return done.stdout

    return run
