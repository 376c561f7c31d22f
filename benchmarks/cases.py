"""The tables on which every page and command is timed."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import tables

SHAPE_ROWS = 30_000
MANY_LEAVES = "leaves"
"""The case whose tree is left unpruned, which gives it about 10,000 leaves."""

CASES: dict[str, Callable[[], pd.DataFrame]] = {
    **{str(n): partial(tables.fraud_frame, n) for n in (300, 30_000, 284_807, 2_800_000)},
    **{name: partial(tables.shape, name, SHAPE_ROWS) for name in tables.SHAPES},
    MANY_LEAVES: partial(tables.shape, "regression", 190_000),
}


def files(names: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Each case, by default all, as a CSV file whose last column is `target`."""
    with tempfile.TemporaryDirectory() as folder:
        for name in names or CASES:
            yield name, tables.write_csv(CASES[name]().round(6), Path(folder) / "table.csv")
