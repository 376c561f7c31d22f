"""Starting the dashboard on a project, from Python."""

import os
import socket
import subprocess
import sys
import time
import weakref
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from ..data.source import Source
from ..errors import UserError
from ..runtime.files import write_atomically
from ..runtime.limits import LOOPBACK, PUBLIC_VARIABLE, is_public
from ..runtime.owner import TOKEN_VARIABLE, owner_token, with_token
from ..study.project import Project, dumps

LAUNCHER = Path(__file__).parents[2] / "launch.py"

_running: set["Dashboard"] = set()


class Dashboard:
    """A server on loopback. It runs until it is closed, or this Python ends."""

    def __init__(self, saved: Project, table: Source | None, *, browser: bool) -> None:
        """Without the project's `table`, only the pages that need no rows work."""
        if is_public():
            raise UserError(f"A public server would show this to all. Unset {PUBLIC_VARIABLE}.")
        with socket.create_server((LOOPBACK, 0)) as free:
            port = free.getsockname()[1]
        self.url = with_token(f"http://{LOOPBACK}:{port}", owner_token())
        folder = TemporaryDirectory(prefix="treelens-")
        project = Path(folder.name, "project.json")
        write_atomically(project, dumps(saved).encode())
        files = (table.parts or [table]) if table and not table.example else []
        paths = [_on_disk(file, Path(folder.name, str(at))) for at, file in enumerate(files)]
        command = [sys.executable, LAUNCHER, "serve", *paths[:1], "--project", project]
        command += [f"--test-file={path}" for path in paths[1:]]
        if any(isinstance(file.content, bytes) for file in files):
            command.append("--copy")
        command.append(f"--port={port}")
        # The server opens the browser itself, with a token that works only once.
        variables = {TOKEN_VARIABLE: owner_token(), "STREAMLIT_SERVER_HEADLESS": str(not browser)}
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | variables
        )
        self._stop = weakref.finalize(self, _stop, process, folder)
        _running.add(self)
        while not _is_listening(port):
            if process.poll() is not None:
                self.close()
                raise UserError("The dashboard did not start. Its own message is above.")
            time.sleep(0.1)

    def close(self) -> None:
        _running.discard(self)
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Treelens is at {self.url}"

    def _repr_html_(self) -> str:
        return f'Treelens is at <a href="{self.url}" target="_blank">{self.url}</a>'


def _on_disk(source: Source, folder: Path) -> Path:
    if isinstance(source.content, Path):
        return source.content
    folder.mkdir()
    with source.open() as file:
        write_atomically(path := folder / Path(source.name).name, file.read())
    return path


def _is_listening(port: int) -> bool:
    with socket.socket() as caller:
        return caller.connect_ex((LOOPBACK, port)) == 0


def _stop(process: "subprocess.Popen[bytes]", folder: "TemporaryDirectory[str]") -> None:
    process.terminate()
    process.wait()
    folder.cleanup()
