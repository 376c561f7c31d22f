"""A bounded store of results.

Results are grouped in slots, one for each kind. The newest of each slot is always kept. Older
ones stay while there is room, so that going back to an earlier setting is instant.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Lock, RLock
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from core.limits import limits

T = TypeVar("T")


class _Entry(NamedTuple):
    value: Any
    buffers: dict[int, int]


class Memo:
    def __init__(self, spare_bytes: int | None = None, per_slot: int = 16) -> None:
        self._spare_bytes = limits().cache_bytes if spare_bytes is None else spare_bytes
        self._per_slot = per_slot
        self._entries: OrderedDict[tuple[str, Hashable], _Entry] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._lock = Lock()

    def has(self, slot: str, key: Hashable) -> bool:
        return (slot, key) in self._entries

    def get(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        """The stored result, or else `compute()`. Callers that ask at once share one run."""
        name = (slot, key)
        with self._lock:
            computing = self._computing.setdefault(name, RLock())
        with computing:
            with self._lock:
                if name in self._entries:
                    self._entries.move_to_end(name)
                    return self._entries[name].value
            value = compute()
            entry = _Entry(value, _buffers(value))
            with self._lock:
                self._entries[name] = entry
                self._trim()
            return value

    def _trim(self) -> None:
        newest = {name[0]: name for name in self._entries}
        counted = {buffer for name in newest.values() for buffer in self._entries[name].buffers}
        room, places = self._spare_bytes, dict.fromkeys(newest, self._per_slot)
        for name, entry in reversed(list(self._entries.items())):
            size = sum(size for buffer, size in entry.buffers.items() if buffer not in counted)
            if size > room or not places[name[0]]:
                del self._entries[name]
            else:
                room -= size
                places[name[0]] -= 1
                counted.update(entry.buffers)


def _buffers(value: object, depth: int = 5) -> dict[int, int]:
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
