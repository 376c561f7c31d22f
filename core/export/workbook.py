"""The tree as an Excel workbook of real numbers. It withholds what the report does."""

import datetime as dt
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..analysis.disclosure import TOGETHER, Disclosure
from ..analysis.fitted_tree import FittedTree
from ..present import report
from ..present.style import ACCENT, NEUTRAL
from ..present.tables import WITHHELD, Cell, Number, Table
from ..tree.model import TreeModel
from ..wording import places_for
from .report_content import ReportContent

WHOLE, SHARE, TIMES, DAY = "#,##0", "0.0%", "0.00", "yyyy-mm-dd"
CELL_CHARACTERS = 32_767
CUT_SHORT = (
    f"[Cut short, as an Excel cell holds {CELL_CHARACTERS:,} characters. "
    "The export of the rules has every rule whole.] "
)


class _Number(NamedTuple):
    value: Any
    form: str


class _Sheet:
    """Writes row after row. Each cell is given its type, so no text can become a formula."""

    def __init__(self, book: Any, name: str, widths: Sequence[int]) -> None:
        self.book, self.sheet, self.row = book, book.add_worksheet(name), 0
        self._styles: dict[str, Any] = {}
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def heading(self, *names: str) -> None:
        self.add(*names, bold=True, bottom=1, bg_color="#E8F1F8")

    def add(self, *cells: Any, **style: Any) -> None:
        for column, cell in enumerate(cells):
            value, form = cell if isinstance(cell, _Number) else (cell, "General")
            if isinstance(value, str):
                # XlsxWriter takes text between these tags for XML of its own.
                text = f"{value} " if value.startswith("<r>") and value.endswith("</r>") else value
                self.sheet.write_string(
                    self.row, column, _fitted(text), self._style({"text_wrap": True} | style)
                )
            elif isinstance(value, dt.date):
                dated = self._style(style, num_format=DAY, align="left")
                self.sheet.write_datetime(self.row, column, value, dated)
            elif value is not None and math.isfinite(value):
                self.sheet.write_number(
                    self.row, column, value, self._style(style, num_format=form)
                )
        self.row += 1

    def _style(self, style: dict[str, Any], **more: Any) -> Any:
        if (key := repr(wanted := {"valign": "top", **style, **more})) not in self._styles:
            self._styles[key] = self.book.add_format(wanted)
        return self._styles[key]


def _fitted(text: str) -> str:
    """Text that is too long for a cell starts with a note. Excel counts in units of UTF-16."""
    if len(text.encode("utf-16-le", "replace")) <= 2 * CELL_CHARACTERS:
        return text
    start = (CUT_SHORT + text).encode("utf-16-le", "replace")[: 2 * (CELL_CHARACTERS - 1)]
    return start.decode("utf-16-le", "ignore") + "…"


def to_workbook(fitted: FittedTree) -> bytes:
    given = ReportContent(fitted)
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.set_properties({"created": dt.datetime.combine(dt.date.today(), dt.time())})
        _summary(book, given)
        _segments(book, given.shown)
        _gains(book, given.shown)
        sheets = [_table(book, table) for table in given.appendix]
        _confusion(sheets[0], given.shown)
        _record(book, given)
    return file.getvalue()


def _summary(book: Any, given: ReportContent) -> None:
    shown, sheet = given.shown, _Sheet(book, "Summary", [120])
    sheet.sheet.hide_gridlines(2)
    sheet.add(given.title, bold=True, font_size=16)
    warning, _, about = given.summary
    findings = [" ".join(finding) for finding in (*given.findings, given.verdict or ())]
    caveats = report.causes(shown.model), report.privacy(shown)
    for words in filter(None, [given.notes, warning, *findings, about, *caveats]):
        sheet.add()
        sheet.add(words)


