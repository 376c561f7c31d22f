"""Reason codes: how far each column on a leaf's path moves the prediction.

A split moves it from the node's figure to the branch's, and a column gets the sum of its splits'
moves (Saabas, 2014). So the root's figure and the contributions add up to the leaf's figure.
"""

from typing import NamedTuple

import numpy as np

from ..tree.conditions import Condition, path_conditions
from ..tree.model import TreeModel
from ..types import Floats

NEGLIGIBLE = 1e-12
"""A move of less than this share of the path's largest figure is a rounding error."""


class Contribution(NamedTuple):
    condition: Condition
    """All that the path says about the column."""
    change: float


def outcome_class(model: TreeModel, leaf: int) -> int | None:
    """The class that reasons point to: the positive one, or else the predicted one, if any."""
    if not model.objective.predicts_classes:
        return None
    positive = model.schema.target.positive
    return int(model.outcomes[leaf]) if positive is None else positive


def outcome_figures(model: TreeModel, leaf: int) -> Floats:
    """For every node, the probability of the leaf's `outcome_class`, or else the prediction."""
    position = outcome_class(model, leaf)
    return model.outcomes if position is None else model.tree.value[:, position]


def contributions(model: TreeModel, leaf: int, down_to: int | None = None) -> list[Contribution]:
    """One for each column on the path, the largest rise first. Ties go to the one asked first.

    `down_to` is a node of the path at which to stop.
    """
    tree, last = model.tree, leaf if down_to is None else down_to
    path = tree.lineage(last)
    figures = outcome_figures(model, leaf)[path]
    by_column = np.bincount(tree.splits.column[path[:-1]], np.diff(figures))
    by_column[np.abs(by_column) <= NEGLIGIBLE * np.abs(figures).max()] = 0
    found = [
        Contribution(condition, float(by_column[condition.column]))
        for condition in path_conditions(tree, last, model.schema)
    ]
    return sorted(found, key=lambda one: -one.change)
