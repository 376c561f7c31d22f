"""`treelens serve`: the dashboard."""

import os
import runpy
import sys
from pathlib import Path

import click

from core.limits import FILE_VARIABLE, MB, PUBLIC_VARIABLE, is_public, limits

APP = Path(__file__).parents[2] / "app.py"


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option("--port", type=click.IntRange(1, 65535), help="By default the first free from 8501.")
@click.option("--public", is_flag=True, help="Lower the limits, for visitors you do not know.")
@click.option("--address", default="127.0.0.1", show_default=True, help="Where to listen.")
@click.option("--base-path", help="Serve under this path, behind a reverse proxy.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(
    file: str | None,
    port: int | None,
    public: bool,
    address: str,
    base_path: str | None,
    no_browser: bool,
) -> None:
    """Open the dashboard, on FILE if one is given."""
    if public:
        os.environ[PUBLIC_VARIABLE] = "1"
    if file:
        if is_public():
            raise click.UsageError("A public server would show FILE to every visitor. Omit one.")
        os.environ[FILE_VARIABLE] = str(Path(file).resolve())
    options = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": base_path,
        "server.headless": "true" if no_browser or is_public() else None,
        "server.maxUploadSize": limits().file_bytes // MB if is_public() else None,
    }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    # Streamlit is run as a program, as `python -m streamlit` would be; the core never uses it.
    sys.argv = ["streamlit", "run", str(APP), *flags]
    runpy.run_module("streamlit", run_name="__main__")
