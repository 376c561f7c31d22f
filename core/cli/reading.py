"""The flags that overrule how a file is read."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..data.options import SEPARATORS, AmbiguousFileError, ColumnOptions, Question, ReadOptions
from ..errors import UserError

_OPTIONS = (
    click.option("--sheet", help="The sheet of a workbook, or the file in a zip archive."),
    click.option("--encoding", help="The text encoding, such as utf-8, cp1251 or gbk."),
    click.option("--separator", help=f"One character, or {', '.join(SEPARATORS.values())}."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--skip-rows", type=click.IntRange(0), help="Lines before the table."),
    click.option("--names", metavar="A,B", multiple=True, help="Column names, from the left."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--category", metavar="A,B", multiple=True, help="Columns to read as categories."),
    click.option("--number", metavar="A,B", multiple=True, help="Columns to read as numbers."),
    click.option(
        "--missing-marker",
        metavar="TEXT",
        multiple=True,
        help="Another spelling of a missing value, such as -999. May be repeated.",
    ),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which gets them as one argument, `reading`."""

    @wraps(command)
    def with_reading(*args: Any, **given: Any) -> Any:
        named = {name: sign for sign, name in SEPARATORS.items()} | {"\\t": "\t"}
        separator = given.pop("separator")
        same = ("sheet", "encoding", "decimal", "header", "skip_rows", "day_first")
        reading = ReadOptions(
            **{name: given.pop(name) for name in same},
            separator=named.get(separator, separator),
            names=_listed(given.pop("names")),
            markers=given.pop("missing_marker"),
            columns={
                name: ColumnOptions(kind=kind)
                for kind in ("number", "category")
                for name in _listed(given.pop(kind))
                if name
            },
        )
        try:
            return command(*args, reading=reading, **given)
        except AmbiguousFileError as error:
            raise UserError(with_flags(error.question)) from error

    for option in reversed(_OPTIONS):
        with_reading = option(with_reading)
    return with_reading


def with_flags(question: Question) -> str:
    """One of the reader's questions, with the flags that answer it."""
    if question.option == "merge_case":
        return f"{question.text} They can be merged on the dashboard's Data page."
    if question.option == "day_first":
        return f"{question.text} Pass --day-first or --month-first."
    if question.option == "header":
        return f"{question.text} Pass --header or --no-header."
    # An encoding's label ends in a word of the file, as it would read.
    values = ", ".join(
        f"{value} ({label.partition(': ')[2]})" if question.option == "encoding" else repr(value)
        for label, value in question.choices.items()
    )
    return f"{question.text} Pass --{question.option} with one of {values}."


def _listed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.strip() for value in values for name in value.split(","))
