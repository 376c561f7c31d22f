"""`treelens predict`: score a file with a saved project's tree."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from ..data.read_options import ReadOptions
from ..data.source import Source
from ..export.spreadsheet import csv_blocks, to_csv
from ..present.full_table import BY_SEGMENT
from ..remote.connect import open_table
from ..runtime.files import write_atomically
from ..scoring import engines, files
from ..study import full_table
from ..study.export_options import EXPORT_OPTIONS
from ..study.options import choose
from .flags import flag, given_values, setting_flags
from .projects import force_option, load_tree, offering_force, tree_option
from .reading import reading_options
from .tables import FILE, refuse_reading_options, table_options

REASONS = {"reasons": EXPORT_OPTIONS["reasons"]}


@click.command()
@click.argument("project", type=FILE)
@table_options
@tree_option
@force_option
@setting_flags(REASONS, show_defaults=False)
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
@reading_options
def predict(
    project: Path,
    file: Path | None,
    database: str | None,
    query: str | None,
    tree: str | None,
    force: bool,
    out: Path | None,
    reading: ReadOptions,
) -> None:
    """Write FILE as CSV, with each row's prediction, probabilities, rule and segment added.

    Notes on the file, and the score if it has the target, go to standard error. A table that is
    too large to bring here is scored in its engine, and gives a line for each segment.
    """
    fitted = load_tree(project, tree)
    chosen = choose(given_values(REASONS), REASONS, base=fitted.settings, spell=flag)
    fitted = replace(fitted, settings=chosen.settings)
    table = open_table(file, database, query)
    if out:
        fitted.data.check_output(out, project, *filter(None, [file]), *full_table.files_of(table))
    with offering_force():
        if source := full_table.read_if_it_fits(table, to_score=True):
            scored = files.score(fitted, source, reading, force=force)
            frame, notes = scored.frame, [*scored.notes, scored.summary]
        else:
            assert not isinstance(table, Source)
            refuse_reading_options(reading)
            frame, notes = engines.score(fitted, table, force=force)
            notes.append(BY_SEGMENT)
    for note in notes:
        click.echo(note, err=True)
    if out:
        write_atomically(out, to_csv(frame))
        return
    try:
        sys.stdout.buffer.writelines(csv_blocks(frame))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
