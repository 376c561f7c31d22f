"""What a table or a project that is brought in would become, given the current work."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import UserError
from ..settings import Settings
from ..tree.edits import frozen_as
from .document import Document, OpenProject
from .project import Project
from .saved_encoding import with_saved_encoding
from .saved_year import with_saved_year
from .saving import from_project, gives_saved_tree, to_project
from .study import Study


class Recalled(NamedTuple):
    """The settings that a table had when it was last open."""

    settings: Settings
    sheets: dict[str, Settings]
    """Those of a workbook's other sheets."""


@dataclass(frozen=True)
class Offer:
    choices: dict[str, Document]
    """What to go over to, by the label of each one's button."""
    warning: str = ""
    """Why the user has to choose."""
    notice: str | None = None
    recalled: Recalled | None = None
    """What a table that came alone has been given back."""


def offer_table(current: Document, new: Document) -> Offer:
    """A table given to a project that lacks one is taken for the project's own."""
    if isinstance(current, Study) or isinstance(new, OpenProject) or new.is_example:
        return Offer({"Replace it": new})
    if new.source.digest == current.data.digest:
        return _offer_restored(replace(new, settings=current.settings, saved=current.saved))
    if current.data.parts and new.source.digest == current.data.parts[0].digest:
        return Offer(
            {"Open the project": replace(new, settings=current.settings, saved=current.saved)},
            notice=f"This project took its test rows from {current.data.parts[1].name}. Give that "
            "file too, on the Data page, to get the saved tree.",
        )
    return _offer_other_table(to_project(current), new, {"Start afresh on this table": new})


def offer_project(current: Document, project: Project) -> Offer:
    if isinstance(current, Study) and current.source.digest == project.data.digest:
        return _offer_restored(replace(current, settings=project.settings, saved=project))
    opened = replace(from_project(project), wait=current.wait)
    if isinstance(current, Study) and not (current.is_example or project.data.example):
        return _offer_other_table(project, current, {"Open it without rows": opened})
    return (
        _offer_restored(opened)
        if isinstance(opened, Study)
        else Offer({"Open the project": opened})
    )


def can_prepare(study: Study) -> bool:
    try:
        study.prepared()
    except UserError:
        return False
    return True


def _offer_restored(study: Study) -> Offer:
    study = with_saved_year(with_saved_encoding(study))
    assert study.saved
    as_saved = study.with_settings(study.saved.settings)
    if gives_saved_tree(as_saved):
        return Offer({"Open the project": study})
    choices: dict[str, Document] = {
        "Use the saved tree, without rows": OpenProject(study.saved, study.settings)
    }
    if can_prepare(study):
        frozen = study.set(frozen_as(study.saved.model(), study.settings.edits))
        choices |= {"Freeze the saved tree": frozen} if gives_saved_tree(frozen) else {}
        choices |= {"Use the new tree": study}
    return Offer(
        choices,
        "With its table, this project's settings now give a different tree from the saved one. "
        "The file may have been edited, or made by another release.",
    )


def _offer_other_table(project: Project, other: Study, choices: dict[str, Document]) -> Offer:
    settings = project.settings.set({"preparation.target": project.encoding.target.name})
    if can_prepare(regrown := replace(other, settings=settings, saved=None)):
        choices = {**choices, "Grow a new tree with the project's settings": regrown}
    return Offer(
        choices,
        f"This is a different table: {other.source.name} does not have the same content as "
        f"the {project.data.name} that the project was made from.",
    )
