"""Segments as a table in HTML, in which rules wrap, so that a dozen can be read on one screen."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ..analysis.segments import ENOUGH_ROWS, Segments, Status
from ..tree.model import TreeModel
from ..types import Ints
from ..wording import DASH, capitalised, compact, fixed, in_reading_order, percent
from .conditions import rule
from .names import abridger
from .scores import spell_range
from .segments import judging_side, segment_records
from .style import HIGH, HIGHLIGHT, NEUTRAL, PALETTE, class_colour, translucent

Record = dict[str, Any]

LEVELS_SHOWN = 4
GOOD = PALETTE[2]
CHECKS: dict[Status, tuple[str, str]] = {
    "holds": ("✓ Holds", GOOD),
    "higher": ("▲ Higher", PALETTE[1]),
    "lower": ("▼ Lower", HIGHLIGHT),
    "too few": ("Too few", NEUTRAL),
    "unclear": ("? Unclear", NEUTRAL),
}
STYLE = f"""<style>
.segments {{ max-height: 33rem; overflow: auto; container-type: inline-size }}
.segments table {{ width: 100%; border-collapse: collapse; font-size: .8125rem; line-height: 1.2 }}
.segments :is(th, td) {{
  padding: .2rem .4rem; text-align: right; white-space: nowrap; height: 1.9rem;
  border-bottom: 1px solid {translucent(NEUTRAL, 0.3)}; font-variant-numeric: tabular-nums
}}
.segments thead th {{ position: sticky; top: 0; background: Canvas; cursor: help }}
.segments tr > :nth-child(2) {{ text-align: left; white-space: normal; overflow-wrap: anywhere;
  width: 100%; min-width: 13rem }}
.segments span {{ display: inline-block; padding: .15rem .35rem; border-radius: .25rem }}
.segments td:nth-child(2) span {{ margin: .1rem 0; background: {translucent(NEUTRAL, 0.14)} }}
.segments td:nth-child(2) small {{ opacity: .75 }}
@container (width < 44rem) {{
  .segments thead {{ display: none }}
  .segments tr {{ display: flex; flex-wrap: wrap; align-items: baseline; padding: .3rem 0;
    border-bottom: 1px solid {translucent(NEUTRAL, 0.3)} }}
  .segments td {{ height: auto; border: 0 }}
  .segments tr > :nth-child(2) {{ width: calc(100% - 3.5rem) }}
  .segments td:nth-child(n + 3)::before {{ content: attr(data-title) " "; opacity: .75 }}
}}
</style>"""


class TableColumn(NamedTuple):
    title: str
    meaning: str
    cell: Callable[[Record], str]
    """Gives HTML."""


CLASS_COLUMN = TableColumn("Class", "Its commonest class.", lambda r: escape(r["class"]))


def segment_html(segments: Segments, positions: Ints, *, money: bool = False) -> str:
    unit = segments.model.words.unit
    rows = TableColumn(capitalised(unit), f"Training {unit}.", lambda r: f"{r['rows']:,}")
    figures = [rows, *(_money(segments) if money else _rates(segments))]
    brief = abridger(segments.model.schema.names)
    records = [
        record | {"conditions": list(map(brief, record["conditions"]))}
        for record in segment_records(segments, positions, LEVELS_SHOWN)
    ]
    return table_html(records, figures)


def table_html(records: list[Record], figures: list[TableColumn]) -> str:
    columns = [
        TableColumn(
            "No.", "It stays the same when the tree is pruned.", lambda r: f"<b>{r['id']}</b>"
        ),
        TableColumn("Segment", "Your name for it, and its rule.", _described),
        *figures,
    ]
    head = "".join(
        f'<th scope="col" title="{escape(one.meaning)}">{escape(one.title)}</th>' for one in columns
    )

    def row(record: Record) -> str:
        cells = (f'<td data-title="{escape(one.title)}">{one.cell(record)}</td>' for one in columns)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(map(row, records))
    return (
        '<div class="segments" role="region" aria-label="Segments" tabindex="0">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def named_rule(model: TreeModel, node: int) -> str:
    """A segment's name, if it has one, and its rule, as plain text."""
    words = rule(model.tree, node, model.schema, LEVELS_SHOWN)
    return ": ".join(filter(None, [model.name(node), words]))


