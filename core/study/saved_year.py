"""Reading the dates of saved work as they were read in the year in which it was saved.

A birth is never in the future, so the century of a two-digit year depends on the year of reading.
"""

from dataclasses import replace

from ..errors import UserError
from ..reading import dates
from .study import Study

FIRST_YEAR = 2027
"""Projects that record no year were saved by the releases of this one."""


def with_saved_year(study: Study, kept_year: int | None = None) -> Study:
    """Return a study of saved work, with the year of reading set if it has passed and matters.

    `kept_year` is that in which kept work was last changed, and goes before the project's.
    """
    project = study.saved
    year = kept_year or (project and project.evidence.year) or FIRST_YEAR
    if study.settings.reading.this_year or year == dates.current_year() or not _has_dates(study):
        return study
    change = {"reading.this_year": year}
    if project:
        project = project.model_copy(update={"settings": project.settings.set(change)})
    return replace(study.set(change), saved=project)


def _has_dates(study: Study) -> bool:
    try:
        return any(column.kind == "date" for column in study.as_read().columns)
    except UserError:
        return False
