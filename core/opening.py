"""What a new visitor sees first."""

import os
from collections.abc import Mapping
from pathlib import Path

from core import link
from core.data.source import Source
from core.limits import FILE_VARIABLE, is_public
from core.workspace import Workspace


def opening(params: Mapping[str, str]) -> Workspace:
    """The example of a link, else the file that a local server was started on, else heart."""
    file = os.environ.get(FILE_VARIABLE)
    if file and "example" not in params and not is_public():
        return Workspace(Source.from_path(Path(file)))
    return link.from_params(params)
