"""What the commands that work from a saved project share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..errors import UserError
from ..reading.scoring import MismatchError
from ..study.project import loads
from ..study.saving import without_table
from ..study.study import Study

tree_option = click.option(
    "--tree", metavar="NAME", help="Which of the project's trees. By default, the one in hand."
)
force_option = click.option(
    "--force", is_flag=True, help="Go on even if a column is unlike the one in training."
)


def opened(project: Path, tree: str | None) -> Study:
    return without_table(loads(project.read_bytes()), tree)


def check_out(out: Path | None, study: Study, *inputs: Path) -> None:
    if out:
        study.data.check_output(out, *inputs)


@contextmanager
def offering_force() -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        raise UserError(f"{error} To score it anyway, add --force.") from error
