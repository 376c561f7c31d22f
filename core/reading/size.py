"""Refusing a table that is past the limits, before the work of reading it."""

from ..errors import UserError
from ..runtime.limits import MB, limits


def check_unpacked(size: int) -> None:
    if size > (most := limits().unpacked_bytes):
        raise UserError(
            f"The file unpacks to more than the limit of {most // MB:,} MB. "
            "Load fewer rows or columns."
        )


def check_shape(rows: int, columns: int = 1) -> None:
    most = limits()
    if rows > most.rows:
        raise UserError(f"The table is over the limit of {most.rows:,} rows. Load fewer rows.")
    if columns > most.columns:
        raise UserError(
            f"The table has {columns:,} columns, and the limit is {most.columns:,}. "
            "Load fewer columns."
        )
    if rows * columns > most.cells:
        raise UserError(
            f"The table has {rows:,} rows of {columns:,} columns, and the limit is "
            f"{most.cells:,} cells. Load fewer rows or columns."
        )