def _described(record: Record) -> str:
    name = f"<b>{escape(record['name'])}:</b> " if record["name"] else ""
    parts = [f"<span>{escape(part)}</span>" for part in record.get("conditions", ())]
    return in_reading_order(name + (" <small>and</small> ".join(parts) or escape(record["rule"])))


def _rates(segments: Segments) -> list[TableColumn]:
    objective, target = segments.model.objective, segments.model.schema.target
    measure, has_one_scale = objective.measure, objective.has_one_scale
    least, most = min(0.0, segments.trained.rate.min()), segments.trained.rate.max()

    def bar(record: Record) -> str:
        colour = HIGH
        if not has_one_scale:
            colour = class_colour(target, target.classes.index(record["class"]))
        rate = record["estimate"] if record[measure] is None else record[measure]
        filled = 100 * (rate - least) / ((most - least) or 1.0)
        shade = f"{translucent(colour, 0.4)} {filled:.0f}%, {translucent(NEUTRAL, 0.1)} 0"
        style = f"min-width: 4.5rem; background: linear-gradient(to right, {shade})"
        figure = objective.spell(record[measure])
        if record.get("estimate") is not None:
            figure += f" (est. {objective.spell(record['estimate'])})"
        return f'<span style="{style}">{figure}</span>'

    def interval(record: Record) -> str:
        # Only a share is bounded. With too few rows, any other interval would span everything.
        if record["status"] == "too few" and not objective.predicts_classes:
            return DASH
        return spell_range(objective.spell, (record["test_low"], record["test_high"]))

    def total(name: str) -> TableColumn:
        spell = partial(objective.spell_total, name) if objective.totals_at_nodes else compact
        return TableColumn(name.title(), "Of its training rows.", lambda r: spell(r[name]))

    def check(record: Record) -> str:
        return _badge(*CHECKS[record["status"]])

    columns = [] if has_one_scale else [CLASS_COLUMN]
    meaning = f"The {segments.model.words.measured}, among its training rows."
    columns += [TableColumn(measure.capitalize(), meaning, bar), *map(total, segments.totals)]
    if not np.isnan(segments.lift).all():
        columns += [
            TableColumn(
                "Lift", f"Its {measure} over the overall one.", lambda r: f"{fixed(r['lift'], 2)}×"
            ),
            TableColumn(
                "Captures",
                f"Its share of all {segments.model.words.hits_name}.",
                lambda r: percent(r["captured"], 1),
            ),
        ]
    if judging_side(segments) == "test":
        columns += [
            TableColumn(
                f"Test {measure}",
                "On rows that the tree never saw.",
                lambda r: objective.spell(r["test_rate"]),
            ),
            TableColumn(
                "95% interval",
                f"Where the test {measure} could lie with other rows like these.",
                interval,
            ),
            TableColumn(
                "Check",
                f"Whether the test {measure} differs from the training {measure} by more than "
                f"chance. It takes {ENOUGH_ROWS} test rows to tell. It is unclear where they could "
                "not have shown a large difference.",
                check,
            ),
        ]
    return columns


def _money(segments: Segments) -> list[TableColumn]:
    money = segments.model.words.money
    title, meaning = "Profit", "Of acting on its training rows."
    if segments.is_profit_expected:
        title, meaning = "Expected profit", "Of acting on its training rows, at its predicted rate."
    columns = [
        TableColumn(
            "Decision",
            "Made on the training rows alone.",
            lambda r: _badge("✓ Act", GOOD) if r["act"] else _badge("Leave", NEUTRAL),
        ),
        TableColumn(title, meaning, lambda r: escape(money(r["profit"]))),
    ]
    if segments.profit("test"):
        columns += [
            TableColumn(
                "Test rows", "Rows that the tree never saw.", lambda r: f"{r['test_rows']:,}"
            ),
            TableColumn(
                "Test profit",
                "Of acting on its test rows.",
                lambda r: escape(money(r["test_profit"])) if r["test_rows"] else DASH,
            ),
        ]
    return columns


def _badge(words: str, colour: str) -> str:
    return f'<span style="background: {translucent(colour, 0.22)}">{words}</span>'
