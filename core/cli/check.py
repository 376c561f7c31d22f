"""`treelens check`: whether a saved project's tree still holds on new rows."""

import json
import sys
from pathlib import Path

import click
import pandas as pd

from ..data.read_options import ReadOptions
from ..data.source import Source
from ..errors import UserError
from ..export.report.check import check_to_html
from ..remote.connect import open_table
from ..runtime.files import write_atomically
from ..scoring import engines, files
from .projects import force_option, load_tree, offering_force, tree_option
from .reading import reading_options
from .tables import FILE, refuse_reading_options, table_options


@click.command()
@click.argument("project", type=FILE)
@table_options
@tree_option
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if the tree does not hold.")
@click.option("--out", type=FILE, help="Also write the check as a report, to this HTML file.")
@reading_options
def check(
    project: Path,
    file: Path | None,
    database: str | None,
    query: str | None,
    tree: str | None,
    force: bool,
    as_json: bool,
    strict: bool,
    out: Path | None,
    reading: ReadOptions,
) -> None:
    """Say whether PROJECT's tree still holds on the rows of FILE.

    It sets each segment's share and rate, and the scores, beside the original ones. Without the
    target in FILE, it shows only how the rows have shifted.
    """
    fitted = load_tree(project, tree)
    if out:
        if out.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"A check's report is HTML. Use --out {out.stem}.html, or --json.")
        fitted.data.check_output(out, project, *filter(None, [file]))
    with offering_force():
        if isinstance(table := open_table(file, database, query), Source):
            checked = files.check(fitted, table, reading, force=force)
        else:
            refuse_reading_options(reading)
            checked = engines.check(fitted, table, force=force)
    if out:
        digest = table.digest if isinstance(table, Source) else ""
        write_atomically(out, check_to_html(fitted, checked, table.name, digest).encode())
    if as_json:
        click.echo(json.dumps(checked.as_json(), indent=2, ensure_ascii=False))
    else:
        tables = (checked.score_table, checked.segment_table, checked.column_table)
        parts = [checked.verdict, *(_aligned(one) for one in tables if one is not None)]
        notes = "\n".join(f"Note: {note}" for note in checked.notes)
        click.echo("\n\n".join(filter(None, [*parts, notes])))
    if strict and not checked.holds:
        sys.exit(1)


def _aligned(table: pd.DataFrame) -> str:
    lines = [list(table.columns), *table.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
