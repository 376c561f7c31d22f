"""Reading a project's table as the text that it was when the project was saved.

A project holds an encoding only if the user set one, and another release, or another chardet, may
detect a different one. The names and labels in the project show which it was.
"""

from dataclasses import replace

from ..data.read_options import ENCODINGS
from ..errors import UserError
from .project import Project
from .study import Study


def with_saved_encoding(study: Study) -> Study:
    """Return a study of a project's own table, with the encoding set if the detected one is wrong.

    That is the case if the table lacks some of the project's names and labels, and has them all in
    another encoding.
    """
    project = study.saved
    if project is None or study.settings.reading.encoding or project.settings.reading.encoding:
        return study
    labels = _non_ascii_labels(project)
    if not labels or _has_labels(study, labels):
        return study
    for encoding in ENCODINGS:
        change = {"reading.encoding": encoding}
        if _has_labels(candidate := study.set(change), labels):
            saved = project.model_copy(update={"settings": project.settings.set(change)})
            return replace(candidate, saved=saved)
    return study


def _non_ascii_labels(project: Project) -> set[str]:
    """The names and levels in a project that came from its file and depend on the encoding."""
    labels: set[str] = set()
    for model in project.models.values():
        schema = model.encoding
        for column in (*schema.inputs, *(target.column for target in schema.each_target)):
            if not column.formula:
                labels.update((column.name, *column.levels))
        for names in model.evidence.roles.values():
            labels.update(set(names) - set(project.settings.preparation.derived))
    return {label for label in labels if not label.isascii()}


def _has_labels(study: Study, labels: set[str]) -> bool:
    try:
        columns = study.as_read().columns
    except UserError:
        return False
    return labels <= {label for column in columns for label in (column.name, *column.levels)}
