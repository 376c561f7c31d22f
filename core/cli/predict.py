"""`treelens predict`: score a file with a saved project's tree."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..analysis.action_list import ListOptions
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..export.spreadsheet import csv_blocks, csv_download
from ..present.full_table import BY_SEGMENT
from ..remote.connect import open_table
from ..runtime.files import write_atomically
from ..runtime.spill import spilling
from ..scoring import engines, files
from ..study import action_list, full_table
from ..study.export_options import EXPORT_OPTIONS
from ..study.options import choose
from ..study.segments import Money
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
@click.option("--top", type=int, metavar="N", help="List the N most valuable rows, best first.")
@click.option("--budget", type=float, help="List the rows that this amount pays to act on.")
@click.option(
    "--holdout", type=float, metavar="SHARE", help="Mark a share of the list as a control."
)
@click.option("--seed", type=int, help="Of the list's holdout and ties. By default, 0.")
@click.option("--value", type=float, help="For the list: the value of a hit.")
@click.option("--cost", type=float, help="For the list: the cost of acting on a row.")
@click.option("--success", type=float, metavar="SHARE", help="The share of contacts that succeed.")
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
@reading_options
@spilling()
def predict(
    project: Path,
    file: Path | None,
    database: str | None,
    query: str | None,
    tree: str | None,
    force: bool,
    out: Path | None,
    reading: ReadOptions,
    **listing: Any,
) -> None:
    """Write FILE as CSV, with each row's prediction, probabilities, rule and segment added.

    Notes on the file, and the score if it has the target, go to standard error. A table that is
    too large to bring here is scored in its engine, and gives a line for each segment.

    With --top, --budget, --holdout or an amount, it writes only the rows to act on, with
    expected_value and holdout. Rows that already have the outcome are left out.
    """
    given = {name: value for name, value in listing.items() if value is not None}
    fitted = load_tree(project, tree)
    chosen = choose(given_values(REASONS), REASONS, base=fitted.settings, spell=flag)
    fitted = replace(fitted, settings=chosen.settings)
    table = open_table(file, database, query)
    if out:
        fitted.data.check_output(out, project, *filter(None, [file]), *full_table.files_of(table))
    with offering_force():
        if given:
            hit, action, success = (given.pop(name, None) for name in ("value", "cost", "success"))
            money, options = Money(hit, action, None, success), ListOptions(**given)
            rows = full_table.whole(table, to_score=True)
            _, frame, notes = action_list.of_fitted(fitted, rows, reading, force, options, money)
        elif source := full_table.read_if_it_fits(table, to_score=True):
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
        write_atomically(out, csv_download(frame))
        return
    try:
        sys.stdout.buffer.writelines(csv_blocks(frame))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
