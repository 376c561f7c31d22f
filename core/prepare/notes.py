"""Sentences on how a table was prepared. They go into reports, so they quote no unused cell."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.formulas import uses
from ..data.preparation import Preparation, Role
from ..data.schema import Column
from ..data.table import Table
from ..wording import count, listing, percent
from .groups import Grouping


class Note(NamedTuple):
    text: str
    unasked: bool = False
    """Whether it tells of something that the user did not choose."""


def why_unused(table: Table, column: Column, roles: dict[str, Role]) -> str | None:
    """Why a column is not a predictor by default, if it is not."""
    leaks = any(roles[name] == "target" for name in uses(column.formula))
    return "computed from the target" if leaks else table.unused.get(column.name)


def unused_notes(table: Table, roles: dict[str, Role]) -> list[Note]:
    by_reason = defaultdict(list)
    for column in table.columns:
        if roles[column.name] == "unused":
            by_reason[why_unused(table, column, roles)].append(column.name)
    return [
        Note(f"Left out: {listing(names, 20)} ({reason or 'switched off'}).", reason is not None)
        for reason, names in by_reason.items()
    ]


def group_notes(grouping: Grouping, train: Dataset, test: Dataset) -> list[Note]:
    notes, shared = [], shared_groups(train, test)
    where = "fold" if shared else "split and fold"
    groups = count(train.n_units + test.n_units - shared, "group")
    stay = f"The rows of each of its {groups} stay together in every {where}."
    if grouping.column:
        why = "is" if grouping.is_given else "is an identifier that repeats, so it is"
        notes.append(Note(f"{grouping.column} {why} the group. {stay}", not grouping.is_given))
    elif grouping.by:
        text = (
            f"Rows with the same {listing(grouping.by)} stay together in every {where}: {groups}."
        )
        why = ""
        if not grouping.is_given:
            cause = "cell of a table of counts" if grouping.tabulated else "customer or case"
            why = f" They seem to be one {cause}."
        notes.append(Note(text + why, not grouping.is_given))
    if grouping.copies:
        effect = (
            f"They stay with their originals in every {where}."
            if train.groups is not None
            else "They may fall on both sides of a split, which flatters the scores."
        )
        notes.append(Note(f"Copies of other rows: {count(grouping.copies, 'row')}. {effect}", True))
    if shared:
        what = count(shared, "group" if grouping.column or grouping.by else "copied row")
        notes.append(Note(f"Your test rows share {what} with the training rows.", True))
    return notes


def shared_groups(train: Dataset, test: Dataset) -> int:
    """How many have rows on both sides. Only the user's own test rows can bring that about."""
    if train.groups is None or test.groups is None:
        return 0
    return len(pd.unique(test.groups[np.isin(test.groups, train.groups)]))


def treatment_notes(train: Dataset, preparation: Preparation) -> list[Note]:
    notes, target = [], train.schema.target
    if imputed := [c.name for c in train.schema.columns if c.has_gaps and c.fill is not None]:
        source = "the training rows' median or commonest category"
        notes.append(Note(f"Gaps in {listing(imputed)} are filled with {source}."))
    if preparation.weight:
        notes.append(Note(f"Rates and scores are weighted by {preparation.weight}."))
    if preparation.true_rate and target.positive is not None:
        label, rate = target.classes[target.positive], percent(preparation.true_rate)
        notes.append(Note(f"Rows are weighted so that “{label}” has its true rate of {rate}."))
    return notes


def split_notes(
    table: Table, train: Dataset, test: Dataset, stratified: bool, preparation: Preparation
) -> list[Note]:
    own = bool(table.test_rows or preparation.partition)
    forward = [Note(f"Folds run forward by {preparation.time}.")] if preparation.time else []
    if len(test) == 0:
        unasked = own or preparation.test_size > 0
        units = "rows" if train.groups is None else "groups"
        few = "different times" if preparation.time and not own else units
        start = f"There are too few {few} to test on, so all" if unasked else "All"
        return [Note(f"{start} {len(train):,} rows are used for training.", unasked), *forward]
    if own:
        way = f"as {preparation.partition} says" if preparation.partition else "from a second file"
    elif preparation.time and test.order is not None:
        start = table.find_column(preparation.time).spell(test.order.min())
        way = f"the latest by {preparation.time} (from {start})"
    else:
        way = f"drawn at random{' within each class' * stratified} (seed {preparation.seed})"
    sizes = f"{count(len(train), 'row')} for training and {len(test):,} for testing"
    notes = [Note(f"{sizes}, {way}."), *forward]
    if not train.n_classes:
        return notes
    if preparation.stratify and not (stratified or own or forward):
        notes.append(Note("There are too few rows to stratify by so many classes.", True))
    for has, lacks, consequence in (
        (train, test, "cannot be tested, having rows only in training"),
        (test, train, "cannot be learned, having rows only in the test set"),
    ):
        absent = np.setdiff1d(pd.unique(has.y), pd.unique(lacks.y))
        if labels := [f"“{train.schema.target.classes[int(code)]}”" for code in absent]:
            subject = "The class" if len(labels) == 1 else "The classes"
            notes.append(Note(f"{subject} {listing(labels)} {consequence}.", True))
    return notes
