"""From a table to training and test rows. Levels and imputed values come from training rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.formulas import row_filter
from ..data.preparation import Preparation, Role
from ..data.schema import Column, Schema, Target
from ..data.table import Table
from ..errors import UserError
from ..runtime.limits import limits
from ..runtime.threads import parallel_map
from ..types import Bools, Floats, Ints
from ..wording import count, listing
from . import notes as say
from .groups import Grouping, find_grouping
from .notes import Note
from .resampling import Sides, as_given, at_random, by_time
from .roles import given_roles, sides_of, times_of, to_true_rate, weights_of
from .target import describe_targets, target_name, unwanted_targets


@dataclass(frozen=True, eq=False)
class Prepared:
    schema: Schema
    train: Dataset
    test: Dataset
    """May be empty. Both keep the table's order of rows."""
    roles: dict[str, Role]
    """Of every column in the table."""
    grouping: Grouping
    notes: tuple[str, ...]
    """How the data was prepared. They quote no cell of an unused column."""
    warnings: tuple[str, ...] = ()
    """The notes that tell of something that the user did not ask for."""
    dropped: int = 0
    """Rows that were left out only for a gap in a predictor."""
    has_own_test_rows: bool = False
    """Whether a partition or a second file gives them."""

    @cached_property
    def rows(self) -> Ints:
        """Those of the table that are in use, on either side."""
        return np.sort(np.concatenate([self.train.row_ids, self.test.row_ids]))

    def viewing(self, target: int) -> "Prepared":
        """The same rows, with another of several targets in view."""
        train = self.train.viewing(target)
        if train is self.train:
            return self
        return replace(self, schema=train.schema, train=train, test=self.test.viewing(target))


class _RowsKept:
    """The rows still in use, with a note on each reason for leaving some out."""

    def __init__(self, size: int) -> None:
        self.kept = np.ones(size, dtype=bool)
        self.notes: list[Note] = []

    def leave(self, out: Bools, reason: str, verb: str = "Set aside", unasked: bool = True) -> int:
        if lost := int(np.count_nonzero(out & self.kept)):
            self.kept &= ~out
            self.notes.append(Note(f"{verb}: {count(lost, 'row')} {reason}.", unasked))
        return lost


def prepare(table: Table, preparation: Preparation) -> Prepared:
    if len(table.columns) == 1:
        raise UserError("Only one column was found, and a tree needs two. Check the separator.")
    in_use = _RowsKept(len(table.frame))
    where = None
    if preparation.where.strip():
        unknown = (
            target_name(table, preparation),
            *preparation.more_targets,
            preparation.partition,
            preparation.weight,
        )
        meets, where = row_filter(table, preparation.where, [*filter(None, unknown)])
        condition = " ".join(preparation.where.split())
        in_use.leave(~meets, f"outside {condition}", "Filtered out", unasked=False)
    unwanted, reason = unwanted_targets(table, preparation)
    in_use.leave(unwanted, reason, unasked=False)
    targets = describe_targets(table, preparation, in_use.kept)
    roles = given_roles(table, preparation, [target.name for target in targets])
    ys = [target.encode(table.frame[target.name]) for target in targets]
    for target, y in zip(targets, ys, strict=True):
        lack = "a missing or infinite" if np.isinf(y).any() else "no"
        in_use.leave(~np.isfinite(y), f"with {lack} {target.name}")
    target, y = targets[0], ys[0]
    order, weights, given = _by_role(table, preparation, in_use)
    if table.drawn and (back := table.drawn.weights(len(y))) is not None:
        weights = back if weights is None else weights * back

    rows = np.flatnonzero(in_use.kept)
    grouping = find_grouping(table, roles, preparation, rows, given)
    if grouping.column:
        roles[grouping.column] = "group"
    features = [column for column in table.columns if roles[column.name] == "predictor"]
    if not features:
        raise UserError(
            f"No column is in use to predict {target.name} from. "
            "Use another column, or choose another target."
        )
    dropped = 0
    if preparation.missing == "drop":
        gaps = table.frame[[column.name for column in features]].isna().any(axis=1).to_numpy()
        dropped = in_use.leave(gaps, "with a missing value", "Dropped", unasked=False)
        rows = np.flatnonzero(in_use.kept)
    for each, values in zip(targets, ys, strict=True):
        _check_varies(values[rows], "rows that remain", each, in_use)

    groups = grouping.among(rows)
    if given is not None:
        sides = as_given(given[rows] == 1, groups if grouping.is_given else None)
    elif order is not None:
        sides = by_time(order[rows], groups, preparation)
    else:
        sides = at_random(y[rows], bool(target.classes), groups, preparation)
    astray = np.zeros_like(in_use.kept)
    astray[rows] = ~(sides.train | sides.test)
    in_use.leave(astray, "that would put their group on both sides of the split")
    if given is not None or order is not None or preparation.true_rate:
        _check_varies(y[rows[sides.train]], "training rows", target, in_use)
    if table.test_rows:
        _check_labels_match(y[rows], sides, target)
    if preparation.true_rate:
        weights = _at_true_rate(weights, y, rows, sides, target, preparation.true_rate)

    chosen = [sides.train, sides.test]
    row_ids: list[Ints] = [rows[side] for side in chosen]
    columns, matrices = _encode(table, features, row_ids, preparation.missing == "impute")
    if preparation.missing == "drop":
        columns = [column.replace(has_gaps=False) for column in columns]
    schema = Schema(columns=tuple(columns), target=target, where=where)
    train, test = (
        Dataset(schema, X, y[ids], ids, _part(groups, side), _part(weights, ids), _part(order, ids))
        for X, side, ids in zip(matrices, chosen, row_ids, strict=True)
    )
    if targets[1:]:
        schema, matrix = schema.replace(targets=targets), np.column_stack(ys)
        train, test = (
            replace(side, schema=schema, ys=matrix[side.row_ids]) for side in (train, test)
        )
    notes = [
        *([Note(table.drawn.sample.note)] if table.drawn else []),
        *say.unused_notes(table, roles),
        *in_use.notes,
        *say.group_notes(grouping, train, test),
        *say.treatment_notes(train, preparation),
        *say.split_notes(table, train, test, sides.stratified, preparation),
    ]
    warnings = tuple(note.text for note in notes if note.unasked)
    texts = tuple(note.text for note in notes)
    return Prepared(
        schema, train, test, roles, grouping, texts, warnings, dropped, given is not None
    )


