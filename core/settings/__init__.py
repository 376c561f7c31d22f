"""Everything that a user can set, as one value. With a table, it determines every result."""

from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from ..data.options import ReadOptions
from ..data.preparation import Preparation
from ..tree.edits import Edit
from ..tree.growth import Growth
from ..types import Frozen
from .contest import Contest

Alpha = Annotated[float, Field(ge=0, allow_inf_nan=False)] | Literal["best", "1se"]


class Settings(Frozen):
    reading: ReadOptions = ReadOptions()
    preparation: Preparation = Preparation()
    growth: Growth = Growth()
    folds: int = Field(10, ge=2, le=20)
    edits: tuple[Edit, ...] = ()
    alpha: Alpha = "best"
    cutoff: float | None = Field(None, ge=0, le=1)
    contest: Contest = Contest()
    title: str = ""
    notes: str = ""

    def get(self, name: str) -> Any:
        """The setting with a dotted name, such as `growth.max_depth`."""
        return reduce(getattr, name.split("."), self)

    def set(self, changes: dict[str, Any]) -> Self:
        """A validated copy with the settings of those dotted names changed."""
        tree = self.model_dump()
        for name, value in changes.items():
            *groups, field = name.split(".")
            reduce(dict.__getitem__, groups, tree)[field] = value
        return self.model_validate(tree)
