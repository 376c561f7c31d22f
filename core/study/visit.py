"""One browser tab's work, and how it is found again.

The browser holds a random key, and the tab's address names a piece of work. Together they find it:
in memory while the visit lasts, and after that on disk. A public server has no disk, so there the
browser also holds the settings, until the same file is uploaded again.
"""

import base64
import re
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Literal
from weakref import WeakValueDictionary

from ..data.source import Source
from ..errors import UserError
from ..runtime.limits import is_public, limits
from ..settings import Settings
from . import link
from .autosave import Shelf, Work, new_id
from .results import Wait
from .study import Study
from .workspace import Workspace

KEY = re.compile(r"[\w-]{43}")
LONGEST_COOKIE = 3_600
"""Browsers take 4,096 bytes with the name, and proxies about that for all the headers."""

Keeping = Literal["untouched", "disk", "failed", "browser", "visit", "nowhere"]

_visits: WeakValueDictionary[tuple[str, str], "Visit"] = WeakValueDictionary()
_own: Study | None = None


def start_on(study: Study) -> None:
    """Have every new tab open on this table. They share its results, so it is read only once."""
    global _own
    _own = study


class Visit:
    def __init__(
        self, params: Mapping[str, str], wait: Wait, key: str = "", remembered: str = ""
    ) -> None:
        self.key = key if KEY.fullmatch(key) else None
        self.shelf = Shelf(self.key) if self.key and not is_public() else None
        self.id = new_id()
        self.failure: UserError | None = None
        """Why the latest change could not be kept."""
        self.remembered = remembered
        """What the browser should hold: the settings of its latest tables, newest first."""
        self.is_lost = False
        """Whether the address named work that is no longer here."""
        self.is_directed = link.is_link(params) or "work" in params or _own is not None
        """Whether the visitor came for a particular table."""
        self.lesson = params.get("lesson")
        """The example whose lesson is under way."""
        self._work: Work | None = None
        self._kept: tuple[int, str, Settings] | None = None
        self.workspace = Workspace(link.from_params({}), wait, self._recall)
        self._arrive(params)

    def settle(self) -> bool:
        """Carry out the workspace's requests and keep the outcome. Says if there were any."""
        settled, workspace = self.workspace.settle(), self.workspace
        self.is_lost &= not (settled and workspace.refusal is None)
        now = (workspace.turn, workspace.study.data.digest, workspace.study.settings)
        if self._kept != now:
            if self._kept is None or self._kept[0] != workspace.turn:
                self._identify()
            self._keep()
            self._kept = now
        if self.key:
            _visits[self.key, self.id] = self
        return settled

    @property
    def params(self) -> dict[str, str]:
        """The address's query: a link where that tells all, and otherwise the work's name."""
        study = self.workspace.study
        params = link.to_params(study) | ({} if link.carries(study) else {"work": self.id})
        if self.lesson and self.lesson == study.data.example:
            params["lesson"] = self.lesson
        return params

    @property
    def keeping(self) -> Keeping:
        study = self.workspace.study
        if self.workspace.is_untouched:
            return "untouched"
        if self.shelf:
            return "disk" if self.workspace.kept else "failed"
        if not self.key:
            return "nowhere"
        return "browser" if study.source and self._recall(study.source) else "visit"

    def resume(self, work: Work) -> None:
        assert self.shelf
        self.workspace.resume(partial(self.shelf.study, work), work.sheets, work.data.digest)

    def forget(self, work: Work) -> None:
        assert self.shelf
        self.shelf.forget(work)
        if work.id == self.id:
            self.workspace.resume(lambda: link.from_params({}))

    def _arrive(self, params: Mapping[str, str]) -> None:
        named = params.get("work", "")
        if earlier := _visits.get((self.key or "", named)):
            self.workspace.carry_on(earlier.workspace)
            self.id, self._work, self._kept = earlier.id, earlier._work, earlier._kept
        elif work := self.shelf and self.shelf.find(named):
            self.resume(work)
        elif named:
            self.is_lost = True
        elif _own and not is_public() and "example" not in params:
            self.workspace.open(_own)
        elif self.shelf and not link.is_link(params) and (recent := self.shelf.recent()):
            self.resume(recent[0])
        else:
            self.workspace.resume(lambda: link.from_params(params))

    def _identify(self) -> None:
        """Work that is already kept, as it stands, goes on under its own name."""
        study, before = self.workspace.study, self._work
        same = (
            work
            for work in (self.shelf.recent() if self.shelf else ())
            if (work.data, work.settings, bool(work.files))
            == (study.data, study.settings, bool(study.source))
        )
        is_another_sheet = before and before.data == study.data and self.workspace.sheets
        self._work = next(same, before if is_another_sheet else None)
        _visits.pop((self.key or "", self.id), None)
        self.id = self._work.id if self._work else new_id()

    def _keep(self) -> None:
        workspace, study = self.workspace, self.workspace.study
        self.failure = None
        if self.shelf is None:
            if study.source and not link.carries(study):
                self.remembered = _remembering(self.remembered, study.source, study.settings)
        elif self._work or not workspace.is_untouched:
            try:
                self._work = self._put(self.shelf, study)
            except UserError as error:
                self.failure = error.with_traceback(None)
            workspace.kept = self.failure is None

    def _put(self, shelf: Shelf, study: Study) -> Work:
        work = self._work
        if work and (there := shelf.find(work.id)) and there.changed != work.changed:
            self.id = new_id()  # Another tab has gone on from it. Both are kept.
        if work and work.data == study.data and shelf.has(work):
            files, project = work.files, work.project
        else:
            hold = partial(shelf.hold, study)
            files, project = study.wait("Keeping the table", "keeping", study.identity, hold)
        return shelf.put(
            Work(
                id=self.id,
                changed=datetime.now(UTC),
                data=study.data,
                settings=study.settings,
                sheets=self.workspace.sheets,
                files=files,
                project=project,
            )
        )

    def _recall(self, source: Source) -> Settings | None:
        """The settings that this browser last had for a table."""
        if self.shelf:
            same = (work for work in self.shelf.recent() if work.data.digest == source.digest)
            return next((work.settings for work in same if work.files), None)
        return _unpacked(self.remembered, source)


def _remembering(cookie: str, source: Source, settings: Settings) -> str:
    """A cookie with these settings first, then as many earlier tables' as there is room for."""
    packed = zlib.compress(settings.model_dump_json(exclude_defaults=True).encode(), 9)
    own = _label(source) + base64.urlsafe_b64encode(packed).decode().rstrip("=")
    entries = [own, *(e for e in cookie.split(".") if e and not e.startswith(_label(source)))]
    entries = entries[len(own) > LONGEST_COOKIE :]
    while len(".".join(entries)) > LONGEST_COOKIE:
        entries.pop()
    return ".".join(entries)


def _unpacked(cookie: str, source: Source) -> Settings | None:
    for entry in cookie.split("."):
        if entry.startswith(_label(source)):
            try:
                packed = base64.urlsafe_b64decode(entry.removeprefix(_label(source)) + "==")
                text = zlib.decompressobj().decompress(packed, limits().file_bytes // 100)
                return Settings.model_validate_json(text)
            except (ValueError, zlib.error):
                return None
    return None


def _label(source: Source) -> str:
    return source.digest[:16]
