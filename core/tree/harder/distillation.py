"""What the harder search fits: real and synthetic rows, with a boosted ensemble's predictions."""

from dataclasses import dataclass

import numpy as np

from ...types import Floats, Ints
from ..kernels.nodes import Rows
from ..search import Search
from ..splitters import rank_splits
from ..tree import Tree
from .binned_tree import SUMS, WEIGHT, RowPool
from .binning import ColumnBins
from .boosting import ensemble_predictions
from .synthetic_rows import synthetic_rows

MOST_ROWS, MOST_CELLS, MOST_COLUMNS = 50_000, 1_000_000, 80
FEWEST_SAMPLED = 3_000
MANY_LEVELS = 12
MOST_SYNTHETIC = 10_000
SYNTHETIC_WEIGHT, HALVING_ROWS = 1.5, 1_000
"""Together, synthetic rows weigh this many times the real ones, and half that at `HALVING_ROWS`."""
OWN_PART, OWN_ROWS = 0.2, 30_000
"""A real row keeps this part of its own response, and at `OWN_ROWS` rows half of the rest."""


@dataclass(frozen=True, eq=False)
class DistilledRows:
    search: Search
    ids: Ints
    """The real rows, which are the pool's first: all, or a sample of a large table."""
    binnings: list[ColumnBins]
    pool: RowPool
    cells: Ints
    """Synthetic rows × `binnings`: the real row that gives the value."""
    parents: Ints
    """And the one that gives it in any other column."""
    predicted: Floats
    """The ensemble's prediction of `responses_of` for each row of the pool."""

    @staticmethod
    def of(
        search: Search, rows: Rows, greedy: Tree, groups: Ints | None, random: np.random.Generator
    ) -> "DistilledRows":
        columns = _columns(search, rows, greedy)
        width = responses_of(search, rows.ids[:1]).shape[1]
        room = MOST_CELLS * (SUMS + 1) // (len(columns) * (SUMS + width))
        room = int(np.clip(room, FEWEST_SAMPLED, MOST_ROWS))
        ids, weights = _sampled(search, rows, room, random)
        # Centred and scaled, so that sums of squares neither overflow nor cancel.
        responses = responses_of(search, ids)
        centre, scale = responses.mean(axis=0), float(np.ptp(responses, axis=0).max()) or 1.0
        responses = (responses - centre) / scale
        binnings = [ColumnBins.of(search, column, ids, responses, greedy) for column in columns]
        values = [search.bins.values[column, ids] for column in columns]
        codes = np.column_stack(list(map(ColumnBins.encode, binnings, values)))
        ordered = np.array([binning.cuts is not None for binning in binnings])
        parents, cells = synthetic_rows(
            codes, ordered, min(MOST_SYNTHETIC, room, 50 * len(ids)), random
        )
        relative_weight = SYNTHETIC_WEIGHT * len(ids) / len(parents) / (1 + len(ids) / HALVING_ROWS)
        sizes = np.ones(len(ids)) if search.sizes is None else search.sizes[ids]
        tally = np.zeros((len(ids) + len(parents), SUMS + width))
        tally[: len(ids), :SUMS] = np.column_stack([sizes, weights])
        tally[len(ids) :, WEIGHT] = relative_weight * weights[parents]
        codes = np.vstack([codes, np.take_along_axis(codes, cells, axis=0)])
        pool = RowPool(codes, tally, ordered, np.zeros(len(columns), np.int64))
        by_bin = np.column_stack(list(map(ColumnBins.numbers, binnings, values)))
        units = np.unique(ids if groups is None else groups[ids], return_inverse=True)[1]
        predicted = ensemble_predictions(
            pool, np.take_along_axis(by_bin, codes, axis=0), responses, units, random
        )
        own = OWN_PART + (1 - OWN_PART) * len(ids) / (len(ids) + OWN_ROWS)
        predicted[: len(ids)] += own * (responses - predicted[: len(ids)])
        tally[:, SUMS:] = predicted * tally[:, [WEIGHT]]
        if search.directions is not None:
            pool = pool._replace(directions=search.directions[columns])
        return DistilledRows(
            search, ids, binnings, pool, ids[cells], ids[parents], predicted * scale + centre
        )

    def reached(self, tree: Tree) -> Ints:
        """The leaf of a real tree for each row of the pool."""
        given = {binning.column: self.cells[:, at] for at, binning in enumerate(self.binnings)}
        X = np.empty((len(self.predicted), len(tree.asked)), order="F")
        for at, column in enumerate(tree.asked.tolist()):
            rows = np.append(self.ids, given.get(column, self.parents))
            X[:, at] = self.search.bins.values[column, rows]
        return tree.narrowed().apply(X)

    def expected(self, tree: Tree) -> Floats:
        """The ensemble's mean prediction at each node, or NaN where the pool has no row."""
        weights = self.pool.tally[:, [WEIGHT]]
        sums = np.zeros((len(tree), 1 + self.predicted.shape[1]))
        np.add.at(sums, self.reached(tree), np.hstack([weights, weights * self.predicted]))
        sums = tree.subtree_sums(sums)
        return sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], np.nan)


def responses_of(search: Search, ids: Ints) -> Floats:
    """Rows × numbers whose squared error is the loss. Two classes need only one."""
    parts, targets = [], search.targets
    for view in map(search.for_target, range(search.n_targets)):
        y = view.y[ids, None]
        if view.n_classes:
            y = (y == np.arange(view.n_classes if view.n_classes > 2 else 1)).astype(np.float64)
        if targets and view.targets:
            y = y * np.sqrt(targets.importance[view.targets.active_target] / min(y.shape[1], 2))
        parts.append(y)
    return np.hstack(parts)


def _columns(search: Search, rows: Rows, greedy: Tree) -> list[int]:
    """All or, of very many, those that the greedy tree uses most, and then the best at the root.

    Many levels can be parted to fit any noise, so such a column is kept only if the greedy tree
    uses it.
    """
    bins, n_columns = search.bins, len(search.bins.values)
    used = np.argsort(-greedy.importances(n_columns), kind="stable")[: len(greedy.asked)].tolist()
    others = list(range(n_columns))
    if n_columns > MOST_COLUMNS:
        others = [candidate.split.column for candidate in rank_splits(search, rows)]
    safe = [at for at in others if bins.ordered[at] or bins.n_levels[at] <= MANY_LEVELS]
    return sorted(list(dict.fromkeys([*used, *safe]))[:MOST_COLUMNS] or others)


def _sampled(
    search: Search, rows: Rows, room: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """About `room` rows at most, and their weights. A rare class keeps all of its rows."""
    ids, chance = rows.ids.astype(np.intp), np.ones(len(rows.ids))
    if len(ids) > room:
        classes = rows.y.astype(np.intp) if search.n_classes else np.zeros(len(ids), np.intp)
        sizes = np.bincount(classes)
        ascending = np.sort(sizes)
        left = room - np.cumsum(ascending) + ascending
        chance = np.minimum(1, (left / np.arange(len(sizes), 0, -1)).max() / sizes[classes])
    kept = random.random(len(ids)) < chance
    weights = (rows.weight / chance)[kept]
    return ids[kept], weights / weights.mean()
