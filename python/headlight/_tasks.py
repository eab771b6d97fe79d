"""Sources of batches."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np

from . import _core
from ._arrays import as_argument
from ._core import Batch, Tensor, Tokenizer
from ._errors import InputError
from ._files import records_file, scratch_file
from ._host import watched
from ._keywords import as_settings, check_known
from ._types import Array, TensorLike

_LISTS = "tokens", "targets", "answerable"
IGNORED = -1


class Task:
    """A source of batches, each of which depends only on the seed and the step.

    `draw(rng)` makes one row from a NumPy generator, and from no other randomness. It returns one of:

    - the tokens alone, each of which is then the target of the one before;
    - (tokens, targets), where targets[i] is predicted from tokens[0 ... i], and -1 is not counted;
    - a dict with "tokens" and perhaps "targets". With "answerable", accuracy counts only the positions where that
      is true. Any other array is in `batch.extras`, for an objective.

    A row that is shorter than `context` is padded, and so are its extras for each token. That is by default the longest of the first rows.
    """

    def __init__(
        self,
        draw: Callable[["np.random.Generator"], Any],
        vocab: int,
        context: int | None = None,
        *,
        name: str = "custom",
        bos: int | None = None,
        tokenizer: Tokenizer | None = None,
        validation_rows: int = 256,
    ) -> None:
        def drawn(seed: int) -> dict[str, Array]:
            return _as_row(draw(np.random.default_rng(seed)))

        first = drawn(0)
        if not all(np.array_equal(first[key], again, equal_nan=True) for key, again in drawn(0).items()):
            raise InputError("draw() must take all its randomness from its rng, or no run could be repeated")
        sample = [drawn(seed) for seed in range(256)]
        length = context if context is not None else max(len(row["tokens"]) for row in sample)
        per_token = {
            key for key in first if all(np.shape(row.get(key, 0))[:1] == row["tokens"].shape for row in sample)
        }
        extras = {
            key: _to_length(first[key], length) if key in per_token else first[key]
            for key in first
            if key not in _LISTS
        }
        self._draw = lambda seed: _padded(drawn(seed), length, list(extras), per_token)
        self._native = _core.drawn_task(self._draw, name, vocab, length, bos, tokenizer, validation_rows, extras)

    @classmethod
    def from_examples(
        cls,
        inputs: Iterable[Any],
        answers: Iterable[Any],
        *,
        validation_share: float = 0.1,
        tokenizer: str | None = None,
    ) -> Self:
        """Inputs and their answers, as strings or as lists of numbers or words. The loss counts the answers.

        They are read as a file of examples is. `tokenizer` is "words" or "characters", to overrule the guess.
        """
        inputs, answers = _rows(inputs), _rows(answers)
        if len(inputs) != len(answers):
            raise InputError(f"there are {len(inputs)} inputs, but {len(answers)} answers")
        if tokenizer not in (None, "words", "characters"):
            raise InputError(f"tokenizer= is 'words' or 'characters', and not {tokenizer!r}")
        by_words = None if tokenizer is None else tokenizer == "words"
        records = [{"input": each, "answer": answer} for each, answer in zip(inputs, answers, strict=True)]
        with records_file("your list", records) as file:
            return cls._of(watched(_core.examples_task, file, validation_share, 0, by_words))

    @classmethod
    def from_arrays(
        cls, tokens: TensorLike, targets: TensorLike, *, vocab: int = 0, validation_share: float = 0.1
    ) -> Self:
        """Rows of token ids [row, position], with targets of that shape. A target of -1 is not counted."""
        with scratch_file("your arrays.h5") as file:
            _core.write_tensors(file, {"tokens": tokens, "targets": targets})
            return cls._of(watched(_core.examples_task, file, validation_share, vocab, None))

    @classmethod
    def from_preset(cls, preset: str = "induction", **settings: Any) -> Self:
        """The task that hl.train(preset, **settings) would train on."""
        check_known("train", settings)
        return cls._of(watched(_core.preset_task, preset, as_settings(settings)))

    @classmethod
    def _of(cls, native: _core.Task) -> Self:
        task = cls.__new__(cls)
        task._native = native
        return task

    def batch(self, seed: int, step: int, rows: int) -> Batch:
        """A training batch."""
        return self._native.batch(seed, step, rows)

    def validation(self, rows: int | None = None, first_row: int = 0) -> Batch:
        """Validation rows, which are the same for every seed; by default all of them."""
        return self._native.validation(self._native.validation_rows if rows is None else rows, first_row)

    @property
    def vocab(self) -> int:
        """How many kinds of token there are."""
        return self._native.vocab

    @property
    def context(self) -> int:
        """The length of a row."""
        return self._native.context

    @property
    def bos(self) -> int | None:
        """The token that starts every row, if one does."""
        return self._native.bos

    @property
    def tokenizer(self) -> Tokenizer | None:
        """None if the tokens are only numbers."""
        return self._native.tokenizer

    def __repr__(self) -> str:
        return f"<Task {self._native.name!r}: {self.vocab} kinds of token, in rows of {self.context}>"


def _rows(given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | Mapping):
        raise InputError(f"expected a list with an item for each example, but got {type(given).__name__}")
    return list(given.to_numpy() if hasattr(given, "to_numpy") else given)  # a DataFrame would give its columns


def _as_row(drawn: Any) -> dict[str, Array]:
    if isinstance(drawn, tuple) and len(drawn) == 2 and np.ndim(drawn[0]) == 1:
        drawn = {"tokens": drawn[0], "targets": drawn[1]}
    row = {key: np.asarray(each) for key, each in (drawn if isinstance(drawn, Mapping) else {"tokens": drawn}).items()}
    tokens = row.get("tokens", np.zeros(()))
    if tokens.ndim != 1 or tokens.dtype.kind not in "iu":
        raise InputError(f"draw() must return a row of integer tokens, but returned {repr(drawn)[:80]}")
    if "targets" not in row:
        if mistaken := row.keys() & {"target", "label", "labels", "answer", "answers", "y"}:
            raise InputError(f'draw() gave {mistaken.pop()!r} and no "targets"; rename it, or give "targets" too')
        row["targets"] = np.append(tokens[1:].astype(np.int64), IGNORED)
    for key in _LISTS:
        if key in row and (row[key].shape != tokens.shape or row[key].dtype.kind not in "biu"):
            raise InputError(f"draw() must give an integer in {key} for each of its {len(tokens)} tokens")
    return row


def _padded(row: dict[str, Array], context: int, extras: list[str], per_token: set[str]) -> list[Tensor]:
    """What a row of the library has: tokens, targets, which are answerable, which are present, and the extras."""
    length = len(row["tokens"])
    if length > context:
        raise InputError(f"draw() gave a row of {length} tokens, but the context is {context}; raise context=")
    if row.keys() - _LISTS != set(extras):
        raise InputError(f"draw() must give every row the same extras, {extras}")
    lists = np.zeros((4, context), np.int64)
    lists[:, :length] = np.broadcast_arrays(row["tokens"], row["targets"], row.get("answerable", 1), 1)
    rest = (_to_length(row[key], context) if key in per_token else row[key] for key in extras)
    return [*as_argument(lists), *map(as_argument, rest)]


def _to_length(values: Array, length: int) -> Array:
    return np.pad(values, [(0, max(length - len(values), 0)), *[(0, 0)] * (values.ndim - 1)])
