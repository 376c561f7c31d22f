"""Which rows are held out: the test rows, and the folds that every model shares.

The sampling unit is the group, or else the single row. So a table that was copied ten times gets
the same split that it had before. Rows with a time are cut by it, never between equal times.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.preparation import Preparation
from ..types import Bools, Floats, Ints
from .splitters import draw_folds, draw_test_rows


class TrainTestSplit(NamedTuple):
    """The positions in the table of the training rows and the test rows, and each row's group.

    A row is in neither set if it was left out to keep its group from being in both.
    """

    training_rows: Ints
    test_rows: Ints
    training_groups: Ints | None
    test_groups: Ints | None
    stratified: bool


def random_split(
    rows: Ints, groups: Ints | None, classes: Floats | None, preparation: Preparation
) -> TrainTestSplit:
    """Split `rows` at random, stratified by their `classes` if there are any and it is possible.

    `groups` gives each row the position among `rows` of its group's first row. A group is
    stratified by the class of that row.
    """
    units = np.arange(len(rows))
    if groups is not None:
        units = units[groups == units]
    strata = None
    if classes is not None and preparation.stratify:
        strata = classes[units].astype(np.int16)
        can_be_split = np.bincount(strata)[strata] > 1  # A class of one row stays in training.
        units, strata = units[can_be_split], strata[can_be_split]

    is_test = np.zeros(len(rows), dtype=bool)
    n_test = math.ceil(preparation.test_size * len(units))
    n_in_smaller_set = min(n_test, len(units) - n_test)
    if n_in_smaller_set == 0:
        return _split(rows, groups, ~is_test, is_test)
    if strata is not None and n_in_smaller_set < np.count_nonzero(np.bincount(strata)):
        strata = None

    is_test[units[draw_test_rows(len(units), n_test, preparation.seed, strata)]] = True
    if groups is not None:
        is_test = is_test[groups]
    return _split(rows, groups, ~is_test, is_test, stratified=strata is not None)


def time_split(
    rows: Ints, groups: Ints | None, times: Floats, preparation: Preparation
) -> TrainTestSplit:
    """Split `rows` by their `times`, with the latest as the test rows.

    A group that spans the cut is assigned at random to one set, and loses its rows in the other.
    """
    test_size = preparation.test_size
    is_late = _periods(times, np.array([1 - test_size] if test_size else [])) > 0
    if groups is None:
        return _split(rows, groups, ~is_late, is_late)
    spanning = np.intersect1d(groups[is_late], groups[~is_late])
    shuffled = np.random.default_rng(preparation.seed).permutation(spanning)
    n_tested = min(math.ceil(test_size * len(shuffled)), max(len(shuffled) - 1, 0))
    is_training = ~is_late & ~np.isin(groups, shuffled[:n_tested])
    is_test = is_late & ~np.isin(groups, shuffled[n_tested:])
    return _split(rows, groups, is_training, is_test)


def given_split(
    rows: Ints, groups: Ints | None, is_test: Bools, separate_groups: bool
) -> TrainTestSplit:
    """Split `rows` as the user's partition says. All of the user's test rows are kept.

    With `separate_groups`, a group that has a test row loses its training rows.
    """
    if groups is not None and separate_groups:
        return _split(rows, groups, ~np.isin(groups, groups[is_test]), is_test)
    return _split(rows, groups, ~is_test, is_test)


def _split(
    rows: Ints, groups: Ints | None, is_training: Bools, is_test: Bools, stratified: bool = False
) -> TrainTestSplit:
    return TrainTestSplit(
        training_rows=rows[is_training],
        test_rows=rows[is_test],
        training_groups=None if groups is None else groups[is_training],
        test_groups=None if groups is None else groups[is_test],
        stratified=stratified,
    )


def _periods(times: Floats, quantiles: Floats) -> Ints:
    """Each row's period, from 0. Periods end at the changes of time nearest these quantiles."""
    distinct, counts = np.unique(times, return_counts=True)
    possible_ends = np.cumsum(counts)[:-1]
    wanted_ends = np.floor(quantiles * len(times) + 1e-9) if len(possible_ends) else ()
    cuts = np.unique([np.abs(possible_ends - end).argmin() for end in wanted_ends]).astype(np.intp)
    return np.searchsorted(distinct[cuts], times)


