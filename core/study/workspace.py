"""The study in hand, and the one way to change it.

A change is first only requested, which is instant and can be done from a widget's callback.
`settle` then tries each request in turn. One that gives a study which can be prepared is committed,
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
from . import update_settings
from .document import Document, OpenProject, require_table
from .opening import Offer, can_prepare, offer_project, offer_table
from .project import Project
from .results import Wait, run_directly
from .study import Study

Revision = Changes | Callable[[Document], Changes | Settings]
"""The changes themselves, or a way to work them out from the study as it will then be."""
Recall = Callable[[Source], Settings | None]
"""Gives the settings that a table had when it was last in hand."""
Commit = Callable[[], None]

MOST_STEPS = 200
_NONE: Changes = {}
RECALLED = "Your last settings and edits for this table are back. To start afresh, press Undo."
QUICK_TREE = {"growth.max_depth": 4, "folds": 3}


class Step(NamedTuple):
    settings: Settings
    label: str
    """The change that lies between these settings and the next towards the present."""
    source: Source | None


@dataclass(frozen=True)
class Refusal:
    error: UserError
    tried: Study | None = None
    """A table that could not be read or prepared like this. Another reading may still work."""
    is_new: bool = False
    """Whether that is another table than the one in hand."""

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
    """The settings that it gives plain values. A later request for the same ones displaces it."""


class Workspace:
    def __init__(
        self, study: Document, wait: Wait = run_directly, recall: Recall = lambda _: None
    ) -> None:
        self._wait, self._recall = wait, recall
        self._requests: deque[_Request] = deque()
        self._lock = Lock()
        self.study: Document = replace(study, wait=wait)
        self.past: list[Step] = []
        self.future: list[Step] = []
        self.sheets: dict[str, Settings] = {}
        """The settings of the workbook's other sheets, as they were left."""
        self.view: dict[str, Any] = {}
        """What the pages remember about this table, such as the selected node."""
        self.turn = 0
        """Counts the tables that have been in hand."""
        self.refusal: Refusal | None = None
        self.offer: Offer | None = None
        self.notice: str | None = None
        self.kept = False
        """Whether the work will still be there after another table has replaced it."""
        self._downloaded: Settings | None = None
        self._sliding: frozenset[str] = frozenset()

    def change(self, revision: Revision, label: str = "") -> None:
        """`label` names the change for the Undo button."""
        names = frozenset(() if callable(revision) else revision)
        self._ask(_Request(partial(self._change, revision, label, names), names))

    def reread(self, reading: ReadOptions) -> None:
        """Read the table another way. Another sheet is another table, with settings of its own."""
        self._ask(_Request(partial(self._reread, reading)))

    def open(self, study: Document, reading: ReadOptions | None = None) -> None:
        """Go over to another table, read with other options than its own if they are given."""
        self._ask(_Request(partial(self._open, replace(study, wait=self._wait), reading)))

    def resume(
        self, kept: Callable[[], Document], sheets: Mapping[str, Settings] = {}, digest: str = ""
    ) -> None:
        """Go back to work as it was left, when its table had that digest."""

        def attempt() -> Commit:
            study = kept()
            changed = f"{study.data.name} has changed since. This is the tree of its present rows."
            return self._replace(
                study, sheets, changed if digest not in ("", study.data.digest) else None
            )

        self._ask(_Request(attempt))

    def carry_on(self, earlier: "Workspace") -> None:
        """Take up another's work and history, as after a reload. The other is left as it is."""
        self.study, self.turn, self.kept = earlier.study, earlier.turn, earlier.kept
        self.past, self.future = list(earlier.past), list(earlier.future)
        self.sheets, self.view = earlier.sheets, dict(earlier.view)
        self._downloaded = earlier._downloaded

    def test_on(self, test: Source | None) -> None:
        """Take the test rows from a file of their own, or with None from the table again."""

        def attempt() -> Commit:
            study = require_table(self.study)
            study = replace(study, source=study.source.with_test(test))
            _checked(study)
            label = f"Test on {test.name}" if test else "Test on the table's own rows"
            return partial(self._advance, study, label)

        self._ask(_Request(attempt))

    def open_project(self, project: Project) -> None:
        self._ask(_Request(lambda: self._offer(offer_project(self.study, project))))

    def retry(self, reading: ReadOptions | None = None, changes: Changes = _NONE) -> None:
        """Try the table that was refused again, read another way or with other settings."""
        if not (self.refusal and (tried := self.refusal.tried)):
            return
        reading = reading or tried.settings.reading
        if self.refusal.is_new:
            self.open(tried.set(changes), reading)
        else:
            self._ask(_Request(partial(self._reread, reading, changes)))

    def accept(self, label: str) -> None:
        """Take one of the offer's choices."""
        if self.offer and label in self.offer.choices:
            self._ask(_Request(partial(self._choose, self.offer, label)))

    def undo(self, until: Callable[[Document], bool] = lambda _: True) -> None:
        """Take back one change, or as many as it takes to reach a study that passes a test."""
        self._ask(_Request(lambda: self._travel(self.past, self.future, until)))

    def redo(self) -> None:
        self._ask(_Request(lambda: self._travel(self.future, self.past, lambda _: True)))

    def refuse(self, error: UserError) -> None:
        """Report a request that failed before it could be made."""
        self._ask(_Request(lambda: self._refused(Refusal(error))))

    def dismiss(self) -> None:
        self.refusal = self.offer = self.notice = None

    def settle(self) -> bool:
        """Carry out the requests, and say if there were any. It may be interrupted and resumed."""
        settled = False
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
            settled |= self._finish(request, commit)
        return settled

    def downloaded(self, study: Document) -> None:
        """Note that a project file of this study has reached the user."""
        if study.identity == self.study.identity:
            self._downloaded = study.settings

    @property
    def is_downloaded(self) -> bool:
        return self.study.settings == self._downloaded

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

    def would_lose_work(self, offer: Offer) -> bool:
        carried_on = all(
            (new.data, new.settings) == (self.study.data, self.study.settings)
            for new in offer.choices.values()
        )
        return not (carried_on or self.kept or self.is_saved or self.is_untouched)

    def _ask(self, request: _Request) -> None:
        with self._lock:
            if request.names and self._requests and self._requests[-1].names == request.names:
                self._requests.pop()
            self._requests.append(request)

    def _finish(self, request: _Request, commit: Commit) -> bool:
        with self._lock:
            # A superseded run of the page may have been trying the same request.
            if is_next := bool(self._requests) and self._requests[0] is request:
                self._requests.popleft()
                self.dismiss()
                commit()
            return is_next

    def _change(self, revision: Revision, label: str, names: frozenset[str]) -> Commit:
        revised = revision(self.study) if callable(revision) else revision
        settings = revised if isinstance(revised, Settings) else self.study.settings.set(revised)
        if isinstance(self.study, Study):
            settings = update_settings.keep_size(self.study, settings)
        study = _checked(self.study.with_settings(settings))
        return partial(self._advance, study, label, frozenset() if label else names)

    def _advance(self, study: Document, label: str, names: frozenset[str] = frozenset()) -> None:
        before, self.study = self.study, study
        reworded = update_settings.with_latest_text(before.settings, study.settings)
        if (reworded, before.source) == (study.settings, study.source):
            return
        if not (names and names == self._sliding):  # One drag of a slider is one step.
            self.past[:] = [*self.past[-MOST_STEPS:], Step(before.settings, label, before.source)]
        self.future.clear()
        self._sliding = names

    def _travel(
        self, source: list[Step], sink: list[Step], until: Callable[[Document], bool]
    ) -> Commit:
        study, left, passed = self.study, list(source), list[Step]()
        while left and not (passed and until(study)):
            settings, label, table = left.pop()
            passed.append(Step(study.settings, label, study.source))
            study = study.with_settings(update_settings.with_latest_text(settings, study.settings))
            if table:
                study = replace(require_table(study), source=table)
        _checked(study)

        def commit() -> None:
            source[:], self.study, self._sliding = left, study, frozenset()
            sink.extend(passed)

        return commit

    def _reread(self, reading: ReadOptions, changes: Changes = _NONE) -> Commit:
        study = require_table(self.study)
        sheet = study.as_read().assumed.sheet
        if sheet is None or reading.sheet in (None, sheet):
            found = _read(study.set(changes), reading, is_new=False)
            if isinstance(found, Refusal):
                return self._refused(found)
            return partial(self._advance, found, "Read the table another way")
        tried = self.refusal and self.refusal.tried
        settings = self.sheets.get(
            reading.sheet or "", Settings().set({"reading.sheet": reading.sheet})
        )
        if not (tried and tried.settings.reading.sheet == reading.sheet):
            reading = settings.reading.replace(sheet=reading.sheet)
        found = _read(replace(study, settings=settings.set(changes), saved=None), reading, False)
        if isinstance(found, Refusal):
            return self._refused(found)
        return partial(
            self._take, found, self.sheets | {sheet: study.settings.set({"reading.sheet": sheet})}
        )

    def _open(self, study: Document, reading: ReadOptions | None) -> Commit:
        # A project's own table is read with the project's options.
        is_own = isinstance(self.study, OpenProject) and study.data.digest == self.study.data.digest
        if isinstance(study, Study) and not is_own:
            if reading is None and (recalled := self._recalled(study)):
                return self._offer(Offer({"Replace it": recalled}, recalled=True))
            found = _read(study, reading or study.settings.reading, is_new=True)
            if isinstance(found, Refusal):
                return self._refused(found)
            study = found
        return self._offer(offer_table(self.study, study))

    def _recalled(self, study: Study) -> Study | None:
        """A table that comes without settings gets those that it last had, if they still work."""
        if study.is_example or study.saved or study.settings != Settings():
            return None
        recalled = study.with_settings(self._recall(study.source) or study.settings)
        return recalled if recalled.settings != study.settings and can_prepare(recalled) else None

    def _offer(self, offer: Offer) -> Commit:
        if offer.warning or self.would_lose_work(offer):
            return partial(setattr, self, "offer", offer)
        return self._choose(offer, *offer.choices)

    def _choose(self, offer: Offer, label: str) -> Commit:
        take = self._replace(
            offer.choices[label], notice=RECALLED if offer.recalled else offer.notice
        )

        def commit() -> None:
            take()
            if offer.recalled:
                self.past = [Step(Settings(), "Bring the last settings back", self.study.source)]

        return commit

    def _replace(
        self, study: Document, sheets: Mapping[str, Settings] = {}, notice: str | None = None
    ) -> Commit:
        study = replace(study, wait=self._wait)
        try:
            return partial(self._take, _checked(study), dict(sheets), notice)
        except OverLimit as error:
            notice = f"{error} It starts with a tree of depth {QUICK_TREE['growth.max_depth']}."
            return partial(self._take, _checked(study.set(QUICK_TREE)), {}, notice)

    def _take(
        self, study: Document, sheets: dict[str, Settings], notice: str | None = None
    ) -> None:
        self.study, self.sheets, self.notice = study, sheets, notice
        self.past, self.future, self.view = [], [], {}
        self._downloaded, self._sliding, self.kept = None, frozenset(), False
        self.turn += 1

    def _refused(self, refusal: Refusal) -> Commit:
        refusal.error.with_traceback(None)  # Its frames would keep the table's cells alive.
        return partial(setattr, self, "refusal", refusal)


def _checked(study: Document) -> Document:
    """Only a public server refuses to grow a tree, so only there is it grown before the commit."""
    (study.prepared if isinstance(study, Study) and not is_public() else study.model)()
    return study


def _read(study: Study, reading: ReadOptions, is_new: bool) -> Study | Refusal:
    tried = study.set({"reading": reading})
    try:
        tried = study.with_settings(
            update_settings.with_reading(
                study.settings, reading, lambda way: study.set({"reading": way}).as_read()
            )
        )
        tried.prepared()
    except UserError as error:
        return Refusal(error, tried, is_new)
    return tried
