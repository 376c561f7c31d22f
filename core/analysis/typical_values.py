"""A few aggregates of each column that a tree asks about, to start a form and measure changes."""

import numpy as np
from pydantic import Field, FiniteFloat

from ..data.dataset import Dataset
from ..data.schema import Column
from ..types import Floats, Frozen


class Typical(Frozen):
    value: FiniteFloat = 0.0
    """The median, or the commonest category, encoded."""
    spread: FiniteFloat = Field(1.0, gt=0)
    """The standard deviation of a column that is no category."""
    step: FiniteFloat = Field(1.0, gt=0)
    """The precision that its values are written with."""


def typical_values(train: Dataset, names: list[str]) -> dict[str, Typical]:
    position = {name: index for index, name in enumerate(train.schema.names)}
    return {
        name: _typical(train.schema.columns[position[name]], train.X[:, position[name]])
        for name in names
    }


def _typical(column: Column, values: Floats) -> Typical:
    known = values[np.isfinite(values)]
    if not len(known):
        return Typical()
    if not column.continuous:
        return Typical(value=float(np.bincount(known.astype(np.int64)).argmax()))
    with np.errstate(over="ignore", invalid="ignore"):
        spread = float(known.std())
        step = _step(column, known[:10_000])
    median = float(np.quantile(known, 0.5, method="lower"))
    return Typical(value=median, spread=spread if 0 < spread < np.inf else 1.0, step=step)


def _step(column: Column, values: Floats) -> float:
    if column.steps:
        return float(next((step for step in column.steps if not (values % step).any()), 1))
    places = next((n for n in range(6) if (values.round(n) == values).all()), 6)
    return float(f"1e-{places}")
