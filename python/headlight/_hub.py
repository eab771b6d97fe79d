"""Fetches a model that is not in the Hugging Face cache."""

import os
import re

from . import _core
from ._errors import InputError

_NAME = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@([\w./-]+))?", re.ASCII)
_FILES = ["*.json", "*.safetensors", "merges.txt", "*.jinja"]  # a repository often has other frameworks' weights too


def fetch(name: str, problem: InputError) -> None:
    """Downloads the model that `problem` is about, or raises that."""
    match = _NAME.fullmatch(name)
    is_local = os.path.exists(name.partition("/")[0]) or name.endswith(".h5")  # such as a mistyped runs/toy
    is_partial = _core.is_in_hub_cache(name) and "hf download" in str(problem)
    if match is None or is_local or (_core.is_in_hub_cache(name) and not is_partial):
        raise problem
    try:
        import huggingface_hub
    except ImportError:
        remedy = "Or let hl.load() download it: pip install huggingface_hub, which is headlight-ml's extra `hub`"
        raise InputError(f"{problem}\n{remedy}") from None
    try:
        huggingface_hub.snapshot_download(match[1], revision=match[2], allow_patterns=_FILES, ignore_patterns="*/*")
    except Exception as error:  # the package has no one class for its own errors and those of its HTTP client
        raise InputError(f"{name} is not a file or a folder, and could not be downloaded: {error}") from error
