"""All that we use of numba's private parts: its cache on disk, and two bit instructions."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.cpython.unsafe import numbers

leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros


def cache_on_disk(dispatcher: Any) -> None:
    """Like `cache=True`, but a damaged file is compiled anew, and a full disk does no harm."""
    with suppress(RuntimeError):  # Nowhere to write: compile in each process instead.
        dispatcher._cache = _Cache(dispatcher.py_func)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Machine code ends in its checksum, as damage that unpickles would otherwise be run."""

    def _dump(self, obj: Any) -> bytes:
        data: bytes = super()._dump(obj)
        return data + _checksum(data)

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        return pickle.loads(data) if data[-4:] == _checksum(data[:-4]) else None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # A damaged pickle can raise anything.
            return {}


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")