def _segments(book: Any, shown: Disclosure) -> None:
    model, segments, records = shown.model, shown.segments, report.shown_records(shown)
    objective, measure = model.objective, model.objective.measure
    rate = number_format(objective.measure_format, segments.trained.rate[~shown.hidden])
    columns = {"id": ("Segment", "0"), "name": ("Name", ""), "rule": ("Rule", "")}
    if objective.predicts_classes:
        columns |= {"prediction": ("Prediction", ""), "class": ("Rate is of", "")}
    columns |= {
        "rows": ("Training rows", WHOLE),
        "share": (f"Share of {shown.model.words.weight_name}", SHARE),
        measure: (measure.title(), rate),
    }
    if estimates := [one["estimate"] for one in records if one.get("estimate") is not None]:
        form = rate if objective.predicts_classes else _amounts(estimates)
        columns["estimate"] = (f"Estimated {measure}", form)
    columns |= {"lift": ("Lift", TIMES), "captured": ("Captures", SHARE)}
    for name, amounts in segments.totals.items():
        columns[name] = (name.title(), _amounts(amounts[~shown.hidden]))
    if tested := shown.tested and segments.test:
        columns |= {
            "test_rows": ("Test rows", WHOLE),
            "test_rate": (f"Test {measure}", rate),
            "test_low": ("95% from", rate),
            "test_high": ("95% to", rate),
            "status": ("Check", ""),
        }
    if "act" in records[0]:
        title = "Expected training profit" if segments.is_profit_expected else "Training profit"
        currency = model.terms.currency and f" ({model.terms.currency})"
        columns |= {"act": ("Act", ""), "profit": (title + currency, "#,##0.00")}
        columns |= {"test_profit": (f"Test profit{currency}", "#,##0.00")} if tested else {}
        for record in records:
            record["act"] = "yes" if record["act"] else "no"
    for other in model.each_target:
        if other.schema.target.name != model.schema.target.name:
            columns |= _add_target(other, shown, records)

    sheet = _Sheet(book, "Segments", [10, 20, 60, *[13] * (len(columns) - 3)])
    sheet.heading(*(label for label, _ in columns.values()))
    for record in records:
        sheet.add(*(_Number(record.get(key, WITHHELD), form) for key, (_, form) in columns.items()))
    sheet.sheet.freeze_panes(1, 1)
    sheet.sheet.autofilter(0, 0, len(records), len(columns) - 1)


def _add_target(
    other: TreeModel, shown: Disclosure, records: list[dict[str, Any]]
) -> dict[str, tuple[str, str]]:
    """Add another target's figures to the records. Returns their headings and formats by key."""
    name, objective = other.schema.target.name, other.objective
    class_key, rate_key = f"class {name}", f"target {name}"
    for at, record in zip(shown.order, records, strict=True):
        if not shown.hidden[at]:
            summary = objective.node_summary(other.tree, shown.segments.nodes[at])
            record |= {class_key: summary.subject, rate_key: summary.rate}
    root = objective.node_summary(other.tree, 0)
    columns = {class_key: (f"{name}: rate is of", "")} if root.subject else {}
    form = number_format(objective.measure_format, [root.rate])
    return columns | {rate_key: (f"{name}: {objective.measure}", form)}


