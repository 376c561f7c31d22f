"""`treelens export`: write a saved project's tree in another format."""

import codecs
import sys
from pathlib import Path

import click

from ..errors import UserError
from ..export.formats import FORMATS
from ..runtime.files import write_atomically
from ..study.export_options import EXPORT_OPTIONS, with_export_options
from .flags import flag, given_values, setting_flags
from .projects import load_tree, tree_option
from .tables import FILE


@click.command()
@click.argument("project", type=FILE)
@click.option(
    "--format",
    "name",
    type=click.Choice(list(FORMATS)),
    help="What to write: html is the report, xlsx a workbook, pptx slides, and csv the rules as "
    "a table. By default, what the ending of --out suggests, or else rules.",
)
@tree_option
@setting_flags(EXPORT_OPTIONS, show_defaults=False)
@click.option("--out", type=FILE, help="Write to this file, not to standard output.")
def export(project: Path, name: str | None, tree: str | None, out: Path | None) -> None:
    """Write PROJECT's tree as rules, code, a picture, a workbook, slides or a report.

    It needs no table. An option that is not given is as it was saved in the project.
    """
    by_suffix = {kind.suffix: kind_name for kind_name, kind in reversed(FORMATS.items())}
    name = name or by_suffix.get(out.suffix.lower() if out else "", "rules")
    if out is None and not FORMATS[name].is_text and sys.stdout.isatty():
        raise UserError(f"A terminal cannot show {name.upper()}. Add --out tree.{name}.")
    fitted = load_tree(project, tree)
    if out:
        fitted.data.check_output(out, project)
    fitted = with_export_options(fitted, name, given_values(EXPORT_OPTIONS), flag)
    content = FORMATS[name].content(fitted)
    for note in FORMATS[name].notes(fitted):
        click.echo(note, err=True)
    if out:
        write_atomically(out, content)
    else:
        click.echo(content.removeprefix(codecs.BOM_UTF8), nl=False)
