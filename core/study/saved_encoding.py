"""Reading the table of a project, or of kept work, as the text that it was when that was saved.

Both record the encoding that the table was read in, as a later release may detect a different one.
Files from before version 3 have no such record, so their names and labels must show which it was.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..data.read_options import ENCODINGS
from ..data.table import Table
from ..errors import UserError
from ..reading.encoding import UNICODE
from .document import Document
from .study import Study


def text_encoding(document: Document) -> str | None:
    """Return the encoding that a document's table is read in. None if it has no text file."""
    table = _as_read(document) if isinstance(document, Study) else None
    return table.assumed.encoding if table else None


def with_saved_encoding(study: Study, kept_encoding: str | None = None) -> Study:
    """Return a study of saved work, with the encoding set if another is detected than it had.

    The study's table must be the one that the work was saved with. `kept_encoding` is the record
    in kept work, and goes before the one in the study's project.
    """
    if study.settings.reading.encoding or (detected := text_encoding(study)) in UNICODE:
        return study
    if detected is None and _as_read(study):  # Not a text file.
        return study
    project = study.saved
    recorded = kept_encoding or (project.evidence.text_encoding if project else None)
    encoding = recorded or _encoding_of_labels(study)
    if encoding in (None, detected):
        return study
    change = {"reading.encoding": encoding}
    if project and not project.settings.reading.encoding:
        project = project.model_copy(update={"settings": project.settings.set(change)})
    return replace(study.set(change), saved=project)


def unsaved_encoding_notice(study: Study) -> str | None:
    """Return a notice for work that has no record of its encoding, if that had to be detected."""
    encoding = text_encoding(study)
    if encoding is None or encoding in UNICODE or study.settings.reading.encoding:
        return None
    return (
        f"This work was kept without its encoding, so {study.data.name} was read as "
        f"{ENCODINGS.get(encoding, encoding)}. If its letters look wrong, set the encoding on the "
        "Data page."
    )


def _encoding_of_labels(study: Study) -> str | None:
    """The encoding in which the table has most of the work's names and labels.

    None if no other does better than the detected one.
    """
    labels = set(_non_ascii_strings(study.settings.model_dump(mode="json")))
    for model in study.saved.models.values() if study.saved else ():
        labels.update(_non_ascii_strings([model.encoding.model_dump(), model.evidence.roles]))
    best, missing = None, labels - _labels(study)
    for encoding in ENCODINGS:
        if not missing:
            break
        still_missing = labels - _labels(study.set({"reading.encoding": encoding}))
        if len(still_missing) < len(missing):
            best, missing = encoding, still_missing
    return best


def _non_ascii_strings(value: object) -> Iterator[str]:
    """The strings that depend on an encoding, among nested keys and values."""
    if isinstance(value, str) and not value.isascii():
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _non_ascii_strings(part)


def _labels(study: Study) -> set[str]:
    """The names and levels of the table's columns. Empty if it cannot be read."""
    columns = table.columns if (table := _as_read(study)) else ()
    return {label for column in columns for label in (column.name, *column.levels)}


def _as_read(study: Study) -> Table | None:
    try:
        return study.as_read()
    except UserError:
        return None
