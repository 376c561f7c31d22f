"""The tests of the current tree's splits, and CHAID's merging at a node."""

from ..analysis.splits.significance import MergingSteps, SplitTester, TestedSplit
from ..tree.growth import ClassCriterion
from ..tree.split import Path
from .results import result
from .splits import node_rows
from .study import Study


def _tester(study: Study) -> SplitTester:
    fit = study.fit()
    return SplitTester(study.model(), fit.search, fit.train, study.prepared().test)


@result("Testing the splits", Study.model)
def every_split(study: Study) -> list[TestedSplit]:
    return list(_tester(study).every())


@result("Testing the split", Study.model)
def split_at(study: Study, path: Path) -> TestedSplit | None:
    """None at a leaf."""
    tree = study.model().tree
    return None if tree.is_leaf[node := tree.find(path)] else _tester(study).at(node)


@result("Merging the levels", node_rows)
def merging(
    study: Study, path: Path, criterion: ClassCriterion, column: int
) -> MergingSteps | None:
    return MergingSteps.of(node_rows(study, path, criterion), column)
