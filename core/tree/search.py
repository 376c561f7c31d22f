"""What a tree is grown from: binned columns, the response, its weights and the rules of growth."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Column, Schema
from ..errors import UserError
from ..objective import objective_for
from ..objective.base import Objective
from ..types import Floats, Ints
from .criteria import Criterion
from .growth import Growth
from .kernels.bins import Bins, bin_table
from .kernels.criteria import COUNT
from .kernels.nodes import Nodes, Rows, compacted, summarise
from .kernels.routing import Splits
from .monotone import directions_of
from .targets import Targets
from .tree import Tree


def monotone_directions(growth: Growth, schema: Schema) -> Ints | None:
    """Each column's direction, or None if none has one. Several targets can have none."""
    directions = directions_of(growth, schema)
    if schema.targets and directions is not None:
        raise UserError("Monotone effects need one target. Remove them, or the other targets.")
    if directions is not None and not objective_for(schema.target).allows_monotone:
        raise UserError(f"The task {schema.target.task} has no monotone effects. Remove them.")
    return directions


def usual_leaf(data: Dataset, growth: Growth) -> int:
    """The fewest rows that a leaf may hold, unless the user chooses."""
    own = objective_for(data.schema.target).usual_leaf(data)
    return own or growth.replace(min_samples_leaf=None).leaf_size(data.size, data.n_originals)


class Frontier(NamedTuple):
    """The nodes of one level of a tree, as a splitter sees them."""

    rows: Rows
    nodes: Nodes
    """Their tallies count what the rows stand for, and have the slots of every target."""
    means: Floats
    """Nodes × targets, on the scale of the tallies. NaN for classes."""
    n_siblings: Ints
    """How many of the nodes are the children of each node of the level above."""

    def rows_at(self, node: int) -> Rows:
        own = slice(self.nodes.start[node], self.nodes.end[node])
        return Rows._make(field[own] for field in self.rows)


