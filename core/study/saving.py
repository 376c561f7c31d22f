"""From a workspace to a project file, and back."""

from dataclasses import dataclass, field

from ..analysis.comparison.summary import ComparisonSummary
from ..analysis.typical import Typical, typical_values
from ..data.examples import EXAMPLES
from ..data.source import Source
from ..errors import UserError
from ..export.report.evidence import gather
from ..export.saved_tree import SavedTree
from ..settings import Settings
from .project import Project, SavedData
from .study import Study


@dataclass(frozen=True, eq=False)
class Reopened(Study):
    """A workspace that remembers the project that it was opened from."""

    project: Project = field(kw_only=True)


def project_of(workspace: Study) -> Project | None:
    """The project that a workspace was opened from, as it was saved."""
    return workspace.project if isinstance(workspace, Reopened) else None


def data_of(workspace: Study) -> SavedData:
    """The table that the tree was made from, whether or not it is loaded."""
    if workspace.source:
        return SavedData.of(workspace.source)
    opened = project_of(workspace)
    return opened.data if opened else SavedData(name="Project", digest="")


def to_project(workspace: Study, comparison: ComparisonSummary | None = None) -> Project:
    """The work as it stands. Without a table, only the title and notes can have changed."""
    source, settings, opened = workspace.source, workspace.settings, project_of(workspace)
    if opened and source is None:
        retitled = opened.settings.replace(title=settings.title, notes=settings.notes)
        return opened.model_copy(update={"settings": retitled})
    if opened and comparison is None and _is_same_contest(workspace, opened):
        comparison = opened.evidence.comparison
    prepared, model = workspace.prepared(), workspace.model()
    assert source is not None
    asked = model.narrowed
    return Project(
        data=SavedData.of(source),
        settings=_without_edits_on_unused(settings, prepared.schema.names),
        encoding=asked.schema,
        typical=typical_of(workspace),
        tree=SavedTree.of(asked.tree),
        evidence=gather(prepared, workspace.fit(), model, comparison),
    )


def from_project(project: Project, source: Source | None = None) -> Study:
    """The saved work. An example finds its own table; any other stands alone until given it."""
    if source is None and project.data.example in EXAMPLES:
        example = EXAMPLES[project.data.example].source()
        source = example if example.digest == project.data.digest else None
    if source is None:
        return without_table(project)
    if source.digest != project.data.digest:
        raise UserError(
            f"{source.name} is not the table that this project was made from. "
            f"Choose the original {project.data.name}, unchanged."
        )
    return Reopened(source, project.settings, project=project)


def without_table(project: Project) -> Study:
    return Reopened(None, project.settings, project.model(), project=project)


def gives_saved_tree(workspace: Study, project: Project) -> bool:
    """Whether the table and settings grow the very tree that was saved."""
    try:
        grown = workspace.model().narrowed
    except UserError:
        return False
    return (
        grown.schema.names == project.encoding.names
        and SavedTree.of(grown.tree).shape() == project.tree.shape()
    )


def typical_of(workspace: Study) -> dict[str, Typical]:
    """The usual value and the spread of each column that the tree asks about."""
    if workspace.source is None and (opened := project_of(workspace)):
        return opened.typical
    return typical_values(workspace.prepared().train, workspace.model().narrowed.schema.names)


def _is_same_contest(workspace: Study, project: Project) -> bool:
    """Whether the project's comparison still describes this tree. Wording does not matter."""
    return (
        workspace.model_key == workspace.with_settings(project.settings).model_key
        and data_of(workspace).digest == project.data.digest
        and workspace.settings.contest == project.settings.contest
        and gives_saved_tree(workspace, project)
    )


def _without_edits_on_unused(settings: Settings, used: list[str]) -> Settings:
    """Such an edit is void anyway, and would put an unused column's categories in the file."""
    kept = [
        edit
        for edit in settings.edits
        if all(split.column in used for split in (*edit.route, edit.split) if split)
    ]
    return settings.replace(edits=kept)
