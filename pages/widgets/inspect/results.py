"""The Inspect page's results, each computed once for a table and its settings."""

from collections.abc import Callable
from typing import TypeVar

from core.analysis.inspect.separation import Ranked, find_leaks, rank_columns

from core.analysis.inspect.findings import Finding, list_findings
from core.analysis.inspect.gaps import Gaps, find_gaps
from core.analysis.inspect.outcome import Outcome
from core.analysis.inspect.profiles import Profile, profile
from core.data.target import find_column
from pages.widgets import state, work

T = TypeVar("T")


def per_target(label: str, slot: str, function: Callable[[], T], *more: object) -> T:
    """For a result that holds for all of the table's rows, however they are then split."""
    key = (state.workspace().table_key, state.prepared().schema.target.key, *more)
    return work.compute(label, f"inspect.{slot}", key, function)


def outcome() -> Outcome:
    table, target = state.table(), state.prepared().schema.target
    return per_target("Counting the target", "outcome", lambda: Outcome.of(table, target))


def gaps() -> Gaps:
    table, known = state.table(), outcome()
    return per_target("Finding missing values", "gaps", lambda: find_gaps(table, known))


def column_profile(name: str) -> Profile:
    table, known = state.table(), outcome()
    column = find_column(table, name)
    return per_target("Summarising", "profile", lambda: profile(table, column, known), name)


def ranking() -> list[Ranked]:
    workspace, train = state.workspace(), state.prepared().train
    return work.compute(
        "Ranking the columns",
        "inspect.ranking",
        (workspace.prepared_key, workspace.settings.growth.key),
        lambda: rank_columns(train, workspace.settings),
    )


def findings() -> list[Finding]:
    workspace, table, prepared = state.workspace(), state.table(), state.prepared()
    known, missing, ranked = outcome(), gaps(), ranking()
    return work.compute(
        "Looking for trouble",
        "inspect.findings",
        (workspace.prepared_key, workspace.settings.growth.key),
        lambda: list_findings(
            table, prepared, workspace.settings, known, missing, find_leaks(prepared.train, ranked)
        ),
    )
