"""What a new visitor sees first."""

from collections.abc import Mapping

from core import link
from core.data.examples import DEFAULT_EXAMPLE
from core.limits import is_public
from core.workspace import Workspace

_own: Workspace | None = None


def start_on(workspace: Workspace) -> None:
    """Have every new tab open on this table. They share its results, so it is read only once."""
    global _own
    _own = workspace


def opening(params: Mapping[str, str]) -> Workspace:
    """The example of a link, else the file that a local server was started on, else heart."""
    if _own and "example" not in params and not is_public():
        return _own
    return link.from_params(params)


def warm_up() -> None:
    """Grow a tree of each kind, which compiles the kernels or loads them from their cache."""
    for name in (DEFAULT_EXAMPLE, "quadratic"):
        link.from_params({"example": name}).model()
