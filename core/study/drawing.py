"""What the tree drawing shows beyond the tree itself."""

from ..analysis.segments import Segments
from ..present.drawing.distribution import Distribution, distribution
from ..tree.split import Path
from . import segments
from .document import Document
from .results import result
from .study import Study


@result(None, Study.fit)
def split_distribution(study: Study, path: Path) -> Distribution | None:
    """Of the unpruned tree, so that moving the slider reads no rows."""
    fit = study.fit()
    return distribution(fit.full, fit.full.find(path), fit.train)


def interval_segments(document: Document) -> Segments | None:
    """The segments for `Cards`. None where the tree's own sums give the same intervals."""
    if isinstance(document, Study):
        train = document.rows("training")
        if train.weights is None and train.groups is None:
            return None
    return segments.table(document)
