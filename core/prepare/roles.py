"""What each column is for, and the times, sides and weights that columns give to rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..data.formulas import uses
from ..data.preparation import SINGLE_ROLES, Preparation, Role
from ..data.schema import Column, words_of
from ..data.table import Table
from ..errors import UserError
from ..types import Bools, Floats, Ints
from ..wording import listing, rounded

_TRAINING = frozenset({"train", "training", "trn"})
_TEST = frozenset({"test", "testing", "tst", "holdout", "hold out", "held out"})
_VALIDATION = frozenset({"validation", "validate", "valid", "val", "dev"})
_YES, _NO = frozenset({"1", "true", "yes", "y", "t"}), frozenset({"0", "false", "no", "n", "f"})
HEAVIEST = 1e15


def given_roles(
    table: Table, preparation: Preparation, targets: Collection[str]
) -> dict[str, Role]:
    """Every column's role by the settings, or else by the reader's advice, in the table's order."""
    for name in {*preparation.used, *preparation.group_by} - set(table.frame.columns):
        table.find_column(name)
    roles: dict[str, Role] = {
        c.name: "predictor"
        if preparation.used.get(c.name, c.name not in table.unused)
        else "unused"
        for c in table.columns
    }
    roles |= {c.name: "unused" for c in table.columns if uses(c.formula).intersection(targets)}
    roles |= dict.fromkeys(targets, "target")
    for role in SINGLE_ROLES:
        if (name := getattr(preparation, role)) is not None:
            if (other := roles[table.find_column(name).name]) not in ("predictor", "unused"):
                raise UserError(f"{name} cannot be both the {other} and the {role}. Choose one.")
            roles[name] = role
    return roles


def times_of(table: Table, name: str, in_use: Bools) -> Floats:
    column = table.find_column(name)
    if not (column.continuous or column.ordered):
        raise UserError(
            f"{name} holds labels, so it cannot say which rows are the latest. Choose a date or a "
            "number, or give its labels an order."
        )
    return column.encode(table.frame[name])


def weights_of(table: Table, name: str, in_use: Bools) -> Floats:
    """NaN for a row that counts for nothing."""
    column = table.find_column(name)
    if column.kind not in ("number", "duration"):
        raise UserError(f"Weights must be numbers, and {name} is a {column.kind} column.")
    weights = column.encode(table.frame[name])
    if len(bad := np.flatnonzero(in_use & ((weights < 0) | (weights > HEAVIEST)))):
        raise UserError(
            f"{name} is {rounded(weights[bad[0]])} in row {bad[0] + 1:,}. A weight must be from 0 "
            f"to {rounded(HEAVIEST)}. Correct it, or filter such rows out."
        )
    return np.where(weights > 0, weights, np.nan)


def sides_of(table: Table, name: str, in_use: Bools) -> Floats:
    """1 for a test row, 0 for a training row, and NaN where the column does not say."""
    column, values = table.find_column(name), table.frame[name].where(in_use)
    codes, labels = _labels(column, values)
    meanings = partition_meanings(name, labels)
    if meanings is None:
        shown = listing([f"“{label}”" for label in labels], 4) if labels else "nothing"
        raise UserError(f"A partition must hold “train” and “test”, and {name} holds {shown}.")
    return np.array([*meanings, np.nan], np.float64)[codes]


def _labels(column: Column, values: pd.Series) -> tuple[Ints, list[str]]:
    codes, found = pd.factorize(values)
    return codes, list(map(column.label_of, found[:100]))


def partition_meanings(name: str, labels: list[str]) -> list[bool] | None:
    """Whether each label marks test rows, or None if these are not a partition's labels.

    Beside test rows, validation rows are for training, as the folds do their job. A column named
    like `is_test` or `train` may hold yes and no.
    """
    said = [" ".join(words_of(label)) for label in labels]
    words = set(words_of(name)) - {"is", "in", "set", "row", "flag"}
    testing = _TEST if _TEST.intersection(said) else _VALIDATION
    known = _TRAINING | _TEST | _VALIDATION
    if len(words) == 1 and words <= known and set(said) <= _YES | _NO:
        testing, known = _NO if words <= _TRAINING else _YES, _YES | _NO
    meanings = [label in testing for label in said]
    return meanings if set(said) <= known and len(set(meanings)) == 2 else None


def to_true_rate(weights: Floats, positive: Bools, training: Ints, rate: float) -> Floats:
    """Weights under which the training rows have this rate, and the same total as before."""
    share = np.average(positive[training], weights=weights[training])
    return weights * np.where(positive, rate / share, (1 - rate) / (1 - share))
