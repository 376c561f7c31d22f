"""What is predicted, and how it is judged: the objectives, and the one table of their metrics."""

from collections.abc import Iterable

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Target
from ..errors import UserError
from ..types import Floats
from ..wording import listing
from .base import Objective
from .classification import Classification
from .counts import Counts
from .metrics import Metric
from .ordinal import Ordinal
from .regression import Regression
from .survival import Survival
from .uplift import Uplift

OBJECTIVES: dict[str, type[Objective]] = {}
"""By the name of their task."""
METRICS: dict[str, Metric] = {}
"""Those of every objective, by name."""


def register(objective: type[Objective]) -> None:
    """Offer an objective and its metrics on the pages, on the command line and in Python."""
    OBJECTIVES[objective.task] = objective
    METRICS.update({metric.name: metric for metric in objective.metrics})


register(Classification)
register(Regression)
register(Ordinal)
register(Counts)
register(Survival)
register(Uplift)


def objective_class(task: str) -> type[Objective]:
    if task not in OBJECTIVES:
        tasks = listing(list(OBJECTIVES), len(OBJECTIVES), "or")
        raise UserError(f"There is no task named {task}. Choose {tasks}.")
    return OBJECTIVES[task]


def task_with_roles(roles: Iterable[str]) -> str:
    """The first task whose response reads columns with all of these roles."""
    wanted = set(roles)
    for task, objective in OBJECTIVES.items():
        if wanted <= set(objective.roles):
            return task
    raise UserError(f"No task uses {listing(sorted(wanted))} together. Choose one of them.")


def objective_for(
    target: Target,
    prior: Floats | None = None,
    chosen: str | None = None,
    cutoff: float | None = None,
) -> Objective:
    """The objective of a target. Without a `prior` it can score, but has no baseline."""
    prior = np.full(max(len(target.classes), 1), np.nan) if prior is None else prior
    cutoff = None if target.positive is None else cutoff
    return objective_class(target.task)(target, prior, chosen, cutoff)


def objective_of(data: Dataset, chosen: str | None = None) -> Objective:
    """The objective of a model that learns from these rows."""
    target = data.schema.target
    return objective_for(target, objective_class(target.task).prior_of(data), chosen)
