"""Results that are computed once, and stored under all that they depend on.

    @result("Scoring", Study.model, each=str)
    def scores(study: Study, side: Side) -> Scores: ...

A result names the settings that it reads, by their dotted names, and the results that it builds
on. Its key follows from those and from its arguments, so no caller ever writes one.

A result that also serves a project without its table names only settings, as `*Study.model.reads`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from functools import cached_property, partial, update_wrapper
from inspect import signature
from typing import (
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    overload,
)

import numpy as np
from pydantic_core import to_json

from ..runtime.limits import MB
from ..runtime.memo import Memo
from ..settings import Changes, Settings
from ..types import Frozen

P = ParamSpec("P")
S = TypeVar("S", bound="Subject")
T = TypeVar("T")

RESULTS: list[Result[Any, ..., Any]] = []

_EXAMPLES = Memo(spare_bytes=300 * MB, per_slot=24)
"""Results on the examples, which all visitors share. Nothing of an upload ever goes here."""
_computing: ContextVar[tuple[Result[Any, ..., Any], Subject] | None] = ContextVar(
    "computing", default=None
)


class Wait(Protocol):
    """Runs a computation. A page shows `label` meanwhile, and cancels the slot's earlier one."""

    def __call__(self, label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T: ...


def run_directly(label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T:
    return function()


class Subject(ABC):
    """What results are computed on: immutable settings, with a store and a way to wait."""

    settings: Settings
    memo: Memo
    wait: Wait

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """What results depend on besides the settings that they name."""

    @property
    def is_example(self) -> bool:
        """Whether its `shared` results may serve every visitor."""
        return False

    @abstractmethod
    def with_settings(self, settings: Settings) -> Self: ...

    def set(self, changes: Changes) -> Self:
        return self.with_settings(self.settings.set(changes))

    def switched(self, name: str) -> Self:
        """With another tree as the current one."""
        return self.with_settings(self.settings.switched(name))

    def setting_key(self, name: str) -> bytes:
        """A setting as bytes that are equal for equal values."""
        if name not in self._setting_keys:
            self._setting_keys[name] = to_json(self.settings.get(name))
        return self._setting_keys[name]

    @cached_property
    def _setting_keys(self) -> dict[str, bytes]:
        return {}


class Result(Generic[S, P, T]):
    def __init__(
        self,
        function: Callable[Concatenate[S, P], T],
        label: str | Callable[..., str] | None,
        needs: tuple[str | Result[Any, ..., Any], ...],
        each: Callable[..., str] | None,
        shared: bool,
    ) -> None:
        update_wrapper(self, function)
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.takes_arguments = len(signature(function).parameters) > 1
        self.reads: tuple[str, ...] = tuple(
            sorted(
                {n for need in needs for n in ((need,) if isinstance(need, str) else need.reads)}
            )
        )
        self._function, self._label, self._each, self._shared = function, label, each, shared
        self._inputs = [n for n in needs if isinstance(n, Result) and not n.takes_arguments]
        RESULTS.append(self)

    def __call__(self, study: S, /, *arguments: P.args, **named: P.kwargs) -> T:
        assert not named, "Pass a result's arguments by position, so that equal ones share a key."
        self._check_declared(study)
        slot, key = self._slot_and_key(study, arguments)

        def compute() -> T:
            token = _computing.set((self, study))
            try:
                return self._function(study, *arguments, **named)
            finally:
                _computing.reset(token)

        shared = self._shared and study.is_example
        fetch = partial(
            study.memo.get,
            slot,
            key,
            partial(_EXAMPLES.get, slot, key, compute) if shared else compute,
        )
        if study.memo.has(slot, key):
            return fetch()
        # Each input runs as its own job: it shows its own progress, and is not cancelled with this.
        for needed in self._inputs:
            needed(study)
        if self._label is None:
            return fetch()
        label = self._label if isinstance(self._label, str) else self._label(*arguments)
        return study.wait(label, slot, key, fetch)

    def ready(self, study: S, *arguments: Any) -> bool:
        """Whether it is stored, so that asking for it would not wait."""
        return study.memo.has(*self._slot_and_key(study, arguments))

    def key(self, study: S) -> Hashable:
        """Equal for two studies on which it is sure to be the same."""
        return (study.identity, *map(study.setting_key, self.reads))

    @overload
    def __get__(self, study: None, owner: type) -> Self: ...
    @overload
    def __get__(self, study: S, owner: type) -> Callable[P, T]: ...
    def __get__(self, study: S | None, owner: type) -> Any:
        return self if study is None else partial(self, study)

    def _slot_and_key(self, study: S, arguments: tuple[Any, ...]) -> tuple[str, Hashable]:
        slot = f"{self.name}:{self._each(arguments[0])}" if self._each else self.name
        return slot, (self.key(study), *map(_hashable, arguments))

    def _check_declared(self, study: S) -> None:
        outer, subject = _computing.get() or (None, None)
        if outer and subject is study:
            covered = tuple(f"{name}." for name in outer.reads)
            unread = [name for name in self.reads if not f"{name}.".startswith(covered)]
            assert not unread, f"{outer.name} uses {self.name}, and must say so."


def result(
    label: str | Callable[..., str] | None,
    *needs: str | Result[Any, ..., Any],
    each: Callable[..., str] | None = None,
    shared: bool = False,
) -> Callable[[Callable[Concatenate[S, P], T]], Result[S, P, T]]:
    """Make a function of a study a stored result.

    `label` is shown while it takes long, and may be a function of the arguments. None is for one
    that is quick at any size. A new request displaces the last, unless `each` gives their first
    arguments different names. On an example, a `shared` result serves every visitor.
    """
    return lambda function: Result(function, label, needs, each, shared)


def _hashable(argument: Any) -> Hashable:
    if isinstance(argument, Frozen):
        return argument.key
    return argument.tobytes() if isinstance(argument, np.ndarray) else argument
