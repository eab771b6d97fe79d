"""What the checks share: where things are, and how to call the command."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("HEADLIGHT_BINARY", ROOT / "build" / "headlight"))

GPT2 = "openai-community/gpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def run(*arguments: object) -> str:
    """Runs the command, which must succeed, and returns its standard output."""
    command = [str(BINARY), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def ids(tokens: list[int]) -> str:
    """The value of --tokens."""
    return ",".join(map(str, tokens))
