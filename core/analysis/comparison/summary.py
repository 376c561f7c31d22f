"""A comparison in a few aggregates, as the report shows it and the project file keeps it."""

from pydantic import Field

from ...types import Frozen


class ModelSummary(Frozen):
    name: str
    metrics: dict[str, float | None] = Field(default_factory=dict)
    """Headline figures by their labels, such as "Accuracy". Empty if the model failed."""
    fit_seconds: float | None = None
    size: str = ""
    """Such as "9 leaves" or "112 support vectors"."""
    tuned: bool = False
    notes: tuple[str, ...] = ()
    """What qualifies the figures: a sample, an approximation, no convergence, or a failure."""


class ComparisonSummary(Frozen):
    verdict: str
    """One sentence: the tree against its strongest rival."""
    details: tuple[str, ...] = ()
    """One sentence for the tree against each other model."""
    basis: str = ""
    """The rows that the figures come from, such as "91 test rows"."""
    models: tuple[ModelSummary, ...] = ()
