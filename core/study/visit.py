"""One browser tab's work, and how it is found again.

The browser holds a random key, and the tab's address names a piece of work. Together they find it:
in memory while the visit lasts, and after that on disk. A public server has no disk, so there the
browser also holds the settings, until the same file is uploaded again.

The server's owner finds the same work in every browser, and alone sees the table that the server
was started on.
"""

import base64
import re
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

from ..data.source import Source
from ..errors import UserError
from ..runtime.limits import is_public, limits
from ..settings import Settings
from . import link
from .autosave import OWNER, KeptWork, UnreadableWork, WorkStore, new_id
from .document import Document
from .opening import Recalled
from .results import Wait
from .saved_encoding import text_encoding
from .workspace import Workspace

BROWSER_KEY = re.compile(r"[\w-]{43}")
MAX_COOKIE_BYTES = 3_600
"""Browsers take 4,096 bytes with the name, and proxies about that for all the headers."""

STAY = "stay"
"""In the Start page's own address, which names the work but does not lead on to the Data page."""

Storage = Literal["untouched", "disk", "failed", "removed", "browser", "visit", "nowhere"]

_visits: WeakValueDictionary[tuple[str, str], "Visit"] = WeakValueDictionary()
_start_study: Document | None = None


class _Snapshot(NamedTuple):
    """What tells one state of the work from another."""

    origin: tuple[int, bool]
    """The table's number, and whether it has its last settings. Another origin is other work."""
    digest: str
    settings: Settings


def start_on(study: Document) -> None:
    """Have the owner's new tabs open on this table. They share its results, so it is read once."""
    global _start_study
    _start_study = study


