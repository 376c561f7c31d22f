"""The current tree's list of rows to act on, from its own table or from a file."""

from dataclasses import replace

import pandas as pd

from ..analysis.action_list import ActionList, Candidates, ListOptions
from ..analysis.fitted_tree import FittedTree
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..errors import UserError
from ..present.action_list import list_frame, list_notes
from ..scoring import action_list, files
from . import predict, segments
from .document import Document
from .results import result
from .segments import Money
from .study import Study

NO_RULE = {"cutoff": None, "costs": None}


def listed(
    document: Document,
    source: Source,
    reading: ReadOptions,
    *,
    force: bool = False,
    options: ListOptions,
) -> ActionList:
    """`reading` and `force` are those of `predict.score`."""
    costs = document.model().costs
    rows = candidates(document, source, reading, force, costs.column if costs else None)
    return ActionList.of(segments.table(document), rows, options)


def frame(
    document: Document,
    source: Source,
    reading: ReadOptions,
    *,
    force: bool = False,
    options: ListOptions,
) -> pd.DataFrame:
    """The rows of the list, with all that scoring adds."""
    found = listed(document, source, reading, force=force, options=options)
    return list_frame(found, predict.score(document, source, reading, force=force).frame)


@result("Reading the rows for the list", *(set(Study.model.reads) - NO_RULE.keys()))
def candidates(
    document: Document, source: Source, reading: ReadOptions, force: bool, column: str | None
) -> Candidates:
    """They do not depend on the amounts, so that changing one reads no file again."""
    model = document.set(NO_RULE).model()
    is_own = predict.is_training_table(document, source, reading)
    return action_list.candidates(model, document.settings, source, reading, force, is_own, column)


def of_fitted(
    fitted: FittedTree,
    source: Source,
    reading: ReadOptions,
    force: bool,
    options: ListOptions,
    given: Money,
) -> tuple[ActionList, pd.DataFrame, list[str]]:
    """A list, its rows and its notes. The amounts that are `given` overrule the tree's own."""
    model = fitted.model
    if changes := {name: value for name, value in given._asdict().items() if value is not None}:
        own = Money.of(model) or Money()
        money = own._replace(column=own.column if given.hit is None else None)._replace(**changes)
        if not (costs := money.costs(model)):
            raise UserError("Give both the value of a success and the cost of acting.")
        model = model.with_decision_rule(None, costs, model.worth)
        fitted = replace(fitted, model=model)
    column = model.costs.column if model.costs else None
    scored = files.score(fitted, source, reading, force=force)
    is_own = files.is_training_table(fitted.data, fitted.evidence.sheet, source, reading)
    rows = action_list.candidates(
        model, fitted.settings, source, reading, force, is_own, column, scored.applied
    )
    found = ActionList.of(fitted.segments, rows, options)
    return found, list_frame(found, scored.frame), [*scored.notes, *list_notes(found)]
