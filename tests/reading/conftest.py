import pytest

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.reading.reader import read_table


@pytest.fixture(scope="session")
def read():
    """Read text or bytes as a file, with any options."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table(Source.from_bytes("table", data), ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def values():
    """A frame as plain lists, with None for a missing value."""
    return lambda frame: frame.astype(object).where(frame.notna(), None).to_dict("list")


@pytest.fixture(scope="session")
def read_cells(read, values):
    """Read some cells as the column `x` of a file, giving the table and the column's values."""

    def read_cells(cells, separator=",", name="x", **options):
        rows = [f'"{cell}"{separator}{"ab"[n % 2]}' for n, cell in enumerate(cells)]
        table = read("\n".join([f"{name}{separator}y", *rows]), **options)
        return table, values(table.frame)[name]

    return read_cells
