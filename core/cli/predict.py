"""`treelens predict`: score a file with a saved project's tree."""

import os
import sys
from pathlib import Path

import click

from ..data.options import ReadOptions
from ..data.source import Source
from ..export.spreadsheet import csv_blocks, to_csv
from ..runtime.files import write_whole
from ..study.predicting import score
from .projects import FILE, check_out, force_option, offering_force, opened, tree_option
from .reading import reading_options


@click.command()
@click.argument("project", type=FILE)
@click.argument("file", type=FILE)
@tree_option
@force_option
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
@reading_options
def predict(
    project: Path, file: Path, tree: str | None, force: bool, out: Path | None, reading: ReadOptions
) -> None:
    """Write FILE as CSV, with each row's prediction, probabilities, rule and segment added.

    Notes on the file, and the score if it has the target, go to standard error.
    """
    study = opened(project, tree)
    check_out(out, study, project, file)
    with offering_force():
        scored = score(study, Source.from_path(file), reading, force=force)
    for note in (*scored.notes, scored.summary):
        click.echo(note, err=True)
    if out:
        write_whole(out, to_csv(scored.frame))
        return
    try:
        sys.stdout.buffer.writelines(csv_blocks(scored.frame))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
