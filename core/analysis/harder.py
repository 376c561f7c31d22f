"""What searching harder gained over the greedy tree, and what a readable size costs."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Dataset
from ..settings import Settings
from ..types import Floats
from .comparison.models import Predictions
from .comparison.paired import Difference, difference, loss_difference
from .fitting import Fit

READABLE_LEAVES = 20
UNREADABLE_LEAVES = 50
"""From this best size, a readable one is offered."""


@dataclass(frozen=True)
class Gain:
    """The harder tree against the greedy one, on rows that neither learned from."""

    leaves: tuple[int, int]
    rows: int
    on_test: bool
    """Otherwise on the rows that the folds held out."""
    loss_name: str
    loss: Difference
    """In the mean of the rows' squared errors, which is what the search lowers."""
    headline: Difference
    has_rule: bool
    """Whether there is a cut-off, which the `headline` leaves aside."""


@dataclass(frozen=True)
class Readable:
    """A size that can be read, against the best. The figures are cross-validated."""

    step: int
    leaves: tuple[int, int]
    metric: str
    figures: tuple[float, float]


def gain_of(
    fits: tuple[Fit, Fit], settings: tuple[Settings, Settings], test: Dataset
) -> Gain | None:
    """The harder tree comes first. None where there are neither test rows nor folds."""
    models = [fit.model(own) for fit, own in zip(fits, settings, strict=True)]
    if len(rows := test):
        trees = [model.objective.as_grown(model.tree) for model in models]
        values = [tree.value[tree.apply(test.X)] for tree in trees]
    elif len(answered := np.flatnonzero(fits[0].was_held_out)):
        rows, pairs = fits[0].train.take(answered), zip(fits, settings, strict=True)
        values = [fit.held_out(fit.step(own))[answered] for fit, own in pairs]
    else:
        return None
    objective = models[0].objective
    answers = [Predictions.of_tree(own, objective.plain.decide(own)) for own in values]
    losses = [objective.losses(own, rows.y) for own in values]
    return Gain(
        leaves=(models[0].tree.n_leaves, models[1].tree.n_leaves),
        rows=len(rows),
        on_test=rows is test,
        loss_name=objective.loss_name,
        loss=loss_difference(replace(rows, weights=_weights(fits[0], rows)), *losses),
        headline=difference(objective.headline, rows, *answers),
        has_rule=models[0].has_rule,
    )


def _weights(fit: Fit, rows: Dataset) -> Floats | None:
    """As the trees weighed their own rows."""
    if not rows.n_classes:
        return rows.weights
    by_class = fit.search.class_weights()[rows.y.astype(np.intp)]
    return by_class if rows.weights is None else by_class * rows.weights
