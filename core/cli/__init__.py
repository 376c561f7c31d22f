"""The command line. Each command is in the module of its name, imported only when it is run."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from ..errors import UserError, without_passwords

COMMANDS = ("serve", "inspect", "fit", "compare", "predict", "check", "export")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f".{name}", __name__), name) if name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "-"
        names_a_file = Path(first).exists() or Path(first).suffix
        if first not in (*COMMANDS, "-h", "--help") and (first.startswith("-") or names_a_file):
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def main(self, *args: Any, **options: Any) -> Any:
        """Run a command, turning a user's error into one line and a non-zero exit."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected on Windows, it would get a code page that has no ≤.
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            return super().main(*args, **{**options, "standalone_mode": False})
        except click.Abort:
            sys.exit(130)
        except click.ClickException as error:
            message = error.format_message()
        except ValidationError as error:
            from ..settings import bad_value

            message = str(bad_value(error))
        except UserError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename or 'Output'}: {error.strerror}."
        click.echo(f"Error: {without_passwords(' '.join(message.splitlines()))}", err=True)
        sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Grow, steer, prune and share exact decision trees. With no command, opens the dashboard."""


def start() -> None:
    """Run the command line as the whole of this process."""
    # The libraries' objects are no garbage. Walking them as they load, and again at exit, would
    # take a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    main(prog_name="treelens")
