"""A check on new rows as one HTML file. It withholds small groups, as the tree's report does."""

import re
from datetime import date

import numpy as np

from ...analysis.disclosure import Disclosure, withheld_tests
from ...analysis.fitted_tree import FittedTree
from ...errors import UserError
from ...present import report, report_charts, validation
from ...present.drift import MOST_LISTED, PSI, Checked
from ...present.segment_table import named_rule
from ...present.tables import WITHHELD, Table
from ...types import Bools
from ..report_content import ReportContent
from .page import render

_VALUE_WITH_ROWS = re.compile(r"“(?:(?!” \(\d).)*” \(([\d,]+)\)", re.DOTALL)
"""As the notes list a file's values: `“Leeds” (12)`."""
_RECORDED = ("Table", "SHA-256 of the table", "Made with", "Tree", "Smallest group shown")


def check_to_html(fitted: FittedTree, checked: Checked, name: str, digest: str = "") -> str:
    """`name` and `digest` are those of the new rows' file."""
    given, drift = ReportContent(fitted), checked.drift
    then, results = given.shown, drift.now.results
    if (rows := int(drift.now.rows.sum())) < then.least:
        raise UserError(
            f"A report withholds figures about fewer than {then.least} rows, and {name} has "
            f"{rows}. Check more rows, or lower the smallest group shown."
        )
    scores = {"test": results and results.scores, "baseline": results and results.baseline}
    now = Disclosure.of(drift.segments, fitted.evidence.model_copy(update=scores), then.least)
    hidden = withheld_tests(drift.now.rows, np.zeros(len(drift.then), np.int64), then.least)
    hidden = (hidden | now.hidden_tests) & (drift.now.rows > 0)

    def without_rare_values(text: str) -> str:
        return _VALUE_WITH_ROWS.sub(
            lambda one: one[0] if int(one[1].replace(",", "")) >= then.least else "a rare value",
            text,
        )

    tables = [_segments(checked, then, hidden), _shifts(checked, then.least)]
    if now.side == "test":
        columns = validation.test_columns(now, "New rows", "Guessing now")
        columns |= validation.test_columns(then, "Original test", "Guessing then")
        tables.insert(0, validation.score_columns_table(then.model, columns, []))
        tables += [validation.calibration_table(now, "new"), validation.decile_table(now, "new")]
    record = [("Date", date.today()), ("New rows", name), ("SHA-256 of the new rows", digest)]
    return render(
        "check.html.jinja",
        title=f"Check on new rows: {given.title}",
        tone=checked.tone,
        headline=without_rare_values(checked.headline),
        detail=checked.detail_without(hidden | then.pooled),
        notes=list(map(without_rare_values, checked.notes)),
        tables=tables,
        charts={"Calibration": report_charts.calibration_chart(now)},
        record=[*record, *(line for line in given.record if line[0] in _RECORDED)],
        privacy=report.privacy(now),
    )


def _segments(checked: Checked, then: Disclosure, hidden_now: Bools) -> Table:
    """The page's table, less what is withheld of the training, the test or the new rows."""
    table, listed = checked.segment_table.astype(str), checked.order[:MOST_LISTED]
    table["Segment"] = [named_rule(then.model, node) for node in then.segments.nodes[listed]]
    for column in table.columns.drop(["No.", "Segment"]):
        hidden = hidden_now if column.endswith(" now") else then.hidden
        if column.startswith("Test "):
            hidden = then.pooled if then.tested else np.ones_like(hidden)
        elif column == "Check":
            hidden = hidden_now | then.pooled
        if not then.model.objective.has_one_scale:
            hidden = hidden | then.hidden
        table.loc[hidden[listed], column] = WITHHELD
    # The order of the withheld ones would rank them.
    is_last = then.hidden[listed]
    table = table.iloc[np.lexsort((np.where(is_last, table["No."].astype(int), 0), is_last))]
    note = "Those that changed come first. A change counts only if it is beyond chance."
    if len(listed) < len(then.segments):
        note += f" These are the first {len(listed)} of {len(then.segments):,}."
    return Table("Segments", note, list(table.columns), table.to_numpy().tolist())


def _shifts(checked: Checked, least: int) -> Table:
    """A column's largest change is told only if it is beyond chance, and about enough rows."""
    drift, table = checked.drift, checked.column_table.copy()
    for row, (name, shift) in enumerate(drift.columns.items(), 1):
        then, now = np.array(drift.population.bins[name].shares), drift.now.bins[name]
        at = np.abs(now - then).argmax()
        shares = np.array([then[at], now[at]])
        sizes = np.minimum(shares, 1 - shares) * [drift.then.rows.sum(), drift.now.rows.sum()]
        if not shift.is_notable:
            table.loc[row, "Largest change"] = ""
        elif any(0 < size < least for size in sizes.round(6)):
            table.loc[row, "Largest change"] = WITHHELD
    return Table("Shift", PSI, list(table.columns), table.to_numpy().tolist())
