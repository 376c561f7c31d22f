"""The sentences and small tables of the Data and Inspect pages, apart from the findings."""

from html import escape

import numpy as np
import pandas as pd

from ...analysis.inspection.checks import BestSplit
from ...analysis.inspection.missing import Effect, MissingValues, Treatments
from ...analysis.inspection.summaries import ColumnSummary, RowsInUse
from ...data.dataset import Dataset
from ...data.schema import Column, Schema, Target
from ...data.table import Table
from ...objective import METRICS, objective_for
from ...prepare.notes import why_unused
from ...prepare.preparation import Role
from ...prepare.prepare import Prepared
from ...runtime.limits import MB, limits
from ...tree.growth import Growth
from ...tree.vocabulary import Terms, Vocabulary
from ...wording import capitalised, count, listing, percent, rounded
from ..conditions import question, targets_named
from ..names import short_names
from ..splits.regions import sample_note

ROLES: dict[Role, str] = {
    "predictor": "The tree may ask about it.",
    "target": "What the tree predicts.",
    "group": "Rows with the same value are never parted by the test split or a fold.",
    "time": "The latest rows are the test rows, and folds run forward.",
    "partition": "Says which rows are for training and which for testing.",
    "weight": "How much each row counts.",
    "exposure": "The time or size over which the target was counted. The tree predicts a rate.",
    "event": "Whether the target's time ended in the event. The tree predicts its risk.",
    "treatment": "Who was treated in an experiment. The tree predicts the treatment's effect.",
    "unused": "Left out.",
}
EFFECTS = {"any": "", "only raises": "increasing", "only lowers": "decreasing"}
"""A column's effect on the prediction, with the field of `Growth` that lists such columns."""
_QUARTILES = ("Minimum", "Lower quartile", "Median", "Upper quartile", "Maximum")
_FIGURES = """<style>
.figures { width: 100%; font-size: .875rem }
.figures :is(th, td) { padding: .4rem 0; border-bottom: 1px solid #8884 }
.figures th { font-weight: 400; text-align: left }
.figures td { font-weight: 600; text-align: right; overflow-wrap: anywhere }
</style>"""


def answers(target: Target) -> str:
    """What a tree can answer for this target, in a few words."""
    if target.scale:
        return f"a scale of {len(target.scale)} steps"
    if not target.classes:
        objective = objective_for(target)
        if target.codes:
            return f"the {objective.quantity}"
        return (
            f"a {objective.measure} per {objective.weight_unit}" if target.auxiliary else "a number"
        )
    if len(target.classes) > 4:
        return f"{len(target.classes)} classes"
    return listing([f"“{label}”" for label in target.classes], joiner="or")


def rows_in_use(table: Table, prepared: Prepared) -> str:
    used, total = len(prepared.train) + len(prepared.test), len(table.frame)
    words = count(total, "row")
    if table.test_rows:
        words += f" with the {table.test_rows:,} of its test file"
    return f"{words}, of which {used:,} are in use" if used < total else words


def public_limits() -> str:
    most = limits()
    return (
        f"This is a shared server. It takes up to {most.file_bytes // MB} MB "
        f"({most.unpacked_bytes // MB} MB unpacked), {most.rows:,} rows, {most.columns} "
        f"columns, {most.cells:,} cells and {most.classes} classes. It gives a computation "
        f"{most.job_seconds:g} seconds, and your results {(most.visitor_bytes or 0) // MB} MB. "
        "An upload is kept in memory only, is seen by no other visitor, and is gone "
        f"{most.away_seconds:g} seconds after you leave."
    )


def too_large() -> str:
    return (
        f"That file was not loaded. This server takes files of up to {limits().file_bytes // MB} "
        "MB: zip it, keep fewer rows, or run Treelens on your own machine."
    )


