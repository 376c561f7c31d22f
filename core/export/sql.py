"""The tree as one SELECT, so that a table is scored where it lives.

A subquery reads each column that the tree asks about, and the tree is one CASE over those.
Users' text enters only as quoted names and strings, and never in a comment.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..analysis.predict import answers
from ..data.schema import Column, Schema
from ..errors import UserError
from ..settings.sharing import DIALECTS
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from ..wording import listing
from .scoring_plan import (
    Case,
    can_be_unreadable,
    cases,
    compared_levels,
    estimate_notes,
    last_moment,
    reason_columns,
    reason_names,
    suffix,
    variable_names,
)

if TYPE_CHECKING:
    from .dialects import Dialect

REASON = "tl_reason"
"""The column that says why a row has no prediction, where a cell cannot be read."""

ByNode = Sequence[str | int | float | None]
Outputs = Mapping[str, tuple[TreeModel, ByNode]]
"""Each column to add, by its name: a tree, and the value for each of its nodes."""


def to_sql(model: TreeModel, dialect: str = "sqlite", reasons: int = 0) -> str:
    """Every row of the table `data`, with its segment, prediction, probability and `reasons`."""
    comments = "".join(f"-- {note}\n" for note in estimate_notes(model, model.tree.leaves))
    return comments + select(
        model.narrowed.schema, {**outputs_of(model), **_reason_outputs(model, reasons)}, dialect
    )


def outputs_of(model: TreeModel) -> Outputs:
    outputs: dict[str, tuple[TreeModel, ByNode]] = {"segment": (model, model.numbers.tolist())}
    if any(names := [model.name(node) or None for node in range(len(model.tree))]):
        outputs["segment_name"] = model, names
    for each in model.each_target:
        target, ending = each.schema.target, suffix(model, each)
        outputs[f"prediction{ending}"] = each, answers(each)
        if target.positive is not None:
            outputs[f"probability{ending}"] = each, each.tree.value[:, target.positive].tolist()
    return outputs


def _reason_outputs(model: TreeModel, most: int) -> Outputs:
    return {name: (model, values) for name, values in reason_columns(model, most).items()}


def select(schema: Schema, outputs: Outputs, dialect: str) -> str:
    """Every row of `data`, with the `outputs`. `schema` has the columns that they need."""
    # This brings in sqlglot, which a page should not wait for until it is asked for SQL.
    from .dialects import indented, is_plain
    from .sql_cells import reason_sql
    from .sql_formulas import formula_sql

    syntax, taken = _syntax(dialect), _taken(schema)
    added = {
        name: _free_name(syntax.stored_name(name) if dialect == "bigquery" else name, taken)
        for name in outputs
    }
    columns = {column.name: column for column in (*schema.inputs, *schema.columns)}
    reason = _free_name(REASON, taken)
    names = variable_names(columns.values(), "tl_", taken | {reason, *added.values()})
    tests, beside = [], []
    if parsed := [column for column in schema.inputs if can_be_unreadable(column)]:
        beside.append(f"{indented(reason_sql(parsed, names, syntax)).lstrip()} AS {reason}")
        tests.append(f"{reason} IS NULL")
    if schema.where:
        tests.append(formula_sql(schema.where, names, syntax, condition=True))
    rows = rows_sql(schema, names, syntax, "data", beside=beside)
    selected = []
    for name, (model, values) in outputs.items():
        choice = choice_sql(model, values, names, syntax)
        if tests:
            choice = f"  CASE WHEN {' AND '.join(tests)} THEN\n{choice}\n  END"
        plain = is_plain(name) and name.islower()
        selected.append(f"{choice} AS {added[name] if plain else syntax.quoted(added[name])}")
    return ",\n".join(["SELECT\n  cells.*", *selected]) + f"\nFROM {rows} AS cells\n"


def rows_sql(
    schema: Schema,
    names: dict[str, str],
    syntax: Dialect,
    source: str,
    stored: Mapping[str, str] | None = None,
    beside: Sequence[str] = (),
) -> str:
    """The rows of `source`, with each column read or computed under its entry in `names`.

    `stored` gives the table's own names for the columns, where they are not the file's. `beside`
    are further columns to select, from the rows as they are read.
    """
    from .sql_cells import read_rows
    from .sql_formulas import formula_sql

    inputs = [c.replace(header=stored[c.name]) if stored else c for c in schema.inputs]
    rows = read_rows(inputs, names, syntax, source)
    computed = [
        f"{formula_sql(column.formula, names, syntax)} AS {names[column.name]}"
        for column in schema.columns
        if column.formula
    ]
    if computed or beside:
        listed = ",\n  ".join(["cells.*", *computed, *beside])
        rows = f"(SELECT\n  {listed}\nFROM {rows} AS cells{syntax.fence})"
    return rows


def choice_sql(model: TreeModel, values: ByNode, names: dict[str, str], syntax: Dialect) -> str:
    """The value of the leaf that one of those rows reaches."""
    return "\n".join(_Writer(model, values, names, syntax).choice(cases(model), "  "))


def sql_notes(model: TreeModel, dialect: str, reasons: int = 0) -> list[str]:
    """What to know before running it. They hold users' text, so show them literally."""
    syntax, schema = _syntax(dialect), model.narrowed.schema
    notes = [
        f"The table has a column named {name}, so the tree's is {_free_name(name, _taken(schema))}."
        for name in (*outputs_of(model), *reason_names(model, reasons))
        if name.lower() in _taken(schema)
    ]
    names = [column.name_in_file for column in schema.inputs]
    if changed := [stored for name in names if (stored := syntax.stored_name(name)) != name]:
        how = {
            "bigquery": "BigQuery forbids some characters in names, and loads each as “_”",
            "snowflake": "Snowflake keeps a name in capitals unless it was created in quotes",
        }
        notes.append(f"{how[dialect]}. The query looks for {listing(changed, 12)}.")
    if dialect == "spark" and any("${" in name for name in names):
        notes.append(
            "A column's name holds “${”. First set spark.sql.variable.substitute to false."
        )
    if unread := [f"{c.name} {what}" for c in schema.inputs if (what := _unread(c, dialect))]:
        notes.append(f"{DIALECTS[dialect]} cannot read {listing(unread)}.")
    return notes


