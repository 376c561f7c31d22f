"""The guess at the column to predict, where the user has named none."""

import re
from collections.abc import Sequence
from functools import cache

import pandas as pd

from ..data.schema import Column, spaced, words_of
from ..data.table import Table
from ..runtime.limits import limits
from . import apparent_roles
from .preparation import SINGLE_ROLES, Preparation

FEW_LABELS = 10
FEWEST_CELLS = 10
"""A column with fewer values in a long table is a stray, whatever its name."""
WELL_FILLED = 0.5
"""The least share of a guessed target's cells that have a value, unless its name is plain."""

TARGET_NAMES = frozenset(
    {"target", "label", "outcome", "survived", "churn", "churned", "attrition", "fraud", "exited"}
)
EDGE_NAMES = TARGET_NAMES | {"class", "y", "bad", "default", "diagnosis", "species", "response"}
"""These often name a feature too, so they count only in the first or last column."""
_EARLIER = frozenset({"prev", "previous", "prior", "past", "last", "ever", "history"})
_BACKGROUND = re.compile(
    r"(?<!per )(?<!next )\b(?:age|gender|sex|race|region|country|province|city|urban|population"
    r"|day|month|season)(?: ?(?:cat|group|band))?$"
)
"""Who, where and when: what a table is broken down by."""


def guess_target(table: Table, preparation: Preparation) -> str:
    """Return the name of the column that is most likely the one to predict."""
    taken = {getattr(preparation, role) for role in SINGLE_ROLES}
    taken.update(preparation.derived, preparation.more_targets)
    usable = [
        column
        for column in table.columns
        if column.name not in table.unused
        and column.name not in taken
        and (
            column.kind == "number"
            or (column.kind == "category" and len(column.levels) <= limits().classes)
        )
    ] or list(table.columns)
    last = [column for column in table.columns[-1:] if column.name not in taken]
    named = _plainly_named(table, last, [c for c in usable if c.name not in taken])
    if not preparation.screen_target_guess:
        return (named or _first_or_last(table, usable[0], usable[-1])).name
    if named and table.frame[named.name].count() >= min(FEWEST_CELLS, len(table.frame) / 2):
        return named.name
    return _most_plausible(table, usable).name


def _plainly_named(table: Table, last: Sequence[Column], usable: Sequence[Column]) -> Column | None:
    """A column with a name such as `target`, or one such as `class` at either end."""
    has_x = any(_stem(column) == "x" for column in table.columns)
    for column in (*last, *usable[-1:], *usable[:1]):
        may_be_coordinate = has_x and usable and column is usable[0]  # As y is beside x.
        if _stem(column) in EDGE_NAMES and not may_be_coordinate:
            return column
    return next((column for column in reversed(usable) if _stem(column) in TARGET_NAMES), None)


def _stem(column: Column) -> str:
    """The name in lower case, without punctuation or a leading "is"."""
    return re.sub(r"^is[_ ]?|[^a-z0-9]", "", column.name.lower())


def _most_plausible(table: Table, usable: Sequence[Column]) -> Column:
    """Of the well-filled columns with no other job, an outcome by name or behaviour, or an end."""
    sample = table.frame.iloc[apparent_roles.judged_rows(len(table.frame))]

    @cache
    def n_values(name: str) -> int:
        return sample[name].nunique()

    def is_score(column: Column) -> bool:
        values = sample[column.name]
        if column.kind != "number" or column.whole or values.min() < 0 or values.max() > 1:
            return False
        flags = (sample[other.name] for other in usable if n_values(other.name) == 2)
        return any(_is_probability_of_either(values, flag) for flag in flags)

    def is_plausible(column: Column) -> bool:
        return not (
            sample[column.name].notna().mean() < WELL_FILLED
            or apparent_roles.apparent_role(table, column) in ("weight", "partition")
            or apparent_roles.is_named_as_exposure(column)
            or is_score(column)
        )

    for column in reversed(usable):
        words = set(words_of(column.name))
        is_outcome = words & TARGET_NAMES and not words & _EARLIER
        is_flag = is_outcome and n_values(column.name) == 2
        if is_flag and not apparent_roles.is_named_as_prediction(column) and is_plausible(column):
            return column
    exposure = next(filter(apparent_roles.is_named_as_exposure, table.columns), None)
    for column in reversed(usable):
        if exposure and column.least == 0 and is_plausible(column):
            x, counts = (sample[one.name].to_numpy() for one in (exposure, column))
            if apparent_roles.looks_like_exposure(exposure, x, counts) and counts.mean() < 1:
                return column
    for column in reversed(usable):
        may_be_event = apparent_roles.is_named_as_event(column.name) and n_values(column.name) <= 3
        if may_be_event and _has_follow_up(sample, column, usable) and is_plausible(column):
            return column
    last = next(filter(is_plausible, reversed(usable)), None)
    if last is None:
        return max(reversed(usable), key=lambda column: sample[column.name].count())
    if _is_background(table, last):
        foreground = (column for column in usable if not _is_background(table, column))
        return next(filter(is_plausible, foreground), last)
    first = next(filter(is_plausible, usable))
    return _plainly_named(table, [], [first, last]) or _first_or_last(table, first, last)


def _has_follow_up(sample: pd.DataFrame, event: Column, columns: Sequence[Column]) -> bool:
    """Whether a column beside this one seems to be the time until one of its outcomes."""
    codes, outcomes = pd.factorize(sample[event.name])
    at = columns.index(event)
    return any(
        apparent_roles.looks_like_follow_up(
            column, sample[column.name].to_numpy(), event.name, codes == code
        )
        for column in columns[max(at - 1, 0) : at + 2]
        if column.kind == "number"
        for code in range(len(outcomes))
    )


def _is_probability_of_either(values: pd.Series, flag: pd.Series) -> bool:
    """Whether the values are the chance of one of a flag's two values."""
    codes = pd.factorize(flag)[0]
    x, codes = values.to_numpy()[codes >= 0], codes[codes >= 0]
    return any(apparent_roles.is_probability_of(x, codes == code) for code in (0, 1))


def _is_background(table: Table, column: Column) -> bool:
    is_named_so = _BACKGROUND.search(spaced(column.name))
    return bool(is_named_so) or apparent_roles.apparent_role(table, column) == "time"


def _first_or_last(table: Table, first: Column, last: Column) -> Column:
    """The last, unless the file has no header and more likely has its target first."""
    if first.name != "column_1":
        return last
    if table.columns[-1].kind == "text" or len(table.columns[-1].levels) > limits().classes:
        return first
    if first.kind != "category" or len(first.levels) > FEW_LABELS:
        return last
    n_last = table.frame[last.name].nunique()
    others_are_numbers = all(column.kind == "number" for column in table.columns[1:])
    is_first = (others_are_numbers and n_last > 2) or (len(first.levels) == 2 and n_last > 5)
    return first if is_first else last
