"""The Inspect page's results, each computed once for a table and its settings."""

from collections.abc import Callable
from typing import TypeVar

from core.analysis.inspection.findings import Examination, examine
from core.analysis.inspection.outcome import Outcome
from core.analysis.inspection.profiles import Profile, profile
from core.data.target import find_column
from pages.widgets import state, work

T = TypeVar("T")


def per_table(label: str, slot: str, function: Callable[[], T], *more: object) -> T:
    key = (state.study().prepared_key, *more)
    return work.compute(label, f"inspect.{slot}", key, function)


def outcome() -> Outcome:
    table, target = state.table(), state.prepared().schema.target
    return per_table("Counting the target", "outcome", lambda: Outcome.of(table, target))


def column_profile(name: str) -> Profile:
    table, known = state.table(), outcome()
    column = find_column(table, name)
    return per_table("Summarising", "profile", lambda: profile(table, column, known), name)


def examination() -> Examination:
    study, table, prepared = state.study(), state.table(), state.prepared()
    return work.compute(
        "Examining the table",
        "inspect.examination",
        (study.prepared_key, study.settings.growth.key),
        lambda: examine(table, prepared, study.settings),
    )
