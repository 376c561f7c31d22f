"""Holding a file's columns on disk once there is too much of them for memory.

They go to temporary files that have no name, and come back as views of those, which work like any
other array. So a column can still be judged whole, while its cells are in hand a batch at a time.
"""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from threading import Event, Lock, Thread, get_ident
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import UserError
from .limits import MB
from .threads import R, T, parallel_map

Cells = TypeVar("Cells", pa.RecordBatch, pa.ChunkedArray)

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
        self.files: dict[IO[bytes], mmap.mmap] = {}
        self.ends: dict[int, tuple[IO[bytes], int]] = {}
        self.releaser = Thread(target=self._release_pages, daemon=True)

    def fits(self, size: int) -> bool:
        with self.lock:
            self.room -= size
            return self.room >= 0

    @contextmanager
    def space(self, size: int) -> Iterator[tuple[IO[bytes], int, memoryview]]:
        """A file, where in it to write so many bytes, and a view of them.

        Writing to the view itself would end the process if the disk were full.
        """
        try:
            file, start = self.ends.get(get_ident()) or (self._new_file(size), 0)
            if start + size > len(self.files[file]):
                file, start = self._new_file(size), 0
            self.ends[get_ident()] = file, start + size + -size % _ALIGNMENT
            yield file, start, memoryview(self.files[file])[start : start + size]
            file.flush()
        except OSError as error:
            raise UserError(
                f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Make room there, or set TMPDIR to another folder."
            ) from error

    def _new_file(self, size: int) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.truncate(max(BYTES_A_FILE, size))
        with self.lock:
            self.files[file] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if hasattr(mmap, "MADV_DONTNEED") and not self.releaser.ident:
                self.releaser.start()
        return file

    def _release_pages(self) -> None:
        """Pages that were read stay with the process until it hands them back."""
        while not self.closed.wait(_SECONDS_BETWEEN_RELEASES):
            for mapped in self.files.copy().values():
                mapped.madvise(mmap.MADV_DONTNEED)

    def close(self) -> None:
        self.closed.set()
        for file in self.files:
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


def _store_for(size: int) -> _Store | None:
    """None while so many more bytes may stay in memory."""
    store = _store.get()
    return store if store and size and not store.fits(size) else None


def keep(cells: Cells) -> Cells:
    """Return the same cells: as they are while there is room, and after that from the disk."""
    if not _store.get() or not (store := _store_for(cells.nbytes)):
        return cells
    is_batch = isinstance(cells, pa.RecordBatch)
    table = cells if is_batch else pa.table({"": cells})

    def write(file: Any) -> None:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write(table)

    write(counter := pa.MockOutputStream())
    with store.space(counter.size()) as (file, start, view):
        file.seek(start)
        write(file)
    reader = pa.ipc.open_stream(pa.py_buffer(view))
    return reader.read_next_batch() if is_batch else reader.read_all()[0]


def batches(rows: int, most: int | None = None) -> list[slice]:
    """The slices that cover so many rows. There is always at least one."""
    step = max(1, min(ROWS_A_BATCH, most or ROWS_A_BATCH))
    return [slice(start, start + step) for start in range(0, max(1, rows), step)]


def array_of(
    values_at: Callable[[slice], NDArray[Any]], rows: int, most: int | None = None
) -> NDArray[Any]:
    """A value for each row, made and kept a batch at a time. On the disk, it is read-only."""
    slices = batches(rows, most) if most or _store.get() else [slice(None)]
    first = values_at(slices[0])
    parts = zip(slices, chain([first], map(values_at, slices[1:])), strict=True)
    if store := _store_for(size := rows * first.itemsize):
        with store.space(size) as (file, start, view):
            for at, part in parts:
                file.seek(start + at.start * first.itemsize)
                file.write(part.tobytes())
        return np.frombuffer(view, first.dtype)
    if len(slices) == 1:
        return first
    values = np.empty(rows, first.dtype)
    for at, part in parts:
        values[at] = part
    return values


def looked_up(values: NDArray[Any], codes: NDArray[Any]) -> NDArray[Any]:
    """`values[codes]`, as `array_of` keeps it."""
    return array_of(lambda at: values.take(codes[at]), len(codes))


def keep_array(values: NDArray[Any]) -> NDArray[Any]:
    """As `keep`, for an array that was made whole."""
    return array_of(values.__getitem__, len(values))


def column_of(cells_at: Callable[[slice], pa.ChunkedArray], rows: int) -> pa.ChunkedArray:
    """A column that is made, and kept, a batch at a time."""
    parts = [keep(cells_at(at)) for at in batches(rows)]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def map_columns(function: Callable[[T], R], columns: Iterable[T], rows: int) -> list[R]:
    """`function` of each column. While spilling, the longer they are, the fewer are in hand."""
    if not _store.get():
        return parallel_map(function, columns)
    found = parallel_map(function, columns, most_threads=ROWS_AT_ONCE // max(1, rows))
    pa.default_memory_pool().release_unused()
    return found
