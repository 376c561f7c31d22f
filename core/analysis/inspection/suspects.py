"""Predictors that may be something else, which only the user can know."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...data.schema import Column
from ...data.table import Table
from ...prepare import apparent_roles
from ...prepare.prepare import Prepared
from ...runtime.threads import checkpoint
from ...types import Bools, Floats
from .summaries import RowsInUse

Suspicion = Literal[
    "leak", "exposure", "weight", "event", "score", "follow_up", "accumulated", "filled_afterwards"
]
"""A leak is any column that gives the target away, for whatever reason."""
BEHIND_EVERY_RATE: tuple[Suspicion, ...] = ("exposure", "weight", "event")
"""Without their roles the rates are wrong, whether or not the tree asks about these columns."""
JUDGED_CLASSES = 10
"""Of more classes than this, only the commonest are tried as the outcome."""
CORRELATED = 0.2
"""How closely a column that is named as a prediction must follow the target to be one."""


@dataclass(frozen=True)
class Suspect:
    column: str
    suspicion: Suspicion
    label: str | None = None
    """The class that goes with a field's being filled in."""
    shares: tuple[float, float] | None = None
    """That class's share of the rows where the field is filled in, and where it is blank."""


def find_suspects(table: Table, prepared: Prepared, in_use: RowsInUse) -> list[Suspect]:
    """Return the predictors that behave like an exposure, a weight, a score or an after-effect."""
    judged = apparent_roles.judged_rows(len(in_use))
    rows, target, y = in_use.rows[judged], in_use.target, in_use.y[judged]
    commonest = np.argsort(-in_use.class_rows, kind="stable")[:JUDGED_CLASSES]
    outcomes = {target.classes[code]: y == code for code in commonest if target.classes}
    has_weight = "weight" in prepared.roles.values()
    may_count = target.column.kind == "number" and not (prepared.schema.targets or target.auxiliary)
    times = target.column.encode(table.frame[target.name].take(rows))
    counts = times if may_count else None

    def of_numbers(column: Column, x: Floats) -> Suspicion | None:
        if any(apparent_roles.is_probability_of(x, happened) for happened in outcomes.values()):
            return "score"
        if counts is not None and apparent_roles.looks_like_exposure(column, x, counts):
            return "exposure"
        if "event" in target.auxiliary and apparent_roles.looks_accumulated(x, times):
            return "accumulated"
        if not has_weight and apparent_roles.looks_like_weight(table, column):
            return "weight"
        if apparent_roles.is_named_as_prediction(column) and _correlation(x, y) >= CORRELATED:
            return "score"
        for happened in outcomes.values():
            if apparent_roles.looks_like_follow_up(column, x, target.name, happened):
                return "follow_up"
        return None

    found = []
    for done, column in enumerate(prepared.schema.columns):
        checkpoint(done / len(prepared.schema.columns))
        values, suspect = table.frame[column.name].take(rows), None
        if may_count and apparent_roles.looks_like_time_to_event(
            target.column, times, column.name, values
        ):
            suspect = Suspect(column.name, "event")
        elif column.kind == "number" and (suspicion := of_numbers(column, values.to_numpy())):
            suspect = Suspect(column.name, suspicion)
        elif column.has_missing:
            suspect = _filled_afterwards(column, values.notna().to_numpy(), outcomes)
        if suspect:
            found.append(suspect)
    return found


def find_lifetime(table: Table, prepared: Prepared, in_use: RowsInUse) -> str | None:
    """A predictor that seems to be the time until the target's outcome, such as a tenure."""
    target, rows = in_use.target, in_use.rows[apparent_roles.judged_rows(len(in_use))]
    if target.positive is None or prepared.schema.targets:
        return None
    outcomes = table.frame[target.name].take(rows)
    for column in prepared.schema.columns:
        if column.kind == "number":
            x = table.frame[column.name].take(rows).to_numpy()
            if apparent_roles.looks_like_time_to_event(column, x, target.name, outcomes):
                return column.name
    return None


def _correlation(x: Floats, y: Floats) -> float:
    """Its size, over the rows where `x` is known."""
    x, y = x[np.isfinite(x)], y[np.isfinite(x)]
    if len(x) < apparent_roles.MIN_ROWS or x.min() == x.max() or y.min() == y.max():
        return 0.0
    return abs(float(np.corrcoef(x / np.abs(x).max(), y)[0, 1]))


def _filled_afterwards(
    column: Column, is_filled: Bools, outcomes: dict[str, Bools]
) -> Suspect | None:
    for label, happened in outcomes.items():
        if apparent_roles.looks_filled_afterwards(is_filled, happened):
            shares = float(happened[is_filled].mean()), float(happened[~is_filled].mean())
            return Suspect(column.name, "filled_afterwards", label, shares)
    return None
