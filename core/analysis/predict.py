"""Applying a tree to a new table: where each row lands, and what was odd about the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.formulas import add_computed_columns, covered_rows, evaluate
from ..data.schema import UNSEEN, Column
from ..data.table import ScoringTable
from ..errors import UserError
from ..objective.scores import Scores
from ..prepare.preparation import Preparation
from ..tree.model import TreeModel
from ..types import Bools, Floats, Ints
from .scores import evaluate_baseline, evaluate_tally
from .tally import Tally


@dataclass(frozen=True, eq=False)
class Surprise:
    """Rows with a kind of value that training never saw, and that rules do not mention."""

    column: str
    kind: Literal["unseen", "missing"]
    rows: Bools


@dataclass(frozen=True, eq=False)
class Applied:
    """Every array has an entry for each row of the table."""

    model: TreeModel
    table: ScoringTable
    X: Floats
    leaves: Ints
    covered: Bools
    """The rows that meet the model's row filter. The others get no prediction."""

    @staticmethod
    def of(model: TreeModel, table: ScoringTable) -> "Applied":
        X = model.schema.encode(add_computed_columns(table.frame, model.schema))
        return Applied(
            model, table, X, model.tree.apply(X), covered_rows(table.frame, model.schema)
        )

    @cached_property
    def each_target(self) -> tuple["Applied", ...]:
        models = self.model.each_target
        return tuple(self if one is self.model else replace(self, model=one) for one in models)

    @cached_property
    def scores(self) -> tuple[Scores, Scores] | None:
        """The tree's and guessing's, on the `labelled` rows if there are any."""
        if not (rows := self.labelled).any():
            return None
        tally = Tally.of(self.model.tree, self.dataset(rows), self.leaves[rows])
        return evaluate_tally(self.model, tally), evaluate_baseline(self.model, tally)

    @cached_property
    def surprises(self) -> list[Surprise]:
        found = []
        for column, encoded in zip(self.model.schema.columns, self.X.T, strict=True):
            if not column.continuous:
                found.append(Surprise(column.name, "unseen", self.covered & (encoded == UNSEEN)))
            if not column.has_gaps:
                cells = self.table.frame.get(column.name)
                gaps = np.isnan(encoded) if cells is None else cells.isna().to_numpy()
                found.append(Surprise(column.name, "missing", self.covered & gaps))
        return [one for one in found if one.rows.any()]

    @cached_property
    def y(self) -> Floats | None:
        """None if the table has no target."""
        target = self.model.schema.target
        cells = self._own_or_computed(target.column)
        return None if cells is None else target.encode(cells)

    @cached_property
    def strange(self) -> Bools:
        """The rows whose label the tree does not know."""
        has_labels = self.y is not None and bool(self.model.schema.target.classes)
        return self.covered & has_labels & (self.y == UNSEEN)

    @cached_property
    def labelled(self) -> Bools:
        """The rows that the tree can be scored on."""
        return self.covered & ~self.strange & (self.y is not None and np.isfinite(self.y))

    def weights(self, column: Column | None) -> Floats | None:
        """None if the table has no such column. A row without a usable weight has 0."""
        if column is None or (cells := self._own_or_computed(column)) is None:
            return None
        found = column.encode(cells)
        return np.where(np.isfinite(found) & (found > 0), found, 0.0)

    def set_aside(self, preparation: Preparation) -> Bools:
        """The rows that training would have left out for their target's value."""
        column = self.model.each_target[0].schema.target.column
        found = np.zeros(len(self.X), bool)
        if (cells := self._own_or_computed(column)) is None:
            return found
        for limit, beyond in (
            (preparation.target_min, np.less),
            (preparation.target_max, np.greater),
        ):
            if limit is not None:
                found |= beyond(column.encode(cells), limit)
        if labels := preparation.drop_labels:
            spell = column.spell if column.continuous else str
            found |= cells.isin([one for one in cells.unique() if spell(one) in labels]).to_numpy()
        return found

    def groups(self, names: Sequence[str]) -> Ints | None:
        """Equal for rows that agree in these columns. None unless the table has them all."""
        cells, found = self.table.cells, {str(name).casefold(): name for name in self.table.cells}
        own = [found.get(name.casefold()) for name in names]
        if not own or None in own:
            return None
        group = cells.groupby(own, sort=False, dropna=False).ngroup().to_numpy()
        nameless = (cells[own].fillna("") == "").all(axis=1).to_numpy()
        return np.where(nameless, len(group) + np.arange(len(group)), group)

    def dataset(
        self, rows: Bools, weights: Floats | None = None, groups: Ints | None = None
    ) -> Dataset:
        """Some of the rows. Its `y` is usable only where they are all `labelled`."""
        y = np.zeros(len(rows)) if self.y is None else self.y
        whole = Dataset(self.model.schema, self.X, y, np.arange(len(y)), groups, weights)
        return whole if rows.all() else whole.take(np.flatnonzero(rows))

    def _own_or_computed(self, column: Column) -> pd.Series | None:
        if column.name in self.table.frame or column.formula is None:
            return self.table.frame.get(column.name)
        try:
            return evaluate(column.formula, self.table.frame)
        except UserError:  # The table lacks what it is computed from.
            return None


def answers(model: TreeModel) -> list[Any]:
    """What each node predicts, as exports give it: a class's name, or a number in full."""
    classes = model.schema.target.classes
    return [classes[int(outcome)] if classes else outcome for outcome in model.outcomes.tolist()]
