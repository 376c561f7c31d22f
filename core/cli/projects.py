"""What the commands that work from a saved project share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..errors import UserError
from ..reading.scoring import MismatchError
from ..runtime.files import check_output
from ..study.project import loads
from ..study.saving import without_table
from ..study.study import Study
from ..wording import listing

FILE = click.Path(dir_okay=False, path_type=Path)

tree_option = click.option(
    "--tree", metavar="NAME", help="Which of the project's trees. By default, the one in hand."
)
force_option = click.option(
    "--force", is_flag=True, help="Go on even if a column is unlike the one in training."
)


def opened(project: Path, tree: str | None) -> Study:
    study = without_table(loads(project.read_bytes()))
    if tree is not None and tree not in study.settings.trees:
        names = listing(list(study.settings.trees), 12)
        raise UserError(f"{project} has no tree named {tree}. It has {names}.")
    return study if tree is None else study.switched(tree)


def check_out(out: Path | None, study: Study, *inputs: Path) -> None:
    """Refuse an output that cannot be written, or that is an input or the project's table."""
    if out:
        check_output(out, inputs)
        if out.is_file() and study.data.names(out):
            raise UserError(
                f"{out} is this project's table, and would be lost. Choose another name."
            )


@contextmanager
def offering_force() -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        raise UserError(f"{error} To score it anyway, add --force.") from error
