"""`treelens predict`: score a file with a saved project's tree."""

import os
import sys
from pathlib import Path

import click

from ..analysis.applying import FLATTERING, score_file
from ..data.options import ReadOptions
from ..data.source import Source
from ..export.spreadsheet import csv_blocks
from ..study.project import loads
from .reading import reading_options

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("project", type=FILE)
@click.argument("file", type=FILE)
@reading_options
def predict(project: Path, file: Path, reading: ReadOptions) -> None:
    """Write FILE as CSV, with each row's prediction, probabilities and rule added.

    Notes on the file, and the score if it has the target, go to standard error.
    """
    saved = loads(project.read_bytes())
    options = saved.settings.reading.replace(**reading.model_dump(exclude_defaults=True))
    source = Source.from_path(file)
    scored = score_file(saved.model(), source, options)
    for note in (*scored.notes, scored.summary):
        click.echo(note, err=True)
    if scored.scores and source.digest == saved.data.digest:
        click.echo(FLATTERING, err=True)
    try:
        sys.stdout.buffer.writelines(csv_blocks(scored.frame))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As under `head`. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
