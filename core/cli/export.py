"""`treelens export`: write a saved project's tree in another format."""

import codecs
import sys
from pathlib import Path
from typing import Any, get_args

import click

from ..errors import UserError
from ..export.formats import FORMATS
from ..export.sql import DIALECTS, sql_notes
from ..runtime.files import write_whole
from ..settings.sharing import PictureShows
from ..study.sharing import exported
from .projects import check_out, opened, tree_option
from .tables import FILE


@click.command()
@click.argument("project", type=FILE)
@click.option(
    "--format",
    "name",
    type=click.Choice(list(FORMATS)),
    help="What to write: html is the report, xlsx a workbook, and csv the rules as a table. "
    "By default, what the ending of --out suggests, or else rules.",
)
@tree_option
@click.option("--dialect", type=click.Choice(list(DIALECTS)), help="For sql. At first sqlite.")
@click.option(
    "--smallest-group",
    type=click.IntRange(min=1),
    help="For html and xlsx: withhold figures about fewer rows than this. 1 withholds nothing. "
    "At first 5.",
)
@click.option(
    "--shows", type=click.Choice(get_args(PictureShows)), help="What a picture's nodes show."
)
@click.option("--slide/--no-slide", default=None, help="Fold a picture to fit a slide.")
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
def export(
    project: Path, name: str | None, tree: str | None, out: Path | None, **choices: Any
) -> None:
    """Write PROJECT's tree as rules, code, a picture, a workbook or a report.

    It needs no table. An option that is not given is as it was saved in the project.
    """
    by_suffix = {kind.suffix: kind_name for kind_name, kind in reversed(FORMATS.items())}
    name = name or by_suffix.get(out.suffix.lower() if out else "", "rules")
    if out is None and not FORMATS[name].is_text and sys.stdout.isatty():
        raise UserError(f"A terminal cannot show {name.upper()}. Add --out tree.{name}.")
    study = opened(project, tree)
    check_out(out, study, project)
    given = {f"sharing.{key}": value for key, value in choices.items() if value is not None}
    study = study.set(given)
    content = exported(study, name)
    for note in sql_notes(study.model(), study.settings.sharing.dialect) if name == "sql" else ():
        click.echo(note, err=True)
    if out:
        write_whole(out, content)
    else:
        click.echo(content.removeprefix(codecs.BOM_UTF8), nl=False)
