"""`treelens serve`: the dashboard."""

import os
import runpy
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..data.read_options import ReadOptions
from ..runtime.limits import LOOPBACK, PUBLIC_VARIABLE, is_public
from .reading import reading_options
from .tables import FILE, sample_option, table_options

if TYPE_CHECKING:
    from ..remote.engines import Remote

APP = Path(__file__).parents[2] / "app.py"


@click.command()
@table_options
@sample_option
@click.option("--port", type=click.IntRange(1, 65535), help="By default the first free from 8501.")
@click.option("--public", is_flag=True, help="Lower the limits, for visitors you do not know.")
@click.option("--address", default=LOOPBACK, show_default=True, help="Where to listen.")
@click.option("--base-path", help="Serve under this path, behind a reverse proxy.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--target", help="The column of FILE to predict.")
@click.option("--test-file", type=FILE, help="A second file, whose rows are the test rows.")
@click.option("--project", type=FILE, help="Open this project, with FILE as its table if given.")
# `Model.open` deletes its temporary files on closing, so kept work must copy them, not link.
@click.option("--copy", is_flag=True, hidden=True)
@reading_options
def serve(
    file: Path | None,
    database: str | None,
    query: str | None,
    sample: int | None,
    port: int | None,
    public: bool,
    address: str,
    base_path: str | None,
    no_browser: bool,
    target: str | None,
    test_file: Path | None,
    project: Path | None,
    copy: bool,
    reading: ReadOptions,
) -> None:
    """Open the dashboard, on FILE if one is given."""
    if public:
        os.environ[PUBLIC_VARIABLE] = "1"
    if file or project or database or query:
        if is_public():
            raise click.UsageError("A public server would show FILE to every visitor. Omit one.")
        _start_on((file, database, query), sample, test_file, project, reading, target, copy)
        if address in (LOOPBACK, "localhost"):
            # A second guard, beside the token, against a web site that uses DNS rebinding.
            os.environ.setdefault("STREAMLIT_SERVER_ALLOWED_HOSTS", f"localhost {LOOPBACK}")
    elif target or sample or test_file or reading != ReadOptions():
        raise click.UsageError("--target and the reading options need a FILE.")
    options = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": base_path,
        "server.headless": "true" if no_browser or is_public() else None,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    # Streamlit is run as a program, as `python -m streamlit` would be; the core never uses it.
    sys.argv = ["streamlit", "run", str(APP), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def _start_on(
    given: tuple[Path | None, str | None, str | None],
    sample: int | None,
    test_file: Path | None,
    project: Path | None,
    reading: ReadOptions,
    target: str | None,
    copy: bool,
) -> None:
    """Read the table now, so that a problem with it is one line here and not an empty page."""
    from ..data.source import Source
    from ..remote.connect import open_table
    from ..settings import Settings
    from ..study import full_table
    from ..study.new_table import with_targets_as_spelled
    from ..study.project import loads
    from ..study.saving import from_project, with_table
    from ..study.study import Study
    from ..study.visit import start_on

    def opened(path: Path | None, *query: str | None) -> "Source | Remote":
        return (
            Source.from_bytes(path.name, path.read_bytes())
            if path and copy
            else open_table(path, *query)
        )

    table = opened(*given) if any(given) else None
    test = full_table.whole(opened(test_file)) if test_file else None
    if isinstance(table, Source) and table.is_project and not project:
        table, project = None, given[0]
    if project:
        if target or sample or reading != ReadOptions():
            raise click.UsageError(
                "--target, --sample and the reading options have no effect on a project, which "
                "has its own. Omit them, or open FILE alone."
            )
        if test and not table:
            raise click.UsageError("--test-file needs the project's table too. Give it as FILE.")
        saved = loads(project.read_bytes())
        source = full_table.read_as_saved(table, saved).with_test(test) if table else None
        study = with_table(saved, source) if source else from_project(saved)
    else:
        assert table
        settings = Settings(reading=reading).set({"preparation.target": target})
        source = full_table.read_for_training(table, settings, sample).with_test(test)
        study = Study(source, settings)
    if isinstance(study, Study):
        click.echo(f"Reading {study.source.name}")
        study = with_targets_as_spelled(study)
        study.prepared()
    start_on(study)
