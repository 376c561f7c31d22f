"""Which figures come from a sample and which from all the rows, and the tables of the latter."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.full_table import Anomalies, Counted, Totals
from ..analysis.population import Population
from ..analysis.segments import Segments
from ..data.sample import Sample
from ..objective import METRICS
from ..objective.scores import if_finite
from ..prepare.response import describe_fault
from ..tree.model import TreeModel
from ..wording import count, listing, percent
from .conditions import rule
from .scores import every_figure
from .segment_table import CLASS_COLUMN, LEVELS_SHOWN, TableColumn, table_html
from .segments import segment_records

MOST_LISTED = 200
FROM_SAMPLE = "Figures are the sample's, unless they say “all rows”."
BY_SEGMENT = (
    "The table is too large to bring here, so each line is a segment. For each row's prediction, "
    "run the SQL of treelens export where the table is."
)
NOT_COUNTABLE = "A database cannot count a tree of this kind."
UNCOUNTED = (
    "This tree has not been counted on all the rows, and their table is not open here. To count "
    "it, start the dashboard on that table: treelens serve FOLDER, or with --database and --query."
)


def sample_in_words(sample: Sample) -> str:
    weighted = ", weighted back" if sample.is_weighted else ""
    return (
        f"From a sample: {sample.rows:,} of {sample.all_rows:,} rows{weighted}. "
        "Only “All rows”, at the foot of Segments, counts them all."
    )


@dataclass(frozen=True, eq=False)
class AllRows:
    """The tree's segments in the sample, beside what the engine counted."""

    sampled: Segments
    counted: Counted

    @property
    def model(self) -> TreeModel:
        return self.sampled.model

    @cached_property
    def whole(self) -> Segments:
        """With all the rows in the place of the training rows."""
        return Segments(self.model, self.counted.sums)

    @property
    def summary(self) -> str:
        scores, metric = self.counted.scores, self.model.objective.headline
        rows, target = sum(self.counted.rows), self.model.schema.target.name
        which = f"the {scores.rows:,} with a usable {target}" if scores.rows < rows else "them"
        within = " within the filter" if self.model.schema.where else ""
        weighted = "weighted " if scores.weighted else ""
        return (
            f"Counted on all {count(rows, 'row')}{within}, the sample's among them. On {which}, "
            f"the tree's {weighted}{METRICS[metric].in_sentence} is "
            f"{METRICS[metric].spell(scores.figures[metric])}."
        )

    @property
    def doubt(self) -> str:
        """Empty unless a segment has fewer rows in the table than in the sample of it."""
        drawn = self.sampled.rows + self.sampled.test_rows
        if not (short := int((np.array(self.counted.rows) < drawn).sum())):
            return ""
        return (
            f"In {count(short, 'segment')}, the engine finds fewer rows than the sample has. The "
            "table has changed since, or the engine reads a column another way, so do not rely on "
            "the figures for all rows."
        )

    def of_leaf(self, leaf: int) -> str:
        at, measure = int(np.searchsorted(self.sampled.nodes, leaf)), self.model.objective.measure
        rate = self.model.objective.spell(self.whole.trained.rate[at])
        return f"all rows: {self.counted.rows[at]:,}, {measure} {rate}"

    @property
    def scores(self) -> str:
        found = self.counted.scores
        weighted = ", weighted" if found.weighted else ""
        return f"All rows ({found.rows:,}{weighted}): {every_figure(found)}"

    def records(self) -> list[dict[str, Any]]:
        """Every segment, the most interesting first."""
        model, rates, rows = self.model, self.whole.trained.rate, self.counted.rows
        return [
            {
                "id": int(model.numbers[self.sampled.nodes[at]]),
                "all_rows": rows[at],
                f"all_{model.objective.measure}": if_finite(rates[at]),
            }
            for at in self.sampled.ranked()
        ]

    def as_json(self) -> dict[str, Any]:
        model, rows = self.model, self.counted.node_rows(self.model)
        return {
            "rows": int(rows[0]),
            "scores": self.counted.scores.as_json(),
            "doubt": self.doubt or None,
            "nodes": [
                {"id": int(model.numbers[node]), "path": model.tree.path(node), "rows": int(size)}
                for node, size in enumerate(rows)
            ],
        }

    def nodes(self) -> pd.DataFrame:
        """Every node with its whole rule, as numbers."""
        model, tree = self.model, self.model.tree
        return pd.DataFrame(
            {
                "id": model.numbers,
                "is_leaf": tree.is_leaf,
                "all_rows": self.counted.node_rows(model),
                f"all_{model.objective.measure}": self.counted.node_rates(model),
                "sample_training_rows": tree.rows,
                "rule": [rule(tree, node, model.schema) for node in range(len(tree))],
            }
        )

    @cached_property
    def html(self) -> str:
        """The first `MOST_LISTED` segments."""
        measure, total = self.model.objective.measure, sum(self.counted.rows)
        listed = segment_records(self.sampled, self.sampled.ranked()[:MOST_LISTED], LEVELS_SHOWN)
        columns = [
            TableColumn(
                "All rows", "Every row that meets its rule.", lambda r: f"{r['all_rows']:,}"
            ),
            TableColumn("Share", "Of all the rows.", lambda r: percent(r["all_rows"] / total, 1)),
            TableColumn(
                measure.title(),
                "Among all its rows that have a target.",
                lambda r: self.model.objective.spell(r[f"all_{measure}"]),
            ),
            TableColumn(
                "In the sample",
                f"Its {measure} on the sample's training rows.",
                lambda r: self.model.objective.spell(r[measure]),
            ),
        ]
        records = [own | whole for own, whole in zip(listed, self.records(), strict=False)]
        if not self.model.objective.has_one_scale:
            columns.insert(0, CLASS_COLUMN)
        return table_html(records, columns)


