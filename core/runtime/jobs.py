"""Long computations, run off the page's thread, cancellable, and taking fair turns.

A job starts at once, so quick work never waits. One that outlasts a slice must hold one of a
few turns to pass a `checkpoint`, and goes to the back of the line after each further slice.
"""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Condition, Lock, Thread
from typing import Generic, TypeVar

from ..errors import OverLimit
from .limits import MB, is_public, limits
from .threads import CORES, observer, on_idle

T = TypeVar("T")

SLICE_SECONDS = 0.3
UNWATCHED_SECONDS = 10.0
"""A job that nobody has asked after for this long has lost its visitor."""


class Cancelled(BaseException):
    """Ends a job from within. Like KeyboardInterrupt, it passes `except Exception`."""


class Turns:
    """A first-come, first-served line whose first few members may run."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._line: deque[object] = deque()
        self._moved = Condition()

    def wait(self, member: object, check: Callable[[], None]) -> None:
        """Go to the back of the line, and return on reaching its front."""
        with self._moved:
            self.leave(member)
            self._line.append(member)
            while self._line.index(member) >= self._at_once:
                self._moved.wait(0.1)
                check()

    def leave(self, member: object) -> None:
        with self._moved:
            if member in self._line:
                self._line.remove(member)
                self._moved.notify_all()


# A public server keeps a core for the pages themselves.
_TURNS = Turns(max(1, CORES - 1) if is_public() else max(2, CORES))


class _Room:
    """The working memory that running steps have reserved."""

    taken = 0
    changed = Condition()


_reserved: ContextVar[bool] = ContextVar("reserved", default=False)


@contextmanager
def reserving(n_bytes: float) -> Iterator[None]:
    """Run a step that needs about this much memory, once the server has it to spare.

    A step within another is taken to be part of that one's estimate.
    """
    room = limits().working_bytes
    if room is None or _reserved.get():
        yield
        return
    if (needed := int(n_bytes)) > room:
        raise OverLimit(
            f"This needs about {needed // MB:,} MB of memory, and this server allows "
            f"{room // MB:,}. Use fewer rows or columns, or run Treelens on your own machine."
        )
    while True:
        with _Room.changed:
            if _Room.changed.wait_for(lambda: _Room.taken + needed <= room, 0.05):
                _Room.taken += needed
                break
        if idle := on_idle.get():
            idle()
    token = _reserved.set(True)
    try:
        yield
    finally:
        _reserved.reset(token)
        with _Room.changed:
            _Room.taken -= needed
            _Room.changed.notify_all()


class Job(Generic[T]):
    def __init__(self, key: Hashable, function: Callable[[], T], turns: Turns = _TURNS) -> None:
        self.key = key
        self.done = 0.0
        self.waiting = False
        self.future: Future[T] = Future()
        self._turns = turns
        self._cancelled = False
        self._seconds = 0.0
        self._slice_start = self._watched = time.monotonic()
        self._lock = Lock()
        Thread(target=self._run, args=(function,), name="treelens-job", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def finished(self, timeout: float) -> bool:
        """Wait a little for the job, which also tells it that it is still wanted."""
        self._watched = time.monotonic()
        try:
            self.future.exception(timeout)
        except TimeoutError:
            return False
        return True

    def excuse(self) -> None:
        """Do not count the time since the last turn began: it was not spent on the job's work."""
        self._slice_start = time.monotonic()

    def _run(self, function: Callable[[], T]) -> None:
        observer.set(self._checkpoint)
        on_idle.set(self._idle)
        try:
            self.future.set_result(function())
        except BaseException as error:
            self.future.set_exception(error)
        finally:
            self._turns.leave(self)

    def _check_wanted(self) -> None:
        if time.monotonic() - self._watched > UNWATCHED_SECONDS:
            self.cancel()
        if self._cancelled:
            raise Cancelled

    def _idle(self) -> None:
        with self._lock:
            self._check_wanted()
            self._turns.leave(self)
            self.excuse()

    def _checkpoint(self, done: float | None) -> None:
        if done is not None:
            self.done = min(1.0, max(0.0, done))
        with self._lock:
            self._check_wanted()
            elapsed = time.monotonic() - self._slice_start
            if elapsed < SLICE_SECONDS:
                return
            self._seconds += elapsed
            allowed = limits().job_seconds
            if allowed is not None and self._seconds > allowed:
                raise OverLimit(
                    f"This needs more than the {allowed:g} seconds that this server allows. "
                    "Use fewer rows or a smaller tree, or run Treelens on your own machine."
                )
            self.waiting = True
            self._turns.wait(self, self._check_wanted)
            self.waiting = False
            self._slice_start = time.monotonic()
