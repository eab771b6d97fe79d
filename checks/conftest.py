import os
from pathlib import Path

import common
import pytest
from huggingface_hub import try_to_load_from_cache


def snapshot(name):
    config = try_to_load_from_cache(name, "config.json")
    assert isinstance(config, str), f"{name} is not in the cache; checks/run downloads it"
    return Path(config).parent


@pytest.fixture(scope="session")
def headlight():
    return common.run


@pytest.fixture(scope="session")
def gpt2():
    return snapshot(common.GPT2)


@pytest.fixture(scope="session")
def smollm2():
    return snapshot(common.SMOLLM2)


@pytest.fixture(scope="session")
def shakespeare():
    if "HEADLIGHT_SHAKESPEARE" not in os.environ:
        pytest.skip("set HEADLIGHT_SHAKESPEARE to the path of Tiny Shakespeare")
    return Path(os.environ["HEADLIGHT_SHAKESPEARE"])


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "run"
    common.run("train", "--out", folder, "--steps", 100, "--tensorboard")
    return folder


@pytest.fixture(scope="session")
def char_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("char")
    text = "ROMEO: naïve café, 東京 🙂\n\tTo be, or not to be: that is the question.\n\n"
    (folder / "text.txt").write_text(text * 200, encoding="utf-8")
    common.run("train", "char", "--data", folder / "text.txt", "--out", folder / "run", "--steps", 60, "--batch", 2)
    return folder / "run"