class Fold(NamedTuple):
    train: Ints
    held_out: Ints


@dataclass(frozen=True, eq=False)
class Resampling:
    """Pairs of training and held-out rows. Where the rows are too few to part, there are none."""

    block: Ints
    """The fold that holds each row out. It is -1 where none does, as for the earliest rows."""
    count: int
    note: str | None = None
    """Why there are fewer folds than were wanted."""
    learns: Bools | None = None
    """Folds × rows, where folds run forward. Otherwise each learns from all that it leaves."""

    @property
    def forward(self) -> bool:
        return self.learns is not None

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, fold: int) -> Fold:
        learned = self.block != fold if self.learns is None else self.learns[fold]
        return Fold(np.flatnonzero(learned), np.flatnonzero(self.block == fold))

    def __iter__(self) -> Iterator[Fold]:
        return map(self.__getitem__, range(self.count))

    def take(self, rows: Ints) -> "Resampling":
        """The same folds among some of the rows, less any that are then empty."""
        block, learns = self.block[rows], None if self.learns is None else self.learns[:, rows]
        kept = [k for k in np.unique(block[block >= 0]) if learns is None or learns[k].any()]
        renumbered = np.full(max(self.count, 1) + 1, -1, np.int8)
        renumbered[kept] = np.arange(len(kept))
        learns = None if learns is None else learns[kept]
        return Resampling(renumbered[block], len(kept), learns=learns)

    @staticmethod
    def of(train: Dataset, wanted: int, seed: int) -> "Resampling":
        """The rows of a group stay together. Classes are spread evenly, unless rows have times."""
        unit = "row" if train.groups is None else "group"
        if train.n_units >= 4:
            deal = _dealt if train.order is None else _forward
            found, reason = deal(train, wanted, seed)
            if len(found):
                note = f"Cross-validation uses {len(found)} folds, not {wanted}, because {reason}."
                fewer = note if len(found) < wanted else None
                return Resampling(found.block, len(found), fewer, found.learns)
            unit = "different time"
        note = f"There are too few {unit}s to cross-validate."
        return Resampling(np.zeros(len(train), np.int8), 0, note)


def _dealt(train: Dataset, wanted: int, seed: int) -> tuple[Resampling, str]:
    first = train.units if train.groups is None else np.unique(train.units, return_index=True)[1]
    units = "training rows" if train.groups is None else "groups of training rows"
    folds, reason = min(wanted, len(first)), f"there are only {len(first)} {units}"
    labels = train.y[first].astype(np.intp) if train.n_classes else np.zeros(len(first), np.intp)
    counts = np.bincount(labels)
    # A class of one or two rows cannot be scored in any case, so it does not shrink the folds.
    smallest = int(np.where(counts >= 3, counts, len(first)).argmin())
    if 3 <= counts[smallest] < folds:
        folds = int(counts[smallest])
        reason = f"the class {train.schema.target.classes[smallest]} has only {folds} {units}"
    labels = np.where(counts[labels] < folds, counts.argmax(), labels)
    block = draw_folds(len(first), folds, seed, labels if train.n_classes else None)
    return Resampling(block[train.units], folds), reason


def _forward(train: Dataset, wanted: int, seed: int) -> tuple[Resampling, str]:
    """Each period but the first is held out from a fold that learns from the periods before it.

    A group is held out in one of its periods, by lot, and that fold learns from none of its rows.
    """
    assert train.order is not None
    own = turn = _periods(train.order, np.arange(1, wanted + 1) / (wanted + 1)) - 1
    if train.groups is not None:
        shuffled = np.random.default_rng(seed).permutation(len(train))
        drawn = shuffled[np.unique(train.units[shuffled], return_index=True)[1]]
        turn = own[drawn][train.units]
    folds = np.arange(own.max() + 1)[:, None]
    found = Resampling(
        np.where(own == turn, own, -1), len(folds), None, (own < folds) & (turn != folds)
    )
    return found.take(np.arange(len(train))), "the training rows have too few different times"
