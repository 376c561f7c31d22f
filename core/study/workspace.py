"""The current study, and the one way to change it.

A change is first only requested, which is instant and can be done from a widget's callback.
`apply_requests` then tries each in turn. One that gives a study which can be prepared is committed,
and can be undone. Any other leaves everything as it was, and a `Refusal` says why.
"""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..data.read_options import ReadOptions
from ..data.source import Source
from ..data.table import Table
from ..errors import OverLimit, UserError
from ..runtime.limits import is_public
from ..settings import Changes, Settings, bad_value
from ..settings.examples import example_settings
from . import trees, update_settings
from .autosave import KeptWork
from .document import Document, OpenProject, require_table
from .harder import check_harder_trees
from .new_table import with_declared_weight
from .opening import Offer, Recalled, can_prepare, offer_project, offer_table
from .project import Project
from .results import Wait, run_directly
from .saved_encoding import unsaved_encoding_notice, with_saved_encoding
from .saved_year import with_saved_year
from .study import Study

Revision = Changes | Callable[[Document], Changes | Settings]
"""The changes themselves, or a way to work them out from the study as it will then be."""
LastSettings = Callable[[Source], Recalled | None]
"""Gives the settings that a table had when it was last open."""
Commit = Callable[[], None]

MAX_UNDO_STEPS = 200
_NO_CHANGES: Changes = {}
SETTINGS_RESTORED = (
    "Your last settings and edits for this table are back. To start afresh, press Undo."
)
_RECALL = "Bring the last settings back"
SMALL_TREE = {"growth.max_depth": 4, "folds": 3}


class HistoryStep(NamedTuple):
    """A state that Undo or Redo can go to."""

    settings: Settings
    label: str
    """Names the change that going there would undo or redo."""
    source: Source | None


@dataclass(frozen=True)
class Refusal:
    """Why a request was not carried out."""

    error: UserError
    tried: Study | None = None
    """A table that could not be read or prepared like this. Another reading may still work."""
    is_new: bool = False
    """Whether that is another table than the current one."""

    @property
    def message(self) -> str:
        if self.tried and self.is_new:
            return f"{self.tried.data.name} was not loaded. {self.error}"
        return f"Nothing was changed. {self.error}"

    @property
    def table(self) -> Table | None:
        """The table that was tried, if it could be read."""
        return self.tried.as_read() if self.tried and Study.as_read.ready(self.tried) else None


class _Request(NamedTuple):
    attempt: Callable[[], Commit]
    """Does all that can fail or take long, and changes nothing."""
    names: frozenset[str] = frozenset()
    """The settings that it sets to fixed values. A later request for the same ones replaces it."""


