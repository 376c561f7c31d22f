"""What a user can overrule about how a file is read. None leaves it to the reader."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field

from ..errors import UserError
from ..types import Frozen
from .schema import DecimalMark, Kind

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces"}
"""The separators that the reader tries, and their names. A space stands for any run of blanks."""

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "gb18030": "Simplified Chinese (GBK, GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "mac-roman": "Western European (Mac)",
}
"""The encodings worth offering in a list. Any that Python knows may be set."""

Format = Literal[
    "text", "spreadsheet", "parquet", "arrow", "spss", "stata", "sas", "xport", "arff", "json",
    "sqlite", "generated",
]  # fmt: skip
FORMATS: dict[Format, str] = {
    "text": "file",
    "spreadsheet": "workbook",
    "parquet": "Parquet file",
    "arrow": "Arrow file",
    "spss": "SPSS file",
    "stata": "Stata file",
    "sas": "SAS file",
    "xport": "SAS transport file",
    "arff": "ARFF file",
    "json": "JSON file",
    "sqlite": "database",
    "generated": "frame",
}
"""What a message calls a file of each format."""


class ColumnOptions(Frozen):
    kind: Kind | None = None
    add_markers: tuple[str, ...] = ()
    """More spellings that mean a missing value, such as `-999`."""
    remove_markers: tuple[str, ...] = ()
    """Spellings that are real values here, such as `NA` for "has none"."""
    merge_case: bool | None = None
    """Whether labels that differ only in case are one. None merges words but not short codes."""
    day_first: bool | None = None
    order: tuple[str, ...] | None = None
    """A category's levels from low to high. None takes the suggested order, and () none."""


class ReadOptions(Frozen):
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    header: bool | None = None
    skip_rows: int | None = Field(None, ge=0, le=10**9)
    """Lines of the file, or rows of the sheet, that come before the table."""
    header_rows: int | None = Field(None, ge=1, le=20)
    """How many rows the header takes, with any group titles, units or descriptions."""
    keep_totals: bool | None = None
    """Whether rows of totals, and remarks under the table, are kept as rows. None skips them."""
    fill_merged: bool | None = None
    """Whether a merged cell gives its value to each row that it covers. None does."""
    names: tuple[str, ...] = ()
    """New column names, from the left. A blank one, or one past the end, keeps the file's."""
    day_first: bool | None = None
    markers: tuple[str, ...] = ()
    """More spellings that mean a missing value in every column."""
    keep_markers: tuple[str, ...] = ()
    """Spellings that are real values in every column, such as `NA` for Namibia."""
    columns: dict[str, ColumnOptions] = {}
    """By each column's name in the table, after renaming."""

    def column(self, name: str) -> ColumnOptions:
        return self.columns.get(name, ColumnOptions())

    def with_column(self, name: str, **changes: Any) -> Self:
        """A copy with some of one column's options changed."""
        columns = self.columns | {name: self.column(name).replace(**changes)}
        return self.replace(columns={k: v for k, v in columns.items() if v != ColumnOptions()})


@dataclass(frozen=True)
class Question:
    text: str
    """May hold the user's own column names and values."""
    option: str
    """The field that settles it: of `ColumnOptions` if `column` is set, else of `ReadOptions`."""
    choices: dict[str, Any]
    """Each answer's label, with the option's value."""
    column: str | None = None

    def answer(self, options: ReadOptions, label: str) -> ReadOptions:
        """The options with one of the choices made."""
        change = {self.option: self.choices[label]}
        if self.column is None:
            return options.replace(**change)
        return options.with_column(self.column, **change)


class AmbiguousFileError(UserError):
    """The file cannot be read until the question is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question
