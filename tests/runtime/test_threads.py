from threading import Barrier, Event, RLock, Thread

import pytest

from core.runtime import threads
from core.runtime.threads import (
    available_threads,
    checkpoint,
    hold_lock,
    observer,
    on_idle,
    parallel_map,
    parallel_stream,
)


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "CORES", 2)


@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_results_keep_the_order_of_their_items(count):
    assert parallel_map(str, iter(range(count))) == [str(n) for n in range(count)]


def test_items_run_side_by_side():
    meeting = Barrier(2, timeout=30)
    assert sorted(parallel_map(lambda _: meeting.wait(), "ab")) == [0, 1]


def test_a_map_inside_a_map_takes_no_more_threads():
    inner = parallel_map(lambda _: parallel_map(lambda _: available_threads(), "ab"), "abc")
    assert inner == [[1, 1]] * 3
    assert available_threads() == 2


def test_an_error_in_any_item_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [3, 2, 1, 0, 5])


def test_checkpoints_on_other_threads_reach_the_callers_observer():
    meeting, reports = Barrier(2, timeout=30), []
    token = observer.set(reports.append)
    parallel_map(lambda share: (meeting.wait(), checkpoint(share)), [0.25, 0.75])
    observer.reset(token)
    checkpoint(1.0)
    assert set(reports) - {None} == {0.25, 0.75}


def test_one_who_waits_for_a_lock_says_so_and_then_gets_it():
    lock, idle, order = RLock(), Event(), []

    def second():
        on_idle.set(idle.set)
        with hold_lock(lock):
            order.append("second")

    with hold_lock(lock):
        (thread := Thread(target=second)).start()
        assert idle.wait(30)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]


def test_a_stream_keeps_the_order_and_stays_only_a_little_ahead():
    items = iter(range(100))
    stream = parallel_stream(str, items)
    assert [next(stream) for _ in range(5)] == ["0", "1", "2", "3", "4"]
    stream.close()
    assert next(items) < 10
