"""A bounded store of results.

Results are grouped in slots, one for each kind. The newest of each slot is kept, up to a
visitor's limit. Older ones stay while there is room, so that going back to a setting is instant.
Anything here can be computed again, so a crowded server may empty whole stores.
"""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Lock, RLock
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet, WeakValueDictionary

import numpy as np
import pandas as pd

from .limits import limits, out_of_memory
from .threads import hold_lock

T = TypeVar("T")

_ALL: WeakSet["Memo"] = WeakSet()
_ALL_LOCK = Lock()


class _Entry(NamedTuple):
    value: Any
    buffers: dict[int, int]


class Memo:
    """One visitor's results: `per_slot` of each kind at most, and `spare_bytes` of older ones."""

    def __init__(self, spare_bytes: int | None = None, per_slot: int = 16) -> None:
        self._spare_bytes = limits().cache_bytes if spare_bytes is None else spare_bytes
        self._max_bytes = limits().visitor_bytes or np.inf
        self._per_slot = per_slot
        self._entries: OrderedDict[tuple[str, Hashable], _Entry] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._lock = Lock()
        self.last_used = time.monotonic()
        self.buffer_sizes: dict[int, int] = {}
        """The size of each buffer that the entries hold, by its identity."""
        with _ALL_LOCK:
            _ALL.add(self)

    def has(self, slot: str, key: Hashable) -> bool:
        """Whether the result is stored."""
        return (slot, key) in self._entries

    def get(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """The stored result, or else `compute()`. Callers that ask at once share one run."""
        name = (slot, key)
        self.last_used = time.monotonic()
        with self._lock:
            computing = self._computing.setdefault(name, RLock())
        with hold_lock(computing):
            with self._lock:
                if name in self._entries:
                    self._entries.move_to_end(name)
                    return self._entries[name].value
            value = compute()
            entry = _Entry(value, _buffers(value))
            if sum(entry.buffers.values()) > self._max_bytes:
                raise out_of_memory("Use fewer rows or columns")
            with self._lock:
                self._entries[name] = entry
                self._trim()
            return value

    def clear(self) -> None:
        """Drop every result."""
        with self._lock:
            self._entries.clear()
            self.buffer_sizes = {}

    def _trim(self) -> None:
        """Keep the newest entry of each slot, then older ones, latest first, while they fit."""
        newest = set({slot: (slot, key) for slot, key in self._entries}.values())
        latest_first = list(reversed(self._entries))
        by_priority = sorted(latest_first, key=lambda name: name not in newest)
        kept_sizes: dict[int, int] = {}
        kept_in_slot: Counter[str] = Counter()
        bytes_left, spare_bytes_left = self._max_bytes, self._spare_bytes
        for name in by_priority:
            slot, buffers = name[0], self._entries[name].buffers
            size = sum(size for buffer, size in buffers.items() if buffer not in kept_sizes)
            spare_size = 0 if name in newest else size
            fits = size <= bytes_left and spare_size <= spare_bytes_left
            if fits and kept_in_slot[slot] < self._per_slot:
                bytes_left -= size
                spare_bytes_left -= spare_size
                kept_in_slot[slot] += 1
                kept_sizes.update(buffers)
            else:
                del self._entries[name]
        self.buffer_sizes = kept_sizes


def evict_least_recent(max_bytes: int) -> None:
    """Empty the stores that were used longest ago, until the rest fit in `max_bytes`."""
    with _ALL_LOCK:
        memos = sorted(_ALL, key=lambda memo: memo.last_used, reverse=True)
    counted: set[int] = set()
    total = 0
    for memo in memos:
        sizes = memo.buffer_sizes
        total += sum(size for buffer, size in sizes.items() if buffer not in counted)
        counted.update(sizes)
        if total > max_bytes and memo is not memos[0]:
            memo.clear()


def _buffers(value: object, depth: int = 6) -> dict[int, int]:
    """The size of each array and frame in a value, by identity, so that none counts twice."""
    if isinstance(value, np.ndarray):
        owner = value.base if isinstance(value.base, np.ndarray) else value
        return {id(owner): owner.nbytes}
    if isinstance(value, pd.DataFrame):
        return {id(value): 8 * value.size}
    if isinstance(value, bytes | str):
        return {id(value): len(value)} if len(value) > 10_000 else {}
    if is_dataclass(value):
        value = list(getattr(value, "__dict__", {}).values())
    elif isinstance(value, dict):
        value = list(value.values())
    if not depth or not isinstance(value, list | tuple):
        return {}
    return {key: size for part in value[:100] for key, size in _buffers(part, depth - 1).items()}
