"""From a table to training and test rows. Levels and imputed values come from training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import UserError
from ..runtime.limits import limits
from ..runtime.threads import parallel_map
from ..types import Floats, Ints
from ..wording import count
from .copies import Repeats, find_repeats
from .dataset import Dataset
from .notes import Note, split_notes, treatment_notes, unused_notes
from .preparation import Preparation
from .resampling import choose_test_rows
from .schema import Column, Schema, Target
from .table import Table
from .target import describe_target, find_column


@dataclass(frozen=True, eq=False)
class Prepared:
    schema: Schema
    train: Dataset
    test: Dataset
    """May be empty. Both keep the table's order of rows."""
    notes: tuple[str, ...]
    """How the data was prepared. They quote no cell of an unused column."""
    warnings: tuple[str, ...] = ()
    """The notes that tell of something that the user did not ask for."""
    set_aside: int = 0
    """Rows without a usable target."""
    copies: int = 0
    """Rows that are copies of an earlier row."""


def is_used(table: Table, preparation: Preparation, name: str) -> bool:
    """The user's choice for a column, or else the reader's advice."""
    return preparation.used.get(name, name not in table.unused)


def prepare(table: Table, preparation: Preparation) -> Prepared:
    if len(table.columns) == 1:
        raise UserError("Only one column was found, and a tree needs two. Check the separator.")
    target = describe_target(table, preparation)
    features = _features(table, preparation, target)
    notes = unused_notes(table, {target.name, *(column.name for column in features)})

    y = target.encode(table.frame[target.name])
    rows = np.flatnonzero(np.isfinite(y))
    if set_aside := len(y) - len(rows):
        lack = "a missing or infinite" if np.isinf(y).any() else "no"
        notes.append(Note(f"Set aside: {count(set_aside, 'row')} with {lack} {target.name}.", True))
    if preparation.missing == "drop":
        gaps = table.frame[[column.name for column in features]].isna().any(axis=1).to_numpy()[rows]
        rows = rows[~gaps]
        if gaps.any():
            notes.append(Note(f"Dropped: {count(int(gaps.sum()), 'row')} with a missing value."))
    y = y[rows]
    if len(y) == 0 or y.min() == y.max():
        advice = "Keep or impute missing values" if preparation.missing == "drop" else "Check it"
        raise UserError(f"The rows that remain hold no two values of {target.name}. {advice}.")

    repeats = _repeats(table, features, target, rows)
    groups = repeats.groups if preparation.group_copies else None
    is_test, stratified = choose_test_rows(y, bool(target.classes), groups, preparation)
    sides = [np.flatnonzero(~is_test), np.flatnonzero(is_test)]
    row_ids: list[Ints] = [rows[side] for side in sides]
    columns, matrices = _encode(table, features, row_ids, preparation.missing == "impute")
    if preparation.missing == "drop":
        columns = [column.replace(has_gaps=False) for column in columns]
    schema = Schema(columns=tuple(columns), target=target)
    train, test = (
        Dataset(schema, X, y[side], ids, None if groups is None else groups[side])
        for X, side, ids in zip(matrices, sides, row_ids, strict=True)
    )

    notes += treatment_notes(train, repeats, preparation)
    notes += split_notes(train, test, stratified, preparation)
    return Prepared(
        schema,
        train,
        test,
        notes=tuple(note.text for note in notes),
        warnings=tuple(note.text for note in notes if note.unasked),
        set_aside=set_aside,
        copies=0 if repeats.groups is None else repeats.rows,
    )


def _features(table: Table, preparation: Preparation, target: Target) -> list[Column]:
    for name in preparation.used.keys() - set(table.frame.columns):
        find_column(table, name)
    features = [
        column
        for column in table.columns
        if column.name != target.name and is_used(table, preparation, column.name)
    ]
    if not features:
        raise UserError(
            f"No column is in use to predict {target.name} from. "
            "Use another column, or choose another target."
        )
    return features


def _repeats(table: Table, features: list[Column], target: Target, rows: Ints) -> Repeats:
    """Compares the columns in use, never identifiers: a copy may carry a fresh one.

    Where the user has left too few columns to tell, those switched off are evidence too.
    """
    in_use = [column.name for column in features if column.name not in table.unused]
    advised = [c.name for c in table.columns if c.name not in (*table.unused, target.name)]
    repeats = find_repeats([table.frame[name] for name in (*in_use, target.name)], rows)
    if repeats.rows and repeats.groups is None and advised != in_use:
        wider = find_repeats([table.frame[name] for name in (*advised, target.name)], rows)
        return repeats if wider.groups is None else wider
    return repeats


def _encode(
    table: Table, features: list[Column], sides: list[Ints], impute: bool
) -> tuple[list[Column], list[Floats]]:
    """Each column goes straight into the training and test matrices, to spare a third copy."""
    matrices = [np.empty((len(rows), len(features)), order="F") for rows in sides]
    series = [table.frame[column.name] for column in features]

    def fill_in(position: int) -> Column:
        column = _learn(features[position], series[position], sides[0], impute)
        encoded = column.encode(series[position])
        for matrix, rows in zip(matrices, sides, strict=True):
            np.take(encoded, rows, out=matrix[:, position], mode="clip")  # "raise" would buffer
        return column

    return parallel_map(fill_in, range(len(features))), matrices


def _learn(column: Column, values: pd.Series, training: Ints, impute: bool) -> Column:
    """The column with the levels, and the value to impute, that the training rows give it."""
    if column.continuous:
        if not impute:
            return column
        known = column.encode(values)[training]
        known = known[np.isfinite(known)]
        return column.replace(fill=float(np.median(known))) if len(known) else column
    rows_of = values.take(training).value_counts(sort=False)
    rows_of = rows_of[rows_of > 0]
    if len(rows_of) > limits().levels:
        raise UserError(
            f"{column.name} has {len(rows_of):,} categories, and the limit is "
            f"{limits().levels:,}. Leave it unused."
        )
    levels = tuple(map(str, rows_of.index))
    seen = set(levels)
    return column.replace(
        kind="category",
        levels=levels,
        aliases={alias: level for alias, level in column.aliases.items() if level in seen},
        fill=float(rows_of.argmax()) if impute and levels else None,
    )
