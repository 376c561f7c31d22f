"""What decisions are worth."""

from typing import Annotated

from pydantic import Field

from ..errors import UserError
from ..types import Frozen
from ..wording import significant

MOST_COST = 1e15
Cost = Annotated[float, Field(gt=0, le=MOST_COST)]


class Costs(Frozen):
    """What decisions are worth, in any one unit.

    Errors and money are two views of it. Acting on a row costs what a false alarm does, and a
    miss loses the value of a hit less that cost.
    """

    miss: Cost = 1.0
    false_alarm: Cost = 1.0
    column: str | None = None
    times: Cost = 1.0
    """With a `column`, a hit is worth so many times the row's value in it, and `miss` is unused.
    In regression, a row is worth so many times its target."""
    success: float = Field(1.0, gt=0, le=1)
    """The share of contacts that succeed. Only that share of the hits' value is gained."""

    @property
    def hit(self) -> float:
        """The fixed value of a hit."""
        return significant(self.miss + self.false_alarm)

    @staticmethod
    def of_money(hit: float, action: float) -> "Costs":
        if hit <= action:
            raise UserError(
                "A success must be worth more than acting costs, or no row could be worth acting "
                "on. Raise the value, or lower the cost, first."
            )
        return Costs(miss=significant(hit - action), false_alarm=action)
