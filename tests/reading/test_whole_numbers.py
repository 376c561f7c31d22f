"""Columns that start as whole numbers are parsed as such, and must still keep what comes later."""

import pytest

from core.data.source import Source
from core.reading.reader import read_table


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("late", "kind", "value"),
    [
        ("007", "category", "007"),
        ('"007"', "category", "007"),
        ("2.5", "number", 2.5),
        ("-7", "number", -7),
        ("0", "number", 0),
        ("9007199254740993", "category", "9007199254740993"),
    ],
)
def test_a_late_cell_decides_the_kind(first, late, kind, value):
    cells = [str(n % 3 + 1) for n in range(30_000)] + [late, late.replace("93", "92")]
    rows = [f"{cell},a" if first else f"a,{cell}" for cell in cells]
    text = "\n".join(["code,other" if first else "other,code", *rows])
    table = read_table(Source.from_bytes("table.csv", text.encode()))
    assert table.columns[0 if first else 1].kind == kind
    assert table.frame["code"].iloc[-2] == value
    assert float(table.frame["code"].iloc[1]) == 2
