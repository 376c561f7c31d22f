import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import OverLimit
from core.runtime import limits
from core.runtime import memo as module
from core.runtime.memo import Memo, evict_least_recent
from core.runtime.threads import on_idle


@dataclass
class Result:
    parts: list


def block(size=1_000):
    return np.zeros(size, np.uint8)


def kept(memo, slot="fit"):
    return [key for key in range(20) if memo.has(slot, key)]


def test_a_result_is_computed_once_and_a_failure_is_not_kept():
    memo = Memo()
    with pytest.raises(ZeroDivisionError):
        memo.get("fit", 0, lambda: 1 / 0)
    assert memo.get("fit", 0, block) is memo.get("fit", 0, block)
    assert memo.get("table", 0, lambda: "another kind") == "another kind"


def test_the_result_used_longest_ago_goes_first_and_is_freed():
    memo = Memo(spare_bytes=2_000)
    results = [weakref.ref(memo.get("fit", key, block)) for key in (0, 1, 2, 0, 3)]
    assert kept(memo) == [0, 2, 3]
    assert results[1]() is None


def test_small_results_are_bounded_by_their_number():
    memo = Memo(per_slot=3)
    for key in range(10):
        memo.get("fit", key, int)
    assert kept(memo) == [7, 8, 9]


def test_an_array_that_results_share_counts_once():
    memo, rows = Memo(spare_bytes=0), block()
    for key in range(3):
        memo.get("fit", key, lambda: Result([{"view": rows[5:]}]))
    assert kept(memo) == [0, 1, 2]
    assert sum(memo.buffer_sizes.values()) == 1_000


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 5)), max_size=40))
def test_the_latest_of_each_kind_stays_and_the_rest_fit_the_room(requests):
    memo, latest = Memo(spare_bytes=2_500), {}
    for slot, key in requests:
        is_new, latest[slot] = not memo.has(slot, key), key
        memo.get(slot, key, lambda key=key: block(1_000 * key))
        assert all(memo.has(*name) for name in latest.items())
        spare = sum(sum(kept(memo, kind)) - newest for kind, newest in latest.items())
        assert 1_000 * spare <= 2_500 or not is_new


def test_callers_that_ask_at_once_share_one_run():
    memo, started, second_waits = Memo(), Event(), Event()

    def slow():
        started.set()
        assert second_waits.wait(30)
        return "first"

    def second():
        started.wait(30)
        on_idle.set(second_waits.set)
        return memo.get("fit", 0, lambda: "second")

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        assert memo.get("fit", 0, slow) == other.result() == "first"


def test_a_crowded_server_empties_the_stores_used_longest_ago(monkeypatch):
    monkeypatch.setattr(module, "_ALL", weakref.WeakSet())
    memos, example = [Memo() for _ in range(4)], block(5_000)
    for used, memo in zip((3, 1, 4, 2), memos, strict=True):
        memo.get("fit", 0, lambda: [example, block()])
        memo.last_used = used
    evict_least_recent(9_000)
    assert [kept(memo) for memo in memos] == [[0]] * 4
    evict_least_recent(7_500)
    assert [kept(memo) for memo in memos] == [[0], [], [0], []]
    evict_least_recent(0)
    assert [kept(memo) for memo in memos] == [[], [], [0], []]


def test_on_a_public_server_even_the_latest_results_must_fit_a_visitors_room(monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    monkeypatch.setattr(limits, "PUBLIC", replace(limits.PUBLIC, visitor_bytes=2_500))
    store = Memo()
    for slot in "abac":
        store.get(slot, 0, lambda: np.zeros(1_000, np.uint8))
    assert [store.has(slot, 0) for slot in "abc"] == [True, False, True]
    with pytest.raises(OverLimit, match="does not fit"):
        store.get("d", 0, lambda: np.zeros(2_501, np.uint8))
    assert sum(store.buffer_sizes.values()) == 2_000
