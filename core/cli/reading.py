"""The flags that overrule how a file is read."""

from functools import wraps
from typing import Any

from ..data.read_options import AmbiguousFileError, Question
from ..errors import UserError
from ..study.options import options_in, settings_from
from .flags import flag, given_values, setting_flags
from .tables import Command

READING_OPTIONS = options_in("reading")
_ANSWERS = {
    "merge_case": "They can be merged on the dashboard's Data page.",
    "day_first": "Pass --day-first or --month-first.",
    "header": "Pass --header or --no-header.",
    "kind": "Pass --category COL or --number COL.",
    "remove_markers": "Pass --keep-marker NA.",
}


def reading_options(command: Command) -> Command:
    """Add the flags to a command, which gets them as one argument, `reading`."""

    @wraps(command)
    def with_reading(*args: Any, **given: Any) -> Any:
        reading = settings_from(given_values(READING_OPTIONS), spell=flag).reading
        try:
            return command(*args, reading=reading, **given)
        except AmbiguousFileError as error:
            raise UserError(with_flags(error.question)) from error

    return setting_flags(READING_OPTIONS)(with_reading)


def with_flags(question: Question) -> str:
    """One of the reader's questions, with the flags that answer it."""
    if question.option in _ANSWERS:
        return f"{question.text} {_ANSWERS[question.option]}"
    values = ", ".join(map(repr, question.choices.values()))
    return f"{question.text} Pass {flag(question.option)} with one of {values}."