def _by_role(table: Table, preparation: Preparation, in_use: _RowsKept) -> list[Floats | None]:
    """Each row's time, weight and side, where there are such. A row that lacks one is left out."""
    found: list[Floats | None] = []
    for name, read, lack in (
        (preparation.time, times_of, "no"),
        (preparation.weight, weights_of, "a missing or zero"),
        (preparation.partition, sides_of, "no"),
    ):
        found.append(values := None if name is None else read(table, name, in_use.kept))
        if values is not None:
            in_use.leave(~np.isfinite(values), f"with {lack} {name}")
    if table.test_rows:
        if preparation.partition:
            raise UserError(
                f"The test rows can come from {preparation.partition} or from a second file, "
                "not from both. Remove one."
            )
        found[-1] = np.repeat([0.0, 1.0], [len(table.frame) - table.test_rows, table.test_rows])
    return found


def _check_varies(y: Floats, which: str, target: Target, in_use: _RowsKept) -> None:
    if len(y) == 0 or y.min() == y.max():
        causes = " ".join(note.text for note in in_use.notes)
        advice = "Keep more rows" if causes else "Choose other test rows, or another target"
        raise UserError(
            " ".join(f"The {which} hold no two values of {target.name}. {causes} {advice}.".split())
        )


def _check_labels_match(y: Floats, sides: Sides, target: Target) -> None:
    if not sides.test.any():
        raise UserError(f"No row of the test file is left with a {target.name}. Check that file.")
    if target.classes and np.isin(y[sides.test], y[sides.train]).mean() < 0.5:
        own, other = (
            listing([f"“{target.classes[int(code)]}”" for code in np.unique(y[side])])
            for side in (sides.train, sides.test)
        )
        raise UserError(
            f"The test file spells {target.name} as {other}, and the table as {own}. "
            "Spell them alike."
        )


def _at_true_rate(
    weights: Floats | None, y: Floats, rows: Ints, sides: Sides, target: Target, rate: float
) -> Floats:
    if target.positive is None:
        raise UserError(
            f"A true rate needs two classes, and {target.name} has "
            f"{listing(target.classes) if target.classes else 'numbers'}. Leave it unset."
        )
    weights = np.ones(len(y)) if weights is None else weights
    return to_true_rate(weights, y == target.positive, rows[sides.train], rate)


def _part(values: np.ndarray | None, rows: Ints | Bools) -> np.ndarray | None:
    return None if values is None else values[rows]


def _encode(
    table: Table, features: list[Column], sides: list[Ints], impute: bool
) -> tuple[list[Column], list[Floats]]:
    """Each column goes straight into the training and test matrices, to spare a third copy."""
    matrices = [np.empty((len(rows), len(features)), order="F") for rows in sides]
    series = [table.frame[column.name] for column in features]

    def fill_in(position: int) -> Column:
        column = _learn(features[position], series[position], sides[0])
        if impute:
            learned = column.encode(series[position])[sides[0]]
            column = column.replace(fill=column.fill_from(learned))
        encoded = column.encode(series[position])
        for matrix, rows in zip(matrices, sides, strict=True):
            np.take(encoded, rows, out=matrix[:, position], mode="clip")  # "raise" would buffer
        return column

    return parallel_map(fill_in, range(len(features))), matrices


def _learn(column: Column, values: pd.Series, training: Ints) -> Column:
    """The column with the levels that the training rows give it."""
    if column.continuous:
        return column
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
    )
