from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import pytest

from core.errors import OverLimit
from core.runtime import jobs, limits
from core.runtime.jobs import Cancelled, Job, RunQueue, reserve_memory
from core.runtime.limits import PUBLIC, PUBLIC_VARIABLE
from core.runtime.memo import Memo
from core.runtime.threads import checkpoint

PATIENCE = 30


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Time passes only when a test says so."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(jobs, "time", clock)
    monkeypatch.setattr(jobs, "ABANDONED_SECONDS", 1_000)
    return clock


def spend(clock, seconds=1):
    clock.now += seconds
    checkpoint()


def until(condition):
    for _ in range(PATIENCE * 200):
        if condition():
            return
        Event().wait(0.005)
    pytest.fail("it never happened")


def hold_the_turn(clock, queue, then=lambda: None):
    """A long job that has the only turn, until its event is set."""
    has_turn, force = Event(), Event()
    job = Job(0, lambda: (spend(clock), has_turn.set(), force.wait(PATIENCE), then()), queue)
    assert has_turn.wait(PATIENCE)
    return job, force


def test_a_job_gives_its_result_its_progress_or_its_error():
    job = Job(0, lambda: checkpoint(0.4) or "tree")
    assert (job.future.result(PATIENCE), job.progress) == ("tree", 0.4)
    assert isinstance(Job(0, lambda: 1 / 0).future.exception(PATIENCE), ZeroDivisionError)


def test_quick_work_does_not_wait_for_long_work(clock):
    long, force = hold_the_turn(clock, queue := RunQueue(1))
    assert Job(0, lambda: spend(clock, 0.1) or "quick", queue).future.result(PATIENCE) == "quick"
    assert not long.wait(0)
    force.set()


def test_long_jobs_take_turns(clock):
    queue, order = RunQueue(1), []

    def slices(name):
        for _ in range(3):
            spend(clock)
            order.append(name)

    first, force = hold_the_turn(clock, queue, lambda: slices("first"))
    second = Job(0, lambda: slices("second"), queue)
    until(lambda: len(queue._members) == 2)
    assert second.is_queued
    assert not order
    force.set()
    first.future.result(PATIENCE), second.future.result(PATIENCE)
    assert order == ["second", "first"] * 3


def test_a_job_that_is_cancelled_in_line_never_goes_on(clock):
    _, force = hold_the_turn(clock, queue := RunQueue(1))
    job = Job(0, lambda: spend(clock), queue)
    until(lambda: job.is_queued)
    job.cancel()
    assert isinstance(job.future.exception(PATIENCE), Cancelled)
    force.set()


def test_a_job_that_nobody_asks_after_ends(clock):
    assert isinstance(Job(0, lambda: spend(clock, 1_001)).future.exception(PATIENCE), Cancelled)


def test_only_a_public_server_limits_a_jobs_time(clock, monkeypatch):
    def work():
        return [spend(clock, 25) for _ in range(3)]

    assert Job(0, work).future.exception(PATIENCE) is None
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    error = Job(0, work).future.exception(PATIENCE)
    assert isinstance(error, OverLimit)
    assert "60 seconds" in str(error)


def test_time_in_line_does_not_count(clock, monkeypatch):
    monkeypatch.setattr(limits, "LOCAL", replace(limits.LOCAL, job_seconds=5))
    _, force = hold_the_turn(clock, queue := RunQueue(1))
    job = Job(0, lambda: (spend(clock), spend(clock)), queue)
    until(lambda: job.is_queued)
    clock.now += 100
    force.set()
    assert job.future.exception(PATIENCE) is None


def test_waiting_for_anothers_result_gives_up_the_turn_that_the_other_needs(clock):
    queue, shared = RunQueue(1), Memo()
    first, force = hold_the_turn(clock, queue, lambda: shared.get("fit", 0, lambda: "mine"))
    second = Job(0, lambda: shared.get("fit", 0, lambda: spend(clock) or "shared"), queue)
    until(lambda: second.is_queued)
    force.set()
    assert first.future.result(PATIENCE)[-1] == second.future.result(PATIENCE) == "shared"


def test_steps_wait_for_memory_and_one_that_could_never_fit_is_refused(monkeypatch):

    monkeypatch.setenv(PUBLIC_VARIABLE, "1")

    def step():
        with reserve_memory(0.6 * PUBLIC.working_bytes):
            return "done"

    with reserve_memory(0.6 * PUBLIC.working_bytes):
        second = Job("key", step)
        assert not second.wait(0.2)
    assert second.future.result(60) == "done"
    with pytest.raises(OverLimit, match="1,001 MB"), reserve_memory(PUBLIC.working_bytes + 10**6):
        pass


def test_a_thread_that_outlives_its_job_takes_no_turn(clock):
    queue = RunQueue(1)
    first = Job("first", copy_context, queue)
    leftover = first.future.result(PATIENCE)
    with suppress(Cancelled):
        leftover.run(spend, clock)
    second = Job("second", lambda: spend(clock), queue)
    has_ended = second.wait(5)
    second.cancel()
    assert has_ended
