"""What the tree drawing shows beyond the tree itself."""

from ..analysis.segments import Segments
from ..analysis.splits.significance import SplitTester
from ..present.drawing.distribution import Distribution, distribution
from ..present.splits.significance import briefly_tested
from ..tree.split import Path
from . import segments
from .document import Document
from .results import result
from .scores import unpruned
from .study import Study


@result(None, Study.fit, Study.prepared, unpruned)
def split_distribution(study: Study, path: Path) -> Distribution | None:
    """Of the unpruned tree, so that moving the slider reads no rows."""
    fit, model = study.fit(), unpruned(study)
    if (found := distribution(model, node := fit.full.find(path), fit.train)) is None:
        return None
    tested = SplitTester(model, fit.search, fit.train, study.prepared().test).at(node)
    return found._replace(tested=briefly_tested(tested, fit.search.growth.significance))


def interval_segments(document: Document) -> Segments | None:
    """The segments for `Cards`. None where the tree's own sums give the same intervals."""
    if isinstance(document, Study):
        train = document.rows("training")
        if train.weights is None and train.groups is None:
            return None
    return segments.table(document)