def _unread(column: Column, dialect: str) -> str | None:
    if column.kind == "duration" and dialect in ("bigquery", "snowflake"):
        return "if it is stored as an interval, only as text"
    foreign = [letter for level in column.levels for letter in level if not letter.isascii()]
    if dialect == "sqlite" and any(letter.lower() != letter.upper() for letter in foreign):
        return "in new capitals, beyond A to Z"
    return None


def _syntax(dialect: str) -> Dialect:
    from .dialects import SYNTAX

    if dialect not in SYNTAX:
        raise UserError(f"There is no SQL dialect {dialect}. Choose from {', '.join(DIALECTS)}.")
    return SYNTAX[dialect]


def _taken(schema: Schema) -> set[str]:
    """The table's own names, as far as they are known."""
    columns = (*schema.inputs, schema.target.column)
    return {name.lower() for column in columns for name in (column.name_in_file, *column.taken)}


def _free_name(name: str, taken: set[str]) -> str:
    while name.lower() in taken:
        name = f"tl_{name}"
    return name


@dataclass(frozen=True)
class _Writer:
    model: TreeModel
    values: ByNode
    names: dict[str, str]
    syntax: Dialect

    def result(self, leaf: int) -> str:
        value = self.values[leaf]
        if isinstance(value, str):
            return self.syntax.string(value)
        if not isinstance(value, float):
            return "NULL" if value is None else str(value)
        # Kept from being taken for a whole number or a fixed-point one.
        digits = self.syntax.number(value)
        if self.syntax.name in ("postgres", "snowflake"):
            return f"CAST({digits} AS {self.syntax.double})"
        return f"{digits}e0" if digits.lstrip("-").isdigit() else digits

    def choice(self, choices: list[Case], margin: str) -> Iterator[str]:
        if len(choices) == 1 and isinstance(choices[0].then, int):
            yield margin + self.result(choices[0].then)
            return
        yield f"{margin}CASE"
        for conditions, then in choices:
            tests = [self.test(condition) for condition in conditions]
            if len(tests) > 1:
                tests = [f"({test})" for test in tests]
            arm = f"{margin}  WHEN {' AND '.join(tests)} THEN" if tests else f"{margin}  ELSE"
            if isinstance(then, list):
                yield arm
                yield from self.choice(then, margin + "    ")
            else:
                yield f"{arm} {self.result(then)}"
        yield f"{margin}END"

    def test(self, condition: Condition) -> str:
        column = self.model.schema.columns[condition.column]
        name = self.names[column.name]
        if condition.only_missing:
            return f"{name} IS NULL" if condition.missing else "1 = 0"
        passes = f"{name} IS NOT NULL"
        if condition.levels is not None:
            if levels := compared_levels(condition, column):
                operator = "NOT IN" if condition.unseen else "IN"
                passes = f"{name} {operator} {self.syntax.strings(levels)}"
        elif condition.bounds:
            tests = (f"{name} {sign} {self.bound(end, column)}" for sign, end in condition.bounds)
            passes = " AND ".join(tests)
        return f"{passes} OR {name} IS NULL" if condition.missing else passes

    def bound(self, value: float, column: Column) -> str:
        if column.kind == "date" and not column.formula:
            return self.syntax.moment(last_moment(value))
        return self.syntax.number(value)
