"""Which rows are held out: the test rows, and the folds that every model shares.

The units that are dealt out are groups, or else single rows. So a table that was copied ten times
gets the very split that it had before. Rows with a time are cut by it, never between equal times.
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


class Sides(NamedTuple):
    """A row may be on neither, where it would put its group on both."""

    train: Bools
    test: Bools
    stratified: bool = False


def at_random(y: Floats, classify: bool, groups: Ints | None, preparation: Preparation) -> Sides:
    """`groups` holds the position of each group's first row, whose class stands for the group's."""
    is_test = np.zeros(len(y), dtype=bool)
    units = np.arange(len(y))
    if groups is not None:
        units = units[groups == units]
    labels = None
    if classify and preparation.stratify:
        labels = y[units].astype(np.int16)
        divisible = np.bincount(labels)[labels] > 1  # a class of one row stays in training
        units, labels = units[divisible], labels[divisible]

    n_test = math.ceil(preparation.test_size * len(units))
    smaller_side = min(n_test, len(units) - n_test)
    if smaller_side == 0:
        return Sides(~is_test, is_test)
    if labels is not None and smaller_side < np.count_nonzero(np.bincount(labels)):
        labels = None

    is_test[units[draw_test_rows(len(units), n_test, preparation.seed, labels)]] = True
    is_test = is_test if groups is None else is_test[groups]
    return Sides(~is_test, is_test, labels is not None)


def by_time(order: Floats, groups: Ints | None, preparation: Preparation) -> Sides:
    """The latest rows test. A group that spans the cut keeps the rows of one side, by lot."""
    share = preparation.test_size
    late = _periods(order, np.array([1 - share] if share else [])) > 0
    if groups is None:
        return Sides(~late, late)
    spanning = np.intersect1d(groups[late], groups[~late])
    drawn = np.random.default_rng(preparation.seed).permutation(spanning)
    tested, trained = np.split(drawn, [min(math.ceil(share * len(drawn)), max(len(drawn) - 1, 0))])
    return Sides(~late & ~np.isin(groups, tested), late & ~np.isin(groups, trained))


def as_given(is_test: Bools, groups: Ints | None) -> Sides:
    """The user's test rows all stay, so a group that has one gives up its training rows."""
    return Sides(~(is_test if groups is None else np.isin(groups, groups[is_test])), is_test)


def _periods(order: Floats, shares: Floats) -> Ints:
    """Each row's period, from 0. They end at the changes of time nearest these shares."""
    times, rows = np.unique(order, return_counts=True)
    ends = np.cumsum(rows)[:-1]
    wanted = np.floor(shares * len(order) + 1e-9) if len(ends) else ()
    cuts = np.unique([np.abs(ends - end).argmin() for end in wanted]).astype(np.intp)
    return np.searchsorted(times[cuts], order)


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
