"""The flags that overrule how a file is read."""

import csv
from collections.abc import Sequence
from functools import wraps
from typing import Any

import click

from ..data.read_options import SEPARATORS, AmbiguousFileError, Question
from ..errors import UserError
from ..study.options import KINDS, settings_from
from .tables import Command, with_options

_PLAIN = (
    *("sheet", "encoding", "separator", "decimal", "header", "skip_rows", "header_rows"),
    *("keep_totals", "fill_merged", "day_first", "missing_marker", "keep_marker"),
)
_ANSWERS = {
    "merge_case": "They can be merged on the dashboard's Data page.",
    "day_first": "Pass --day-first or --month-first.",
    "header": "Pass --header or --no-header.",
    "kind": "Pass --category COL or --number COL.",
    "remove_markers": "Pass --keep-marker NA.",
}
_OPTIONS = (
    click.option("--sheet", help="A workbook's sheet, a database's table, or a file in a zip."),
    click.option("--encoding", help="The text encoding, such as utf-8, cp1251 or gbk."),
    click.option("--separator", help=f"One character, or {', '.join(SEPARATORS.values())}."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--header/--no-header", default=None, help="Whether the first row holds names."),
    click.option("--skip-rows", type=click.IntRange(0), help="Lines before the table."),
    click.option("--header-rows", type=click.IntRange(1, 20), help="Rows that the header takes."),
    click.option("--keep-totals/--skip-totals", default=None, help="Rows of totals and remarks."),
    click.option(
        "--fill-merged/--no-fill-merged",
        default=None,
        help="Whether a merged cell gives its value to each row that it covers.",
    ),
    click.option("--names", metavar="A,B", multiple=True, help="Column names, from the left."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            metavar="A,B",
            multiple=True,
            help=f"Read each of these as a {name.replace('_', ' ')}.",
        )
        for name in KINDS
    ),
    click.option(
        "--order",
        metavar="COL=low,mid,high",
        multiple=True,
        help="An ordered category. COL= leaves it unordered. May be repeated.",
    ),
    click.option(
        "--missing-marker",
        metavar="TEXT",
        multiple=True,
        help="Another spelling of a missing value, such as -999. May be repeated.",
    ),
    click.option(
        "--missing-in",
        metavar="COL=TEXT",
        multiple=True,
        help="A spelling of a missing value in one column. May be repeated.",
    ),
    click.option(
        "--keep-marker",
        metavar="TEXT",
        multiple=True,
        help="A spelling that is a real value and not a missing one, such as NA. May be repeated.",
    ),
)


def reading_options(command: Command) -> Command:
    """Add the flags to a command, which gets them as one argument, `reading`."""

    @wraps(command)
    def with_reading(*args: Any, **given: Any) -> Any:
        chosen = {name: given.pop(name) for name in _PLAIN}
        chosen |= {name: listed(given.pop(name)) for name in ("names", *KINDS)}
        chosen["missing_in"] = [text.rpartition("=")[::2] for text in given.pop("missing_in")]
        reading = settings_from(chosen | {"order": map(_order, given.pop("order"))}).reading
        try:
            return command(*args, reading=reading, **given)
        except AmbiguousFileError as error:
            raise UserError(with_flags(error.question)) from error

    return with_options(with_reading, _OPTIONS)


def with_flags(question: Question) -> str:
    """One of the reader's questions, with the flags that answer it."""
    if question.option in _ANSWERS:
        return f"{question.text} {_ANSWERS[question.option]}"
    # An encoding's label ends in a word of the file, as it would read.
    values = ", ".join(
        f"{value} ({label.partition(': ')[2]})" if question.option == "encoding" else repr(value)
        for label, value in question.choices.items()
    )
    return f"{question.text} Pass --{question.option} with one of {values}."


def _order(order: str) -> tuple[str, tuple[str, ...]]:
    name, equals, levels = order.partition("=")
    if not equals or not name.strip():
        raise UserError(f"--order {order} names no column. Write --order size=small,medium,large.")
    return name.strip(), listed([levels])


def listed(values: Sequence[str]) -> tuple[str, ...]:
    """The items between commas. One that holds a comma goes in double quotes."""
    rows = csv.reader((" ".join(value.splitlines()) for value in values), skipinitialspace=True)
    return tuple(item.strip() for row in rows for item in row)
