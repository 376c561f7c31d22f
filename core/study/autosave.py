"""Work kept on disk as it is made.

The owner has a folder, and so has each other browser, named after its key's digest. In it, a piece
of work is one small JSON file, beside copies of the uploads and the projects that such files name.
A file that cannot be read is set aside: it is reported, and it stays as it is, with its copies,
until the user forgets it. Nothing here deletes work unasked.
"""

import hashlib
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field, ValidationError

from ..data.examples import EXAMPLES
from ..data.saved_data import SavedData
from ..data.source import Source
from ..errors import UserError
from ..runtime.files import file_digest, write_atomically
from ..runtime.limits import MB
from ..runtime.owner import work_folder
from ..settings import Settings, first_fault
from ..types import Frozen
from ..wording import file_size
from .document import Document, OpenProject
from .migrations import FORMAT_VERSION, WORK_FORMAT, NewerVersionError, migrate
from .project import dumps, loads
from .study import Study

OWNER = "owner"
"""What the owner's work is filed under, in place of a browser's key."""
MAX_BYTES = 5_000 * MB
"""The room for the owner's copies, and again for all others'. Beyond it, a table is not kept."""
WORK_ID = re.compile(r"[0-9a-f]{12}")
DIGEST = re.compile(r"[0-9a-f]{64}")
_UNVERSIONED = {"format": WORK_FORMAT, "version": 2}
"""What a file without these fields is: they were added during version 2."""


def new_id() -> str:
    """A random id for a piece of work."""
    return secrets.token_hex(6)


class KeptFile(Frozen):
    """How to find a table again: as an example, at its own path, or else as a kept copy."""

    name: str
    digest: str = Field(pattern=f"^{DIGEST.pattern}$")
    example: str | None = None
    path: Path | None = None


class KeptWork(Frozen):
    """One piece of work, as its file holds it."""

    format: Literal["treelens-work"] = WORK_FORMAT
    version: Literal[3] = FORMAT_VERSION
    id: str = Field(pattern=f"^{WORK_ID.pattern}$")
    changed: AwareDatetime
    data: SavedData
    settings: Settings
    sheets: dict[str, Settings] = {}
    """The settings of the workbook's other sheets."""
    files: tuple[KeptFile, ...] = ()
    """The table, then any file of test rows. Empty for a project that stands alone."""
    project: str | None = Field(None, pattern=f"^{DIGEST.pattern}$")
    """The digest of the project that it was opened from."""
    text_encoding: str | None = None
    """The encoding that a text file was read in. Before version 3, it was not kept."""

    @property
    def copies(self) -> set[str]:
        """The names of the copied tables and projects that it needs."""
        names = {file.digest for file in self.files if not (file.example or file.path)}
        if self.project:
            names.add(self.project)
        return names


@dataclass(frozen=True)
class UnreadableWork:
    """A file of kept work that is damaged, or from a later release."""

    path: Path
    problem: str
    """What is wrong and what to do, in sentences."""
    copies: frozenset[str] = frozenset()
    """Every digest in the file, as any of them may name a copy that it needs."""

    @property
    def id(self) -> str:
        return self.path.stem


