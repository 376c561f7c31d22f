"""The list of rows to act on: what it is made from, what it should earn, and on what terms."""

import numpy as np
import pandas as pd

from ..analysis.action_list import ActionList
from ..reading.cells import rows_of
from ..wording import compact, count, percent, rounded
from .names import unused_name
from .scores import interval_in_words


def list_in_words(found: ActionList) -> str:
    """Which rows are on the list, and what they are expected to bring."""
    model, listed, held = found.segments.model, len(found.rows), int(found.held_out.sum())
    words, total = model.words, found.total
    if not listed:
        why = "the budget pays for none" if found.qualified else "none is worth acting on"
        return f"The list has no {words.unit}: {why}."
    sentence = f"The list has {words.rows(listed)}, best first"
    if listed < found.qualified:
        sentence += f", of {found.qualified:,} that qualify"
    elif listed < (found.options.top or 0):
        sentence += ", as no more qualify"
    if held:
        sentence += f". Act on {listed - held:,}: a random {held:,} are held back as a control"
    spell = words.money if model.costs else compact
    amount = spell(total.value) + interval_in_words(spell, total.low, total.high)
    if model.costs:
        return f"{sentence}. Acting costs {spell(found.cost)}, for an expected profit of {amount}."
    what = f"number of {words.hits_name}" if model.objective.predicts_classes else words.hits_name
    return f"{sentence}. Expected {what}, among those acted on: {amount}."


def source_in_words(found: ActionList) -> str:
    """Which rows the list was chosen from."""
    rows, words = found.candidates, found.segments.model.words
    kind = "the tree's own table" if rows.is_training_table else "a file of current rows"
    sentence = f"It is made from {rows.name}, {kind}, with {words.rows(len(rows.leaves))}."
    if known := int((rows.had_outcome & rows.covered).sum()):
        sentence += f" Left out: {known:,} that already have the outcome."
    if outside := int((~rows.covered).sum()):
        sentence += f" Left out: {outside:,} outside the row filter."
    return sentence


def assumptions(found: ActionList) -> list[str]:
    """What the expected total rests on, a sentence each."""
    model, rows = found.segments.model, found.candidates
    objective, costs, words = model.objective, model.costs, model.words
    if not len(found.rows):
        return []
    said = []
    if costs:
        value = words.money(objective.hit_value(costs))
        if costs.column:
            value = f"{rounded(costs.times)} × {costs.column}"
        each = objective.weight_unit if objective.has_exposure else words.one
        share = f", {percent(costs.success)} of contacts succeed" if costs.success < 1 else ""
        said.append(
            f"The value of {objective.hit_name} is {value}{share}, and acting costs "
            f"{words.money(costs.false_alarm)} for each {each}. The interval "
            f"takes these as exact. {objective.about_profits}"
        )
        if costs.column and (unknown := int((~np.isfinite(rows.values[found.rows])).sum())):
            said.append(
                f"{costs.column} is missing in {words.rows(unknown)}: each gets the mean "
                f"of its segment's {words.members()}."
            )
    if unknown := int(np.isnan(rows.exposure[found.rows]).sum()):
        said.append(f"The exposure is missing in {words.rows(unknown)}: each counts as one unit.")
    if outlook := found.outlook(found.segments.training):
        said.append(outlook.assumption)
    elif (rows.had_outcome & rows.covered).any():
        said.append(
            f"The list has only {words.unit} without the outcome so far, but each segment's "
            f"{objective.measure} was measured with those that had it. The total assumes that "
            f"the same {objective.measure} repeats among those who remain. It is too high if they "
            "are less prone to it, or if the time ahead is shorter than the table's."
        )
    else:
        said.append(
            f"Each segment's {objective.measure} holds for these {words.unit} in the time ahead."
        )
    said.append("The interval is for the expected total: one campaign's result varies more.")
    said.append(_basis(found))
    return said


def _basis(found: ActionList) -> str:
    is_tested = found.is_tested[np.unique(found.positions)]
    if not is_tested.any():
        return "There are too few test rows, so the training rows give the total, and flatter it."
    model = found.segments.model
    own = (model.words.money if model.costs else compact)(
        float(found.expected_value[~found.held_out].sum())
    )
    few = int((~is_tested).sum())
    but = f", but for {count(few, 'segment')} with too few" if few else ""
    return (
        f"The test rows give the total{but}. The ranking and the column expected_value go by the "
        f"training rows, which give {own}."
    )


def list_notes(found: ActionList) -> list[str]:
    """All that is said of a list, in order."""
    return [source_in_words(found), list_in_words(found), *assumptions(found)]


def list_frame(found: ActionList, scored: pd.DataFrame) -> pd.DataFrame:
    """The listed rows of a scored table, best first, with `expected_value` and `holdout`."""
    frame = rows_of(scored, found.rows)
    for name, values in {"expected_value": found.expected_value, "holdout": found.held_out}.items():
        before = unused_name(name, frame, "{}_before")
        frame = frame.rename(columns={name: before}).assign(**{name: values})
    return frame
