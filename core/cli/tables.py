"""FILE, or what may take its place: a folder of Parquet files, or a query on a database."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..data.read_options import ReadOptions

Command = Callable[..., Any]
FILE = click.Path(dir_okay=False, path_type=Path)
_OPTIONS = (
    click.argument("file", required=False, type=click.Path(path_type=Path)),
    click.option(
        "--database",
        metavar="URL",
        help="In place of FILE: postgresql://user@host/name or duckdb:///file.duckdb. "
        "By default, $TREELENS_DATABASE.",
    ),
    click.option("--query", metavar="SQL", help="The SELECT that gives the database's table."),
)

sample_option = click.option(
    "--sample",
    type=int,
    metavar="ROWS",
    help="Grow on about so many rows of a database or a folder. By default, all if they fit.",
)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    """The command with these click decorators applied. Its help lists them in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def table_options(command: Command) -> Command:
    """Add `file`, `database` and `query`, which are the arguments of `open_table`."""
    return with_options(command, _OPTIONS)


def refuse_reading_options(reading: ReadOptions) -> None:
    """For a table that is scored in its engine, where they cannot apply."""
    if reading != ReadOptions():
        raise click.UsageError(
            "The engine reads its table as the tree's own was read. Drop the reading options, and "
            "convert the columns in the query."
        )
