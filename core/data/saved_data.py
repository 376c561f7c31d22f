"""What a fitted tree records of the table that it was made from."""

import hashlib
import re
from pathlib import Path, PurePath

from ..errors import UserError
from ..runtime.files import check_output
from ..types import Frozen
from .sample import Sample
from .source import Source


class SavedData(Frozen):
    """What identifies the table, without any of its content."""

    name: str
    digest: str
    example: str | None = None
    parts: tuple["SavedData", ...] = ()
    """The table's own file and that of its test rows, where those have one."""
    sample: Sample | None = None
    """Where the rows were drawn from a larger table: how, and how many."""

    @staticmethod
    def of(source: Source) -> "SavedData":
        parts = tuple(map(SavedData.of, source.parts or ()))
        sample = source.drawn.sample if source.drawn else None
        return SavedData(
            name=source.name,
            digest=source.digest,
            example=source.example,
            parts=parts,
            sample=sample,
        )

    @property
    def file_names(self) -> list[str]:
        """The names of the table and of any file of test rows."""
        return [file.name for file in self.parts or (self,)]

    def check_output(self, out: Path, *inputs: Path) -> None:
        """Refuse an output that cannot be written, or that is an input or this table."""
        check_output(out, inputs)
        if out.is_file() and self._is_this_table(out):
            raise UserError(
                f"{out} is this project's table, and would be lost. Choose another name."
            )

    def _is_this_table(self, path: Path) -> bool:
        """Whether a file is this table, by its name or else its content."""
        files = self.parts or (self,)
        if path.name in (part.name for part in files):
            return True
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() in (
                part.digest for part in files
            )

    @property
    def stem(self) -> str:
        """How its downloads are named: so that Python can import the exported module."""
        stem = re.sub(r"\W+", "_", self.example or PurePath(self.name).stem).strip("_")
        return stem if stem.isidentifier() else f"table_{stem}"