class Workspace:
    """Holds `study` and its undo history. Long steps run through `wait`."""

    def __init__(
        self,
        study: Document,
        wait: Wait = run_directly,
        last_settings: LastSettings = lambda _: None,
    ) -> None:
        self._wait, self._last_settings = wait, last_settings
        self._requests: deque[_Request] = deque()
        self._lock = Lock()
        self.study: Document = replace(study, wait=wait)
        self.undo_stack: list[HistoryStep] = []
        self.redo_stack: list[HistoryStep] = []
        self.sheets: dict[str, Settings] = {}
        """The settings of the workbook's other sheets, as they were left."""
        self.view: dict[str, Any] = {}
        """What the pages remember about this table, such as the selected node."""
        self.table_number = 0
        """Goes up each time that another table or project is opened."""
        self.refusal: Refusal | None = None
        self.offer: Offer | None = None
        self.notice: str | None = None
        self.is_autosaved = False
        """Whether the work will still be there after another table has replaced it."""
        self._downloaded_settings: Settings | None = None

    def change(self, revision: Revision, label: str = "") -> None:
        """Request a change of settings. `label` names it for the Undo button."""
        names = frozenset(() if callable(revision) else revision)
        self._enqueue(_Request(partial(self._change, revision, label), names))

    def reread(self, reading: ReadOptions) -> None:
        """Read the table another way. Another sheet is another table, with settings of its own."""
        self._enqueue(_Request(partial(self._reread, reading)))

    def open(self, study: Document, reading: ReadOptions | None = None) -> None:
        """Go over to another table, read with other options than its own if they are given."""
        self._enqueue(_Request(partial(self._open, replace(study, wait=self._wait), reading)))

    def resume(self, load: Callable[[], Document], kept: KeptWork | None = None) -> None:
        """Open the work that `load` gives, with a notice if it may not be as it was `kept`."""

        def attempt() -> Commit:
            study, notice = replace(load(), wait=self._wait), None
            if kept and kept.data.digest != study.data.digest:
                name = study.data.name
                notice = f"{name} has changed since. This is the tree of its present rows."
            elif kept and isinstance(study, Study):
                study = with_saved_year(
                    with_saved_encoding(study, kept.text_encoding), kept.changed.astimezone().year
                )
                notice = None if kept.text_encoding else unsaved_encoding_notice(study)
            return self._switch_to(study, kept.sheets if kept else {}, notice)

        self._enqueue(_Request(attempt))

    def continue_from(self, earlier: "Workspace") -> None:
        """Take up another's work and history, as after a reload. The other is left as it is."""
        self.study, self.table_number, self.is_autosaved = (
            earlier.study,
            earlier.table_number,
            earlier.is_autosaved,
        )
        self.undo_stack, self.redo_stack = list(earlier.undo_stack), list(earlier.redo_stack)
        self.sheets, self.view = earlier.sheets, dict(earlier.view)
        self._downloaded_settings = earlier._downloaded_settings

    def set_test_file(self, test: Source | None) -> None:
        """Take the test rows from a file of their own, or with None from the table again."""

        def attempt() -> Commit:
            study = require_table(self.study)
            study = replace(study, source=study.source.with_test(test))
            _validated(study)
            label = f"Test on {test.name}" if test else "Test on the table's own rows"
            return partial(self._commit_step, study, label)

        self._enqueue(_Request(attempt))

    def open_project(self, project: Project) -> None:
        """Open a project, or make an `offer` if the user has to choose how."""
        self._enqueue(_Request(lambda: self._offer(offer_project(self.study, project))))

    def retry(self, reading: ReadOptions | None = None, changes: Changes = _NO_CHANGES) -> None:
        """Try the table that was refused again, read another way or with other settings."""
        if not (self.refusal and (tried := self.refusal.tried)):
            return
        reading = reading or tried.settings.reading
        if self.refusal.is_new:
            self.open(tried.set(changes), reading)
        else:
            self._enqueue(_Request(partial(self._reread, reading, changes)))

    def accept(self, label: str) -> None:
        """Take one of the offer's choices."""
        if self.offer and label in self.offer.choices:
            self._enqueue(_Request(partial(self._choose, self.offer, label)))

    def undo(self, until: Callable[[Document], bool] = lambda _: True) -> None:
        """Take back one change, or as many as it takes to reach a study that passes a test."""
        self._enqueue(
            _Request(lambda: self._move_in_history(self.undo_stack, self.redo_stack, until))
        )

    def redo(self) -> None:
        """Make the latest undone change again."""
        self._enqueue(
            _Request(
                lambda: self._move_in_history(self.redo_stack, self.undo_stack, lambda _: True)
            )
        )

    def refuse(self, error: UserError) -> None:
        """Report a request that failed before it could be made."""
        self._enqueue(_Request(lambda: self._refused(Refusal(error))))

    def dismiss(self) -> None:
        """Clear the outcome of the latest request."""
        self.refusal = self.offer = self.notice = None

    def apply_requests(self, after_each: Callable[[], None] = lambda: None) -> bool:
        """Carry out the requests, and say if there were any. It may be interrupted and resumed."""
        applied = False
        while request := next(iter(self._requests), None):
            try:
                commit = request.attempt()
            except UserError as error:
                commit = self._refused(Refusal(error))
            except ValidationError as error:
                commit = self._refused(Refusal(bad_value(error)))
            except Exception:
                self._finish(request, lambda: None)  # Or every later page would fail with it.
                raise
            applied |= self._finish(request, commit)
            after_each()
        return applied

    def mark_downloaded(self, study: Document) -> None:
        """Note that a project file of this study has reached the user."""
        if study.identity == self.study.identity:
            self._downloaded_settings = study.settings

    @property
    def is_downloaded(self) -> bool:
        """Whether the work as it stands has been downloaded as a project."""
        return self.study.settings == self._downloaded_settings

    @property
    def is_saved(self) -> bool:
        """Whether a project file holds the work as it stands."""
        saved = self.study.saved
        return self.is_downloaded or bool(saved and saved.settings == self.study.settings)

    @property
    def is_untouched(self) -> bool:
        """Whether it is an example, as it came."""
        example = self.study.source and self.study.source.example
        return bool(example and self.study.settings == example_settings(example))

    @property
    def is_recalled(self) -> bool:
        """Whether it goes on from the table's last settings, which have not been undone."""
        return bool(self.undo_stack) and self.undo_stack[0].label == _RECALL

    @property
    def is_fresh_start(self) -> bool:
        """Whether the table's last settings have been undone, and nothing has been done since."""
        return bool(self.redo_stack) and self.redo_stack[-1].label == _RECALL

    def would_lose_work(self, offer: Offer) -> bool:
        """Whether taking the offer would replace work that is kept nowhere."""
        is_same_work = all(
            (new.data, new.settings) == (self.study.data, self.study.settings)
            for new in offer.choices.values()
        )
        return not (is_same_work or self.is_autosaved or self.is_saved or self.is_untouched)

    def _enqueue(self, request: _Request) -> None:
        with self._lock:
            if request.names and self._requests and self._requests[-1].names == request.names:
                self._requests.pop()
            self._requests.append(request)

    def _finish(self, request: _Request, commit: Commit) -> bool:
        with self._lock:
            # A superseded run of the page may have been trying the same request.
            if not self._requests or self._requests[0] is not request:
                return False
            self._requests.popleft()
            self.dismiss()
            commit()
            return True

    def _change(self, revision: Revision, label: str) -> Commit:
        revised = revision(self.study) if callable(revision) else revision
        settings = revised if isinstance(revised, Settings) else self.study.settings.set(revised)
        if isinstance(self.study, Study):
            settings = update_settings.keep_size(self.study, settings)
            trees.check_growth(self.study.with_settings(settings))
        study = _validated(self.study.with_settings(settings))
        return partial(self._commit_step, study, label)

    def _commit_step(self, study: Document, label: str) -> None:
        before, self.study = self.study, study
        if (before.settings, before.source) == (study.settings, study.source):
            return
        del self.undo_stack[:-MAX_UNDO_STEPS]
        self.undo_stack.append(HistoryStep(before.settings, label, before.source))
        self.redo_stack.clear()

    def _move_in_history(
        self,
        from_stack: list[HistoryStep],
        to_stack: list[HistoryStep],
        until: Callable[[Document], bool],
    ) -> Commit:
        """Undo or redo one step, and then more until the study passes the test."""
        study, remaining = self.study, list(from_stack)
        moved: list[HistoryStep] = []
        while remaining:
            settings, label, source = remaining.pop()
            moved.append(HistoryStep(study.settings, label, study.source))
            study = study.with_settings(settings)
            if source:
                study = replace(require_table(study), source=source)
            if not remaining or until(study):
                break
        _validated(study)

        def commit() -> None:
            self.study = study
            from_stack[:] = remaining
            to_stack.extend(moved)

        return commit

    def _reread(self, reading: ReadOptions, changes: Changes = _NO_CHANGES) -> Commit:
        study = require_table(self.study)
        sheet = study.as_read().assumed.sheet
        if sheet is None or reading.sheet in (None, sheet):
            found = _read(study.set(changes), reading, is_new=False)
            if isinstance(found, Refusal):
                return self._refused(found)
            return partial(self._commit_step, found, "Read the table another way")
        return self._switch_sheet(study, sheet, reading, changes)

    def _switch_sheet(
        self, study: Study, old_sheet: str, reading: ReadOptions, changes: Changes
    ) -> Commit:
        """The new sheet gets the settings that it was left with, unless this is a retry."""
        tried = self.refusal and self.refusal.tried
        settings = self.sheets.get(
            reading.sheet or "", Settings().set({"reading.sheet": reading.sheet})
        )
        if not (tried and tried.settings.reading.sheet == reading.sheet):
            reading = settings.reading.replace(sheet=reading.sheet)
        new = replace(study, settings=settings.set(changes), saved=None)
        found = _read(new, reading, is_new=False)
        if isinstance(found, Refusal):
            return self._refused(found)
        old_settings = study.settings.set({"reading.sheet": old_sheet})
        return partial(self._commit_new_table, found, self.sheets | {old_sheet: old_settings})

    def _open(self, study: Document, reading: ReadOptions | None) -> Commit:
        # A project's own table is read with the project's options.
        is_own = isinstance(self.study, OpenProject) and study.data.digest == self.study.data.digest
        if isinstance(study, Study) and not is_own:
            if reading is None and (offer := self._offer_last_settings(study)):
                return self._offer(offer)
            found = _read(study, reading or study.settings.reading, is_new=True)
            if isinstance(found, Refusal):
                return self._refused(found)
            study = found
        return self._offer(offer_table(self.study, study))

    def _offer_last_settings(self, study: Study) -> Offer | None:
        """A table that comes without settings gets those that it last had, if they still work."""
        if study.is_example or study.saved or study.settings != Settings():
            return None
        last = self._last_settings(study.source)
        if last and can_prepare(recalled := study.with_settings(last.settings)):
            return Offer({"Replace it": recalled}, recalled=last)
        return None

    def _offer(self, offer: Offer) -> Commit:
        if offer.warning or self.would_lose_work(offer):
            return partial(setattr, self, "offer", offer)
        return self._choose(offer, *offer.choices)

    def _choose(self, offer: Offer, label: str) -> Commit:
        study = offer.choices[label]
        if offer.recalled is None:
            return self._switch_to(study, notice=offer.notice)
        switch = self._switch_to(study, offer.recalled.sheets)
        fresh = Settings().set({"reading.sheet": study.settings.reading.sheet})

        def commit() -> None:
            switch()
            if study.settings != fresh:
                self.notice = self.notice or SETTINGS_RESTORED
                self.undo_stack = [HistoryStep(fresh, _RECALL, study.source)]

        return commit

    def _switch_to(
        self, study: Document, sheets: Mapping[str, Settings] = {}, notice: str | None = None
    ) -> Commit:
        study = replace(study, wait=self._wait)
        try:
            return partial(self._commit_new_table, _validated(study), dict(sheets), notice)
        except OverLimit as error:
            notice = f"{error} It starts with a tree of depth {SMALL_TREE['growth.max_depth']}."
            return partial(self._commit_new_table, _validated(study.set(SMALL_TREE)), {}, notice)

    def _commit_new_table(
        self, study: Document, sheets: dict[str, Settings], notice: str | None = None
    ) -> None:
        self.study, self.sheets, self.notice = study, sheets, notice
        self.undo_stack, self.redo_stack, self.view = [], [], {}
        self._downloaded_settings, self.is_autosaved = None, False
        self.table_number += 1

    def _refused(self, refusal: Refusal) -> Commit:
        refusal.error.with_traceback(None)  # Its frames would keep the table's cells alive.
        return partial(setattr, self, "refusal", refusal)


def _validated(study: Document) -> Document:
    """Only a public server finds a tree too large, so only there is it grown before the commit."""
    if isinstance(study, Study) and not is_public():
        study.prepared()
        check_harder_trees(study)
    else:
        study.model()
    return study


def _read(study: Study, reading: ReadOptions, is_new: bool) -> Study | Refusal:
    """The study with its table read another way, or why it cannot be read or prepared so."""
    tried = study.set({"reading": reading})
    try:
        tried = study.with_settings(
            update_settings.with_reading(
                study.settings, reading, lambda way: study.set({"reading": way}).as_read()
            )
        )
        if is_new and not study.saved:
            tried = with_declared_weight(tried)
        tried.prepared()
    except UserError as error:
        return Refusal(error, tried, is_new)
    return tried
