"""Everything that a user can set, as one value. With a table, it determines every result."""

from collections.abc import Mapping
from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..data.read_options import ReadOptions
from ..declaration import setting
from ..errors import UserError
from ..objective import METRICS
from ..objective.costs import Costs
from ..objective.needs import CUTOFF, ONE_SCALE
from ..prepare.preparation import Preparation
from ..tree.edits import Edit
from ..tree.growth import Growth
from ..tree.model import SegmentName
from ..tree.vocabulary import Terms
from ..types import Frozen
from ..wording import capitalised
from .comparison import ComparisonSettings
from .sharing import Sharing

Alpha = Annotated[float, Field(ge=0, allow_inf_nan=False)] | Literal["best", "1se"]
Changes = Mapping[str, Any]
"""New values, by the settings' dotted names."""

MOST_TREES = 12
FORMER_NAMES = {"active_target": "in_view", "comparison": "contest"}
"""Those of release 0.2.0. Links and cookies have no version to migrate by, so both are read."""
_CLEARS = {
    "alpha": ["leaves"],
    "cutoff": ["costs"],
    "costs": ["cutoff"],
    "active_target": ["cutoff", "costs"],
}
"""Changing one of these settings resets the others, which would overrule it or no longer apply."""


def _either_name(name: str) -> AliasChoices:
    return AliasChoices(name, FORMER_NAMES[name])


def _headline_metrics() -> dict[str, str]:
    return {name: metric.label for name, metric in METRICS.items() if metric.can_lead}


class TreeSettings(Frozen):
    """What makes one tree on a table differ from another."""

    name: str = Field("Tree 1", min_length=1, max_length=60)
    tree_id: int = Field(1, ge=1)
    """Tells the tree from the table's others, whatever it is named."""
    growth: Growth = Growth()
    edits: tuple[Edit, ...] = ()
    prune: bool = True
    alpha: Alpha = setting(
        "best",
        "Alpha",
        "Alpha is the price of a leaf: a branch is cut unless it lowers the tree's total impurity "
        "by more than alpha for each leaf that it adds.",
        metavar="ALPHA",
        overruled_by=("leaves",),
        step=0.001,
        sklearn="ccp_alpha",
    )
    leaves: int | None = setting(
        None, "Leaves", "Prune to at most this many leaves, whatever alpha that takes.", ge=1
    )
    active_target: int = Field(0, ge=0, validation_alias=_either_name("active_target"))
    """The active one of several targets, which the pages, the cut-off and the costs are about."""
    cutoff: float | None = setting(
        None,
        "Cut-off",
        "The probability from which a row is called positive.",
        ge=0,
        le=1,
        overruled_by=("costs",),
        only_for=CUTOFF,
    )
    costs: Costs | None = setting(
        None,
        "Costs",
        'What errors cost, as in {"miss": 80, "false_alarm": 20}. The cut-off follows from them.',
        python_only=True,
        only_for=ONE_SCALE,
    )
    segment_names: tuple[SegmentName, ...] = ()
    numbering: tuple[int, ...] = ()
    """The segment numbers that edits have held in their places. See `TreeModel.numbering`."""

    @property
    def bare_edits(self) -> tuple[Edit, ...]:
        """The edits without their reasons, which change no tree."""
        return tuple(edit.replace(reason="") for edit in self.edits)


