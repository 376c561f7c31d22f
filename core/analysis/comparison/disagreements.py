"""The rows on which two models give different answers, or that two trees group differently."""

from dataclasses import dataclass

import numpy as np

from ...data.dataset import Dataset
from ...objective import objective_for
from ...tree.model import TreeModel
from ...types import Floats, Ints
from .paired import ROUNDING


@dataclass(frozen=True, eq=False)
class Disagreement:
    rows: Ints
    """Where the predictions differ. For numbers, the largest differences come first."""
    first_wins: int
    second_wins: int
    """Rows that the second model gets right or, for numbers, on which its loss is lower."""

    @staticmethod
    def of(scored: Dataset, first: Floats, second: Floats) -> "Disagreement":
        rows, y = np.flatnonzero(first != second), scored.y
        if scored.n_classes:
            ours, theirs = 1.0 * (first != y), 1.0 * (second != y)
            rows = rows[np.argsort(scored.row_ids[rows])]
        else:
            objective = objective_for(scored.schema.target)
            ours, theirs = (objective.losses(one[:, None], y) for one in (first, second))
            rows = rows[np.argsort(-np.abs(first - second)[rows], kind="stable")]
        return Disagreement(rows, int((ours < theirs).sum()), int((theirs < ours).sum()))


@dataclass(frozen=True, eq=False)
class Moves:
    """How two trees' segments overlap. A flow is the rows that share a leaf in both trees.

    Flows that move come first, and then the largest.
    """

    first: TreeModel
    second: TreeModel
    leaves: Ints
    """Flows × 2: the leaf in each tree."""
    rows: Ints
    rate: Floats | None
    """Each flow's weighted mean, or share of the positive class. None for more classes."""
    moved: np.ndarray
    """Whether a flow is less than the whole of either of its segments."""
    row_ids: Ints
    flow: Ints
    """The flow of each of `row_ids`."""

    @staticmethod
    def of(first: TreeModel, second: TreeModel, parts: list[Dataset]) -> "Moves":
        width = len(second.tree)
        reached = [
            first.tree.apply(part.X).astype(np.int64) * width + second.tree.apply(part.X)
            for part in parts
        ]
        pairs, flow, rows = np.unique(
            np.concatenate(reached), return_inverse=True, return_counts=True
        )
        leaves = np.column_stack(np.divmod(pairs, width))
        moved = np.any([np.bincount(side)[side] > 1 for side in leaves.T], axis=0)
        order = np.lexsort((-rows, ~moved))
        flow, rate = np.argsort(order)[flow], None
        if first.objective.has_one_scale:
            y = np.concatenate([part.y for part in parts])
            weights = np.concatenate([part.row_weights for part in parts])
            hits = first.objective.hits(y, first.objective.subjects(first.tree.rates[:1]))
            rate = np.bincount(flow, weights * hits) / np.bincount(flow, weights)
        row_ids = np.concatenate([part.row_ids for part in parts])
        by_row = np.argsort(row_ids)
        flows = leaves[order], rows[order], rate, moved[order]
        return Moves(first, second, *flows, row_ids[by_row], flow[by_row])

    @property
    def changed(self) -> np.ndarray:
        """Whether the two trees give a flow different answers."""
        ours, theirs = (
            self.first.outcomes[self.leaves[:, 0]],
            self.second.outcomes[self.leaves[:, 1]],
        )
        return ~np.isclose(ours, theirs, rtol=ROUNDING, atol=0)
