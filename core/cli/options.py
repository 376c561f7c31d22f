"""The settings that the fitting commands share, and the study that they describe."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ..data.read_options import ReadOptions
from ..settings import Settings
from ..study.from_options import Tables, study_from
from ..study.options import TREE_GROUPS, options_in
from ..study.study import Study
from .flags import flag, given_values, setting_flags
from .reading import reading_options, with_flags
from .tables import Command, sample_option, table_options, with_options

_test_file_option = click.option(
    "--test-file",
    type=click.Path(path_type=Path),
    help="A second file, whose rows are the test rows.",
)


def study_options_with(*more_groups: str) -> Callable[[Command], Command]:
    """A decorator that gives a command FILE and the settings, which it receives as one `study`.

    The settings are those of reading and of the tree, and those of any `more_groups`.
    """
    options = options_in(*TREE_GROUPS, *more_groups)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(
            file: Path | None,
            database: str | None,
            query: str | None,
            test_file: Path | None,
            sample: int | None,
            reading: ReadOptions,
            **others: Any,
        ) -> None:
            tables = Tables(file, database, query, sample, test_file)
            base = Settings(reading=reading)
            study = study_from(tables, given_values(options), options, base=base, spell=flag)
            command(study=study, **others)

        flags = setting_flags(options)
        return with_options(
            run, [table_options, sample_option, _test_file_option, flags, reading_options]
        )

    return decorate


study_options = study_options_with()


def data_notes(study: Study) -> list[str]:
    """What was assumed, or left open, in reading and preparing the table."""
    table = study.table()
    return [*table.notes, *map(with_flags, table.questions), *study.prepared().notes]
