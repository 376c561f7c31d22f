"""A stand-in for BigQuery and Snowflake, which cannot run here: sqlglot translates to DuckDB.

It checks a query's logic. Of the ways in which the real engines differ, it has only those below.
"""

import duckdb
import pyarrow as pa
import sqlglot
from sqlglot import exp

from core.export.dialects import SYNTAX
from core.export.sql import to_sql

WAREHOUSE_TYPES = {
    "bigquery": {"string": "STRING", "bool": "BOOL", "double": "FLOAT64", "int64": "INT64"},
    "snowflake": {
        "string": "VARCHAR(16777216)[LOB]",
        "bool": "BOOLEAN[SB1]",
        "double": "FLOAT[DOUBLE]",
        "int64": "NUMBER(38,0)[SB16]",
    },
}
FIRST_GROUP = "CREATE MACRO first_group(t, p) AS NULLIF(REGEXP_EXTRACT(t, p, 1), '')"
"""With no match, both engines give NULL."""
BIGQUERY_TIMESTAMP = r"'\d+-\d+-\d+([ T]\d+:\d+:\d+(\.\d{1,6})?(Z|[-+][0-9:]+)?)?'"


def on_stand_in(dialect, model, names, rows):
    """The prediction for each row."""
    names = [SYNTAX[dialect].stored_name(name) for name in names]
    table = pa.table(list(map(list, zip(*rows, strict=True))), names)
    table, query = for_duckdb(table, to_sql(model, dialect), dialect)
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET TimeZone = 'UTC'").register("data", table)
        database.execute(FIRST_GROUP)
        return database.sql(query).to_arrow_table()["prediction"].to_pylist()


def for_duckdb(table, query, dialect):
    """The table and the query for DuckDB. Durations become text, as both engines need."""
    for at, field in enumerate(table.schema):
        if pa.types.is_duration(field.type):
            cells = [None if cell is None else str(cell) for cell in table[at].to_pylist()]
            table = table.set_column(at, field.name, pa.array(cells))
    types = {field.name: str(field.type) for field in table.schema}

    def in_duckdb(template, value):
        return exp.Var(this=template.replace("{}", value.sql("duckdb")))

    def translated(node):
        if isinstance(node, exp.Typeof) or node.name.upper() == "SYSTEM$TYPEOF":
            name = types[node.find(exp.Column).name]
            return exp.Literal.string(WAREHOUSE_TYPES[dialect].get(name, "DATE"))
        if isinstance(node, exp.Format):
            return exp.Anonymous(
                this="CONCAT_WS", expressions=[exp.convert("-"), *node.expressions]
            )
        if isinstance(node, exp.RegexpExtract):
            return exp.Anonymous(this="first_group", expressions=[node.this, node.expression])
        if not isinstance(node, exp.Cast):
            return node
        if dialect == "bigquery" and isinstance(node, exp.TryCast) and node.is_type("timestamptz"):
            # A time needs its seconds.
            valid = f"NULLIF(REGEXP_EXTRACT({{}}, '^' || {BIGQUERY_TIMESTAMP} || '$'), '')"
            node.set("this", in_duckdb(valid, node.this))
        is_float = isinstance(node.this, exp.Column) and types.get(node.this.name) == "double"
        if dialect == "snowflake" and is_float and node.is_type("varchar"):
            return in_duckdb("PRINTF('%.10g', {})", node.this)  # The text has only some digits.
        return node

    parsed = sqlglot.parse_one(query, dialect)
    for node in reversed(list(parsed.find_all(exp.Func))):
        if (new := translated(node)) is not node:
            node.replace(new)
    return table, parsed.sql("duckdb")
