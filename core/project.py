"""The project file: settings, edits and the tree as versioned JSON, with no rows.

docs/project-file.md describes the format. A field that a later release adds needs a default that
keeps the meaning of older files.
"""

import json
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from core.analysis.compare.summary import ComparisonSummary
from core.analysis.settings import Settings
from core.data.schema import Schema
from core.errors import UserError
from core.export.saved_tree import SavedTree
from core.tree.model import Model
from core.types import Frozen

FORMAT = "treelens-project"
VERSION = 1


class SavedData(Frozen):
    """What identifies the table, without any of its content."""

    name: str
    digest: str
    example: str | None = None


class Project(Frozen):
    format: Literal["treelens-project"] = "treelens-project"
    version: Literal[1] = 1
    data: SavedData
    settings: Settings
    encoding: Schema
    tree: SavedTree
    comparison: ComparisonSummary | None = None

    @model_validator(mode="after")
    def _tree_suits_columns(self) -> Self:
        self.tree.check(self.encoding)
        return self

    def model(self) -> Model:
        return Model(self.encoding, self.tree.restore(), self.settings.cutoff)


def dumps(project: Project) -> str:
    return project.model_dump_json() + "\n"


def loads(content: str | bytes) -> Project:
    """Read a project file, or say in one line why it cannot be read."""
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        raise UserError(
            "This is not a Treelens project, or it is damaged: it is not complete JSON. "
            "Choose the file that Save project gave you."
        ) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise UserError(
            "This JSON file is not a Treelens project. Choose the file that Save project gave you."
        )
    version = fields.get("version")
    if isinstance(version, int) and version > VERSION:
        raise UserError(
            f"This project was saved by a newer Treelens (format version {version}; this one "
            f"reads up to {VERSION}). Upgrade Treelens to open it."
        )
    try:
        return Project.model_validate(fields)
    except ValidationError as error:
        raise UserError(
            f"This project file is damaged ({first_fault(error)}). Open another copy of it."
        ) from None


def first_fault(error: ValidationError) -> str:
    """Where a value is wrong and how, on one line."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))[:80]
    cause = fault["msg"].removeprefix("Value error, ")[:160]
    return " ".join(f"{place}: {cause}".removeprefix(": ").split())
