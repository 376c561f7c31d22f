"""`treelens export`: write a saved project's tree in another format."""

import codecs
import sys
from pathlib import Path

import click

from ..errors import UserError
from ..export.formats import FORMATS, Handover
from ..export.sql import DIALECTS
from ..runtime.files import check_output, write_whole
from ..study.project import loads

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("project", type=FILE)
@click.option(
    "--format",
    "name",
    type=click.Choice(list(FORMATS)),
    help="What to write: html is the report, and csv the rules as a table. "
    "By default, what the ending of --out suggests, or else rules.",
)
@click.option(
    "--dialect",
    type=click.Choice(list(DIALECTS)),
    help="For sql. By default the project's, at first sqlite.",
)
@click.option(
    "--smallest-group",
    type=click.IntRange(min=1),
    help="For html: withhold figures about fewer rows than this. 1 withholds nothing. "
    "By default the project's, at first 5.",
)
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
def export(
    project: Path,
    name: str | None,
    dialect: str | None,
    smallest_group: int | None,
    out: Path | None,
) -> None:
    """Write PROJECT's tree as rules, code, a picture or a report. It needs no table."""
    by_suffix = {kind.suffix: kind_name for kind_name, kind in FORMATS.items()}
    name = name or by_suffix.get(out.suffix.lower() if out else "", "rules")
    if out is None and name in ("png", "pdf") and sys.stdout.isatty():
        raise UserError(f"A {name.upper()} cannot be shown in a terminal. Add --out tree.{name}.")
    saved = loads(project.read_bytes())
    if out:
        check_output(out, [project])
        if out.is_file() and saved.data.names(out):
            raise UserError(
                f"{out} is this project's table, and would be lost. Choose another name."
            )
    chosen = saved.settings.sharing
    handover = Handover(
        saved.model(),
        saved.settings,
        saved.evidence,
        saved.data.example,
        dialect or chosen.dialect,
        smallest_group or chosen.smallest_group,
    )
    content = FORMATS[name].content(handover)
    if out:
        write_whole(out, content)
    else:
        click.echo(content.removeprefix(codecs.BOM_UTF8), nl=False)
