"""What a user can overrule about how a file is read. None leaves it to the reader."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field

from ..declaration import Switch, setting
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
DATE_ORDERS = {True: "Day first (31/12/2024)", False: "Month first (12/31/2024)"}


def _separator(name: Any) -> Any:
    """The separator that a name such as `tab` stands for. Any other value stands for itself."""
    signs = {word: sign for sign, word in SEPARATORS.items()} | {"\\t": "\t"}
    return signs.get(name, name) if isinstance(name, str) else name


class ColumnOptions(Frozen):
    kind: Kind | None = setting(
        None,
        "Kind",
        "What a column's cells are read as.",
        switches={
            "number": Switch("number", "Read these columns as numbers."),
            "category": Switch("category", "Read these columns as categories."),
            "date": Switch("date", "Read these columns as dates."),
            "time_of_day": Switch("time", "Read these columns as times of day."),
            "duration": Switch("duration", "Read these columns as durations."),
        },
    )
    add_markers: tuple[str, ...] = setting(
        (),
        "Missing markers",
        "A spelling of a missing value in one column.",
        option="missing_in",
        metavar="COL=TEXT",
        items="repeated",
    )
    remove_markers: tuple[str, ...] = ()
    """Spellings that are real values here, such as `NA` for "has none"."""
    merge_case: bool | None = None
    """Whether labels that differ only in case are one. None merges words but not short codes."""
    day_first: bool | None = None
    order: tuple[str, ...] | None = setting(
        None,
        "Order",
        "A category's levels from low to high. With no levels, it is left unordered.",
        metavar="COL=low,mid,high",
        implies={"kind": "category"},
    )
    """None takes the suggested order."""


class ReadOptions(Frozen):
    sheet: str | None = setting(
        None, "Sheet", "A workbook's sheet, a database's table, or a file in a zip."
    )
    encoding: str | None = setting(
        None,
        "Encoding",
        "The text encoding, such as utf-8, cp1251 or gbk.",
        choices=ENCODINGS,
        other_values=True,
    )
    this_year: int | None = Field(None, ge=2000, le=2999)
    """In which two-digit years are judged to be past. Saved work sets it once that year is over."""
    separator: str | None = setting(
        None,
        "Separator",
        f"What stands between cells: one character, or {', '.join(SEPARATORS.values())}.",
        choices={sign: name.capitalize() for sign, name in SEPARATORS.items()},
        other_values=True,
        convert=_separator,
    )
    decimal: DecimalMark | None = setting(
        None,
        "Decimal mark",
        "The mark before a number's decimals.",
        choices={".": "Point (1,234.5)", ",": "Comma (1.234,5)"},
    )
    header: bool | None = setting(
        None,
        "First row",
        "Whether the first row holds the columns' names.",
        choices={True: "Column names", False: "Data"},
    )
    skip_rows: int | None = setting(
        None,
        "Lines before the table",
        "Lines of the file, or rows of the sheet, to skip, such as titles and comments.",
        ge=0,
        le=10**9,
    )
    header_rows: int | None = setting(
        None,
        "Rows in the header",
        "How many rows the header takes, with any group titles, units or questions.",
        ge=1,
        le=20,
        needs={"header": (True, None)},
    )
    keep_totals: bool | None = setting(
        None,
        "Totals and remarks",
        "Whether rows of totals, and remarks under the table, are kept as rows.",
        choices={False: "Skipped", True: "Kept as rows"},
        off="skip_totals",
    )
    """None skips them."""
    fill_merged: bool | None = setting(
        None,
        "Merged cells",
        "Whether a merged cell gives its value to each row that it covers.",
        choices={True: "Fill every row they cover", False: "First row only"},
    )
    """None fills them."""
    names: tuple[str, ...] = setting(
        (),
        "Column names",
        "New column names, from the left. A blank one keeps the file's.",
        items="positions",
    )
    day_first: bool | None = setting(
        None,
        "Dates",
        "Whether 01/02/2024 has the day first, or the month.",
        choices=DATE_ORDERS,
        off="month_first",
    )
    markers: tuple[str, ...] = setting(
        (),
        "Missing markers",
        "Another spelling of a missing value in every column, such as -999.",
        option="missing_marker",
        items="repeated",
    )
    keep_markers: tuple[str, ...] = setting(
        (),
        "Real values",
        "A spelling that is a real value in every column, such as NA for Namibia.",
        option="keep_marker",
        items="repeated",
    )
    as_version_2: bool = False
    """True in work from format version 2 or earlier, whose table must be read as it was then.

    docs/project-file.md lists the differences.
    """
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
