"""What the subcommands return. Each shows its page in a notebook, and its table when printed."""

import csv
import json
import math
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import _core
from ._page import Page
from ._types import Array
from .nn._model import Model, load


class Table:
    """Figures without a page."""

    def __init__(self, text: str, as_json: str) -> None:
        self.text = text
        self._json = as_json

    def to_dict(self) -> dict[str, Any]:
        """The keys of the command's --json."""
        return dict(json.loads(self._json))

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __repr__(self) -> str:
        return self.text


class _Finding(Page):
    def __init__(self, html: str, text: str, as_json: str) -> None:
        super().__init__(html, text)
        self._json = as_json

    def to_dict(self) -> dict[str, Any]:
        """The keys of the command's --json."""
        return dict(json.loads(self._json))


class Analysis(_Finding):
    """A model's heads: their scores, their labels, and whatever else was worked out."""

    @property
    def heads(self) -> dict[str, Array]:
        """Columns that pandas accepts: each head's name, its label and its score for each role."""
        return _columns(map(_head_row, self.to_dict()["heads"]))

    def heads_with_role(self, role: str) -> list[str]:
        """Their names, such as "1.2", the highest score first."""
        holders = [each for each in self.to_dict()["heads"] if role in each["roles"]]
        return [_head_row(each)["head"] for each in sorted(holders, key=lambda each: -each["scores"][role])]


class Circuit(_Finding):
    """The edges that compute a behaviour, and their test."""

    @property
    def edges(self) -> dict[str, Array]:
        """Columns that pandas accepts, the largest edge first."""
        return _columns({key: each[key] for key in ("from", "to", "score")} for each in self.to_dict()["edges"])


class _InFolder(Page):
    def __init__(self, folder: pathlib.Path, text: str, scratch: object, parts: Mapping[str, Any]) -> None:
        super().__init__((folder / "report.html").read_text("utf-8"), text)
        self.folder = folder
        """Without out= it is temporary, and goes when this result and its models do."""
        self._scratch = scratch
        self._parts = parts

    def __fspath__(self) -> str:
        return str(self.folder)

    def _load(self, path: pathlib.Path) -> Model:
        model = load(path)
        model._kept.append(self._scratch)
        model._own_parts = self._parts
        return model


class Run(_InFolder):
    """A finished run. It can stand wherever its folder or its model can."""

    analysis: Analysis
    """Of the model at the last step."""

    @cached_property
    def model(self) -> Model:
        """As it was at the last step, in evaluation mode."""
        return self._load(self.folder)

    @cached_property
    def config(self) -> dict[str, Any]:
        """Every setting."""
        stored: dict[str, Any] = json.loads((self.folder / "config.json").read_text("utf-8"))
        del stored["format_version"]
        own: dict[str, Any] = stored.pop("own_settings", {})
        return stored | own

    @cached_property
    def history(self) -> dict[str, Array]:
        """Columns that pandas accepts: step, loss, val_loss, your metrics and so on. NaN is not measured."""
        rows = ({**line, **line.get("values", {})} for line in self._log)
        return _columns({key: row[key] for key in row if not isinstance(row[key], dict | list)} for row in rows)

    @cached_property
    def head_history(self) -> dict[str, Array]:
        """The same with a row for each head at each probe: step, head, label and each role's score."""
        return _columns(
            {"step": line["step"], **_head_row(each)} for line in self._log for each in line.get("heads", ())
        )

    @property
    def checkpoints(self) -> dict[int, pathlib.Path]:
        """Those that are kept, by step, for hl.load() or fork=."""
        return {
            int(file.stem.removeprefix("step-")): file for file in sorted(self.folder.glob("checkpoints/step-*.h5"))
        }

    @cached_property
    def _log(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in _core.read_log(self.folder / "log.jsonl")]


class Sweep(_InFolder):
    """A grid of runs."""

    @cached_property
    def results(self) -> dict[str, Array]:
        """The columns of results.csv, with a row for each run."""
        with open(self.folder / "results.csv", encoding="utf-8", newline="") as file:
            names, *rows = csv.reader(file)
        return {name: _typed(name, cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True)}

    def model(self, run: str) -> Model:
        """The model of one run, by its name in the results."""
        return self._load(self.folder / run)


def _head_row(head: Mapping[str, Any]) -> dict[str, Any]:
    return {"head": f"{head['layer']}.{head['head']}", "label": head["label"], **head["scores"]}


def _columns(rows: Iterable[Mapping[str, Any]]) -> dict[str, Array]:
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([math.nan if row.get(name) is None else row[name] for row in rows]) for name in names}


def _typed(name: str, cells: Sequence[str]) -> Array:
    """Heads such as 1.10 only look like numbers."""
    for kind in () if name in ("run", "ablate", "freeze", "error") else (int, float):
        try:
            return np.array([kind(cell or "nan") for cell in cells])
        except ValueError:
            continue
    return np.array(cells)
