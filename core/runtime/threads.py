"""Spreading one computation over the cores, and stopping it part-way.

Kernels release the GIL, so plain threads run them side by side. Long computations call
`checkpoint` between steps, which is how a page shows their progress and cancels them.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import RLock
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Observer = Callable[[float | None], None]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

observer: ContextVar[Observer | None] = ContextVar("observer", default=None)
"""The running job's function that is called at each `checkpoint`."""
on_idle: ContextVar[Callable[[], None] | None] = ContextVar("on_idle", default=None)
"""The running job's function that is called while it waits for a lock or for memory."""
_thread_budget: ContextVar[int | None] = ContextVar("thread_budget", default=None)
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="treelens-kernel")


def checkpoint(done: float | None = None) -> None:
    """Report the share of the work that is done. Raises if the work is no longer wanted."""
    if report := observer.get():
        report(done)


@contextmanager
def hold_lock(lock: RLock) -> Iterator[None]:
    """Hold a lock that another computation may have for long.

    A job that waits for it must give up its turn, which the lock's holder may be waiting for.
    """
    while not lock.acquire(timeout=0.05):
        if idle := on_idle.get():
            idle()
    try:
        yield
    finally:
        lock.release()


def available_threads() -> int:
    """The threads that the caller may use: the cores, or its share within a `parallel_map`."""
    return _thread_budget.get() or CORES


def parallel_map(
    function: Callable[[T], R], items: Iterable[T], most_threads: float = math.inf
) -> list[R]:
    """`function` of each item, in order.

    The caller works through the items itself and free threads join in, so it never waits in
    line behind another visitor's computation.
    """
    pending = deque(enumerate(items))
    workers = int(min(available_threads(), len(pending), most_threads))
    if workers < 2:
        return [function(item) for _, item in pending]
    results: dict[int, R] = {}

    def work() -> None:
        _thread_budget.set(available_threads() // workers)
        try:
            while True:
                try:
                    position, item = pending.popleft()
                except IndexError:
                    return
                checkpoint()
                results[position] = function(item)
        finally:
            pending.clear()

    futures = [_pool.submit(copy_context().run, work) for _ in range(workers - 1)]
    try:
        copy_context().run(work)
    finally:
        for future in futures:
            if not future.cancel():
                future.result()
    return [results[position] for position in range(len(results))]


def parallel_stream(function: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """As `parallel_map`, but only a few items ahead of the caller, who may stop at any of them."""
    if (ahead := available_threads()) < 2:
        yield from map(function, items)
        return
    pending: deque[tuple[T, Future[R]]] = deque()

    def work(item: T) -> R:
        _thread_budget.set(1)
        return function(item)

    def oldest() -> R:
        item, future = pending.popleft()
        return function(item) if future.cancel() else future.result()

    try:
        for item in items:
            pending.append((item, _pool.submit(copy_context().run, work, item)))
            if len(pending) > ahead:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        wait([future for _, future in pending if not future.cancel()])


def one_openmp_thread() -> Any:
    """OpenMP's threads spin while they wait, which on a busy machine costs many times the work."""
    return _openmp().limit(limits=1)


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
