"""Sentences on how a table was prepared. They go into reports, so they quote no unused cell."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.formulas import uses
from ..data.schema import Column, Schema
from ..data.table import Table
from ..wording import count, listing, percent
from .groups import Grouping
from .preparation import Preparation, Role


class Note(NamedTuple):
    text: str
    is_warning: bool = False
    """Whether it tells of something that the user did not choose."""


def sample_notes(table: Table) -> list[Note]:
    """Say that the table is a sample of a larger one, if it is."""
    return [Note(table.drawn.sample.note)] if table.drawn else []


def why_unused(table: Table, column: Column, roles: dict[str, Role]) -> str | None:
    """Return why a column is not a predictor by default, or None if it is one."""
    leaks_target = any(roles[name] == "target" for name in uses(column.formula))
    return "computed from the target" if leaks_target else table.unused.get(column.name)


def unused_notes(table: Table, roles: dict[str, Role]) -> list[Note]:
    """Name the unused columns, in one note for each reason."""
    by_reason = defaultdict(list)
    for column in table.columns:
        if roles[column.name] == "unused":
            by_reason[why_unused(table, column, roles)].append(column.name)
    return [
        Note(
            f"Left out: {listing(names, 20)} ({reason or 'switched off'}).",
            is_warning=reason is not None,
        )
        for reason, names in by_reason.items()
    ]


def group_notes(grouping: Grouping, train: Dataset, test: Dataset) -> list[Note]:
    """Say which rows stay together, and warn of copies and of groups that are in both sets."""
    notes = []
    n_shared = shared_groups(train, test)
    where = "fold" if n_shared else "split and fold"
    groups = count(train.n_units + test.n_units - n_shared, "group")
    if grouping.column:
        why = "is" if grouping.is_given else "is an identifier that repeats, so it is"
        text = (
            f"{grouping.column} {why} the group. "
            f"The rows of each of its {groups} stay together in every {where}."
        )
        notes.append(Note(text, is_warning=not grouping.is_given))
    elif grouping.by:
        text = (
            f"Rows with the same {listing(grouping.by)} stay together in every {where}: {groups}."
        )
        if not grouping.is_given:
            are_cells = grouping.evidence.is_frequency_table
            cause = "cell of a table of counts" if are_cells else "customer or case"
            text += f" They seem to be one {cause}."
        notes.append(Note(text, is_warning=not grouping.is_given))
    if grouping.copies:
        effect = (
            f"They stay with their originals in every {where}."
            if train.groups is not None
            else "They may fall on both sides of a split, which flatters the scores."
        )
        text = f"Copies of other rows: {count(grouping.copies, 'row')}. {effect}"
        notes.append(Note(text, is_warning=True))
    if n_shared:
        shared = count(n_shared, "group" if grouping.column or grouping.by else "copied row")
        text = f"Your test rows share {shared} with the training rows."
        notes.append(Note(text, is_warning=True))
    return notes


def shared_groups(train: Dataset, test: Dataset) -> int:
    """Count the groups that are in both sets, as they can be with the user's own test rows."""
    if train.groups is None or test.groups is None:
        return 0
    return len(pd.unique(test.groups[np.isin(test.groups, train.groups)]))


def imputation_notes(schema: Schema) -> list[Note]:
    """Name the columns whose missing values are imputed, if there are any."""
    imputed = [c.name for c in schema.columns if c.has_missing and c.fill is not None]
    if not imputed:
        return []
    source = "the training rows' median or commonest category"
    return [Note(f"Missing values in {listing(imputed)} are filled with {source}.")]


def weight_notes(grouping: Grouping, train: Dataset, preparation: Preparation) -> list[Note]:
    """Say how the settings weight the rows, if they do."""
    notes, target = [], train.schema.target
    if preparation.weight:
        notes.append(Note(f"Rates and scores are weighted by {preparation.weight}."))
        notes.append(Note(weight_kind_in_words(grouping, train, preparation)))
    if preparation.true_rate and target.positive is not None:
        label, rate = target.classes[target.positive], percent(preparation.true_rate)
        notes.append(Note(f"Rows are weighted so that “{label}” has its true rate of {rate}."))
    return notes


