"""What the commands that work from a saved project share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ..analysis.fitted_tree import FittedTree
from ..errors import UserError
from ..reading.scoring import MismatchError
from ..study.project import loads

tree_option = click.option(
    "--tree", metavar="NAME", help="Which of the project's trees. By default, the current one."
)
force_option = click.option(
    "--force", is_flag=True, help="Go on even if a column is unlike the one in training."
)


def load_tree(path: Path, tree: str | None) -> FittedTree:
    """The project's tree of that name, or else the one that was current."""
    project = loads(path.read_bytes())
    return project.fitted_tree(project.settings_of(tree))


@contextmanager
def offering_force() -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        raise UserError(f"{error} To score it anyway, add --force.") from error
