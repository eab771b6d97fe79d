"""A user's own parts of a run or an analysis."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _core
from ._core import Batch, Tensor
from ._errors import InputError
from ._functions import with_optional_last
from ._keywords import PARTS
from ._tasks import Task
from .nn._hooks import Hook
from .nn._model import Model

KeyTest = Callable[[Sequence[int], int, int], object]


@dataclass(frozen=True)
class Role:
    """Where a kind of head looks. A head's score is its attention on the keys for which looks_at is true:

        hl.Role("two_back", lambda tokens, query, key: key == query - 2)

    With `probe`, it is scored on that task's validation rows. A score over `threshold` earns the label.
    """

    name: str
    looks_at: KeyTest
    probe: Task | None = None
    threshold: float = 0.4


@dataclass(frozen=True)
class StepContext:
    """The third argument of an objective or a metric, if it takes one."""

    step: int
    """The updates made so far."""
    settings: Mapping[str, Any]
    """All of the run's, with those that you declared."""


@dataclass(frozen=True)
class Progress:
    """What a callback gets after each step."""

    step: int
    steps: int
    loss: float
    gradient_norm: float
    lr: float
    values: Mapping[str, float]
    """The extra loss terms and the logged values."""
    model: Model
    """It is lent for this call only, but its hooks last until the run ends."""


@dataclass
class Parts:
    """The keywords that take Python objects. Their help is in hl.train."""

    task: Task | None = None
    objective: Callable[..., Tensor] | None = None
    count: Callable[[Batch], int] | None = None
    metrics: Mapping[str, Callable[..., Any]] | None = None
    roles: Iterable[Role] = ()
    conditions: Mapping[str, KeyTest] | None = None
    groups: Mapping[str, Mapping[str, float]] | None = None
    callbacks: Iterable[Callable[[Progress], object]] = ()

    @classmethod
    def taken_from(cls, keywords: dict[str, Any], inherited: Mapping[str, Any]) -> "Parts":
        """Takes them out of `keywords`. Text stays, as in task="sort"."""
        given = {name: keywords.pop(name) for name in PARTS if not isinstance(keywords.get(name, ""), str)}
        return cls(**{**inherited, **{name: each for name, each in given.items() if each is not None}})

    def __post_init__(self) -> None:
        self.roles = [self.roles] if isinstance(self.roles, Role) else list(self.roles)
        _expect("task", self.task, Task, "a preset's task or an hl.Task")
        for role in self.roles:
            _expect("roles", role, Role, "a list of hl.Role")
        for name in "metrics", "conditions", "groups":
            _expect(name, getattr(self, name), Mapping, "a dict, by name")
        _expect("callbacks", self.callbacks, Iterable, "a list of functions")
        self.callbacks = list(self.callbacks)
        for group in (self.groups or {}).values():
            if not isinstance(group, Mapping) or group.keys() - {"lr", "weight_decay"}:
                raise InputError(f"each of groups= is a dict with 'lr', 'weight_decay' or both, and not {group!r}")

    def as_keywords(self) -> dict[str, Any]:
        """For a run to keep, so that its resume and the tools get them unasked."""
        return dict(vars(self))

    def native(self) -> _core.RunOptions:
        options = _core.RunOptions()
        lender = _Lender(self.task)
        if self.task is not None:
            options.set_task(self.task._native)
        if self.objective is not None:
            options.set_objective(lender.of_batch(self.objective, _loss))
        if self.count is not None:
            options.set_count(lambda batch, count=self.count: int(count(batch)))
        for name, metric in (self.metrics or {}).items():
            options.add_metric(name, lender.of_batch(metric, float))
        for role in self.roles:
            options.add_role(role.name, role.looks_at, role.probe._native if role.probe else None, role.threshold)
        for text, holds in (self.conditions or {}).items():
            options.add_condition(text, holds)
        for names, settings in (self.groups or {}).items():
            options.add_group(names, **settings)
        for callback in self.callbacks:
            options.add_callback(lender.of_progress(callback))
        return options


def _expect(keyword: str, value: object, kind: type, words: str) -> None:
    if value is not None and not isinstance(value, kind):
        raise InputError(f"{keyword}= takes {words}, and not {type(value).__name__}")


def _loss(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise InputError(f"an objective must return a tensor, for its gradient, and not {type(value).__name__}")
    return value


class _Lender:
    """Wraps the model that the library lends to each call, and keeps its hooks between the calls."""

    def __init__(self, task: Task | None) -> None:
        self._task = task
        self._hooks: list[Hook] = []
        self._kept: list[object] = []

    def of_batch(self, function: Callable[..., Any], convert: Callable[[Any], Any]) -> Callable[..., Any]:
        function = with_optional_last(function, 3, "context")

        def call(module: _core.Module, batch: Batch, step: int, config: _core.RunConfig) -> Any:
            return convert(function(self._model(module, config), batch, StepContext(step, config.values())))

        return call

    def of_progress(self, callback: Callable[[Progress], object]) -> Callable[..., None]:
        def call(module: _core.Module, config: _core.RunConfig, **figures: Any) -> None:
            callback(Progress(**figures, model=self._model(module, config)))
            if not module.training():
                module.train(True)  # after an eval(), dropout would be off for the rest of the run

        return call

    def _model(self, module: _core.Module, config: _core.RunConfig) -> Model:
        tokenizer, bos = (self._task.tokenizer, self._task.bos) if self._task else (None, None)
        model = Model._of(_core.Model.around(module, config.model, tokenizer, bos), owns_layers=False)
        model._hooks, model._kept, model._own_parts = self._hooks, self._kept, {"task": self._task}
        return model
