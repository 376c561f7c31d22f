"""How high on a scale? A regression on the target's rank, whose nodes keep their distribution."""

from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..types import Floats, Ints
from .base import Nodes
from .leaf_chart import LeafChart, Shares
from .regression import Regression
from .summary import LeafSums


class Ordinal(Regression):
    """The `details` of a node or a leaf are the weight at each step of `Target.scale`."""

    task = "ordinal"
    label = "Ordered scale"
    question = "How high on a scale?"
    allows_several_targets = False
    needs_scale = True

    baseline_label = "mean rank"
    measure = "mean rank"
    hit_name = "one step up the scale"
    has_lift = False  # Ranks have no true zero.

    def node_details(self, tree: Nodes, train: Dataset) -> Floats:
        return tree.subtree_sums(self._by_step(tree.apply(train.X), len(tree.parent), train))

    def leaf_sums(
        self, leaf: Ints, size: int, hits: Floats, data: Dataset, values: Floats | None = None
    ) -> LeafSums:
        sums = super().leaf_sums(leaf, size, hits, data, values)
        return sums.replace(details=self._by_step(leaf, size, data).tolist())

    def totals(self, rate: Floats, weight: Floats) -> dict[str, Floats]:
        return {}

    def detail_totals(self, details: Any) -> dict[str, Floats]:
        """In quotation marks, so that no label can be taken for the name of another figure."""
        names = (f"“{label}”" for label in self.target.scale_labels)
        return dict(zip(names, np.transpose(details), strict=True))

    def leaf_charts(self, tree: Nodes, nodes: Ints, fewest: int = 1) -> list[LeafChart | None]:
        if tree.details is None:
            return super().leaf_charts(tree, nodes, fewest)
        shares = tree.details[nodes] / tree.details[nodes].sum(axis=1, keepdims=True)
        return [Shares(tuple(own)) for own in shares.tolist()]

    def nearest_label(self, prediction: float) -> str:
        labels = self.target.scale_labels
        return labels[int(np.clip(np.floor(prediction + 0.5), 1, len(labels))) - 1]

    @property
    def how_measured(self) -> str:
        labels = self.target.scale_labels
        return f"Ranks run from 1, for “{labels[0]}”, to {len(labels)}, for “{labels[-1]}”."

    @property
    def quantity(self) -> str:
        return f"mean rank of {self.target.name}"

    @property
    def hits_name(self) -> str:
        return f"sum of the ranks of {self.target.name}"

    def _by_step(self, place: Ints, size: int, data: Dataset) -> Floats:
        n_steps = len(self.target.scale)
        cells = place * n_steps + data.y.astype(np.intp) - 1
        sums = np.bincount(cells, data.row_weights, size * n_steps)
        return np.asarray(sums, np.float64).reshape(size, n_steps)