def column_list(
    table: Table, roles: dict[str, Role], missing: dict[str, int], growth: Growth
) -> pd.DataFrame:
    """A row for each column. `reason` says why it starts unused, and `note` what else to know."""
    effects = {name: said for said, field in EFFECTS.items() for name in getattr(growth, field, ())}

    def describe(column: Column) -> dict[str, object]:
        role, reason = roles[column.name], why_unused(table, column, roles) or ""
        remarks = [
            ROLES[role] if role not in ("predictor", "unused") else capitalised(reason),
            f"= {column.formula.sql}" if column.formula else "",
            " < ".join(column.levels[:12]) if column.ordered else "",
            f"In {column.unit}" if column.unit else "",
        ]
        return {
            "name": column.name,
            "role": role,
            "kind": column.kind,
            "effect": effects.get(column.name, "any"),
            "missing": missing.get(column.name, 0),
            "reason": reason,
            "note": "  ".join(filter(None, remarks)),
        }

    return pd.DataFrame([describe(column) for column in table.columns])


def baseline(in_use: RowsInUse, words: Vocabulary) -> str:
    """The score of guessing without a tree."""
    target, weighted = in_use.target, "weighted " if in_use.is_weighted else ""
    if not target.classes:
        objective = in_use.objective
        spelled = objective.spell if target.scale else target.column.format_rounded
        if target.codes:  # No row shows its own true value, so a guess has no error to quote.
            overall = objective.spell(in_use.sums(np.zeros(len(in_use), np.intp), 1).rate[0])
            return f"Overall, the {weighted}{objective.quantity} is about {overall}."
        metric = objective.metrics[0]
        metric = next((each for each in objective.metrics if each.lower_is_better), metric)
        return (
            f"Always guessing the {weighted}{objective.quantity}, {spelled(in_use.mean)}, has an "
            f"error ({metric.in_sentence}) of {spelled(metric.value(in_use.cells_of_mean))}. "
            "A tree has to beat that."
        )
    largest = int(in_use.class_shares.argmax())
    return (
        f"Always guessing “{words.brief.class_name(largest)}” is right for "
        f"{percent(in_use.class_shares[largest])} of the {weighted}{words.unit}. "
        "A tree has to beat that."
    )


def target_figures(in_use: RowsInUse, summary: ColumnSummary) -> dict[str, str]:
    """The totals behind the overall rate if it needs them, and else the target column's figures."""
    objective, weight = in_use.objective, in_use.row_weights.sum(keepdims=True)
    totals = objective.totals(np.array([in_use.mean]), weight)
    if not (objective.totals_at_nodes and totals):
        return figures(summary)
    return {
        (f"weighted {name}" if in_use.is_weighted else name).capitalize(): rounded(total.item(), 6)
        for name, total in totals.items()
    }


def value_counts(summary: ColumnSummary) -> list[tuple[str, int]]:
    labels = (v if isinstance(v, str) else summary.column.spell(v) for v in summary.values)
    return list(zip(labels, summary.counts, strict=True))


def figures(summary: ColumnSummary) -> dict[str, str]:
    column, spread, missing = summary.column, summary.spread, summary.missing
    found = {
        "Unique values": f"{summary.unique:,}",
        "Missing": f"{missing:,} ({percent(missing / summary.n_rows)})" if missing else "0",
    }
    if summary.infinite:
        found["Infinite"] = f"{summary.infinite:,}"
    if spread is None:
        for label, rows in value_counts(summary)[:1]:
            found["Commonest"] = f"{label} ({percent(rows / summary.n_rows)})"
        return found
    if column.kind in ("date", "time"):
        numbers = dict(zip(("Earliest", "Median", "Latest"), spread.quartiles[::2], strict=True))
    else:
        numbers = dict(zip(_QUARTILES, spread.quartiles, strict=True))
        numbers |= {"Mean": spread.mean, "Standard deviation": spread.deviation}
    return found | {name: column.format_rounded(value) for name, value in numbers.items()}


def figures_html(summary: ColumnSummary) -> str:
    """As HTML, which is drawn much sooner than a grid."""
    rows = "".join(
        f'<tr><th scope="row">{name}</th><td>{escape(value)}</td></tr>'
        for name, value in figures(summary).items()
    )
    return f'{_FIGURES}<table class="figures">{rows}</table>'


def best_column(ranking: list[BestSplit], schema: Schema) -> str:
    best, target = ranking[0], targets_named(schema)
    if best.split is None or best.share == 0:
        return f"No single split on any column separates {target}."
    return (
        f"{best.name} separates {target} best on its own: “{question(best.split, schema)}” removes "
        f"{percent(best.share)} of the impurity."
    )


