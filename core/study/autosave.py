"""Work kept on disk as it is made, for one browser.

Each browser has a folder, named after its key's digest. In it, a piece of work is one small JSON
file, beside the uploads and the projects that such files name.
"""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, ValidationError

from ..data.examples import EXAMPLES
from ..data.source import Source
from ..errors import UserError
from ..runtime.files import write_whole
from ..runtime.limits import MB
from ..settings import Settings
from ..types import Frozen
from .project import SavedData, dumps, loads
from .study import Study

FOLDER_VARIABLE = "TREELENS_WORK"
MOST_BYTES = 5_000 * MB
MOST_WORKS = 50
"""Past either limit, the work that was changed longest ago goes."""
WORK_ID = re.compile(r"[0-9a-f]{12}")


def work_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_path("treelens", False) / "work")


def new_id() -> str:
    return secrets.token_hex(6)


class KeptFile(Frozen):
    """How to find a table again: as an example, at its own path, or else as a kept copy."""

    name: str
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    example: str | None = None
    path: Path | None = None


class Work(Frozen):
    id: str = Field(pattern=f"^{WORK_ID.pattern}$")
    changed: datetime
    data: SavedData
    settings: Settings
    sheets: dict[str, Settings] = {}
    files: tuple[KeptFile, ...] = ()
    """The table, then any file of test rows. Empty for a project that stands alone."""
    project: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """The digest of the project that it was opened from."""

    @property
    def copies(self) -> set[str]:
        own = {file.digest for file in self.files if not (file.example or file.path)}
        return own | ({self.project} if self.project else set())


class Shelf:
    def __init__(self, key: str) -> None:
        self.folder = work_folder() / hashlib.sha256(key.encode()).hexdigest()[:32]

    def recent(self) -> list[Work]:
        """The latest first."""
        return _works(self.folder)

    def find(self, work_id: str) -> Work | None:
        return _read(self.folder / f"{work_id}.json") if WORK_ID.fullmatch(work_id) else None

    def hold(self, study: Study) -> tuple[tuple[KeptFile, ...], str | None]:
        """Keep what a study is made from, and give a `Work`'s `files` and `project`."""
        files = tuple(
            map(self._hold_file, study.source.parts or [study.source] if study.source else [])
        )
        if study.saved is None:
            return files, None
        content = dumps(study.saved).encode()
        self._copy(digest := hashlib.sha256(content).hexdigest(), content)
        return files, digest

    def has(self, work: Work) -> bool:
        """Whether the copies that it names are still there."""
        return all((self.folder / name).exists() for name in work.copies)

    def put(self, work: Work) -> Work:
        work = work.model_copy(update={"changed": datetime.now(UTC)})
        is_new = not (path := self.folder / f"{work.id}.json").exists()
        self._write(path, work.model_dump_json().encode())
        if is_new:
            _make_room()
        return work

    def study(self, work: Work) -> Study:
        """A file that has changed on disk since then gives its present rows."""
        try:
            saved = loads((self.folder / work.project).read_bytes()) if work.project else None
            own, test, *_ = *map(self._source, work.files), None, None
        except OSError as error:
            raise UserError(
                f"The kept copy of {work.data.name} is gone. Upload the file again."
            ) from error
        source = own and own.with_test(test)
        changed = source and source.digest != work.data.digest
        return Study(source, work.settings, None if changed else saved)

    def forget(self, work: Work) -> None:
        _remove(self.folder, work)

    def _hold_file(self, source: Source) -> KeptFile:
        if isinstance(source.content, bytes):
            self._copy(source.digest, source.content)
        path = source.content if isinstance(source.content, Path) and not source.example else None
        return KeptFile(name=source.name, digest=source.digest, example=source.example, path=path)

    def _source(self, file: KeptFile) -> Source:
        if file.example in EXAMPLES:
            return EXAMPLES[file.example].source()
        if file.path:
            return Source.from_path(file.path)
        return Source.from_bytes(file.name, (self.folder / file.digest).read_bytes())

    def _copy(self, digest: str, content: bytes) -> None:
        if not (self.folder / digest).exists():
            self._write(self.folder / digest, content)

    def _write(self, path: Path, content: bytes) -> None:
        try:
            for folder in (self.folder.parent, self.folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make {self.folder.parent}: {error.strerror}.") from error
        write_whole(path, content, private=True)


def _read(path: Path) -> Work | None:
    with suppress(OSError, ValidationError):
        return Work.model_validate_json(path.read_bytes())
    return None


def _works(folder: Path) -> list[Work]:
    found = filter(None, map(_read, folder.glob("*.json")))
    return sorted(found, key=lambda work: work.changed, reverse=True)


def _remove(folder: Path, work: Work) -> None:
    (folder / f"{work.id}.json").unlink(missing_ok=True)
    for name in work.copies.difference(*(other.copies for other in _works(folder))):
        (folder / name).unlink(missing_ok=True)


def _make_room() -> None:
    """The limits hold for all browsers together. The newest work always stays."""
    works = [(folder, work) for folder in work_folder().iterdir() for work in _works(folder)]
    works.sort(key=lambda pair: pair[1].changed, reverse=True)
    held: set[Path] = set()
    for place, (folder, work) in enumerate(works):
        files = held | {folder / name for name in (f"{work.id}.json", *work.copies)}
        size = sum(file.stat().st_size for file in files if file.exists())
        if place and (place >= MOST_WORKS or size > MOST_BYTES):
            _remove(folder, work)
        else:
            held = files