def _gains(book: Any, shown: Disclosure) -> None:
    sheet, gains = _Sheet(book, "Gains", [26, 13, 18, 18, 13]), shown.gains
    if gains is None:
        sheet.sheet.set_column(0, 0, 120)
        sheet.add(
            "There are no gains to show. They need two classes or a target that is not negative, "
            "and segments whose figures are not withheld."
        )
        return
    numbers = shown.model.numbers[shown.segments.nodes]
    sheet.heading(
        "Segment, best first",
        f"{gains.side.title()} rows",
        f"Share of {shown.model.words.weight_name} so far",
        f"Share of the {shown.model.words.hits_name} so far",
        "Lift so far",
    )
    sheet.add(None, None, _Number(0, SHARE), _Number(0, SHARE))
    for step, rows, share, held in zip(*gains[1:], strict=True):
        sheet.add(
            "those withheld, together" if step == TOGETHER else numbers[step],
            _Number(rows, WHOLE),
            _Number(share, SHARE),
            _Number(held, SHARE),
            _Number(held / share if share else None, TIMES),
            align="right",
        )
    chart = book.add_chart({"type": "scatter", "subtype": "straight"})
    across, up = (["Gains", 1, column, sheet.row - 1, column] for column in (2, 3))
    for name, values, colour in (("The tree", up, ACCENT), ("At random", across, NEUTRAL)):
        line = {"color": colour}
        chart.add_series({"name": name, "categories": across, "values": values, "line": line})
    axis = {"min": 0, "max": 1, "num_format": "0%"}
    chart.set_x_axis(
        axis | {"name": f"Share of {shown.model.words.weight_name}, best segments first"}
    )
    chart.set_y_axis(axis | {"name": "Share captured"})
    chart.set_legend({"position": "bottom"})
    sheet.sheet.insert_chart(1, 6, chart, {"x_scale": 1.2, "y_scale": 1.4})


def _table(book: Any, table: Table) -> _Sheet:
    """The ends of intervals get columns of their own. The note follows the rows."""
    columns = []
    for heading, *cells in zip(table.headings, *table.rows, strict=True) if table.rows else ():
        numbers = [cell for cell in cells if isinstance(cell, Number)]
        width = 13 if numbers else min(60, max(len(str(one)) for one in (heading, *cells)) + 2)
        columns.append((width, [heading, *(_cell(cell) for cell in cells)]))
        if any(number.interval for number in numbers):
            for end, name in enumerate(("95% from", "95% to")):
                columns.append((width, [name, *(_cell(cell, end) for cell in cells)]))
    sheet = _Sheet(book, table.title, [width for width, _ in columns])
    for position, row in enumerate(zip(*(cells for _, cells in columns), strict=True)):
        (sheet.add if position else sheet.heading)(*row)
    if columns:
        sheet.add()
    for sentence in re.split(r"(?<=\.) ", table.note):
        sheet.add(sentence, text_wrap=False)
    return sheet


def _cell(cell: Cell, end: int | None = None) -> _Number | str | None:
    """A cell's own value, or one `end` of its interval."""
    if isinstance(cell, str):
        return cell if end is None else None
    value = cell.value if end is None else (cell.interval or (None, None))[end]
    return _Number(value, number_format(cell.format, [cell.value or 0], cell.digits))


def _confusion(sheet: _Sheet, shown: Disclosure) -> None:
    if not shown.tested or not shown.by_class:
        return
    test = shown.tested[0]
    names = list(map(shown.model.words.class_name, range(len(test.classes))))
    sheet.add()
    sheet.heading("Test rows", *(f"Predicted: {name}" for name in names))
    for name, counts in zip(names, test.confusion, strict=True):
        sheet.add(f"Actual: {name}", *(_Number(rows, WHOLE) for rows in counts))


def _record(book: Any, given: ReportContent) -> None:
    sheet = _Sheet(book, "Record", [26, 110])
    sheet.heading("Item", "Value")
    for line in (*given.record, *(("Preparation", note) for note in given.preparation)):
        sheet.add(*line)


def number_format(form: str, values: Iterable[float], digits: int | None = None) -> str:
    """Excel's format for some figures, of which only so many `digits` may be known."""
    if form in ("whole", "times"):
        return WHOLE if form == "whole" else TIMES
    if form == "percent":
        return "0%" if digits == 2 else SHARE
    if form == "decimal":
        return f"0.{'0' * (digits or 3)}"
    return _amounts(values, digits)


def _amounts(values: Iterable[float], digits: int | None = None) -> str:
    """A format that gives the largest of some numbers four digits, or so many."""
    return f"{WHOLE}.{'0' * min(places_for(values, digits or 4), 20)}".rstrip(".")