def weight_kind_in_words(grouping: Grouping, train: Dataset, preparation: Preparation) -> str:
    """Return whether the weights are used as counts or as sampling weights, and if by a guess."""
    if grouping.splits_cases:
        kind = "counts of cases, so each row is written out as its cases, and those are split"
    elif train.case_weights is None or train.frequency_weights is not None:
        kind = "counts of cases: a row of weight 10 is ten cases"
    else:
        kind = "sampling weights: each row is one case, whatever its weight"
    guess = "" if preparation.weight_kind else " That is a guess, which you can change."
    return f"The weights are taken as {kind}.{guess}"


def split_notes(
    table: Table, train: Dataset, test: Dataset, stratified: bool, preparation: Preparation
) -> list[Note]:
    """Say how the test rows and the folds were chosen, and warn of what the split could not do."""
    is_given = bool(table.test_rows or preparation.partition)
    if len(test) == 0:
        notes = [_no_test_rows_note(train, is_given, preparation)]
    else:
        sizes = f"{count(len(train), 'row')} for training and {len(test):,} for testing"
        notes = [Note(f"{sizes}, {_split_method(table, test, stratified, preparation)}.")]
    if preparation.time:
        notes.append(Note(f"Folds run forward by {preparation.time}."))
    if len(test) == 0 or not train.n_classes:
        return notes
    is_random = not is_given and not preparation.time
    if is_random and preparation.stratify and not stratified:
        text = "There are too few rows to stratify by so many classes."
        notes.append(Note(text, is_warning=True))
    notes += _absent_class_notes(train, test, "cannot be tested, having rows only in training")
    notes += _absent_class_notes(test, train, "cannot be learned, having rows only in the test set")
    return notes


def actual_test_share(n_training: int, n_test: int, n_separated: int, wanted: float) -> str | None:
    """Return what a test share came to, or None if it is as wanted and cost no rows.

    `n_separated` counts the rows that were left out to keep their group on one side.
    """
    n_rows = n_training + n_test + n_separated
    if not n_separated and abs(n_test - wanted * n_rows) <= max(1, 0.02 * n_rows):
        return None
    shares = f"{n_test / n_rows:.0%} of the rows test and {n_training / n_rows:.0%} train"
    if not n_separated:
        return f"In fact {shares}, because rows of one group or one time stay together."
    return (
        f"In fact {shares}. The other {count(n_separated, 'row')} ({n_separated / n_rows:.0%}) "
        "would put a group on both sides of the cut in time, and go unused. To test on later rows "
        "of the same groups, use no group."
    )


def _no_test_rows_note(train: Dataset, is_given: bool, preparation: Preparation) -> Note:
    all_rows = f"{len(train):,} rows are used for training."
    if not is_given and preparation.test_size == 0:
        return Note(f"All {all_rows}")
    if preparation.time and not is_given:
        units = "different times"
    else:
        units = "rows" if train.groups is None else "groups"
    return Note(f"There are too few {units} to test on, so all {all_rows}", is_warning=True)


def _split_method(table: Table, test: Dataset, stratified: bool, preparation: Preparation) -> str:
    if preparation.partition:
        return f"as {preparation.partition} says"
    if table.test_rows:
        return "from a second file"
    if preparation.time and test.order is not None:
        column = table.find_column(preparation.time)
        cell = table.frame[column.name].iloc[test.row_ids[test.order.argmin()]]
        start = column.spell(test.order.min()) if column.continuous else cell
        return f"the latest by {preparation.time} (from {start})"
    method = "drawn at random within each class" if stratified else "drawn at random"
    return f"{method} (seed {preparation.seed})"


def _absent_class_notes(present_in: Dataset, absent_from: Dataset, consequence: str) -> list[Note]:
    codes = np.setdiff1d(pd.unique(present_in.y), pd.unique(absent_from.y))
    labels = [f"“{present_in.schema.target.classes[int(code)]}”" for code in codes]
    if not labels:
        return []
    subject = "The class" if len(labels) == 1 else "The classes"
    return [Note(f"{subject} {listing(labels)} {consequence}.", is_warning=True)]
