"""Several targets that one tree predicts: all classes, all numbers or all rates.

A split's gain is the mean of its gains for each, as in scikit-learn's multi-output trees.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.dataset import Dataset
from ..types import Floats
from .criteria import POISSON, Criterion
from .kernels.criteria import SLOTS
from .kernels.nodes import Nodes, Rows, summarise


@dataclass(frozen=True, eq=False)
class Targets:
    values: Floats
    """Rows × targets, encoded like `Dataset.y`."""
    n_classes: tuple[int, ...]
    criterion: Criterion
    importance: Floats
    """What each target's impurity is multiplied by, to be set against the others'."""
    active_target: int = 0

    @staticmethod
    def of(data: Dataset, criterion: Criterion) -> "Targets | None":
        """None for one target. Numbers and rates count equally, whatever their units."""
        if data.ys is None:
            return None
        n_classes = tuple(len(target.classes) for target in data.schema.targets)
        importance = np.ones(len(n_classes))
        if not criterion.for_classes:
            first = data.ys[0]  # Summed from this, a constant's mean is exactly that constant.
            means = first + np.average(data.ys - first, axis=0, weights=data.weights)
            impurity = np.average(criterion.loss(data.ys, means), axis=0, weights=data.weights)
            importance /= np.where(impurity > 0, impurity, 1.0)
        return Targets(data.ys, n_classes, criterion, importance, data.active_target)

    def __len__(self) -> int:
        return len(self.n_classes)

    @cached_property
    def encoded(self) -> Floats:
        """As `OptionalInputs.targets` holds them."""
        first_slot = np.cumsum(self._widths) - self._widths if self.criterion.for_classes else 0
        return np.ascontiguousarray(self.values * self._scales + first_slot)

    @cached_property
    def joint_class(self) -> Floats:
        """Each row's combination of classes, as `ClassCounts` numbers them."""
        classes = tuple(self.values.T.astype(np.intp))
        return np.ravel_multi_index(classes, self.n_classes).astype(np.float64)

    def summarise(self, rows: Rows, nodes: Nodes) -> list[Nodes]:
        """The same nodes, as each target sees them."""
        by_target = (rows._replace(y=y.take(rows.ids)) for y in self.values.T)
        return [
            summarise(own, nodes.start, nodes.end, self.criterion.code, n_classes)
            for own, n_classes in zip(by_target, self.n_classes, strict=True)
        ]

    def join(self, each: list[Nodes]) -> tuple[Nodes, Floats]:
        """Nodes that tally all the targets and sum their impurities, and the targets' means."""
        scaled = list(zip(self._scales, each, strict=True))
        slots = [scale * nodes.total[:, SLOTS:] for scale, nodes in scaled]
        joint = each[0]._replace(
            total=np.hstack([each[0].total[:, :SLOTS], *slots]),
            max_residual=np.max([scale * nodes.max_residual for scale, nodes in scaled], axis=0),
            impurity=self.importance @ np.array([nodes.impurity for nodes in each]),
        )
        return joint, np.column_stack([scale * nodes.mean for scale, nodes in scaled])

    @property
    def _scales(self) -> Floats:
        """What each target's values are multiplied by, so that its impurity has its importance."""
        return self.importance if self.criterion == POISSON else np.sqrt(self.importance)

    @property
    def _widths(self) -> Floats:
        return np.maximum(self.n_classes, 2.0)