@dataclass(frozen=True, eq=False)
class Search:
    """All that a splitter and the grower need to know of the training rows and the settings."""

    bins: Bins
    y: Floats
    n_classes: int
    growth: Growth
    """Its `min_samples_leaf` is set."""
    criterion: Criterion
    min_weight: float = 0.0
    """The least weight that a leaf may hold."""
    require_events: bool = False
    """With the Poisson deviance: whether, as in scikit-learn, every child must have an event."""
    weights: Floats | None = None
    sizes: Floats | None = None
    response_weights: Floats | None = None
    groups: Ints | None = None
    """These four are the `Dataset`'s."""
    copies: float = 1.0
    """How many rows there are for each original."""
    directions: Ints | None = None
    """Of the columns' monotone effects: see `monotone`."""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """Those of the node that the search starts from."""
    targets: Targets | None = None
    """Where there are several. `y` and `n_classes` are then those of the active one."""
    method: str = "cart"
    """How nodes are split: a name in `splitters.SPLITTERS`."""
    objective: Objective | None = None
    """What gives the nodes their estimates. With None, they predict what their rows show."""
    weight_scale: float = 1.0
    """As `Dataset.weight_scale`."""
    has_case_weights: bool = True
    """False where the `weights` are only the response's own, such as the exposure."""
    stops_early: bool = False
    """Whether a node may stay a leaf where its best split looks like chance: `early_stopping`."""

    def __post_init__(self) -> None:
        by_row = (
            self.y,
            *self.design_of(slice(None)).values(),
            self.targets and self.targets.values,
        )
        n_columns, n_rows = self.bins.values.shape
        if any(values is not None and len(values) != n_rows for values in by_row) or (
            self.directions is not None and len(self.directions) != n_columns
        ):  # Kernels check no index.
            raise ValueError("The parts of a search must describe the same rows and columns.")
        if self.criterion.for_classes != bool(self.n_classes):
            raise ValueError(f"The criterion {self.criterion.name} is for another kind of target.")

    @staticmethod
    def of(data: Dataset, growth: Growth) -> "Search":
        """The search of a dataset, by the criterion that its objective chooses."""
        objective = objective_for(data.schema.target)
        chosen = Criterion.named(objective.criterion(growth.criterion))
        directions, targets = monotone_directions(growth, data.schema), Targets.of(data, chosen)
        leaf_size = growth.min_samples_leaf or usual_leaf(data, growth)
        return Search(
            bin_table(data.X, data.schema.columns, growth.depth_limit),
            data.y,
            data.n_classes,
            growth.replace(min_samples_leaf=leaf_size, max_depth=growth.depth_limit),
            chosen,
            weights=data.weights,
            sizes=data.frequency_weights,
            response_weights=data.response_weights,
            groups=data.groups,
            copies=data.size / data.n_originals,
            directions=directions,
            targets=targets,
            method=growth.method,
            objective=objective,
            weight_scale=data.weight_scale,
            has_case_weights=data.case_weights is not None,
        )

    def at(self, tree: Tree, node: int) -> "Search":
        """The search as it was at a node of its tree, within that node's monotone bounds."""
        return self if tree.bounds is None else replace(self, bounds=tuple(tree.bounds[node]))

    def of_column(self, rows: Rows, column: int, described: Column, values: Floats) -> "Search":
        """The search of some rows' values of one column, binned afresh. It numbers them from 0."""
        targets = self.targets and replace(self.targets, values=self.targets.values[rows.ids])
        return replace(
            self,
            bins=bin_table(values[:, None], [described]),
            y=rows.y,
            **self.design_of(rows.ids),
            directions=None if self.directions is None else self.directions[[column]],
            targets=targets,
        )

    def design_of(self, ids: Ints | slice) -> dict[str, Any]:
        """Some rows' `weights`, `sizes`, `response_weights` and `groups`, in that order."""
        own = {n: getattr(self, n) for n in ("weights", "sizes", "response_weights", "groups")}
        return {name: None if values is None else values[ids] for name, values in own.items()}

    def for_target(self, target: int) -> "Search":
        """With another of several targets active."""
        if not self.targets:
            return self
        y, n_classes = self.targets.values[:, target], self.targets.n_classes[target]
        targets = replace(self.targets, active_target=target)
        return replace(self, y=np.ascontiguousarray(y), n_classes=n_classes, targets=targets)

    def using(self, **changes: object) -> "Search":
        """The same rows under other growth settings. The objective decides on a `criterion`."""
        search = replace(self, growth=self.growth.replace(**changes))
        if "criterion" in changes and self.objective:
            name = self.objective.criterion(search.growth.criterion)
            return replace(search, criterion=Criterion.named(name))
        return search

    @property
    def n_columns(self) -> int:
        return len(self.bins.values)

    @property
    def n_targets(self) -> int:
        return len(self.targets) if self.targets else 1

    @property
    def min_leaf(self) -> int:
        """The fewest rows that a leaf may hold, counting what they stand for."""
        return self.growth.leaf_size(len(self.y))

    @property
    def _balances_classes(self) -> bool:
        return self.criterion.for_classes and self.growth.class_weight is not None

    def class_weights(self, ids: Ints | None = None) -> Floats:
        """What a row of each class is multiplied by, in a tree that grows from those rows."""
        if not self._balances_classes:
            return np.ones(self.n_classes)
        own = slice(None) if ids is None else ids
        weights = None if self.weights is None else self.weights[own]
        sums = np.bincount(self.y[own].astype(np.intp), weights, self.n_classes)
        return sums.sum() / (np.count_nonzero(sums) * np.where(sums > 0, sums, 1))

    def row_weights(self, ids: Ints | None = None) -> Floats:
        """What each of those rows weighs in a tree that grows from them, by default from all."""
        own = slice(None) if ids is None else ids
        weights = np.ones(len(self.y if ids is None else ids))
        if self.weights is not None:
            weights *= self.weights[own]
        if self._balances_classes:
            for view in map(self.for_target, range(self.n_targets)):
                weights *= view.class_weights(ids)[view.y[own].astype(np.intp)]
        return weights

    def rows(self, ids: Ints | None = None, weight: Floats | None = None) -> Rows:
        """Some rows, by default all, with their weights, by default their `row_weights`."""
        y = np.array(self.y if ids is None else self.y[ids], np.float64)
        return Rows(
            np.arange(len(y), dtype=np.uint32) if ids is None else ids.astype(np.uint32),
            y,
            self.row_weights(ids) if weight is None else np.array(weight, np.float64),
        )

    def node(self, rows: Rows) -> Nodes:
        """The one node that holds all of `rows`."""
        start, end = np.array([0]), np.array([len(rows.ids)])
        node = summarise(rows, start, end, self.criterion.code, self.n_classes)
        node.bounds[:] = self.bounds
        return node

    def views(self, rows: Rows, nodes: Nodes) -> list[Nodes]:
        """The same nodes as each target sees them."""
        if not self.targets:
            return [nodes]
        each = self.targets.summarise(*compacted(rows, nodes))
        return [own._replace(start=nodes.start, end=nodes.end) for own in each]

    def frontier(self, rows: Rows, views: list[Nodes], n_siblings: Ints) -> Frontier:
        """The frontier of some nodes, given as each target sees them."""
        nodes, means = views[0], views[0].mean.reshape(-1, 1)
        if self.targets:
            nodes, means = self.targets.join(views)
        if self.sizes is not None:
            own, ranges = compacted(rows, nodes)
            total = nodes.total.copy()
            total[:, COUNT] = np.add.reduceat(self.sizes[own.ids], ranges.start)
            nodes = nodes._replace(total=total)
        return Frontier(rows, nodes, means, n_siblings)

    def root(self, rows: Rows | None = None) -> Frontier:
        """The frontier of one node that holds some rows, by default all."""
        rows = self.rows() if rows is None else rows
        return self.frontier(rows, self.views(rows, self.node(rows)), np.array([1]))

    def blank_splits(self, column: Ints, most_thresholds: int = 1) -> Splits:
        """Room for a split on each of those columns, of which -1 is none."""
        n_levels = np.where(column < 0, 0, self.bins.n_levels[column])
        return Splits.blank(column, n_levels, most_thresholds)
