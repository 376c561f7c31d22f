"""A bounded store of results.

Results are grouped in slots, one for each kind. The newest of each slot is kept, up to a
visitor's limit. Older ones stay while there is room, so that going back to a setting is instant.
Anything here can be computed again, so a crowded server may empty whole stores: see `shed`.
"""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Lock, RLock
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet, WeakValueDictionary

import numpy as np
import pandas as pd

from .limits import limits, out_of_memory
from .threads import holding

T = TypeVar("T")

_ALL: WeakSet["Memo"] = WeakSet()
_ALL_LOCK = Lock()


class _Entry(NamedTuple):
    value: Any
    buffers: dict[int, int]


class Memo:
    def __init__(self, spare_bytes: int | None = None, per_slot: int = 16) -> None:
        self._spare_bytes = limits().cache_bytes if spare_bytes is None else spare_bytes
        self._most_bytes = limits().visitor_bytes or np.inf
        self._per_slot = per_slot
        self._entries: OrderedDict[tuple[str, Hashable], _Entry] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._lock = Lock()
        self.used = time.monotonic()
        self.held: dict[int, int] = {}
        """The size of each buffer that the entries hold, by its identity."""
        with _ALL_LOCK:
            _ALL.add(self)

    def has(self, slot: str, key: Hashable) -> bool:
        return (slot, key) in self._entries

    def get(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """The stored result, or else `compute()`. Callers that ask at once share one run."""
        name, self.used = (slot, key), time.monotonic()
        with self._lock:
            computing = self._computing.setdefault(name, RLock())
        with holding(computing):
            with self._lock:
                if name in self._entries:
                    self._entries.move_to_end(name)
                    return self._entries[name].value
            value = compute()
            entry = _Entry(value, _buffers(value))
            if sum(entry.buffers.values()) > self._most_bytes:
                raise out_of_memory("Use fewer rows or columns")
            with self._lock:
                self._entries[name] = entry
                self._trim()
            return value

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.held = {}

    def _trim(self) -> None:
        recent = list(reversed(self._entries))
        newest = {name[0]: name for name in self._entries}
        counted: dict[int, int] = {}
        room, spare = self._most_bytes, self._spare_bytes
        places = dict.fromkeys(newest, self._per_slot)
        for name in sorted(recent, key=lambda name: name != newest[name[0]]):
            buffers = self._entries[name].buffers
            size = sum(size for buffer, size in buffers.items() if buffer not in counted)
            earlier = size if name != newest[name[0]] else 0
            if size > room or earlier > spare or not places[name[0]]:
                del self._entries[name]
            else:
                room, spare = room - size, spare - earlier
                places[name[0]] -= 1
                counted.update(buffers)
        self.held = counted


def shed(room: int) -> None:
    """Empty the stores that were used longest ago, until the rest fit in `room` bytes."""
    with _ALL_LOCK:
        memos = sorted(_ALL, key=lambda memo: memo.used, reverse=True)
    counted: set[int] = set()
    for memo in memos:
        held = memo.held
        room -= sum(size for buffer, size in held.items() if buffer not in counted)
        counted.update(held)
        if room < 0 and memo is not memos[0]:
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
