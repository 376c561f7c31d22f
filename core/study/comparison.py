"""The tree set against other models."""

from ..analysis.comparison.comparison import Comparison
from ..analysis.comparison.summary import ComparisonSummary
from .results import result
from .study import Study


@result("Comparing", Study.model, "contest")
def summary(study: Study) -> ComparisonSummary:
    """The finished comparison. Once it is stored, the report and the project include it."""
    return (
        Comparison(study, lambda label, slot, key, function: study.memo.get(slot, key, function))
        .results()
        .summary()
    )