class Visit:
    """A tab's workspace, opened from its address's query `params` and the browser's two cookies."""

    def __init__(
        self,
        params: Mapping[str, str],
        wait: Wait,
        key: str = "",
        settings_cookie: str = "",
        *,
        is_owner: bool = False,
    ) -> None:
        self.key = key if BROWSER_KEY.fullmatch(key) else None
        self.is_owner = is_owner and not is_public()
        self._holder = OWNER if self.is_owner else self.key
        """Whose work this tab can reach."""
        self.store = WorkStore(self._holder) if self._holder and not is_public() else None
        if self.store and self.is_owner and self.key:
            self.store.take_over(WorkStore(self.key))
        self._start_study = _start_study if self.is_owner else None
        self.id = new_id()
        self.save_error: UserError | None = None
        """Why the latest change could not be kept."""
        self.settings_cookie = settings_cookie
        """What the browser should hold: the settings of its latest tables, newest first."""
        self.unreadable = self.store.unreadable() if self.store else []
        """The kept files that are set aside, which the visitor is told of."""
        self.is_work_missing = False
        """Whether the address named work that is no longer here, or that cannot be read."""
        self._requested_id = params.get("work", "")
        names_a_table = link.is_link(params) or "work" in params or bool(self._start_study)
        self.has_destination = names_a_table and STAY not in params
        """Whether the visitor came for a particular table."""
        self.lesson = params.get("lesson")
        """The example whose lesson is under way."""
        self._work: KeptWork | None = None
        self._autosaved: _Snapshot | None = None
        self._is_as_linked = False
        """Whether it is a link's example with no change since, which is nobody's work to keep."""
        self.workspace = Workspace(link.from_params({}), wait, self._last_settings)
        self._open_requested(params)

    def apply_requests(self) -> bool:
        """Carry out the workspace's requests and keep the outcome. Says if there were any."""
        if self._autosaved:
            self._check_kept()
        # A change is kept before a later request can replace the table that it belongs to.
        applied = self.workspace.apply_requests(after_each=self._keep)
        if applied and self.workspace.refusal is None:
            self.is_work_missing = False
        self._keep()
        if self._holder:
            _visits[self._holder, self.id] = self
        return applied

    @property
    def params(self) -> dict[str, str]:
        """The address's query: a link if one can reproduce the work, and otherwise its id."""
        study = self.workspace.study
        params = link.to_params(study)
        if not link.carries(study):
            params["work"] = self.id
        if self.lesson and self.lesson == study.data.example:
            params["lesson"] = self.lesson
        return params

    @property
    def is_guest(self) -> bool:
        """Whether the server has an owner, and this visitor has not shown their token."""
        return not (self.is_owner or is_public())

    @property
    def is_work_unreadable(self) -> bool:
        """Whether the work that is missing is among the files that are set aside."""
        return self.is_work_missing and any(w.id == self._requested_id for w in self.unreadable)

    @property
    def storage(self) -> Storage:
        """Where the current work is kept."""
        study = self.workspace.study
        if self.workspace.is_untouched or self._is_as_linked:
            return "untouched"
        if self.store:
            if self.save_error:
                return "failed"
            return "disk" if self.workspace.is_autosaved else "removed"
        if not self.key:
            return "nowhere"
        held = study.source and _recalled_from_cookie(self.settings_cookie, study.source)
        return "browser" if held and held.settings == study.settings else "visit"

    def resume(self, work: KeptWork) -> None:
        """Request that a piece of kept work be opened."""
        assert self.store
        self.workspace.resume(partial(self.store.study, work), work)

    def forget(self, work: KeptWork | UnreadableWork) -> None:
        """Delete kept work. If it is the current work, the default example takes its place."""
        assert self.store
        self.store.forget(work)
        self.unreadable = self.store.unreadable()
        if work.id == self.id:
            self._work, self.save_error = None, None
            self.workspace.resume(lambda: link.from_params({}))

    def _open_requested(self, params: Mapping[str, str]) -> None:
        if earlier := _visits.get((self._holder or "", self._requested_id)):
            self.workspace.continue_from(earlier.workspace)
            self.id, self._work, self._autosaved = earlier.id, earlier._work, earlier._autosaved
        elif self.store and isinstance(work := self.store.find(self._requested_id), KeptWork):
            self.resume(work)
        elif self._requested_id:
            self.is_work_missing = True
        elif self._start_study and "example" not in params:
            self.workspace.open(self._start_study)
        elif self.store and not link.is_link(params) and (recent := self.store.recent()):
            self.resume(recent[0])
        else:
            self.workspace.resume(lambda: link.from_params(params))
            self._is_as_linked = True

    def _keep(self) -> None:
        """Keep the work, if it has changed."""
        workspace = self.workspace
        origin = workspace.table_number, workspace.is_recalled
        now = _Snapshot(origin, workspace.study.data.digest, workspace.study.settings)
        if self._autosaved != now:
            self._is_as_linked &= self._autosaved is None
            if self._autosaved is None or self._autosaved.origin != origin:
                self._choose_id()
            self._autosave()
            self._autosaved = now

    def _check_kept(self) -> None:
        """Keep the work again after a failure or damage, and notice if its file is gone."""
        self._keep()
        if self.save_error:
            self._autosave()
        elif self.store and self._work:
            on_disk = self.store.find(self.id)
            if on_disk is None:
                self.workspace.is_autosaved = False
            elif isinstance(on_disk, UnreadableWork) or not self.store.has_copies(self._work):
                self._autosave()

    def _choose_id(self) -> None:
        """Work that is already kept, as it stands, goes on under its own id."""
        study, sheets, before = self.workspace.study, self.workspace.sheets, self._work
        same = (
            work
            for work in (self.store.recent() if self.store else ())
            if (work.data, work.settings, work.sheets, bool(work.files))
            == (study.data, study.settings, sheets, bool(study.source))
        )
        is_another_sheet = before and before.data == study.data and _was_left(before, sheets)
        self._work = next(same, before if is_another_sheet else None)
        self._is_as_linked &= self._work is None and link.carries(study)
        _visits.pop((self._holder or "", self.id), None)
        self.id = self._work.id if self._work else new_id()

    def _autosave(self) -> None:
        workspace, study = self.workspace, self.workspace.study
        self.save_error = None
        if self._is_as_linked:
            workspace.is_autosaved = True
        elif self.store is None:
            if study.source and not (link.carries(study) or workspace.is_fresh_start):
                last = Recalled(study.settings, workspace.sheets)
                self.settings_cookie = _cookie_with(self.settings_cookie, study.source, last)
        elif self._work or not workspace.is_untouched:
            try:
                self._work = self._save(self.store, study)
            except UserError as error:
                self.save_error = error.with_traceback(None)
            workspace.is_autosaved = self.save_error is None

    def _save(self, store: WorkStore, study: Document) -> KeptWork:
        work = self._work
        on_disk = store.find(self.id)
        if isinstance(on_disk, UnreadableWork):
            self.id = new_id()
            self.unreadable = store.unreadable()
        elif work and on_disk and on_disk.changed != work.changed:
            self.id = new_id()  # Another tab has gone on from it. Both are kept.
        if work and work.data == study.data and store.has_copies(work):
            files, project = work.files, work.project
        else:
            copy = partial(store.copy_inputs, study)
            files, project = study.wait("Keeping the table", "autosave", study.identity, copy)
        return store.save(
            KeptWork(
                id=self.id,
                changed=datetime.now(UTC),
                data=study.data,
                settings=study.settings,
                sheets=self.workspace.sheets,
                files=files,
                project=project,
                text_encoding=text_encoding(study),
            )
        )

    def _last_settings(self, source: Source) -> Recalled | None:
        """The settings that this visitor last gave a table, if any."""
        if self.store:
            found = [
                Recalled(work.settings, work.sheets)
                for work in self.store.recent()
                if work.files and work.data.digest == source.digest
            ]
        else:
            held = _recalled_from_cookie(self.settings_cookie, source)
            found = [held] if held else []
        return next((last for last in found if last != Recalled(Settings(), {})), None)


