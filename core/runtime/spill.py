"""Holding a file's columns on disk once there is too much of them for memory.

They go to temporary files that have no name, and come back as views of those, which work like any
other array. So a column can still be judged whole, while its cells are in hand a batch at a time.
"""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event, Lock, Thread, get_ident
from typing import IO, Any, TypeVar
from weakref import WeakSet

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import UserError
from .limits import MB
from .threads import R, T, parallel_map

Cells = TypeVar("Cells", pa.RecordBatch, pa.ChunkedArray, NDArray[Any])

BYTES_IN_MEMORY = 50 * MB
BYTES_A_FILE = 512 * MB
ROWS_A_BATCH = 131_072
ROWS_AT_ONCE = 6_000_000
"""The most rows, over all the columns that are worked on side by side."""
_ALIGNMENT = 64
_SECONDS_BETWEEN_RELEASES = 0.01


class _Store:
    """Each thread fills a file of its own, so that none waits for another."""

    def __init__(self) -> None:
        self.room, self.lock, self.closed = BYTES_IN_MEMORY, Lock(), Event()
        self.maps: WeakSet[mmap.mmap] = WeakSet()
        self.files: dict[int, tuple[IO[bytes], memoryview]] = {}
        self.releaser = Thread(target=self._release_pages, daemon=True)

    def fits(self, size: int) -> bool:
        with self.lock:
            self.room -= size
            return self.room >= 0

    def write(self, size: int, write: Callable[[IO[bytes]], object]) -> memoryview:
        """A view of the `size` bytes that `write` adds to a file."""
        file, view = self.files.get(get_ident()) or self._new_file(size)
        if file.tell() + size > len(view):
            file.close()
            file, view = self._new_file(size)
        start = file.tell()
        write(file)  # Through the map, a full disk would end the process.
        file.flush()
        file.seek(start + size + -size % _ALIGNMENT)
        return view[start : start + size]

    def _new_file(self, size: int) -> tuple[IO[bytes], memoryview]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.truncate(max(BYTES_A_FILE, size))
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with self.lock:
            self.maps.add(mapped)
            self.files[get_ident()] = found = file, memoryview(mapped)
            if hasattr(mmap, "MADV_DONTNEED") and not self.releaser.ident:
                self.releaser.start()
        return found

    def _release_pages(self) -> None:
        """Pages that were read stay with the process until it hands them back."""
        while not self.closed.wait(_SECONDS_BETWEEN_RELEASES):
            with self.lock:
                for mapped in self.maps:
                    mapped.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        self.closed.set()
        for file, _ in self.files.values():
            with suppress(OSError):  # A full disk has been reported.
                file.close()


_store: ContextVar[_Store | None] = ContextVar("store", default=None)


@contextmanager
def spilling() -> Iterator[None]:
    """Only within this does `keep` use the disk."""
    token = _store.set(store := _Store())
    try:
        yield
    finally:
        _store.reset(token)
        store.close()


def keep(cells: Cells) -> Cells:
    """Return the same cells: as they are while there is room, and after that from the disk."""
    if not (store := _store.get()) or not len(cells) or store.fits(cells.nbytes):
        return cells
    try:
        if isinstance(cells, np.ndarray):
            data = cells.ravel().view(np.uint8).data
            return np.frombuffer(store.write(len(data), lambda file: file.write(data)), cells.dtype)
        is_batch = isinstance(cells, pa.RecordBatch)
        table = cells if is_batch else pa.table({"": cells})

        def write(file: Any) -> None:
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write(table)

        write(counter := pa.MockOutputStream())
        reader = pa.ipc.open_stream(pa.py_buffer(store.write(counter.size(), write)))
        return reader.read_next_batch() if is_batch else reader.read_all()[0]
    except OSError as error:
        raise UserError(
            f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. "
            "Make room there, or set TMPDIR to another folder."
        ) from error


def batches(rows: int, most: int | None = None) -> list[slice]:
    """The slices that cover so many rows. There is always at least one."""
    step = max(1, min(ROWS_A_BATCH, most or ROWS_A_BATCH))
    return [slice(start, start + step) for start in range(0, max(1, rows), step)]


def column_of(cells_at: Callable[[slice], pa.ChunkedArray], rows: int) -> pa.ChunkedArray:
    """A column that is made, and kept, a batch at a time."""
    parts = [keep(cells_at(at)) for at in batches(rows)]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def map_columns(function: Callable[[T], R], columns: Iterable[T], rows: int) -> list[R]:
    """`function` of each column. While spilling, the longer they are, the fewer are in hand."""
    if not _store.get():
        return parallel_map(function, columns)
    return parallel_map(function, columns, most_threads=ROWS_AT_ONCE // max(1, rows))
