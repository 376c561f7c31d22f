"""Running the exported SQL and Python on the user's own cells, beside the tree itself.

The exports get each cell as the file spells it, so their reading of markers, labels and dates is
checked along with their branches.
"""

import math
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.formulas import add_computed_columns, covered_rows
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..reading import scoring
from ..reading.cells import Spellings
from ..runtime.threads import checkpoint
from ..tree.model import TreeModel
from ..wording import listing
from .python import to_python
from .scoring_plan import predictions
from .sql import to_sql

MOST_ROWS, MOST_CELLS = 50_000, 500_000
"""A table with more rows, or cells in the tree's columns, is checked on a sample of its rows."""

CellRows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Check:
    name: str
    """What was run: "SQL (SQLite)" or "Python"."""
    matching: int
    rows: int
    table_rows: int
    """More than `rows` where those are a sample."""
    problem: str = ""

    @property
    def passed(self) -> bool:
        return self.matching == self.rows

    @property
    def sentence(self) -> str:
        """Such as "303 of 303 match". It can hold users' text, so show it literally."""
        words = f"{self.matching:,} of {self.rows:,} match"
        if self.rows < self.table_rows:
            words += f", in an even sample of the table's {self.table_rows:,} rows"
        return f"{words}. {self.problem}" if self.problem else words


@dataclass(frozen=True)
class Checks:
    sql: Check
    python: Check


def check_exports(
    model: TreeModel, source: Source, options: ReadOptions, table_rows: int
) -> Checks:
    model = model.narrowed
    names = [column.name_in_file for column in model.schema.inputs]
    every = math.ceil(table_rows / min(MOST_ROWS, MOST_CELLS // max(1, len(names))))
    grid = scoring.load(source, model.schema, options, every)
    frame, size = scoring.type_columns(grid, model.schema, options)[0], len(grid)
    total = table_rows if every > 1 else size
    leaves = model.tree.apply(model.schema.encode(add_computed_columns(frame, model.schema)))
    by_node, covered = predictions(model), covered_rows(frame, model.schema)
    expected = [by_node[leaf] if kept else None for leaf, kept in zip(leaves, covered, strict=True)]
    positions = scoring.locate(grid, model.schema)
    columns = [_cells(grid.columns[positions[column.name]]) for column in model.schema.inputs]
    rows = list(zip(*columns, strict=True)) or [()] * size

    def compare(
        name: str, code: str, run: Callable[[str, list[str], CellRows], list[Any]]
    ) -> Check:
        checkpoint()
        try:
            found = run(code, names, rows)
        except (sqlite3.Error, ValueError) as error:
            return Check(name, 0, size, total, f"It could not be run: {error}.")
        wrong = [n for n, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b]
        if not wrong:
            return Check(name, size, size, total)
        cells = listing([f"{a} “{b}”" for a, b in zip(names, rows[wrong[0]], strict=True)], 8)
        row = f"Row {wrong[0] + 1:,}" if every == 1 else "A row"
        problem = (
            f"{row}, with {cells or 'any cells'}, gets {found[wrong[0]]} "
            f"and should get {expected[wrong[0]]}. Store numbers and dates as such, not as text."
        )
        return Check(name, size - len(wrong), size, total, problem)

    return Checks(
        compare("SQL (SQLite)", to_sql(model), run_sqlite),
        compare("Python", to_python(model), run_python),
    )


def _cells(column: pa.ChunkedArray) -> list[Any]:
    """As a database would hold them: stored numbers as numbers, and all else as text."""
    spellings = Spellings.of(column)
    cells = np.array(spellings.raw.to_pylist(), object)
    if (stored := spellings.is_stored_as("number")).any():
        cells[stored] = spellings.stored["number"][stored].tolist()
    return cells[spellings.codes].tolist()


def run_sqlite(query: str, names: list[str], rows: CellRows) -> list[Any]:
    """The query's prediction for each row, as the Python gives it. The columns keep any type."""
    from .dialects import SYNTAX

    columns = ", ".join(map(SYNTAX["sqlite"].quoted, names)) or "unread"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({columns})")
        marks = ", ".join("?" * len(names)) or "NULL"
        database.executemany(f"INSERT INTO data VALUES ({marks})", rows)
        cursor = database.execute(query)
        first = max(
            n
            for n, (name, *_) in enumerate(cursor.description)
            if re.fullmatch("(tl_)*segment", name)
        )
        places = {
            named[1]: place
            for place, (name, *_) in enumerate(cursor.description)
            if place >= first and (named := re.fullmatch("(?:tl_)*prediction_?(.*)", name))
        }
        if "" in places:
            return [row[places[""]] for row in cursor]
        found = [{target: row[place] for target, place in places.items()} for row in cursor]
        return [None if None in row.values() else row for row in found]


def run_python(code: str, names: list[str], rows: CellRows) -> list[Any]:
    module: dict[str, Any] = {}
    exec(code, module)
    return [module["predict"](dict(zip(names, row, strict=True))) for row in rows]
