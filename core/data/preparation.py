"""The choices that turn a table into training and test rows."""

from typing import Literal

from pydantic import Field, FiniteFloat

from ..types import Frozen
from .schema import Task

Role = Literal["predictor", "target", "group", "time", "partition", "weight", "unused"]
SINGLE_ROLES: tuple[Role, ...] = ("group", "time", "partition", "weight")
"""Each is held by at most one column, which the field of the same name gives."""


class Preparation(Frozen):
    target: str | None = None
    """None lets Treelens guess."""
    more_targets: tuple[str, ...] = ()
    """Others that the same tree predicts. They share its task, but not the choices below."""
    task: Task | None = None
    positive: str | None = None
    positive_above: float | None = None
    positive_labels: tuple[str, ...] = ()
    drop_labels: tuple[str, ...] = ()
    """Rows whose target has one of these labels are set aside."""
    target_min: FiniteFloat | None = None
    target_max: FiniteFloat | None = None
    """Rows whose target lies beyond these are set aside."""

    used: dict[str, bool] = {}
    """Columns switched on or off by the user. The others follow the reader's advice."""
    group: str | None = None
    """Rows with one value here share a side of the split, and a fold."""
    group_by: tuple[str, ...] = ()
    """Where no column names the groups: predictors whose values, together, tell them."""
    auto_group: bool = True
    """Whether to look for groups where none are given."""
    group_copies: bool = True
    time: str | None = None
    """The latest rows are the test rows, and folds run forward."""
    partition: str | None = None
    """The column that says `train` or `test`."""
    weight: str | None = None
    true_rate: float | None = Field(None, gt=0, lt=1)
    """The positive class's share outside an oversampled table. Rows are weighted to match it."""

    where: str = ""
    """A condition in SQL. Only the rows that meet it are used."""
    derived: dict[str, str] = {}
    """Computed columns, each with its SQL expression. One may use those before it."""

    missing: Literal["keep", "drop", "impute"] = "keep"
    test_size: float = Field(0.3, ge=0, le=0.9)
    seed: int = Field(0, ge=0, lt=2**32)
    stratify: bool = True
