"""Long computations, run off the page's thread, cancellable, and scheduled round-robin.

A job starts at once, so quick work never waits. After each time slice, it goes to the back of the
run queue at its next `checkpoint`, and goes on once it is among the first few.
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
ABANDONED_SECONDS = 10.0
"""A job that no page has polled for this long has lost its visitor, and is cancelled."""


class Cancelled(BaseException):
    """Ends a job from within. Like KeyboardInterrupt, it passes `except Exception`."""


class RunQueue:
    """A first-come, first-served queue whose first few members may run."""

    def __init__(self, max_running: int) -> None:
        self._max_running = max_running
        self._members: deque[object] = deque()
        self._changed = Condition()

    def wait(self, member: object, check: Callable[[], None]) -> None:
        """Go to the back, and return on reaching the front. `check` may raise to end the wait."""
        with self._changed:
            self.leave(member)
            self._members.append(member)
            while self._members.index(member) >= self._max_running:
                self._changed.wait(0.1)
                check()

    def leave(self, member: object) -> None:
        """Give up the member's place, if it has one."""
        with self._changed:
            if member in self._members:
                self._members.remove(member)
                self._changed.notify_all()


# A public server keeps a core for the pages themselves.
_QUEUE = RunQueue(max(1, CORES - 1) if is_public() else max(2, CORES))


class _WorkingMemory:
    """The working memory that running steps have reserved."""

    reserved = 0
    changed = Condition()


_has_reservation: ContextVar[bool] = ContextVar("reserved", default=False)


@contextmanager
def reserve_memory(n_bytes: float) -> Iterator[None]:
    """Run a step that needs about this much memory, once the server has it to spare.

    A step within another is taken to be part of that one's estimate.
    """
    limit = limits().working_bytes
    if limit is None or _has_reservation.get():
        yield
        return
    if (needed := int(n_bytes)) > limit:
        raise OverLimit(
            f"This needs about {needed // MB:,} MB of memory, and this server allows "
            f"{limit // MB:,}. Use fewer rows or columns, or run Treelens on your own machine."
        )
    while True:
        with _WorkingMemory.changed:
            if _WorkingMemory.changed.wait_for(
                lambda: _WorkingMemory.reserved + needed <= limit, 0.05
            ):
                _WorkingMemory.reserved += needed
                break
        if idle := on_idle.get():
            idle()
    token = _has_reservation.set(True)
    try:
        yield
    finally:
        _has_reservation.reset(token)
        with _WorkingMemory.changed:
            _WorkingMemory.reserved -= needed
            _WorkingMemory.changed.notify_all()


class Job(Generic[T]):
    """Runs `function` on a thread of its own. `key` identifies what it computes."""

    def __init__(self, key: Hashable, function: Callable[[], T], queue: RunQueue = _QUEUE) -> None:
        self.key = key
        self.progress = 0.0
        self.is_queued = False
        self.future: Future[T] = Future()
        self._queue = queue
        self._cancelled = self._ended = False
        self._run_seconds = 0.0
        self._slice_start = self._last_polled = time.monotonic()
        self._lock = Lock()
        Thread(target=self._run, args=(function,), name="treelens-job", daemon=True).start()

    def cancel(self) -> None:
        """Have the job stop at its next checkpoint."""
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def wait(self, timeout: float) -> bool:
        """Whether the job ends within `timeout` seconds. Asking shows that it is still wanted."""
        self._last_polled = time.monotonic()
        try:
            self.future.exception(timeout)
        except TimeoutError:
            return False
        return True

    def restart_slice(self) -> None:
        """Do not count the time since this slice began: it was not spent on the job's work."""
        self._slice_start = time.monotonic()

    def _run(self, function: Callable[[], T]) -> None:
        observer.set(self._checkpoint)
        on_idle.set(self._give_up_turn)
        try:
            try:
                result = function()
            finally:
                self._end()
        except BaseException as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)

    def _end(self) -> None:
        """Leave the queue for good: a thread that outlives the job must not put it back."""
        self._ended = True
        with self._lock:
            self._queue.leave(self)

    def _raise_if_cancelled(self) -> None:
        if time.monotonic() - self._last_polled > ABANDONED_SECONDS:
            self.cancel()
        if self._cancelled or self._ended:
            raise Cancelled

    def _give_up_turn(self) -> None:
        with self._lock:
            self._raise_if_cancelled()
            self._queue.leave(self)
            self.restart_slice()

    def _checkpoint(self, done: float | None) -> None:
        if done is not None:
            self.progress = min(1.0, max(0.0, done))
        with self._lock:
            self._raise_if_cancelled()
            elapsed = time.monotonic() - self._slice_start
            if elapsed < SLICE_SECONDS:
                return
            self._run_seconds += elapsed
            allowed = limits().job_seconds
            if allowed is not None and self._run_seconds > allowed:
                raise OverLimit(
                    f"This needs more than the {allowed:g} seconds that this server allows. "
                    "Use fewer rows or a smaller tree, or run Treelens on your own machine."
                )
            self.is_queued = True
            self._queue.wait(self, self._raise_if_cancelled)
            self.is_queued = False
            self._slice_start = time.monotonic()
