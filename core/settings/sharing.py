"""The author's choices about what is handed over."""

from typing import Literal

from pydantic import Field

from ..types import Frozen

PictureShows = Literal["rate", "counts", "impurity"]


class Sharing(Frozen):
    smallest_group: int = Field(5, ge=1)
    """The report and the workbook withhold figures about fewer rows than this."""
    dialect: str = "sqlite"
    shows: PictureShows = "rate"
    """What a picture's nodes show."""
    slide: bool = False
    """Whether a picture folds its smallest branches, to keep its type large."""
    unchangeable: tuple[str, ...] = ()
    """The columns that the smallest change to a case must leave alone."""