def _was_left(work: KeptWork, sheets: Mapping[str, Settings]) -> bool:
    """Whether `sheets` holds all of this work, as it does after a move to another sheet."""
    return any(
        sheets == work.sheets | {name: work.settings.set({"reading.sheet": name})}
        for name in sheets
        if work.settings.reading.sheet in (None, name)
    )


def _cookie_with(cookie: str, source: Source, last: Recalled) -> str:
    """A cookie with these settings first, then as many other sheets' and tables' as fit."""
    prefix = _cookie_prefix(source)
    others = [each for name, each in last.sheets.items() if name != last.settings.reading.sheet]
    entries = [prefix + _packed(settings) for settings in (last.settings, *others)]
    entries += [entry for entry in cookie.split(".") if entry and not entry.startswith(prefix)]
    if len(entries[0]) > MAX_COOKIE_BYTES:
        return cookie
    while len(".".join(entries)) > MAX_COOKIE_BYTES:
        entries.pop()
    return ".".join(entries)


def _recalled_from_cookie(cookie: str, source: Source) -> Recalled | None:
    prefix = _cookie_prefix(source)
    entries = [entry for entry in cookie[:MAX_COOKIE_BYTES].split(".") if entry.startswith(prefix)]
    try:
        settings, *others = (_unpacked(entry.removeprefix(prefix)) for entry in entries)
    except (ValueError, zlib.error):  # There is no entry, or a damaged one.
        return None
    return Recalled(settings, {other.reading.sheet or "": other for other in others})


def _packed(settings: Settings) -> str:
    packed = zlib.compress(settings.model_dump_json(exclude_defaults=True).encode(), 9)
    return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def _unpacked(text: str) -> Settings:
    packed = base64.urlsafe_b64decode(text + "==")
    content = zlib.decompressobj().decompress(packed, limits().file_bytes // 100)
    return Settings.model_validate_json(content)


def _cookie_prefix(source: Source) -> str:
    return source.digest[:16]
