"""The segments of the current tree, their rows, and the changes that name them and value them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..analysis.segments import Order, Segments, Side, hit_values, leaf_sums
from ..data.formulas import covered_rows
from ..data.table import rows_as_shown
from ..errors import UserError
from ..objective.costs import MOST_COST, Costs
from ..objective.summary import LeafSums
from ..present.names import unused_name
from ..present.pruning import verdict_in_words
from ..present.segment_table import segment_html
from ..settings import Changes
from ..tree.model import LONGEST_NAME, TreeModel
from ..tree.split import Path
from ..types import Ints
from . import scores
from .document import Document, OpenProject
from .results import result
from .study import Study

MOST_LISTED = 100

UNTRUSTED_VERDICTS = ("unsound", "suspect", "guessing", "falls")


@result("Summing up the segments", scores.tally, Study.table, each=str)
def sums(study: Study, side: Side) -> LeafSums:
    model, values = study.model(), None
    if model.costs and model.costs.column:
        cells = study.table().frame[model.costs.column]
        values = hit_values(cells, study.rows("training"))[study.rows(side).row_ids]
    return leaf_sums(model, scores.tally(study, side), values)


@result(None, *sums.reads)
def table(document: Document) -> Segments:
    """The segments of the current tree. They need none of a `FittedTree`'s other evidence."""
    if isinstance(document, OpenProject):
        return document.fitted().segments
    test = sums(document, "test") if "test" in document.sides else None
    return Segments(document.model(), sums(document, "training"), test)


@result(None, table, each=str)
def listed(document: Document, order: Order) -> tuple[Ints, str]:
    """The positions of the first segments in an order, and their table as HTML."""
    segments = table(document)
    positions = segments.ranked(order)[:MOST_LISTED]
    return positions, segment_html(segments, positions, money=order == "profit")


@result("Finding the rows", scores.tally)
def members(study: Study, leaf: int) -> Ints:
    """The table's rows in one segment, from both sides."""
    tallies = [scores.tally(study, side) for side in study.sides]
    return np.sort(np.concatenate([one.dataset.row_ids[one.reached() == leaf] for one in tallies]))


@result("Finding the rows", scores.tally)
def mistakes(study: Study, leaf: int) -> Ints:
    """The test rows that a leaf gets wrong, with those that add most to the loss first."""
    tally = scores.tally(study, study.sides[-1])
    data, rows = tally.dataset, np.flatnonzero(tally.reached() == leaf)
    model = study.model()
    rows = rows[data.y[rows] != model.outcomes[leaf]]
    values = model.tree.value[np.full(len(rows), leaf)]
    losses = model.objective.losses(values, data.y[rows]) * data.row_weights[rows]
    return data.row_ids[rows[np.argsort(-losses, kind="stable")]]


def rows_of(study: Study, paths: list[Path]) -> pd.DataFrame:
    """Every row of the table that some segments' rules take in, with all of its columns.

    Rows that took no part, such as those with no target yet, are among them, unless the filter
    leaves them out.
    """
    model, whole = study.model().narrowed, study.table()
    leaves = [model.tree.find(path) for path in paths]
    reached = model.tree.apply(model.schema.encode(whole.frame))
    rows = np.flatnonzero(np.isin(reached, leaves) & covered_rows(whole.frame, model.schema))
    used = np.full(len(reached), "not used", object)
    for side in study.sides:
        ids = study.rows(side).row_ids  # A row of a table of counts may be on both sides.
        used[ids] = np.where(used[ids] == "not used", side, "both")
    names = np.full(len(model.tree), "", object)
    names[leaves] = [model.name(leaf) for leaf in leaves]
    frame = rows_as_shown(whole, rows)
    added = {
        "segment": model.numbers[reached[rows]],
        "segment_name": names[reached[rows]],
        "used_for": used[rows],
    }
    for name, values in added.items():
        frame[unused_name(name, frame, "tree_{}")] = values
    return frame


def verdict_warning(study: Study) -> str:
    """The verdict in words if it says that the segments cannot be trusted, or else empty."""
    if (verdict := scores.verdict(study)).conclusion in UNTRUSTED_VERDICTS:
        return verdict_in_words(verdict, study.model().has_rule)
    return ""


def name_segment(document: Document, path: Path, name: str) -> Changes:
    """The change that names a segment."""
    model = document.model()
    if len(name) > LONGEST_NAME:
        raise UserError(f"A name can have {LONGEST_NAME} letters. Give a shorter one.")
    if model.tree.path(node := model.tree.find(path)) != path:
        raise UserError("That segment is no longer in the tree. Select another.")
    return {"segment_names": model.naming(node, name)}


class Money(NamedTuple):
    """The costs as the Segments page asks for them. What has not been given yet is None."""

    hit: float | None = None
    """The value of the objective's `hit_name`, or its multiple of the column."""
    action: float | None = None
    column: str | None = None
    success: float | None = None
    """The share of contacts that succeed. By default, all."""

    @staticmethod
    def of(model: TreeModel) -> "Money | None":
        if not (costs := model.costs):
            return None
        hit = costs.times if costs.column else model.objective.hit_value(costs)
        return Money(hit, costs.false_alarm, costs.column, costs.success)

    def costs(self, model: TreeModel) -> Costs | None:
        """None while an amount is missing."""
        success = 1.0 if self.success is None else self.success
        if not 0 < success <= 1:
            raise UserError(
                "The success rate must be above 0 and at most 100%, such as 25% (0.25)."
            )
        if self.hit is None or self.action is None:
            return None
        hit, action = _amount(self.hit), _amount(self.action)
        if self.column is None:
            costs = model.objective.costs_of(hit, action).replace(success=success)
        else:
            costs = Costs(false_alarm=action, column=self.column, times=hit, success=success)
        model.with_decision_rule(None, costs)  # It refuses costs by which no row could pay.
        return costs

    def after(self, before: "Money") -> "Money":
        """Reset the hit's value on a switch between a fixed amount and a multiple of a column."""
        if bool(self.column) == bool(before.column):
            return self
        return self._replace(hit=1.0 if self.column else None)


def with_money(document: Document, money: Money) -> Changes:
    """The change that makes `money` the decision rule. With an amount missing, there is none."""
    if costs := money.costs(document.model()):
        return {"costs": costs}
    return {"costs": None} if document.settings.costs else {}


def _amount(given: float | None) -> float:
    if given is None or not 0 < given <= MOST_COST:
        raise UserError("Costs and values must be above zero, and at most a thousand trillion.")
    return given
