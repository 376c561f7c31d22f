"""The author's choices about what is handed over."""

from typing import Literal

from pydantic import Field

from ..types import Frozen


class Sharing(Frozen):
    smallest_group: int = Field(5, ge=1)
    """The report withholds figures about fewer rows than this."""
    dialect: str = "sqlite"
    shows: Literal["rate", "counts", "impurity"] = "rate"
    """What a picture's nodes show."""
    slide: bool = False
    """Whether a picture folds its smallest branches, to keep its type large."""
