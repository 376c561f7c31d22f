"""The role of each column, and reading the columns that give rows a time, a weight or a side."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from ..data.formulas import uses
from ..data.schema import spaced, words_of
from ..data.table import Table
from ..errors import UserError
from ..types import Bools, Floats
from ..wording import listing, rounded
from .preparation import SINGLE_ROLES, Preparation, Role

_TRAINING = frozenset({"train", "training", "trn"})
_TEST = frozenset({"test", "testing", "tst", "holdout", "hold out", "held out"})
_VALIDATION = frozenset({"validation", "validate", "valid", "val", "dev"})
_YES = frozenset({"1", "true", "yes", "y", "t"})
_NO = frozenset({"0", "false", "no", "n", "f"})
MAX_WEIGHT = 1e15
_YEAR = r"(?:fy ?)?'?(?P<year>\d{4}|\d{2})"
_PERIOD = r"(?P<unit>[a-z]+)\.? ?(?P<number>\d{1,2})(?:-(?P<day>[1-7]))?"
_PERIOD_PATTERNS = (
    re.compile(rf"{_YEAR}[ /_.:-]*{_PERIOD}"),
    re.compile(rf"{_PERIOD}[ /_.,:-]+{_YEAR}"),
    re.compile(rf"(?P<unit>[qh])(?P<number>[1-4]){_YEAR}"),
    re.compile(rf"(?P<number>[1-4])(?P<unit>[qh])[ /_.-]*{_YEAR}"),
)
"""Numbered parts of a year: `2021Q1` or `2021-W05`, `Q1 2021`, `Q12021`, and `1Q21`."""


def assign_roles(
    table: Table, preparation: Preparation, targets: Collection[str]
) -> dict[str, Role]:
    """Return every column's role, in the table's order, given the names of the targets.

    The settings decide. Where they are silent, the reader's advice does.
    """
    for name in (*preparation.used, *preparation.group_by, *preparation.confirmed):
        if name not in table.frame.columns:
            table.find_column(name)  # Raises the error that lists the columns.
    roles: dict[str, Role] = {}
    for column in table.columns:
        is_used = preparation.used.get(column.name, column.name not in table.unused)
        leaks_target = not uses(column.formula).isdisjoint(targets)
        roles[column.name] = "predictor" if is_used and not leaks_target else "unused"
    for name in targets:
        roles[name] = "target"
    for role in SINGLE_ROLES:
        name = getattr(preparation, role)
        if name is None:
            continue
        earlier_role = roles[table.find_column(name).name]
        if earlier_role not in ("predictor", "unused"):
            raise UserError(f"{name} cannot be both the {earlier_role} and the {role}. Choose one.")
        roles[name] = role
    return roles


def read_times(table: Table, name: str) -> Floats:
    """Return the named column as numbers that order the rows in time, with NaN where missing."""
    column = table.find_column(name)
    if column.continuous or column.ordered:
        return column.encode(table.frame[name])
    codes, labels = pd.factorize(table.frame[name])
    times = _times_of_periods(labels)
    if times is None:
        raise UserError(
            f"{name} holds labels, so it cannot say which rows are the latest. Choose a date, a "
            "number, or periods such as 2024Q1 or 2024-W05, or give its labels an order."
        )
    return np.array([*times, np.nan], np.float64)[codes]  # A missing value has the code -1.


def _times_of_periods(labels: Iterable[str]) -> list[int] | None:
    """A number that orders each label in time. None unless all are one kind of part of a year."""
    times, units = [], set()
    for label in labels:
        matches = (pattern.fullmatch(label.strip().lower()) for pattern in _PERIOD_PATTERNS)
        match = next(filter(None, matches), None)
        if match is None:
            return None
        year, day = int(match["year"]), int(match.groupdict().get("day") or 0)
        if year < 100:
            year += 1900 if year >= 69 else 2000  # As in POSIX.
        times.append(1_000 * year + 10 * int(match["number"]) + day)
        units.add(match["unit"][0])
    return times if len(units) == 1 else None


def read_weights(table: Table, name: str, kept: Bools) -> Floats:
    """Return the named column as weights, with NaN where a weight is missing or zero.

    A negative or huge weight is refused if it is in one of the `kept` rows.
    """
    column = table.find_column(name)
    if column.kind not in ("number", "duration"):
        raise UserError(f"Weights must be numbers, and {name} is a {column.kind} column.")
    weights = column.encode(table.frame[name])
    invalid = np.flatnonzero(kept & ((weights < 0) | (weights > MAX_WEIGHT)))
    if len(invalid):
        row = invalid[0]
        raise UserError(
            f"{name} is {rounded(weights[row])} in row {row + 1:,}. A weight must be from 0 "
            f"to {rounded(MAX_WEIGHT)}. Correct it, or filter such rows out."
        )
    return np.where(weights > 0, weights, np.nan)


def read_partition(table: Table, name: str, kept: Bools) -> Floats:
    """Return 1 for a test row, 0 for a training row, and NaN for one missing or not `kept`."""
    column = table.find_column(name)
    codes, values = pd.factorize(table.frame[name].where(kept))
    labels = [column.label_of(value) for value in values[:100]]
    is_test = partition_meanings(name, labels)
    if is_test is None:
        found = listing([f"“{label}”" for label in labels], 4) if labels else "nothing"
        raise UserError(f"A partition must hold “train” and “test”, and {name} holds {found}.")
    return np.array([*is_test, np.nan], np.float64)[codes]  # A missing value has the code -1.


def partition_meanings(name: str, labels: list[str]) -> list[bool] | None:
    """Return whether each of a column's labels marks test rows, or None if it is no partition.

    If there are test rows, validation rows are used for training, as cross-validation does their
    job. A column named like `is_test` or `train` may hold yes and no.
    """
    normalised = [spaced(label) for label in labels]
    name_words = set(words_of(name)) - {"is", "in", "set", "row", "flag"}
    set_names = _TRAINING | _TEST | _VALIDATION
    if len(name_words) == 1 and name_words <= set_names and set(normalised) <= _YES | _NO:
        test_labels = _NO if name_words <= _TRAINING else _YES
    elif set(normalised) <= set_names:
        test_labels = _TEST if _TEST.intersection(normalised) else _VALIDATION
    else:
        return None
    is_test = [label in test_labels for label in normalised]
    return is_test if any(is_test) and not all(is_test) else None
