"""A table as data, which the report, the workbook and the slides each write in their own way."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ..objective.metrics import NumberFormat, spell
from ..wording import fixed, percent
from .scores import spell_range

WITHHELD = "withheld"


class Number(NamedTuple):
    value: float | None
    format: NumberFormat | Literal["whole", "times"]
    interval: Sequence[float | None] = ()
    """Its low and high ends, if it has them."""
    digits: int | None = None
    """How many are known, where the rest are withheld."""
    spelling: Callable[[float | None], str] | None = None
    """An objective's own, such as `+1.5 pts` for an effect."""

    def __str__(self) -> str:
        return self._spell(self.value)

    @property
    def range(self) -> str:
        """`0.81 to 0.87`, or empty."""
        ends = [end for end in self.interval if end is not None]
        return spell_range(self._spell, ends) if len(ends) == 2 else ""

    def _spell(self, value: float | None) -> str:
        if self.spelling:
            return self.spelling(value)
        if self.format == "whole" or self.format == "times":
            return fixed(value, 0 if self.format == "whole" else 2)
        if not self.digits or self.format == "amount":
            return spell(self.format, value)
        if self.format == "percent":
            return percent(value, self.digits - 2)
        return fixed(value, self.digits)


Cell = str | Number


class Table(NamedTuple):
    title: str
    note: str
    """How to read it or, if it has no rows, why not."""
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()

    @property
    def is_numeric(self) -> list[bool]:
        """For each column."""
        columns = zip(*self.rows, strict=True)
        return [any(isinstance(cell, Number) for cell in column) for column in columns]
