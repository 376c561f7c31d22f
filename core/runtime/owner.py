"""The folder of kept work, and the token that proves a visitor to be its owner."""

import os
import re
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from platformdirs import user_data_path

from ..errors import UserError
from .files import write_atomically

FOLDER_VARIABLE, TOKEN_VARIABLE = "TREELENS_WORK", "TREELENS_TOKEN"
TOKEN_PARAMETER = "token"


def work_folder() -> Path:
    """The folder that holds the owner's kept work, and each other browser's."""
    return Path(os.environ.get(FOLDER_VARIABLE) or user_data_path("treelens", False) / "work")


def owner_token() -> str:
    """The owner's secret. It outlasts the server, so that an open tab is let in after a restart."""
    return os.environ.get(TOKEN_VARIABLE) or _stored_token(work_folder() / "token")


def with_token(url: str, token: str) -> str:
    """A server's address, as its owner opens it."""
    return f"{url}/?{urlencode({TOKEN_PARAMETER: token})}"


@cache
def _stored_token(path: Path) -> str:
    """The token in this file, or else a new one. If it cannot be stored, it lasts for this run."""
    with suppress(OSError, ValueError):
        if re.fullmatch("[0-9a-f]{48}", stored := path.read_text("ascii").strip()):
            return stored
    token = secrets.token_hex(24)
    with suppress(OSError, UserError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(path, token.encode(), private=True)
    return token
