"""Telling a file's format from its first bytes, whatever its name, and unpacking it.

A table that is past the limits is refused here, before the work of reading it.
"""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from ..data.read_options import AmbiguousFileError, Format, Question
from ..data.source import Source
from ..errors import UserError
from ..runtime.limits import MB, limits
from ..runtime.threads import checkpoint

BLOCK = 1 << 21
NOT_A_TABLE = (
    "The file is binary, or of a format that holds no table. Load CSV or other delimited text, "
    "a workbook, Parquet, JSON Lines, ARFF, SQLite, or a file of SPSS, Stata or SAS."
)

_COMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".data", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".parquet", ".feather", ".arrow", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt", ".arff"),
    *(".jsonl", ".ndjson", ".sqlite", ".db"),
}
_BOM = rb"(?:\xef\xbb\xbf)?"
_SIGNATURES: dict[Format, bytes] = {
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "arrow": rb"ARROW1\0\0",
    "spss": rb"\$FL[23]",
    "stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sqlite": rb"SQLite format 3\0",
    "arff": _BOM + rb"(?:\s++|%[^\r\n]*+)*+@(?i:relation)\s",
    "json": _BOM + rb'(?:\s++|(?://|#|```).*+)*+(?:\[\s*+)?\{\s*+"(?:[^"\\]|\\.)*+"\s*+:',
}


@dataclass(frozen=True)
class Unpacked:
    stream: IO[bytes]
    format: Format
    members: tuple[str, ...] = ()
    """The tables in a zip archive, if it holds several."""


@contextmanager
def unpack(source: Source, member: str | None) -> Iterator[Unpacked]:
    """Open a source, decompressed, and tell its format. `member` chooses a file in a zip."""
    with source.open() as file:
        head = _head(file)
        opener = next((o for magic, o in _COMPRESSORS.items() if head.startswith(magic)), None)
        if opener:
            with opener(file) as stream:
                yield _identify(stream)
        elif head.startswith(b"PK\x03\x04") and not _is_workbook(archive := open_zip(file)):
            members = _tables_in(archive)
            with archive.open(_choose(archive, members, member)) as stream:
                yield _identify(stream, members if len(members) > 1 else ())
        else:
            yield _identify(file)


def blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield a stream from its start, counting bytes against the limit: a stated size may lie."""
    stream.seek(0)
    while block := stream.read(BLOCK):
        check_unpacked(stream.tell())
        checkpoint()
        yield block


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(stream)
    check_unpacked(sum(entry.file_size for entry in archive.infolist()))
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise UserError("The archive has a password. Unpack it, and load the table itself.")
    return archive


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(1 << 16)
    stream.seek(0)
    return head


def _identify(stream: IO[bytes], members: tuple[str, ...] = ()) -> Unpacked:
    head = _head(stream)
    if head.startswith((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", *_COMPRESSORS)):
        raise UserError(NOT_A_TABLE)
    found = (format for format, signature in _SIGNATURES.items() if re.match(signature, head))
    return Unpacked(stream, next(found, "text"), members)


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _tables_in(archive: zipfile.ZipFile) -> tuple[str, ...]:
    """The members, without folders, hidden files, or notes that come with a table."""
    names = [
        entry.filename
        for entry in archive.infolist()
        if not entry.is_dir() and not PurePosixPath(entry.filename).name.startswith(".")
    ]
    tables = [name for name in names if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES]
    return tuple(tables or names)


def _choose(archive: zipfile.ZipFile, members: tuple[str, ...], member: str | None) -> str:
    if not members:
        raise UserError("The archive is empty. Load a file that holds a table.")
    if member in archive.namelist():
        return str(member)
    if len(members) == 1:
        return members[0]
    text = "The archive holds several files. Which one is the table?"
    raise AmbiguousFileError(Question(text, "sheet", {name: name for name in members}))


def check_unpacked(size: int) -> None:
    """Raise `UserError` if this many unpacked bytes are over the limit."""
    if size > (allowed := limits().unpacked_bytes):
        raise UserError(
            f"The file unpacks to more than the limit of {allowed // MB:,} MB. "
            "Load fewer rows or columns."
        )


def check_shape(rows: int, columns: int = 1) -> None:
    """Raise `UserError` if a table of this shape is over the limits."""
    allowed = limits()
    if rows > allowed.rows:
        raise UserError(f"The table is over the limit of {allowed.rows:,} rows. Load fewer rows.")
    if columns > allowed.columns:
        raise UserError(
            f"The table has {columns:,} columns, and the limit is {allowed.columns:,}. "
            "Load fewer columns."
        )
    if rows * columns > allowed.cells:
        raise UserError(
            f"The table has {rows:,} rows of {columns:,} columns, and the limit is "
            f"{allowed.cells:,} cells. Load fewer rows or columns."
        )
