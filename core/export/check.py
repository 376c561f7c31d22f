"""Running the exported SQL and Python on the user's own cells, beside the tree itself."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from core.analysis.scoring import narrowed
from core.data.options import ReadOptions
from core.data.source import Source
from core.export.python import to_python
from core.export.sql import to_sql
from core.tree.model import Model


@dataclass(frozen=True)
class Check:
    name: str
    """What was run: "SQL (SQLite)" or "Python"."""
    matching: int
    rows: int

    @property
    def passed(self) -> bool:
        return self.matching == self.rows

    @property
    def sentence(self) -> str:
        """Such as "303 of 303 match". It can hold users' text, so show it literally."""
        return f"{self.matching:,} of {self.rows:,} match"


@dataclass(frozen=True)
class Checks:
    sql: Check
    python: Check


def check_exports(model: Model, source: Source, options: ReadOptions) -> Checks:
    from core.data.reader import read_table

    model = narrowed(model)
    frame = read_table(source, options).frame
    outcomes, classes = model.predict(model.schema.encode(frame)), model.schema.target.classes
    expected = [classes[int(outcome)] if classes else outcome for outcome in outcomes]
    module: dict[str, Any] = {}
    exec(to_python(model), module)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("data", database)
        by_sql = [row[-1] for row in database.execute(to_sql(model))]

    def compare(name: str, found: list[Any]) -> Check:
        return Check(name, sum(a == b for a, b in zip(found, expected, strict=True)), len(rows))

    return Checks(
        compare("SQL (SQLite)", by_sql), compare("Python", list(map(module["predict"], rows)))
    )
