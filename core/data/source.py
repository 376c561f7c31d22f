"""Where a table comes from: an upload, a file on disk, a frame, or a generator."""

import hashlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import pandas as pd
import pyarrow as pa

from ..errors import UserError
from ..runtime.files import file_digest
from ..runtime.limits import MB, is_public, limits
from . import arrow_columns
from .sample import Drawn

_PROJECT = re.compile(rb'"format"\s*+:\s*+"treelens-project"')


@dataclass(frozen=True)
class Source:
    name: str
    digest: str
    """SHA-256 of the content, taken once."""
    content: bytes | Path | Callable[[], pd.DataFrame] = field(repr=False, compare=False)
    example: str | None = None
    """Which built-in example this is, if any."""
    parts: "tuple[Source, Source] | None" = field(default=None, repr=False, compare=False)
    """The table's own file and a second that holds its test rows, where there is one."""
    drawn: Drawn | None = field(default=None, repr=False, compare=False)
    """Where the rows are a sample of a larger table."""
    remote: Any = field(default=None, repr=False, compare=False)
    """The table in an engine that the rows came from. It is never saved."""

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> Self:
        _check_size(name, len(data))
        return cls(
            name,
            hashlib.sha256(data).hexdigest(),
            data,
            drawn=_read_sample_metadata(io.BytesIO(data)),
        )

    @classmethod
    def from_path(cls, path: str | Path) -> Self:
        """A file that stays on disk, and is streamed each time it is read."""
        path = Path(path)
        try:
            with path.open("rb") as file:
                if not path.is_file():  # A pipe can be read only once.
                    return cls.from_bytes(path.name, file.read(limits().file_bytes + 1))
                _check_size(path.name, path.stat().st_size)
                digest = file_digest(file)
                drawn = _read_sample_metadata(file)
        except OSError as error:
            raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
        return cls(path.name, digest, path.absolute(), drawn=drawn)

    @classmethod
    def from_frame(cls, frame: Any, name: str = "table", drawn: Drawn | None = None) -> Self:
        """A pandas, polars or Arrow frame as it is now, held as the bytes of an Arrow file."""
        table, file = arrow_columns.from_frame(frame).unify_dictionaries(), io.BytesIO()
        schema = table.schema.remove_metadata()
        with pa.ipc.new_file(
            file, schema.with_metadata(drawn.metadata) if drawn else schema
        ) as writer:
            writer.write_table(table)
        return cls.from_bytes(name, file.getvalue())

    @property
    def alone(self) -> "Source":
        """The source without its test file."""
        return self.parts[0] if self.parts else self

    @property
    def test(self) -> "Source | None":
        """The second file that holds the test rows, if there is one."""
        return self.parts[1] if self.parts else None

    def with_test(self, test: "Source | None") -> "Source":
        """Return the source with this test file in place of any other, or with none."""
        if test is None:
            return self.alone
        digest = hashlib.sha256(f"{self.alone.digest}+{test.digest}".encode()).hexdigest()
        return replace(self.alone, digest=digest, example=None, parts=(self.alone, test))

    @property
    def is_project(self) -> bool:
        """Whether this is a saved project, and not a table."""
        if callable(self.content):
            return False
        with self.open() as file:
            start = file.read(4096)
        return start.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{" and bool(_PROJECT.search(start))

    def open(self) -> BinaryIO:
        """The bytes of a source that is not generated, from the start.

        A file whose content no longer has this digest is refused.
        """
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        assert isinstance(self.content, Path)
        file = self.content.open("rb")
        if file_digest(file) != self.digest:
            file.close()
            raise UserError(
                f"{self.name} has changed since it was opened. To use its present rows, open it "
                "again: in the dashboard, from the recent work on the Start page."
            )
        return file


def _read_sample_metadata(file: BinaryIO) -> Drawn | None:
    """A sample's metadata. A public server skips it, as it parses no upload in its own process."""
    file.seek(0)
    return None if is_public() else Drawn.of(file)


def _check_size(name: str, size: int) -> None:
    if size > (limit := limits().file_bytes):
        raise UserError(
            f"{name} is over the limit of {limit // MB:,} MB. Load fewer rows or columns."
        )
