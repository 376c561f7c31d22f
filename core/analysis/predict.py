"""Applying a tree to a new table: where each row lands, and what was odd about the rows."""

from collections.abc import Callable, Sequence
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
from ..objective.base import Requirement, Response
from ..objective.scores import Scores
from ..prepare.preparation import Preparation
from ..prepare.response import response_and_requirements
from ..runtime.spill import array_of, keep_array
from ..tree.model import TreeModel
from ..types import Bools, Floats, Ints
from .scores import evaluate_baseline, evaluate_tally
from .tally import Tally

CELLS_A_BATCH = 4_000_000


@dataclass(frozen=True, eq=False)
class NovelValues:
    """Rows with a kind of value that training never saw, and that rules do not mention."""

    column: str
    kind: Literal["unseen", "missing"]
    rows: Bools


@dataclass(frozen=True, eq=False)
class Applied:
    """Every array has an entry for each row of the table."""

    model: TreeModel
    table: ScoringTable
    leaves: Ints
    covered: Bools
    """The rows that meet the model's row filter. The others get no prediction."""

    @staticmethod
    def of(model: TreeModel, table: ScoringTable) -> "Applied":
        schema, rows = model.schema, len(table.frame)

        def route(at: slice) -> Ints:
            batch = add_computed_columns(table.frame.iloc[at], schema)
            return model.tree.apply(schema.encode(batch))

        leaves = array_of(route, rows, CELLS_A_BATCH // max(1, len(schema.columns)))
        covered = array_of(lambda at: covered_rows(table.frame.iloc[at], schema), rows)
        return Applied(model, table, leaves, covered)

    @cached_property
    def X(self) -> Floats:
        return self.model.schema.encode(add_computed_columns(self.table.frame, self.model.schema))

    @cached_property
    def each_target(self) -> tuple["Applied", ...]:
        models = self.model.each_target
        return tuple(self if one is self.model else replace(self, model=one) for one in models)

    @cached_property
    def scores(self) -> tuple[Scores, Scores] | None:
        """The tree's and guessing's, on the `labelled` rows if there are any."""
        if not (rows := self.labelled).any():
            return None
        leaves = self.leaves if rows.all() else keep_array(self.leaves[rows])
        tally = Tally.of(self.model.tree, self.dataset(rows, predictors=False), leaves)
        return evaluate_tally(self.model, tally), evaluate_baseline(self.model, tally)

    @cached_property
    def novel_values(self) -> list[NovelValues]:
        found = []

        def add(name: str, kind: Literal["unseen", "missing"], rows: Bools) -> None:
            if (rows := self.covered & rows).any():
                found.append(NovelValues(name, kind, keep_array(rows)))

        for column in self.model.schema.columns:
            cells = self._own_or_computed(column)
            assert cells is not None
            if not column.continuous:
                add(column.name, "unseen", column.encode(cells) == UNSEEN)
            if not column.has_missing:
                is_own = column.name in self.table.frame
                missing = cells.isna().to_numpy() if is_own else np.isnan(column.encode(cells))
                add(column.name, "missing", missing)
        return found

    @cached_property
    def y(self) -> Floats | None:
        """The encoded target, or None if the table does not have it."""
        target = self.model.schema.target
        cells = self._own_or_computed(target.column)
        return None if cells is None else _in_batches(target.encode, cells)

    @cached_property
    def unknown_label(self) -> Bools:
        """The rows whose label the tree does not know."""
        if self.y is None or not self.model.objective.predicts_classes:
            return np.zeros(len(self.leaves), bool)
        return self.covered & (self.y == UNSEEN)

    @cached_property
    def has_target(self) -> Bools:
        """The rows with a value of the target that the tree could have predicted."""
        if self.y is None:
            return np.zeros(len(self.leaves), bool)
        return self.covered & ~self.unknown_label & np.isfinite(self.y)

    @property
    def had_outcome(self) -> Bools:
        """The rows that the table says have had the event, or are of the positive class."""
        y = np.broadcast_to(np.nan, len(self.leaves)) if self.y is None else self.y
        return self.model.objective.had_outcome(self._raw | {"target": y})

    @cached_property
    def absent_columns(self) -> list[str]:
        """The auxiliary columns, such as the exposure, that scoring needs and the table lacks."""
        columns = self.model.schema.target.auxiliary.values()
        return [column.name for column in columns if self._own_or_computed(column) is None]

    @cached_property
    def faults(self) -> list[tuple[Requirement, Bools]]:
        """Each of the objective's requirements that some rows fail, with those rows."""
        _, requirements = self._response
        found = [(one, self.covered & ~one.met) for one in requirements]
        return [(requirement, rows) for requirement, rows in found if rows.any()]

    @cached_property
    def labelled(self) -> Bools:
        """The rows that the tree can be scored on."""
        if self.absent_columns:
            return np.zeros(len(self.leaves), bool)
        usable, roles = self.has_target & ~self._is_faulty, self.model.schema.target.codes
        for role in roles:
            usable &= ~np.isnan(self._raw[role])
        if not self.model.objective.can_score({role: self._raw[role][usable] for role in roles}):
            return np.zeros(len(self.leaves), bool)
        return usable

    @cached_property
    def response_weights(self) -> Floats | None:
        """The objective's weights, such as the exposure. A row that fails a requirement has 0."""
        response, _ = self._response
        if response.weights is None:
            return None
        return np.where(self._is_faulty, 0.0, response.weights)

    def weights(self, column: Column | None) -> Floats | None:
        """None if the table has no such column. A row without a usable weight has 0."""
        if column is None or (cells := self._own_or_computed(column)) is None:
            return None
        found = column.encode(cells)
        return np.where(np.isfinite(found) & (found > 0), found, 0.0)

    def set_aside(self, preparation: Preparation) -> Bools:
        """The rows that training would have left out for their target's value."""
        column = self.model.each_target[0].schema.target.column
        found = np.zeros(len(self.leaves), bool)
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
        self,
        rows: Bools,
        case_weights: Floats | None = None,
        groups: Ints | None = None,
        *,
        predictors: bool = True,
    ) -> Dataset:
        """Some of the rows. Its `y` is usable only where they are all `labelled`."""
        response, _ = self._response
        weights = self.response_weights
        if case_weights is not None:
            weights = case_weights if weights is None else weights * case_weights
        whole = Dataset(
            self.model.schema,
            self.X if predictors else np.empty((len(rows), 0)),
            response.values,
            keep_array(np.arange(len(rows))),
            groups,
            weights,
            response_weights=self.response_weights,
            raw=self._raw,
        )
        some = whole if rows.all() else whole.take(np.flatnonzero(rows))
        return self.model.objective.with_learned(some) if self.labelled[rows].all() else some

    @cached_property
    def _raw(self) -> dict[str, Floats]:
        """As `Dataset.raw`. A row with no target gets zero for one, so that it keeps its weight."""
        target = self.model.schema.target
        y = np.zeros(len(self.leaves)) if self.y is None else np.where(self.has_target, self.y, 0.0)
        return {"target": keep_array(y)} | {
            role: target.encode_auxiliary(role, cells)
            for role, column in target.auxiliary.items()
            if (cells := self._own_or_computed(column)) is not None
        }

    @cached_property
    def _response(self) -> tuple[Response, list[Requirement]]:
        columns = dict(self._raw)
        y = columns.pop("target")
        if self.absent_columns:
            return Response(y), []
        return response_and_requirements(self.model.schema.target, y, columns)

    @cached_property
    def _is_faulty(self) -> Bools:
        found = np.zeros(len(self.leaves), bool)
        for _, rows in self.faults:
            found |= rows
        return found

    def _own_or_computed(self, column: Column) -> pd.Series | None:
        if column.name in self.table.frame or column.formula is None:
            return self.table.frame.get(column.name)
        try:
            return evaluate(column.formula, self.table.frame)
        except UserError:  # The table lacks what it is computed from.
            return None


def _in_batches(encode: Callable[[pd.Series], Floats], cells: pd.Series) -> Floats:
    return array_of(lambda at: encode(cells.iloc[at]), len(cells))


def answers(model: TreeModel) -> list[Any]:
    """What each node predicts, as exports give it: a class's name, or a number in full."""
    classes = model.schema.target.classes
    return [classes[int(outcome)] if classes else outcome for outcome in model.outcomes.tolist()]
