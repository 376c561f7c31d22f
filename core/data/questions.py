"""What the reader cannot tell from the file alone, put so that a user can answer."""

from dataclasses import dataclass
from typing import Any

from core.data.options import ReadOptions
from core.errors import UserError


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
