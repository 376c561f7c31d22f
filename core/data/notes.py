"""Sentences on how a table was prepared. They go into reports, so they quote no unused cell."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..wording import count, listing
from .copies import Repeats
from .dataset import Dataset
from .preparation import Preparation
from .table import Table


class Note(NamedTuple):
    text: str
    unasked: bool = False
    """Whether it tells of something that the user did not choose."""


def unused_notes(table: Table, in_use: set[str]) -> list[Note]:
    by_reason = defaultdict(list)
    for column in table.columns:
        if column.name not in in_use:
            by_reason[table.unused.get(column.name)].append(column.name)
    return [
        Note(f"Left out: {listing(names, 20)} ({reason or 'switched off'}).", reason is not None)
        for reason, names in by_reason.items()
    ]


def treatment_notes(train: Dataset, repeats: Repeats, preparation: Preparation) -> list[Note]:
    notes = []
    if imputed := [c.name for c in train.schema.columns if c.has_gaps and c.fill is not None]:
        source = "the training rows' median or commonest category"
        notes.append(Note(f"Gaps in {listing(imputed)} are filled with {source}."))
    if repeats.groups is not None:
        effect = (
            "They stay with their originals in every split and fold."
            if preparation.group_copies
            else "They may fall on both sides of a split, which flatters the scores."
        )
        notes.append(Note(f"Copies of other rows: {count(repeats.rows, 'row')}. {effect}", True))
    return notes


def split_notes(
    train: Dataset, test: Dataset, stratified: bool, preparation: Preparation
) -> list[Note]:
    if len(test) == 0:
        unasked = preparation.test_size > 0
        start = "There are too few rows to test on, so all" if unasked else "All"
        return [Note(f"{start} {len(train):,} rows are used for training.", unasked)]
    way = "drawn at random" + " within each class" * stratified
    sizes = f"{count(len(train), 'row')} for training and {len(test):,} for testing"
    notes = [Note(f"{sizes}, {way} (seed {preparation.seed}).")]
    if not train.n_classes:
        return notes
    if preparation.stratify and not stratified:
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
