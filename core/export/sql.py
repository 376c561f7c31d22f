"""The tree as one SELECT, so that a table is scored where it lives.

A subquery reads each column that the tree asks about, and the tree is one CASE over those.
Users' text enters only as quoted names and strings, and never in a comment.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..analysis.applying import answers
from ..errors import UserError
from ..tree.conditions import Condition
from ..tree.model import TreeModel
from . import spellings
from .branching import Case, cases, compared_levels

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


def to_sql(model: TreeModel, dialect: str = "sqlite") -> str:
    """Every row of the table `data`, with `prediction` and, for two classes, `probability`."""
    # These bring in sqlglot, which a page should not wait for until it is asked for SQL.
    from .dialects import SYNTAX
    from .sql_cells import read_cell

    if dialect not in SYNTAX:
        raise UserError(f"There is no SQL dialect {dialect}. Choose from {', '.join(DIALECTS)}.")
    model, syntax = model.narrowed, SYNTAX[dialect]
    schema, target = model.schema, model.schema.target
    names = spellings.variable_names(schema, "tl_", {name.lower() for name in schema.names})
    writer, choices, outcomes = _Writer(model, names, syntax), cases(model), answers(model)

    def answer(leaf: int) -> str:
        return syntax.string(outcomes[leaf]) if target.classes else writer.double(outcomes[leaf])

    def share(leaf: int) -> str:
        return writer.double(float(model.tree.value[leaf, target.positive]))

    results = {"prediction": answer} | ({} if target.positive is None else {"probability": share})
    selected = [
        "\n".join(writer.choice(choices, spell, "  ")) + f" AS {name}"
        for name, spell in results.items()
    ]
    head = ",\n".join(["SELECT\n  *", *selected])
    if not names:
        return f"{head}\nFROM data\n"
    read = [
        f"    {read_cell(column, syntax)} AS {name}"
        for column, name in zip(schema.columns, names, strict=True)
    ]
    inner = ",\n".join(["  SELECT\n    *", *read])
    return (
        f"{head}\nFROM (\n"
        "  -- Each column as the tree reads it, whether it is stored typed or as text.\n"
        f"{inner}\n  FROM data{syntax.fence}\n) AS cells\n"
    )


@dataclass(frozen=True)
class _Writer:
    model: TreeModel
    names: list[str]
    syntax: Dialect

    def double(self, value: float) -> str:
        """A result, kept from being taken for a whole number or a fixed-point one."""
        digits = self.syntax.number(value)
        if self.syntax.name in ("postgres", "snowflake"):
            return f"CAST({digits} AS {self.syntax.double})"
        return f"{digits}e0" if digits.lstrip("-").isdigit() else digits

    def choice(
        self, choices: list[Case], spell: Callable[[int], str], indent: str
    ) -> Iterator[str]:
        if len(choices) == 1 and isinstance(choices[0].then, int):
            yield indent + spell(choices[0].then)
            return
        yield f"{indent}CASE"
        for conditions, then in choices:
            tests = [self.test(condition) for condition in conditions]
            if len(tests) > 1:
                tests = [f"({test})" for test in tests]
            arm = f"{indent}  WHEN {' AND '.join(tests)} THEN" if tests else f"{indent}  ELSE"
            if isinstance(then, list):
                yield arm
                yield from self.choice(then, spell, indent + "    ")
            else:
                yield f"{arm} {spell(then)}"
        yield f"{indent}END"

    def test(self, condition: Condition) -> str:
        name, column = self.names[condition.column], self.model.schema.columns[condition.column]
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
        if kind == "date":
            return self.syntax.moment(spellings.last_moment(value))
        return self.syntax.number(value)
