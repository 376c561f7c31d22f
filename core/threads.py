"""Spreading one computation over the cores, and stopping it part-way.

Kernels release the GIL, so plain threads run them side by side. Long computations call
`checkpoint` between steps, which is how a page shows their progress and cancels them.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

Observer = Callable[[float | None], None]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

observer: ContextVar[Observer | None] = ContextVar("observer", default=None)
_inside_pool: ContextVar[bool] = ContextVar("inside_pool", default=False)
_pool = ThreadPoolExecutor(CORES, thread_name_prefix="treelens-kernel")


def checkpoint(done: float | None = None) -> None:
    """Report the share of the work that is done. Raises if the work is no longer wanted."""
    if watch := observer.get():
        watch(done)


def available_threads() -> int:
    """How many parts are worth making: one where the caller is already one of several."""
    return 1 if _inside_pool.get() else CORES


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`function` of each item, in order, on the shared threads."""
    items = list(items)
    if len(items) < 2 or available_threads() == 1:
        return [function(item) for item in items]

    def run(item: T) -> R:
        _inside_pool.set(True)
        checkpoint()
        return function(item)

    futures = [_pool.submit(copy_context().run, run, item) for item in items]
    wait(futures)
    return [future.result() for future in futures]
