"""From a study to a project, and back."""

from ..analysis.comparison.summary import ComparisonSummary
from ..analysis.evidence import Evidence
from ..data.examples import EXAMPLES
from ..data.source import Source
from ..errors import UserError
from ..export.saved_tree import SavedTree
from ..settings import MOST_TREES, Settings
from ..wording import listing
from . import comparison, full_table, segments
from .evidence import gathered
from .project import Project, SavedModel
from .results import result
from .study import Study


@result("Gathering the evidence", Study.model, Study.typical)
def saved_model(study: Study) -> SavedModel:
    """The tree in hand and its evidence, with no rows."""
    if study.saved_model:
        return study.saved_model
    model = study.model()
    return SavedModel(
        encoding=model.narrowed.schema,
        typical=study.typical(),
        tree=SavedTree.of(model.narrowed.tree),
        evidence=gathered(study),
        sums={side: segments.sums(study, side) for side in study.sides},
        worth=None if model.worth is None else model.worth.tolist(),
    )


def evidence(study: Study) -> Evidence:
    """With the comparison, if one was run or saved that still describes this tree."""
    own = saved_model(study).evidence
    return own.replace(comparison=_comparison(study)) if study.source else own


def to_project(study: Study) -> Project:
    """The work as it stands: every tree, and all that shapes its outputs."""
    models = {
        name: dict(saved_model(tree))
        | {"evidence": evidence(tree), "counted": full_table.known(tree)}
        for name in study.settings.trees
        for tree in [study.switched(name)]
    }
    return Project(
        **models.pop(study.settings.name),
        data=study.data,
        settings=_without_edits_on_unused(study) if study.source else study.settings,
        alternatives=models,
    )


def from_project(project: Project, source: Source | None = None) -> Study:
    """The saved work. An example finds its own table; any other stands alone until given it."""
    if source is None and project.data.example in EXAMPLES:
        example = EXAMPLES[project.data.example].source()
        source = example if example.digest == project.data.digest else None
    if source and source.digest != project.data.digest:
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
    return Study(source, project.settings, project)


def without_table(project: Project, tree: str | None = None) -> Study:
    """On the tree of that name, or else the one that was in hand."""
    if tree not in (None, *project.models):
        names = listing(list(project.settings.trees), MOST_TREES)
        raise UserError(f"The project has no tree named {tree}. It has {names}.")
    return Study(None, project.settings.switched(tree) if tree else project.settings, project)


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
