"""Whether the score would fall if the rows that share a key were kept together.

No tree is grown. A row's target is predicted twice: by another row with the same key, and by the
most similar row with another key. A measurement's neighbouring values predict as well as its equal
ones, so it gains nothing. A customer's own rows predict much better than a similar customer's.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.table import Table
from ..types import Floats, Ints
from . import repeats

MIN_GAIN = 0.2
"""Rows are grouped where knowing the group removes this share of the error of guessing."""
MIN_NOTABLE_GAIN = 0.1
MIN_STANDARD_ERRORS = 3.0
"""A gain that is smaller than either of these counts as none."""
MAX_GROUP_SHARE = 0.15
"""A value in more of the rows than this, such as an amount's zero, names no group."""
MAX_POOL = 4_000
"""The most groups among which a row's nearest neighbour is sought."""
MAX_CLASSES = 20
"""A numeric target with more values than this is compared by rank."""


class RowSample:
    """Some of a table's rows in random order, with the target and the named columns."""

    def __init__(self, table: Table, names: Sequence[str], target: str, rows: Ints) -> None:
        rows = np.random.default_rng(0).permutation(rows)
        self.columns = {name: table.frame[name].take(rows) for name in names}
        self._target = table.frame[target].take(rows)

    def gain(self, names: Sequence[str]) -> float:
        """Return the share of the error of guessing that only a row's own group removes.

        A group is the rows that are equal in the named columns. The gain is 0 where chance
        explains it, and where the groups are few and large, as the levels of a category are.
        """
        key = self._key(names)
        sizes = np.bincount(key[key >= 0])
        if len(sizes) < repeats.MIN_GROUPS or sizes.max() > MAX_GROUP_SHARE * len(key):
            return 0.0
        if (pairs := repeats.pairs_sharing(key)) is None:
            return 0.0
        probes, mates = pairs
        guessing = self._error(np.arange(len(key)), np.roll(np.arange(len(key)), 1)).mean()
        own_error = self._error(probes, mates)
        is_like_a_category = sizes.mean() > len(sizes)
        needed = repeats.MIN_TARGET_KAPPA if is_like_a_category else MIN_NOTABLE_GAIN
        if own_error.mean() >= (1 - needed) * guessing:
            return 0.0

        gain = 1 - own_error.mean() / guessing
        for strangers in self._similar_strangers(key, pairs):
            saved = np.mean([self._error(probes, rows) for rows in strangers], axis=0) - own_error
            gain = min(gain, saved.mean() / guessing)
            noise = MIN_STANDARD_ERRORS * _clustered_standard_error(saved, key[probes])
            if gain < MIN_NOTABLE_GAIN or saved.mean() <= noise:
                return 0.0
        return float(gain)

    def _key(self, names: Sequence[str]) -> Ints:
        """A code from 0 for each combination of values, and -1 where all are missing."""
        key = np.zeros(len(self._target), np.int64)
        for name in names:
            key = pd.factorize(key * (len(key) + 1) + self._codes[name])[0]
        is_missing = np.logical_and.reduce([self.columns[name].isna() for name in names])
        return np.where(is_missing, -1, key)

    @cached_property
    def _codes(self) -> dict[str, Ints]:
        return {name: repeats.codes_of(values) for name, values in self.columns.items()}

    @cached_property
    def _target_ranks(self) -> Floats | None:
        """A numeric target's ranks, less what the best coarse column explains. None for classes.

        Otherwise growth from visit to visit would hide how alike one subject's rows are.
        """
        if not _is_ordered(self._target) or self._target.nunique() <= MAX_CLASSES:
            return None
        ranks = _ranks(self._target)
        residuals = [
            ranks - (np.bincount(codes, ranks) / np.bincount(codes))[codes]
            for codes in self._codes.values()
            if codes.max() + 1 < repeats.MIN_GROUPS
        ]
        return min([ranks, *residuals], key=lambda values: values.var())

    @cached_property
    def _target_codes(self) -> Ints:
        return repeats.codes_of(self._target)

    def _error(self, rows: Ints, others: Ints) -> Floats:
        """The loss of predicting each row's target by that of another row."""
        if self._target_ranks is None:
            return (self._target_codes[rows] != self._target_codes[others]).astype(np.float64)
        return np.square(self._target_ranks[rows] - self._target_ranks[others])

    def _similar_strangers(self, key: Ints, pairs: tuple[Ints, Ints]) -> Iterator[list[Ints]]:
        """For each way to be similar, some rows of other groups for the first row of each pair.

        Groups are similar in the columns that are constant within them: first in each number
        alone, and then in all of them together. The last way is to be any other group.
        """
        probes = pairs[0]
        keys, pool = np.unique(key, return_index=True)
        own = np.searchsorted(keys, key[probes])
        constant = [
            name
            for name, codes in self._codes.items()
            if repeats.kappa(codes, pairs) >= repeats.MIN_COLUMN_KAPPA
        ]
        ranks = {n: _ranks(self.columns[n]) for n in constant if _is_ordered(self.columns[n])}
        for values in ranks.values():
            order = np.argsort(values[pool], kind="stable")
            place = np.argsort(order)[own]
            below = np.where(place > 0, place - 1, place + 1)
            above = np.where(place < len(pool) - 1, place + 1, place - 1)
            yield [pool[order[below]], pool[order[above]]]

        if len(constant) > 1:
            near = pool[:MAX_POOL]
            distance = np.where(key[probes, None] == key[near], np.float32(np.inf), np.float32(0))
            for name in constant:
                if name in ranks:
                    position = ranks[name].astype(np.float32)
                    distance += np.abs(position[probes, None] - position[near])
                else:
                    distance += self._codes[name][probes, None] != self._codes[name][near]
            yield list(near[np.argpartition(distance, 1, axis=1)[:, :2]].T)
        yield [pool[(own + step) % len(pool)] for step in range(1, 9)]


def _is_ordered(values: pd.Series) -> bool:
    return values.dtype.kind in "fmM"


def _ranks(values: pd.Series) -> Floats:
    """Ranks from 0 to 1, with missing values last."""
    return np.asarray(values.rank(pct=True, na_option="bottom"), np.float64)


def _clustered_standard_error(values: Floats, clusters: Ints) -> float:
    """The standard error of the mean, where values in one cluster are not independent."""
    return float(np.linalg.norm(np.bincount(clusters, values - values.mean())) / len(values))