def answer_notes(
    totals: Totals, anomalies: Anomalies, then: Population
) -> tuple[list[str], dict[str, str]]:
    """What was unlike training, and by their names the columns that mostly were."""
    model, notes, problems = totals.model, [], {}
    for column in model.schema.inputs:
        filled, unknown = anomalies.columns.get(column.name, (0, 0))
        what = (
            "a value that cannot be read"
            if column.continuous
            else "a label that the tree never saw"
        )
        said = f"{column.name} has {what} in {unknown:,} of {count(filled, 'row')}."
        if unknown > max(1, filled / 2):
            problems[column.name] = f"{said} It is probably coded another way. Recode it."
        if unknown:
            notes.append(problems.get(column.name, said))
    if anomalies.outside:
        causes = ["outside the tree's filter"] if model.schema.where else []
        if totals.is_weighted:
            causes.append("with no weight above zero")
        notes.append(f"Left out: {count(anomalies.outside, 'row')} {' or '.join(causes)}.")
    if anomalies.set_aside:
        name, rows = model.schema.each_target[0].name, count(anomalies.set_aside, "row")
        notes.append(f"Left out, as in training: {rows}, for their {name}.")
    if then.weight and not totals.is_weighted:
        notes.append(f"There is no {then.weight.name}, so the rows count alike, unlike before.")
    return notes + _unscored_notes(model, anomalies), problems


def _unscored_notes(model: TreeModel, anomalies: Anomalies) -> list[str]:
    target = model.schema.target
    if anomalies.absent_columns:
        absent = listing(anomalies.absent_columns)
        if anomalies.has_target:
            return [f"There is no {absent}, so the rows are not scored against {target.name}."]
        return [f"There is no {absent}, so the rows count alike, unlike before."]
    notes = [
        f"Not scored: {describe_fault(target, requirement, count(rows, 'row'))}"
        for requirement, rows in anomalies.faults
    ]
    if rows := anomalies.unknown_label:
        notes.append(f"Not scored: {count(rows, 'row')} with a {target.name} unknown to the tree.")
    if anomalies.has_target and (rows := anomalies.missing_target):
        notes.append(f"Not scored: {count(rows, 'row')} with no {target.name}.")
    return notes
