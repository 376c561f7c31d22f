"""Running heavy work for a page: with progress, and dropped when superseded."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from core.errors import OverLimit
from core.runtime.jit import is_compiling
from core.runtime.jobs import Cancelled, Job
from core.runtime.threads import observer

T = TypeVar("T")

QUIET_SECONDS = 0.4
"""A job shows no progress bar for this long."""
COMPILING = "Compiling the tree engine. This happens once, and takes up to half a minute."


def cancel() -> None:
    """Stop the visitor's running jobs. One that is asked for again starts afresh."""
    for job in st.session_state.get("jobs", {}).values():
        job.cancel()


def run(label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T:
    """The result of `function`, which must not call Streamlit. It is a study's `Wait`."""
    if observer.get():  # Already within a job.
        return function()
    jobs: dict[str, Job[Any]] = st.session_state.setdefault("jobs", {})
    job = jobs.get(slot)
    if job is None or job.key != key or job.cancelled:
        if job:
            job.cancel()
        job = jobs[slot] = Job(key, function)
    if not job.wait(QUIET_SECONDS):
        place = st.empty()
        while not job.wait(0.2):
            text = label
            if is_compiling():
                job.restart_slice()
                text = COMPILING
            if job.is_queued:
                text += " (sharing the server)"
            place.progress(job.progress, text)
        place.empty()
    failure = job.future.exception()
    # One that went over a limit stays, or each rerun would spend that time again.
    if jobs.get(slot) is job and not isinstance(failure, OverLimit):
        del jobs[slot]
    if isinstance(failure, Cancelled):  # A run that was superseded stops on entering again.
        return run(label, slot, key, function)
    return job.future.result()
