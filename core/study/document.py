"""What the dashboard has open: a study, or a project whose table is not at hand."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

from ..analysis.fitted_tree import FittedTree
from ..analysis.typical_values import Typical
from ..data.saved_data import SavedData
from ..errors import UserError
from ..runtime.memo import Memo
from ..settings import Settings
from ..tree.model import TreeModel
from .project import Project
from .results import Subject, Wait, run_directly
from .study import Study

NO_TABLE = "This project holds no rows. Load its table on the Data page."


@dataclass(frozen=True, eq=False)
class OpenProject(Subject):
    """A project's trees as they were saved. Their names, costs and sharing choices can change."""

    saved: Project
    settings: Settings
    memo: Memo = field(default_factory=Memo, repr=False)
    wait: Wait = field(default=run_directly, repr=False)
    source: ClassVar[None] = None

    @staticmethod
    def of(project: Project, tree: str | None = None) -> "OpenProject":
        """On the tree of that name, or else on the one that was current."""
        return OpenProject(project, project.settings_of(tree))

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, settings=settings)

    @property
    def data(self) -> SavedData:
        return self.saved.data

    @property
    def identity(self) -> Hashable:
        return self.data.digest, self.settings.name

    def fitted(self) -> FittedTree:
        """The current tree."""
        if self.settings.name not in self.saved.models:
            raise UserError(NO_TABLE)
        return self.memo.get(
            "fitted", self.settings.key, lambda: self.saved.fitted_tree(self.settings)
        )

    def model(self) -> TreeModel:
        return self.fitted().model

    def typical(self) -> dict[str, Typical]:
        return self.fitted().typical


Document = Study | OpenProject


def require_table(document: Document) -> Study:
    """The document as a study. For a project without its table, a `UserError` asks for that."""
    if isinstance(document, OpenProject):
        raise UserError(NO_TABLE)
    return document
