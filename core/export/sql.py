"""The tree as one SELECT, so that a table is scored where it lives.

A subquery reads each column that the tree asks about, and the tree is one CASE over those.
Users' text enters only as quoted names and strings, and never in a comment.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..analysis.applying import answers
from ..data.schema import Column, Schema
from ..errors import UserError
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from ..wording import listing
from .plan import Case, cases, compared_levels, last_moment, variable_names

if TYPE_CHECKING:
    from .dialects import Dialect

DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "spark": "Spark",
}
"""Each dialect's name on the command line, and its title."""

ByNode = Sequence[str | int | float | None]
Outputs = Mapping[str, tuple[TreeModel, ByNode]]
"""Each column to add, by its name: a tree, and the value for each of its nodes."""


def to_sql(model: TreeModel, dialect: str = "sqlite") -> str:
    """Every row of the table `data`, with `prediction` and, for two classes, `probability`."""
    return select(model.narrowed.schema, predictions(model), dialect)


def predictions(model: TreeModel) -> Outputs:
    outputs = {"prediction": (model, answers(model))}
    if (positive := model.schema.target.positive) is not None:
        outputs["probability"] = model, model.tree.value[:, positive].tolist()
    return outputs


def select(schema: Schema, outputs: Outputs, dialect: str, table: str = "data") -> str:
    """Every row of a table, with the `outputs`. `schema` has each column that their trees ask about.

    `table` is SQL: a name, or a query in brackets.
    """
    # This brings in sqlglot, which a page should not wait for until it is asked for SQL.
    from .sql_cells import read_rows

    syntax, taken = _syntax(dialect), _taken(schema)
    added = {name: _free(name, taken) for name in outputs}
    columns = {column.name: column for column in (*schema.inputs, *schema.columns)}
    names = variable_names(columns.values(), "tl_", taken | set(added.values()))
    selected = []
    for name, (model, values) in outputs.items():
        choice = "\n".join(_Writer(model, values, names, syntax).choice(cases(model), "  "))
        alias = (
            added[name] if name.isidentifier() and name.isascii() else syntax.quoted(added[name])
        )
        selected.append(f"{choice} AS {alias}")
    source = table if table == "data" else f"{table} AS data"
    rows = read_rows(schema, names, syntax, source)
    return ",\n".join(["SELECT\n  cells.*", *selected]) + f"\nFROM {rows} AS cells\n"


def sql_notes(model: TreeModel, dialect: str) -> list[str]:
    """What to know before running it. They hold users' text, so show them literally."""
    syntax, schema = _syntax(dialect), model.narrowed.schema
    notes = [
        f"The table has a column named {name}, so the tree's is {_free(name, _taken(schema))}."
        for name in predictions(model)
        if name in _taken(schema)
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


def _free(name: str, taken: set[str]) -> str:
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
                passes = f"{name} {'NOT ' * condition.unseen}IN {self.syntax.strings(levels)}"
        elif condition.above is not None:
            passes = f"{name} > {self.bound(condition.above, column.kind)}"
        elif condition.up_to is not None:
            passes = f"{name} <= {self.bound(condition.up_to, column.kind)}"
        return f"{passes} OR {name} IS NULL" if condition.missing else passes

    def bound(self, value: float, kind: str) -> str:
        return (
            self.syntax.moment(last_moment(value)) if kind == "date" else self.syntax.number(value)
        )
