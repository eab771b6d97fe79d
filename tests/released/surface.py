"""What programs can rely on in the command: its flags, and the keys of what it prints and stores."""

import csv
import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

import h5py

Names = dict[str, str | None]  # each name's type, or None where only a null was seen


def run(command: Path, line: str, folder: Path) -> str:
    done = subprocess.run(
        [command, *shlex.split(line)], cwd=folder, capture_output=True, text=True, timeout=900, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"headlight {line}\n{done.stderr}")
    return done.stdout


def json_keys(values: list[Any], path: str = "") -> Names:
    names: Names = {}
    objects = [value for value in values if isinstance(value, dict)]
    for key in sorted({key for each in objects for key in each}):
        members = [each[key] for each in objects if each.get(key) is not None]
        names[f"{path}.{key}"] = type(members[0]).__name__.replace("int", "float") if members else None
        names |= json_keys(members, f"{path}.{key}")
    if elements := [element for value in values if isinstance(value, list) for element in value]:
        names |= json_keys(elements, f"{path}[]")
    return names


def hdf5_names(path: Path) -> Names:
    names: Names = {}

    def add(name: str, item: Any) -> None:
        names.update(
            {f"{name}@{key}": value.dtype.kind for key, value in item.attrs.items() if hasattr(value, "dtype")}
        )
        if isinstance(item, h5py.Dataset):
            names[name] = f"{'text' if item.dtype.kind == 'S' else item.dtype}, {item.ndim} axes"

    with h5py.File(path) as file:
        add("", file)
        file.visititems(add)
    return names


def stored_names(path: Path) -> Names:
    if path.is_dir():
        return {entry.name: None for entry in sorted(path.iterdir())}
    if path.suffix == ".h5":
        return hdf5_names(path)
    if path.suffix == ".csv":
        return dict.fromkeys(next(csv.reader(path.read_text().splitlines())))
    texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    return json_keys([json.loads(text) for text in texts])


def flags(usage: str) -> Names:
    """Each flag of a --help, and each of the words that it takes."""
    names: Names = {}
    for spellings, value in re.findall(r"^ +(-[-\w]+(?:, *-[-\w]+)*)(?:\{\w+\})?(?: (\S+))?", usage, re.MULTILINE):
        for flag in re.split(", *", spellings):
            names[flag] = None
            names |= {f"{flag} {word}": None for word in value.split("|") if "|" in value}
    return names


def observe(command: Path, steps: list[str], folder: Path) -> dict[str, Names]:
    """Takes the steps in order. Each is the command's arguments, or `< PATH` to look at a file or folder."""
    seen = {}
    for step in steps:
        if step.startswith("< "):
            seen[step] = stored_names(folder / step[2:])
        else:
            out = run(command, step, folder)
            seen[step] = flags(out) if "--help" in step else json_keys([json.loads(out)] if "--json" in step else [])
    return seen


def last_line(run_folder: Path) -> dict[str, Any]:
    line: dict[str, Any] = json.loads((run_folder / "log.jsonl").read_text().splitlines()[-1])
    return line
