"""The manual's code runs as it is written."""

import re
from pathlib import Path

import pytest


@pytest.mark.filterwarnings("error")
def test_the_python_page():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    names: dict[str, object] = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)  # noqa: S102
    assert {"run", "cache", "w", "mine"} <= names.keys()
