"""The tables of the validation appendix, for the report and the workbook."""

from collections.abc import Callable, Mapping

import numpy as np

from ..analysis import validation
from ..analysis.disclosure import Disclosure
from ..objective import METRICS
from ..objective.scores import Scores
from ..settings import Settings
from ..settings.catalog import SETTINGS
from ..settings.relevance import overruling
from ..tree.model import TreeModel
from ..wording import DASH, count
from .splits.edits import SEEN_ALL, edits_made
from .subgroups import calibration_in_words
from .tables import WITHHELD, Cell, Number, Table

_DIRECTIONS = {
    "rises": "Only rises",
    "falls": "Only falls",
    "both": "Rises and falls",
    "none": "Does not move",
}

ScoreColumn = tuple[Scores, Callable[[str], int | None], list[str]]
"""Some scores, the digits that may be shown of each, and the names of those that may be shown."""


def scores_table(shown: Disclosure) -> Table:
    columns, training, notes = {}, shown.evidence.training, []
    if training:
        columns["Training"] = training, shown.training_digits, shown.training_figures
        notes.append("Training scores flatter a tree, as it was chosen to fit those rows.")
    else:
        notes.append("For the training scores, open this project with its table and save it.")
    if shown.tested:
        columns |= test_columns(shown, "Test", "Guessing")
        notes.append(
            f"Guessing gives the test rows the training {shown.model.objective.baseline_label}."
        )
    else:
        notes.append("There are no test rows, or too few, to score the tree on.")
    return score_columns_table(shown.model, columns, notes)


def test_columns(shown: Disclosure, own: str, guessing: str) -> dict[str, ScoreColumn]:
    """The tree and guessing on the test rows, under those two headings."""
    if not shown.tested:
        return {}
    test, baseline = shown.tested
    return {
        own: (test, shown.digits, shown.figures),
        guessing: (baseline.replace(intervals={}), shown.digits, shown.figures),
    }


def score_columns_table(
    model: TreeModel, columns: Mapping[str, ScoreColumn], notes: list[str]
) -> Table:
    """A row for each of the objective's metrics, with the headline first."""
    if not columns:
        return Table("Scores", " ".join(notes))
    rows: list[list[Cell]] = []
    for metric in sorted(model.objective.metrics, key=lambda m: m.name != model.objective.headline):
        cells = [_score(metric.name, *column) for column in columns.values()]
        rows.append([metric.label, *cells, metric.meaning])
        if other := metric.rescaled:
            rows.append([other.label, *(_rescaled(c, other.of) for c in cells), other.formula])
    each = [scores for scores, _, _ in columns.values()]
    rows.append(["Rows", *(Number(scores.rows, "whole") for scores in each), ""])
    weighted = " Scores are weighted." if any(scores.weighted for scores in each) else ""
    note = " ".join([f"With 95% intervals.{weighted}", *notes])
    return Table("Scores", note, ["Measure", *columns, "Meaning"], rows)


def _score(
    name: str, scores: Scores, digits: Callable[[str], int | None], allowed: list[str]
) -> Cell:
    if (value := scores.figures.get(name)) is None:
        return DASH
    if name not in allowed:
        return WITHHELD
    metric, known = METRICS[name], digits(name)
    value, *ends = (metric.rounded(one, known) for one in (value, *scores.intervals.get(name, ())))
    return Number(value, metric.format, ends, known)


def _rescaled(cell: Cell, of: Callable[[float], float]) -> Cell:
    if isinstance(cell, str):
        return cell
    value, *ends = (None if one is None else of(one) for one in (cell.value, *cell.interval))
    return cell._replace(value=value, interval=ends)


def _rate(model: TreeModel, rate: float, *interval: float) -> Number:
    return Number(rate, model.objective.measure_format, interval, spelling=model.objective.spell)


def calibration_table(shown: Disclosure, side: str) -> Table:
    """`side` is what the rows are called: training, test or new."""
    model = shown.model
    if not (found := validation.calibration(shown)):
        return Table("Calibration", "No segment has enough rows to show it.")
    note = calibration_in_words(found, model, side, "group")
    note += " A group holds segments with similar predictions."
    if left := int(shown.pooled.sum()):
        note += f" Left out: {count(left, 'segment')} with a withheld figure."
    groups = zip(found.rows, found.predicted, *found.actual, found.off, strict=True)
    rows: list[list[Cell]] = [
        [
            _rate(model, predicted),
            _rate(model, rate, low, high),
            Number(size, "whole"),
            "Beyond chance" if is_off else "Within chance",
        ]
        for size, predicted, rate, low, high, is_off in groups
    ]
    headings = ["Predicted", "Observed", f"{side.title()} rows", "Difference"]
    return Table("Calibration", note, headings, rows[::-1])


def decile_table(shown: Disclosure, side: str) -> Table:
    model, words = shown.model, shown.model.words
    if not (found := validation.deciles(shown)):
        why = "Deciles need segments that can be ranked on one scale, and whose figures are shown."
        return Table("Deciles", why)
    columns = {
        "Decile": [Number(tenth + 1, "whole") for tenth in range(validation.DECILES)],
        f"{side.title()} rows": [Number(rows, "whole") for rows in found.rows],
        "Predicted": [_rate(model, rate) for rate in found.predicted],
        "Observed": [_rate(model, rate) for rate in found.observed],
    }
    note = (
        f"The {words.measured} in each tenth of the {side} {words.weight_name}, from the "
        "highest prediction down. A segment that lies across two tenths is shared between them."
    )
    if not np.isnan(found.captured).all():
        columns["Lift"] = [Number(lift, "times") for lift in found.lift]
        columns["Captured so far"] = [Number(share, "percent") for share in found.captured]
    if shown.pooled.any():
        note += " Segments with a withheld figure count as one, predicted at their training rate."
    return Table("Deciles", note, list(columns), list(zip(*columns.values(), strict=True)))


def monotone_table(shown: Disclosure, model: TreeModel, settings: Settings) -> Table:
    """`model` is the one whose rare levels still have their order."""
    title, growth = "Monotone effects", settings.growth
    if not model.objective.has_one_scale:
        return Table(title, "Predictions of more than two classes have no direction.")
    required = dict.fromkeys(growth.increasing, "rises") | dict.fromkeys(growth.decreasing, "falls")
    if overruling(SETTINGS["growth.increasing"], settings) or not model.objective.allows_monotone:
        required = {}
    found = validation.directions(model)
    rows = []
    # A direction that was not required would rank the withheld segments.
    for name in dict.fromkeys([*required, *(() if shown.hidden.any() else found)]):
        wanted, actual = required.get(name), found.get(name, "none")
        check = wanted and ("Holds" if actual in (wanted, "none") else "Broken")
        rows.append([name, _DIRECTIONS[actual], _DIRECTIONS.get(wanted or "", DASH), check or DASH])
    note = "" if required else "No effect was required to be monotone."
    if rows:
        note += (
            f" This is how the predicted {model.words.measured} moves as a column grows and the "
            "others stay the same. Missing values have no place in that order."
        )
    return Table(title, note.strip(), ["Column", "In this tree", "Required", "Check"], rows)


def edits_table(model: TreeModel, settings: Settings) -> Table:
    rows = edits_made(model, settings.edits)
    note = SEEN_ALL if rows else "No split was changed by hand."
    return Table("Edits", note, ["Edit", "In full", "Reason"], rows)
