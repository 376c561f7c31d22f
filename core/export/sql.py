"""The tree as one SELECT."""

from core.analysis.scoring import narrowed
from core.export.branching import Case, cases
from core.tree.conditions import Condition
from core.tree.model import Model

DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "spark": "Spark",
}
"""Each dialect's name on the command line, and its title."""


def to_sql(model: Model, dialect: str = "sqlite") -> str:
    """One SELECT that gives every row of the table `data` with a column `prediction`."""
    from sqlglot import exp

    model = narrowed(model)

    def test(condition: Condition) -> str:
        column = model.schema.columns[condition.column]
        cell = exp.column(column.name, quoted=True).sql(dialect)
        if condition.only_missing:
            passes = "1 = 0"
        elif condition.levels is not None:
            names = [exp.convert(column.levels[level]).sql(dialect) for level in condition.levels]
            passes = f"{cell} IN ({', '.join(names)})"
        elif condition.above is not None:
            passes = f"{cell} > {condition.above!r}"
        elif condition.up_to is not None:
            passes = f"{cell} <= {condition.up_to!r}"
        else:
            passes = f"{cell} IS NOT NULL"
        return f"({passes} OR {cell} IS NULL)" if condition.missing else passes

    def choice(then: int | list[Case]) -> str:
        if not isinstance(then, list):
            outcome, classes = float(model.outcomes[then]), model.schema.target.classes
            return exp.convert(classes[int(outcome)] if classes else outcome).sql(dialect)
        arms = [f"WHEN {' AND '.join(map(test, c))} THEN {choice(t)}" for c, t in then[:-1]]
        last = choice(then[-1].then)
        return f"CASE {' '.join(arms)} ELSE {last} END" if arms else last

    return f"SELECT *, {choice(cases(model))} AS prediction FROM data\n"