def ranking_table(ranking: list[BestSplit], schema: Schema) -> pd.DataFrame:
    rows = [
        (short, b.share, question(b.split, schema).replace(b.name, short, 1) if b.split else "")
        for b, short in zip(ranking, short_names([b.name for b in ranking]), strict=True)
    ]
    return pd.DataFrame(rows, columns=["Column", "Removes", "Best split"])


def ranking_basis(train: Dataset, growth: Growth) -> str:
    is_weighted = train.case_weights is not None or bool(train.n_classes and growth.class_weight)
    rows = "training rows, weighted" if is_weighted else "training rows"
    return (
        f"On the {len(train):,} {rows}. They are ranked as the "
        "tree ranks them, which may mark down a category of many levels. A column that is weak "
        "alone may still help deeper in the tree."
    )


def scatter_basis(sample: Dataset, train: Dataset) -> str:
    (drawn,) = sample_note(sample, len(train)) or [f"All {len(train):,} training rows."]
    return f"{drawn} Categories and codes are spread out a little; missing values are not drawn."


def missing_in_brief(missing: MissingValues) -> str:
    if not missing.cells:
        return f"No predictor has a missing value in the {count(missing.n_rows, 'row')} in use."
    cells = sum(missing.cells.values())
    return (
        f"{count(cells, 'value')} {'is' if cells == 1 else 'are'} missing from "
        f"{listing(list(missing.cells), 3)}, in {len(missing.rows):,} of {missing.n_rows:,} rows "
        f"({percent(len(missing.rows) / missing.n_rows)})."
    )


def missing_effect(effect: Effect, target: Target) -> str:
    missing, present = _sides(effect, target)
    what = (
        f"the {objective_for(target).quantity} is {missing}"
        if effect.label is None
        else f"{target.name} is “{effect.label}” in {missing} of rows"
    )
    return f"Where {effect.column} is missing, {what}; elsewhere, {present}."


def missing_effects(missing: MissingValues, target: Target) -> tuple[str, pd.DataFrame]:
    """Whether being missing predicts the target: in a sentence, and for each column."""
    words = Vocabulary(target, Terms())
    short = dict(zip(missing.cells, short_names(list(missing.cells)), strict=True))
    rows = [
        (
            short[effect.column],
            "yes" if effect.predictive else "not clearly",
            objective_for(target).quantity
            if effect.label is None
            else words.figure("share", target.classes.index(effect.label)),
            *_sides(effect, target),
            missing.cells[effect.column],
        )
        for effect in missing.effects
    ]
    names = ["Column", "Predicts", "Compared", "Where missing", "Where present", "Missing"]
    sentence = f"No column's missing values tell more about {target.name} than chance would."
    if missing.predictive:
        sentence = (
            f"Being missing predicts {target.name}. {missing_effect(missing.predictive[0], target)}"
        )
    return sentence, pd.DataFrame(rows, columns=names)


def _sides(effect: Effect, target: Target) -> tuple[str, str]:
    shown = objective_for(target).spell if effect.label is None else percent
    return shown(effect.missing), shown(effect.present)


def missing_costs(missing: MissingValues, dropped: int) -> dict[str, str]:
    """A sentence for each value of `Preparation.missing`."""
    lost, rows = dropped or len(missing.rows), missing.n_rows + dropped
    if not lost:
        return {
            "keep": "No column in use has a missing value, so this costs nothing.",
            "drop": "No row would be lost.",
            "impute": "No cell would be filled, except in new rows.",
        }
    return {
        "keep": f"Loses nothing: all {rows:,} rows stay, and each split learns where missing "
        "values go.",
        "drop": f"Loses {lost:,} of {rows:,} rows ({percent(lost / rows)}).",
        "impute": f"Makes up values in {count(lost, 'row')} from the training rows' median or "
        "commonest category, and hides from the tree that they were missing.",
    }


def treatments_tried(found: Treatments) -> str:
    ways = [
        f"{METRICS[found.metric].spell(score)} if you {way}" for way, score in found.scores.items()
    ]
    sample = "a sample of " if found.sampled else ""
    return (
        f"{METRICS[found.metric].label} is {listing(ways)}, cross-validated on "
        f"{sample}{found.rows:,} training rows."
    )
