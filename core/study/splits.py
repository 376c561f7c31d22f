"""The results of exploring a tree: its steps, one node's arithmetic, trials and regions."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ..analysis.splits import regions as region_maps
from ..analysis.splits import trial as trials
from ..analysis.splits.editing import can_grow, splits_below
from ..analysis.splits.node import Division, NodeRows
from ..analysis.splits.steps import Steps
from ..data.dataset import Dataset
from ..present.overlay import stops_html
from ..present.splits.arithmetic import Base, Impurity
from ..present.splits.trial import ThresholdChart
from ..tree.edits import is_frozen
from ..tree.growth import ClassCriterion
from ..tree.model import TreeModel
from ..tree.split import Path, Split
from .results import result
from .study import Study


@dataclass(frozen=True, eq=False)
class SelectedNode:
    """One node of the current tree."""

    model: TreeModel
    node: int
    path: Path
    here: NodeRows
    division: Division
    """The node and the tree's own split of it."""
    splits_below: int
    can_grow: bool
    is_frozen: bool
    question: Hashable
    """Equal while the node has the same rows and split, whatever happens elsewhere."""

    @property
    def split(self) -> Split | None:
        return self.model.tree.split(self.node)

    @property
    def criterion(self) -> ClassCriterion:
        return self.here.search.growth.criterion

    @property
    def columns(self) -> list[int]:
        """Every column: the node's own, then the others by their best split."""
        ranked = (self.split, *(candidate.split for candidate in self.here.ranking))
        first = (split.column for split in ranked if split)
        return list(dict.fromkeys([*first, *range(len(self.model.schema.columns))]))

    def companion(self, column: int) -> int | None:
        """The column to plot this one against. None means the target, as in regression."""
        others = set(region_maps.drawable(self.model.schema)) - {column}
        ranked = (at for at in self.columns if at in others and self.division.classes)
        return next(ranked, None)


@result("Ranking the columns", Study.fit)
def node_rows(study: Study, path: Path, criterion: ClassCriterion) -> NodeRows:
    here = NodeRows.at(study.fit(), path, criterion)
    _ = here.best  # Searched now, while a page can show the progress.
    return here


@result("Ranking the columns", Study.model, node_rows)
def focus(study: Study, selected: Path, criterion: ClassCriterion) -> SelectedNode:
    """The selected node or, where the tree ends sooner, the last one on the way to it."""
    model, frozen = study.model(), is_frozen(study.settings.bare_edits, study.prepared().train)
    tree, node = model.tree, model.tree.find(selected)
    here = node_rows(study, tree.path(node), criterion)
    return SelectedNode(
        model,
        node,
        tree.path(node),
        here,
        here.divide(tree.split(node)),
        splits_below(tree, node),
        can_grow(tree, node, here, frozen),
        frozen,
        (Study.prepared.key(study), *map(tree.split, tree.lineage(node)), tree.path(node)),
    )


@result("Trying every cut", node_rows)
def trial(
    study: Study, path: Path, criterion: ClassCriterion, column: int
) -> trials.NumberTrial | trials.CategoryTrial:
    return trials.trial(node_rows(study, path, criterion), column)


@result("Sampling rows", node_rows)
def points(study: Study, path: Path, criterion: ClassCriterion) -> Dataset:
    """The sample of a node's rows that its scatter plot shows."""
    here = node_rows(study, path, criterion)
    return region_maps.points_of(
        here.train, here.rows.ids.astype(int), region_maps.MAX_MOVING_POINTS
    )


@result(None, focus, trial, points)
def chart(
    study: Study, path: Path, criterion: ClassCriterion, column: int, base: Base
) -> ThresholdChart:
    at, found = focus(study, path, criterion), trial(study, path, criterion, column)
    assert isinstance(found, trials.NumberTrial)
    shown = points(study, path, criterion), at.companion(column)
    return ThresholdChart.of(found, *shown, Impurity.at(at.here, base), at.division, at.model.words)


@result(None, chart)
def slider_marks(
    study: Study,
    path: Path,
    criterion: ClassCriterion,
    column: int,
    base: Base,
    missing_goes: trials.MissingGoes,
) -> str:
    """The chart's marks at each stop of its slider."""
    drawn = chart(study, path, criterion, column, base)
    if missing_goes == "alone" or len(drawn.trial.thresholds) < 2:
        return stops_html([])
    divisions = drawn.trial.sweep(node_rows(study, path, criterion), missing_goes)
    return stops_html(list(map(drawn.marks, drawn.trial.thresholds[:, None], divisions)))


@result(None, Study.model)
def steps(study: Study) -> Steps:
    return Steps(study.model().tree)


@result(None, steps)
def tree_at_step(study: Study, step: int) -> TreeModel:
    """The current tree after its first `step` splits."""
    return replace(study.model(), tree=steps(study).tree_at(step))


@result("Sampling rows", Study.prepared)
def plot_data(study: Study) -> region_maps.PlotData:
    return region_maps.PlotData.of(study.prepared().train)


@result(None, tree_at_step, plot_data)
def regions(study: Study, step: int, columns: tuple[int, ...]) -> region_maps.Regions:
    return region_maps.regions(tree_at_step(study, step), plot_data(study), columns)
