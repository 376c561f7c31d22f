"""The choices that turn a table into training and test rows."""

from typing import Literal

from pydantic import Field

from ..types import Frozen
from .schema import Task


class Preparation(Frozen):
    target: str | None = None
    """None lets Treelens guess."""
    task: Task | None = None
    positive: str | None = None
    positive_above: float | None = None
    positive_labels: tuple[str, ...] = ()
    used: dict[str, bool] = {}
    """Columns switched on or off by the user. The others follow the reader's advice."""
    missing: Literal["keep", "drop", "impute"] = "keep"
    test_size: float = Field(0.3, ge=0, le=0.9)
    seed: int = Field(0, ge=0, lt=2**32)
    stratify: bool = True
    group_copies: bool = True