class WorkStore:
    """The kept work of the `OWNER`, or of the browser that holds `key`."""

    def __init__(self, key: str) -> None:
        name = OWNER if key == OWNER else hashlib.sha256(key.encode()).hexdigest()[:32]
        self.folder = work_folder() / name

    def take_over(self, other: "WorkStore") -> None:
        """Move another store's files here. What cannot be moved now stays for the next time."""
        copies = [path for path in other.folder.glob("*") if DIGEST.fullmatch(path.name)]
        with suppress(OSError):
            for path in copies:
                self.folder.mkdir(0o700, exist_ok=True)
                if self._is_whole(path.name):
                    path.unlink()
                else:
                    path.replace(self.folder / path.name)
            for path in other.folder.glob("*.json"):
                self.folder.mkdir(0o700, exist_ok=True)
                is_taken = (self.folder / path.name).exists()
                path.replace(self.folder / (f"{new_id()}.json" if is_taken else path.name))

    def recent(self) -> list[KeptWork]:
        """The work that can be read, latest first."""
        works = [work for work in _read_all(self.folder) if isinstance(work, KeptWork)]
        return sorted(works, key=lambda work: work.changed, reverse=True)

    def unreadable(self) -> list[UnreadableWork]:
        """The files that are set aside."""
        return [work for work in _read_all(self.folder) if isinstance(work, UnreadableWork)]

    def find(self, work_id: str) -> KeptWork | UnreadableWork | None:
        """The work with this id, or None if there is no such file."""
        return _read(self.folder / f"{work_id}.json") if WORK_ID.fullmatch(work_id) else None

    def copy_inputs(self, study: Document) -> tuple[tuple[KeptFile, ...], str | None]:
        """Copy a study's uploads and project here. Returns a `KeptWork`'s `files` and `project`."""
        files: tuple[KeptFile, ...] = ()
        if study.source:
            files = tuple(self._copy_table(part) for part in study.source.parts or [study.source])
        if study.saved is None:
            return files, None
        content = dumps(study.saved).encode()
        digest = hashlib.sha256(content).hexdigest()
        self._write_copy(digest, content)
        return files, digest

    def has_copies(self, work: KeptWork) -> bool:
        """Whether the copies that it needs are still there, and whole."""
        return all(map(self._is_whole, work.copies))

    def save(self, work: KeptWork) -> KeptWork:
        """Write the work's file. Returns the work with the time of this change."""
        work = work.model_copy(update={"changed": datetime.now(UTC)})
        self._write(self.folder / f"{work.id}.json", work.model_dump_json().encode())
        return work

    def study(self, work: KeptWork) -> Document:
        """The work as a study. A table that has changed on disk since gives its present rows."""
        if not (self.has_copies(work) and (work.files or work.project)):
            raise UserError(
                f"The kept copy of {work.data.name} is damaged or gone. Upload the "
                f"{'file' if work.files else 'project'} again, and this work comes back."
            )
        saved = loads((self.folder / work.project).read_bytes()) if work.project else None
        sources = [self._source(file) for file in work.files]
        if saved and not sources:
            return OpenProject(saved, work.settings)
        source = sources[0].with_test(sources[1]) if len(sources) > 1 else sources[0]
        is_unchanged = source.digest == work.data.digest
        return Study(source, work.settings, saved if is_unchanged else None)

    def forget(self, work: KeptWork | UnreadableWork) -> None:
        """Delete the work's file, and the copies that no other work needs."""
        (self.folder / f"{work.id}.json").unlink(missing_ok=True)
        still_needed = {name for other in _read_all(self.folder) for name in other.copies}
        for name in work.copies - still_needed:
            (self.folder / name).unlink(missing_ok=True)

    def _copy_table(self, source: Source) -> KeptFile:
        if isinstance(source.content, bytes):
            self._write_copy(source.digest, source.content)
        path = source.content if isinstance(source.content, Path) and not source.example else None
        return KeptFile(name=source.name, digest=source.digest, example=source.example, path=path)

    def _source(self, file: KeptFile) -> Source:
        if file.example in EXAMPLES:
            return EXAMPLES[file.example].source()
        if file.path:
            return Source.from_path(file.path)
        return Source.from_bytes(file.name, (self.folder / file.digest).read_bytes())

    def _is_whole(self, digest: str) -> bool:
        """Whether the copy of this name is here, with the content that its name stands for."""
        try:
            with (self.folder / digest).open("rb") as file:
                return file_digest(file) == digest
        except OSError:
            return False

    def _write_copy(self, digest: str, content: bytes) -> None:
        if self._is_whole(digest):
            return
        if not (self.folder / digest).exists() and self._used_bytes() + len(content) > MAX_BYTES:
            raise UserError(
                f"Kept tables may take {file_size(MAX_BYTES)}, and there is no room for this one. "
                "Forget some work on the Start page."
            )
        self._write(self.folder / digest, content)

    def _used_bytes(self) -> int:
        """The size of the copies that share this store's room."""
        return sum(
            file.stat().st_size
            for file in work_folder().glob("*/*")
            if DIGEST.fullmatch(file.name)
            and (file.parent.name == OWNER) == (self.folder.name == OWNER)
        )

    def _write(self, path: Path, content: bytes) -> None:
        try:
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make {self.folder.parent}: {error.strerror}.") from error
        write_atomically(path, content, private=True)


def _read(path: Path) -> KeptWork | UnreadableWork | None:
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return UnreadableWork(path, f"It cannot be read: {error.strerror}. Check the file.")
    try:
        return _parse(content, path.stem)
    except NewerVersionError as error:
        problem = f"It was kept by a newer Treelens ({error}). Upgrade Treelens to open it."
    except (ValueError, RecursionError) as error:
        fault = first_fault(error) if isinstance(error, ValidationError) else "not a JSON object"
        problem = f"It is damaged ({fault}). Mend the file, or open a saved project."
    return UnreadableWork(path, problem, frozenset(DIGEST.findall(content.decode("latin-1"))))


def _parse(content: bytes, work_id: str) -> KeptWork:
    """The file's name gives the id, so that a renamed file is never taken for another."""
    fields = json.loads(content)
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    fields = _UNVERSIONED | fields | {"id": work_id}
    migrate(fields)
    return KeptWork.model_validate(fields)


def _read_all(folder: Path) -> list[KeptWork | UnreadableWork]:
    return [work for path in sorted(folder.glob("*.json")) if (work := _read(path))]
