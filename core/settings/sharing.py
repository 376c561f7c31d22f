"""The author's choices about what is handed over."""

from pydantic import Field

from ..types import Frozen


class Sharing(Frozen):
    smallest_group: int = Field(5, ge=1)
    """The report withholds figures about fewer rows than this."""
    dialect: str = "sqlite"