class Settings(TreeSettings):
    """The settings of the current tree, and those that all trees on the table share."""

    reading: ReadOptions = ReadOptions()
    preparation: Preparation = Preparation()
    folds: int | None = setting(
        None,
        "Folds",
        "Cross-validation deals the training rows into this many parts, and scores each with a "
        "tree grown on the others. Ten, or fewer on a large table, unless you choose.",
        ge=2,
        le=20,
        placeholder="Automatic",
        sklearn="cv",
    )
    metric: str | None = setting(
        None,
        "Headline measure",
        "The figure that Train, Compare and the report lead with.",
        choices=_headline_metrics,
        suited=lambda objective: objective.headline_choices,
    )
    """None suits it to the table."""
    alternatives: tuple[TreeSettings, ...] = Field((), max_length=MOST_TREES - 1)
    comparison: ComparisonSettings = Field(
        ComparisonSettings(), validation_alias=_either_name("comparison")
    )
    sharing: Sharing = Sharing()
    terms: Terms = Terms()
    title: str = setting("", "Title", "The title of the report, the workbook and the slides.")
    notes: str = setting(
        "",
        "Notes",
        "What the report's reader should know first.",
        python_only=True,
        placeholder="What should the reader know first?",
    )

    @field_validator("metric")
    @classmethod
    def _is_a_metric(cls, name: str | None) -> str | None:
        if name is not None and name not in _headline_metrics():
            raise ValueError(f"it must be one of {', '.join(_headline_metrics())}")
        return name

    @field_validator("alternatives")
    @classmethod
    def _with_distinct_ids(
        cls, trees: tuple[TreeSettings, ...], info: ValidationInfo
    ) -> tuple[TreeSettings, ...]:
        """A file or a link need not give the ids, so a tree whose id is taken gets a free one."""
        taken, distinct = {info.data.get("tree_id", 1)}, []
        for tree in trees:
            if tree.tree_id in taken:
                tree = tree.replace(tree_id=max(*taken, *(one.tree_id for one in trees)) + 1)
            taken.add(tree.tree_id)
            distinct.append(tree)
        return tuple(distinct)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({self.name, *(tree.name for tree in self.alternatives)}) <= len(self.alternatives):
            raise ValueError("each tree needs a name of its own")
        return self

    @property
    def trees(self) -> dict[str, TreeSettings]:
        """Every tree by its name, the current one among them, in the order of their names."""
        own = TreeSettings.model_construct(
            **{n: getattr(self, n) for n in TreeSettings.model_fields}
        )
        listed = sorted((own, *self.alternatives), key=lambda tree: tree.name.casefold())
        return {tree.name: tree for tree in listed}

    @property
    def tree_names(self) -> dict[int, str]:
        """Every tree's name by its id, in the order of the names."""
        return {tree.tree_id: name for name, tree in self.trees.items()}

    def switched(self, name: str) -> Self:
        """With another tree as the current one."""
        others = self.trees
        return self.replace(**dict(others.pop(name)), alternatives=tuple(others.values()))

    @property
    def greedy(self) -> Self:
        """Without the harder search, and without the size that it was to search at."""
        if self.growth.search == "greedy":
            return self
        return self.replace(growth=self.growth.replace(search="greedy", max_leaf_nodes=None))

    def get(self, name: str) -> Any:
        """The setting with a dotted name, such as `growth.max_depth`."""
        return reduce(getattr, name.split("."), self)

    def set(self, changes: Changes) -> Self:
        """A validated copy. A setting clears those that would contradict it."""
        fields = self.model_dump()
        for name in changes:
            fields |= dict.fromkeys(_CLEARS.get(name, ()))
        for name, value in changes.items():
            *groups, field = name.split(".")
            group = reduce(dict.__getitem__, groups, fields)
            group[field] = value.model_dump() if isinstance(value, Frozen) else value
        return self.model_validate(fields)


def bad_value(error: ValidationError) -> UserError:
    """The first fault as a user's error, which names the field."""
    place, cause = _fault(error)
    if not (names := list(filter(str.isidentifier, place))):
        return UserError(f"{capitalised(cause)}.")
    return UserError(f"Bad value for {names[-1]}: {cause}.")


def first_fault(error: ValidationError) -> str:
    """Where in a file or a link a value is wrong and how, on one line."""
    place, cause = _fault(error)
    return " ".join(f"{'.'.join(place)[:80]}: {cause[:160]}".removeprefix(": ").split())


def _fault(error: ValidationError) -> tuple[list[str], str]:
    fault = error.errors()[0]
    return list(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
