"""The project file: settings, edits and the tree as versioned JSON, with no rows.

docs/project-file.md describes the format. A field that a later release adds needs a default that
keeps the meaning of older files.
"""

import json
from typing import Literal, Self

import numpy as np
from pydantic import FiniteFloat, ValidationError, model_validator

from ..analysis.evidence import Evidence
from ..analysis.fitted_tree import FittedTree
from ..analysis.full_table import Counted
from ..analysis.typical_values import Typical
from ..data.saved_data import SavedData
from ..data.schema import Column, Schema, Target
from ..errors import UserError
from ..export.saved_tree import SavedTree, can_hold
from ..objective import objective_class
from ..objective.summary import LeafSums
from ..settings import MOST_TREES, Settings, first_fault
from ..tree.model import TreeModel
from ..types import Frozen
from ..wording import listing
from .migrations import FORMAT_VERSION, PROJECT_FORMAT, NewerVersionError, migrate


class SavedModel(Frozen):
    """One tree, with all that is needed to predict, export and report without the table."""

    encoding: Schema
    """The target, and only those columns that the tree asks about."""
    typical: dict[str, Typical]
    tree: SavedTree
    evidence: Evidence
    sums: dict[Literal["training", "test"], LeafSums] = {}
    """What the segments are made from. Version 1 kept none."""
    worth: tuple[FiniteFloat, ...] | None = None
    """See `TreeModel.worth`."""
    counted: Counted | None = None
    """The tree on all the rows, where it was grown on a sample and then counted."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        schema = self.encoding
        if not all(map(_classes_suit_task, (schema.target, *schema.targets))):
            raise ValueError("the target's classes do not suit its task")
        if sorted(self.typical) != sorted(schema.names):
            raise ValueError("each column must be listed once, with its typical values")
        for number, column in enumerate(schema.columns):
            if not _holds_its_values(column, self.typical[column.name]):
                raise ValueError(f"column {number} has a value that it cannot hold")
        self.tree.check(schema)
        leaves = sum(node.split is None for node in self.tree.nodes)
        if not _evidence_matches(self.evidence, schema.target, leaves):
            raise ValueError("the test results are not those of this tree")
        counts = [sums.rows for sums in self.sums.values()]
        counts += [self.counted.rows, self.counted.sums.rows] if self.counted else []
        targets = {target.name: target for target in schema.targets}
        for name, other in self.evidence.others.items():
            if name not in targets or not _evidence_matches(other.evidence, targets[name], leaves):
                raise ValueError("the test results are not those of its targets")
            counts += [sums.rows for sums in other.sums.values()]
        if any(len(rows) != leaves for rows in counts) or (
            self.worth is not None and len(self.worth) != len(self.tree.nodes)
        ):
            raise ValueError("the segments are not those of this tree")
        return self

    @staticmethod
    def from_fitted(fitted: FittedTree) -> "SavedModel":
        model = fitted.model
        return SavedModel(
            encoding=model.narrowed.schema,
            typical=fitted.typical,
            tree=SavedTree.of(model.narrowed.tree),
            evidence=fitted.evidence,
            sums=fitted.sums,
            worth=None if model.worth is None else model.worth.tolist(),
            counted=fitted.counted,
        )

    def restore(self, settings: Settings) -> TreeModel:
        model = TreeModel(self.encoding, self.tree.restore(), metric=settings.metric)
        worth = None if self.worth is None else np.array(self.worth)
        model = model.with_decision_rule(settings.cutoff, settings.costs, worth)
        return model.labelled(settings.segment_names, settings.numbering, settings.terms)


class _Header(Frozen):
    """A base class, so that these fields are written first: a project is recognised by them."""

    format: Literal["treelens-project"] = PROJECT_FORMAT
    version: Literal[3] = FORMAT_VERSION


class Project(SavedModel, _Header):
    """The tree that was current, and beside it the others, as in the settings."""

    data: SavedData
    settings: Settings
    alternatives: dict[str, SavedModel] = {}

    @model_validator(mode="after")
    def _has_every_tree(self) -> Self:
        if self.alternatives.keys() != {tree.name for tree in self.settings.alternatives}:
            raise ValueError("its trees are not those that its settings name")
        return self

    @staticmethod
    def of(data: SavedData, settings: Settings, models: dict[str, SavedModel]) -> "Project":
        """`models` has each of the trees that the settings name."""
        others = {name: model for name, model in models.items() if name != settings.name}
        return Project(
            **dict(models[settings.name]), data=data, settings=settings, alternatives=others
        )

    @property
    def models(self) -> dict[str, SavedModel]:
        own = SavedModel.model_construct(**{n: getattr(self, n) for n in SavedModel.model_fields})
        return {self.settings.name: own, **self.alternatives}

    def model(self) -> TreeModel:
        return self.restore(self.settings)

    def settings_of(self, tree: str | None) -> Settings:
        """The settings with the named tree as the current one. With None, as saved."""
        if tree not in (None, *self.models):
            names = listing(list(self.settings.trees), MOST_TREES)
            raise UserError(f"The project has no tree named {tree}. It has {names}.")
        return self.settings.switched(tree) if tree else self.settings

    def fitted_tree(self, settings: Settings) -> FittedTree:
        """The tree that the settings name, with their cut-off, costs, names and sharing choices."""
        saved = self.models[settings.name]
        return FittedTree(
            saved.restore(settings),
            settings,
            self.data,
            saved.typical,
            saved.evidence,
            saved.sums,
            saved.counted,
        )


def _classes_suit_task(target: Target) -> bool:
    if not objective_class(target.task).predicts_classes:
        return not target.classes and target.positive is None
    if len(target.classes) == 2:
        return len(set(target.classes)) == 2 and target.positive in (0, 1)
    return len(set(target.classes)) == len(target.classes) > 2 and target.positive is None


def _holds_its_values(column: Column, typical: Typical) -> bool:
    return can_hold(column, typical.value) and (
        column.fill is None or can_hold(column, column.fill)
    )


def _evidence_matches(evidence: Evidence, target: Target, leaves: int) -> bool:
    test, width = evidence.test, len(target.classes)
    if test is None:
        return not evidence.leaf_tests
    metrics = objective_class(target.task).metrics
    names = {metric.name for metric in metrics}
    return (
        all(scores.figures.keys() == names for scores in (test, evidence.baseline) if scores)
        and any(figure is not None for figure in test.figures.values())
        and (test.classes, test.positive) == (target.classes, target.positive)
        and [len(row) for row in test.confusion] == [width] * width
        and len(evidence.leaf_tests) in (0, leaves)
        and (not evidence.leaf_tests or sum(n for n, _ in evidence.leaf_tests) == test.rows)
    )


def dumps(project: Project) -> str:
    return project.model_dump_json() + "\n"


def loads(content: str | bytes) -> Project:
    """Read a project file, or say in one line why it cannot be read."""
    try:
        fields = json.loads(content)
        json.dumps(fields, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    except (ValueError, RecursionError):
        raise UserError(
            "This is not a Treelens project, or it is damaged: it is not complete JSON. "
            "Choose the file that Save project gave you."
        ) from None
    if not isinstance(fields, dict) or fields.get("format") != PROJECT_FORMAT:
        raise UserError(
            "This JSON file is not a Treelens project. Choose the file that Save project gave you."
        )
    try:
        migrate(fields)
        return Project.model_validate(fields)
    except NewerVersionError as error:
        raise UserError(
            f"This project was saved by a newer Treelens ({error}). Upgrade Treelens to open it."
        ) from None
    except ValidationError as error:
        raise UserError(
            f"This project file is damaged ({first_fault(error)}). Open another copy of it."
        ) from None
