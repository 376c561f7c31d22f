"""Which rows are held out: the test rows, and the folds that every model shares.

The sampling unit is the group, or else the single row. So a table that was copied ten times gets
the same split that it had before. Rows with a time are cut by it, never between equal times.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..types import Bools, Floats, Ints
from .preparation import Preparation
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
    """The folds of a cross-validation. There are none if the rows are too few to split."""

    fold_of: Ints
    """The fold that holds each row out. It is -1 where none does, as for the earliest rows."""
    n_folds: int
    note: str | None = None
    """Why there are fewer folds than were wanted."""
    is_training: Bools | None = None
    """Folds × rows: the training rows of forward folds. Other folds train on all other rows."""

    @property
    def forward(self) -> bool:
        """Whether each fold trains only on rows that are earlier than those it holds out."""
        return self.is_training is not None

    def __len__(self) -> int:
        return self.n_folds

    def __getitem__(self, fold: int) -> Fold:
        is_training = self.fold_of != fold if self.is_training is None else self.is_training[fold]
        return Fold(np.flatnonzero(is_training), np.flatnonzero(self.fold_of == fold))

    def __iter__(self) -> Iterator[Fold]:
        return (self[fold] for fold in range(self.n_folds))

    def take(self, rows: Ints) -> "Resampling":
        """Return the same folds among some of the rows, without any that are then empty."""
        fold_of = self.fold_of[rows]
        kept = list(np.unique(fold_of[fold_of >= 0]))
        is_training = None
        if self.is_training is not None:
            is_training = self.is_training[:, rows]
            kept = [fold for fold in kept if is_training[fold].any()]
            is_training = is_training[kept]
        new_number = np.full(max(self.n_folds, 1) + 1, -1, np.int8)  # The last maps -1 to itself.
        new_number[kept] = np.arange(len(kept))
        return Resampling(new_number[fold_of], len(kept), is_training=is_training)

    @staticmethod
    def of(train: Dataset, wanted: int, seed: int) -> "Resampling":
        """Return up to `wanted` folds: forward if the rows have times, or else stratified.

        The rows of a group stay together.
        """
        if train.n_units < 4:
            return _no_folds(train, "rows" if train.groups is None else "groups")
        if train.order is None:
            folds, reason = _random_folds(train, wanted, seed)
        else:
            folds = _forward_folds(train, train.order, wanted, seed)
            reason = "the training rows have too few different times"
        if len(folds) == 0:
            return _no_folds(train, "different times")
        if len(folds) < wanted:
            note = f"Cross-validation uses {len(folds)} folds, not {wanted}, because {reason}."
            return replace(folds, note=note)
        return folds


def _no_folds(train: Dataset, lacking: str) -> Resampling:
    note = f"There are too few {lacking} to cross-validate."
    return Resampling(np.zeros(len(train), np.int8), 0, note)


def _random_folds(train: Dataset, wanted: int, seed: int) -> tuple[Resampling, str]:
    """Stratified folds of the sampling units, and what limits their number."""
    if train.groups is None:
        first_rows, units = train.units, "training rows"
    else:
        first_rows, units = np.unique(train.units, return_index=True)[1], "groups of training rows"
    n_folds, reason = min(wanted, train.n_units), f"there are only {train.n_units} {units}"
    strata = None
    if train.n_classes:
        strata = train.y[first_rows].astype(np.intp)
        counts = np.bincount(strata)
        # A class of one or two rows cannot be scored in any case, so it does not limit the folds.
        rarest = int(np.where(counts >= 3, counts, train.n_units).argmin())
        if 3 <= counts[rarest] < n_folds:
            n_folds = int(counts[rarest])
            reason = f"the class {train.schema.target.classes[rarest]} has only {n_folds} {units}"
        # A class too small for every fold is drawn together with the largest.
        strata = np.where(counts[strata] < n_folds, counts.argmax(), strata)
    fold_of_unit = draw_folds(train.n_units, n_folds, seed, strata)
    return Resampling(fold_of_unit[train.units], n_folds), reason


def _forward_folds(train: Dataset, times: Floats, wanted: int, seed: int) -> Resampling:
    """Each period but the first is held out from a fold that trains on the periods before it.

    A group is held out in one of its periods, chosen at random, and that fold trains on none of
    its rows.
    """
    fold_by_time = _periods(times, np.arange(1, wanted + 1) / (wanted + 1)) - 1
    fold_by_group = fold_by_time
    if train.groups is not None:
        shuffled = np.random.default_rng(seed).permutation(len(train))
        one_row_per_group = shuffled[np.unique(train.units[shuffled], return_index=True)[1]]
        fold_by_group = fold_by_time[one_row_per_group][train.units]
    folds = np.arange(fold_by_time.max() + 1)[:, None]
    fold_of = np.where(fold_by_time == fold_by_group, fold_by_time, -1)
    is_training = (fold_by_time < folds) & (fold_by_group != folds)
    with_empty_folds = Resampling(fold_of, len(folds), is_training=is_training)
    return with_empty_folds.take(np.arange(len(train)))
