"""A fitted tree that stands alone: it holds no rows, and needs none."""

from dataclasses import dataclass, field
from functools import cached_property

from ..analysis.segments import leaf_sums_from_tree
from ..data.saved_data import SavedData
from ..objective.summary import LeafSums
from ..settings import Settings
from ..tree.model import TreeModel
from .drift import Drift
from .evidence import Evidence
from .full_table import Counted
from .segments import Segments, Side
from .typical_values import Typical


@dataclass(frozen=True, eq=False)
class FittedTree:
    """All that predicting, checking, the segments and the exports need.

    A study produces one, a project holds one for each of its trees, and an estimator builds one.
    """

    model: TreeModel
    settings: Settings
    """How the table was read and the tree was grown, and the choices for sharing it."""
    data: SavedData
    typical: dict[str, Typical]
    """The usual value and the spread of each column that the tree asks about."""
    evidence: Evidence = field(default_factory=Evidence)
    sums: dict[Side, LeafSums] = field(default_factory=dict)
    """By leaf. Empty for an estimator's tree, and for one from a project of version 1."""
    counted: Counted | None = None
    """The tree on all the rows, where it was grown on a sample and then counted."""

    @cached_property
    def segments(self) -> Segments:
        training = self.sums.get("training") or leaf_sums_from_tree(self.model)
        test = self.sums.get("test") or self.evidence.leaf_sums(self.model)
        return Segments(self.model, training, test)

    def was_made_from(self, drift: Drift) -> bool:
        """Whether a check's rows are the tree's own table or its training rows, however saved."""
        training, test = self.segments.training, self.segments.test
        if self.counted and drift.repeats(self.counted.sums):
            return True
        return drift.repeats(training, test) or drift.repeats(training)
