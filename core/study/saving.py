"""From a study to its fitted trees and its project, and back."""

from dataclasses import replace

from ..analysis.comparison.summary import ComparisonSummary
from ..analysis.fitted_tree import FittedTree
from ..data.examples import EXAMPLES
from ..data.source import Source
from ..errors import UserError
from ..export.saved_tree import SavedTree
from ..settings import Settings
from . import comparison, full_table, segments
from .document import Document, OpenProject
from .evidence import gather_evidence
from .project import Project, SavedModel
from .saved_encoding import with_saved_encoding
from .saved_year import with_saved_year
from .study import Study

FITTED_FROM = (*gather_evidence.reads, *segments.sums.reads, *Study.typical.reads)
"""The settings that the figures of `own_tree` depend on."""


def own_tree(document: Document) -> FittedTree:
    """The current tree with its own evidence. Unlike `fitted_tree`, a result may use it."""
    if isinstance(document, OpenProject):
        return document.fitted()
    return FittedTree(
        document.model(),
        document.settings,
        document.data,
        document.typical(),
        gather_evidence(document),
        {side: segments.sums(document, side) for side in document.sides},
    )


def fitted_tree(document: Document) -> FittedTree:
    """The current tree, with any comparison or full count that was made and still describes it."""
    fitted = own_tree(document)
    if isinstance(document, OpenProject):
        return fitted
    evidence = fitted.evidence.model_copy(update={"comparison": _comparison(document)})
    return replace(fitted, evidence=evidence, counted=full_table.stored_count(document))


def to_project(document: Document) -> Project:
    """The work as it stands: every tree, and all that shapes its outputs."""
    names = document.settings.trees
    if isinstance(document, OpenProject):
        models = {name: document.saved.models[name] for name in names}
        return Project.of(document.data, document.settings, models)
    models = {name: SavedModel.from_fitted(fitted_tree(document.switched(name))) for name in names}
    return Project.of(document.data, _without_edits_on_unused(document), models)


def from_project(project: Project) -> Document:
    """The saved work. An example finds its own table; any other stands alone until given it."""
    if project.data.example in EXAMPLES:
        example = EXAMPLES[project.data.example].source()
        if example.digest == project.data.digest:
            return with_table(project, example)
    return OpenProject.of(project)


def with_table(project: Project, source: Source) -> Study:
    """The saved work on the table that it was made from. Any other table is refused."""
    if source.digest != project.data.digest:
        table, *tests = project.data.parts or (project.data,)
        if source.alone.digest != table.digest:
            raise UserError(
                f"{source.name} is not the table that this project was made from. "
                f"Choose the original {table.name}, unchanged."
            )
        raise UserError(
            f"This project took its test rows from {tests[0].name}. Give that as the test file."
            if tests
            else "This project had no file of test rows. Leave that out."
        )
    return with_saved_year(with_saved_encoding(Study(source, project.settings, project)))


def gives_saved_tree(study: Study) -> bool:
    """Whether the table and settings grow the very tree that was saved under this name."""
    saved = study.saved and study.saved.models.get(study.settings.name)
    try:
        grown = study.model().narrowed
    except UserError:
        return False
    return (
        saved is not None
        and grown.schema.names == saved.encoding.names
        and SavedTree.of(grown.tree).shape() == saved.tree.shape()
    )


def _comparison(study: Study) -> ComparisonSummary | None:
    if comparison.summary.ready(study):
        return comparison.summary(study)
    project, name = study.saved, study.settings.name
    if not project or name not in project.models or not project.models[name].evidence.comparison:
        return None
    then = study.with_settings(project.settings.switched(name))
    same = comparison.summary.key(then) == comparison.summary.key(study)
    return project.models[name].evidence.comparison if same and gives_saved_tree(study) else None


def _without_edits_on_unused(study: Study) -> Settings:
    """Such an edit is void anyway, and would put an unused column's categories in the file."""
    used = set(study.prepared().schema.names)
    trees = {
        name: tree.replace(edits=[kept for edit in tree.edits if (kept := edit.limited_to(used))])
        for name, tree in study.settings.trees.items()
    }
    return study.settings.replace(
        edits=trees.pop(study.settings.name).edits, alternatives=tuple(trees.values())
    )
