"""Writing a file so that a failure leaves the old one as it was, and telling if one has changed."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterable
from functools import partial
from io import BufferedReader
from pathlib import Path

from ..errors import UserError

_CLOCK_STEP_SECONDS = 0.1
"""A file that was written this recently could be written again without its times changing."""
_digests: dict[tuple[int, ...], str] = {}


def file_digest(file: BufferedReader) -> str:
    """The SHA-256 of an open file, left at its start. An unchanged one is read only once."""
    found = os.fstat(file.fileno())
    stamp = (found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    if stamp in _digests:
        return _digests[stamp]
    is_settled = time.time() - found.st_ctime > _CLOCK_STEP_SECONDS
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    if is_settled:
        _digests[stamp] = digest
    return digest


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise UserError(f"{path} is also being read, and would be lost. Choose another name.")
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file.")
    if _is_device(path):
        return
    folder = path.resolve().parent
    if not folder.is_dir():
        raise UserError(f"Cannot write {path}: there is no such folder. Check the path.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise UserError(f"Cannot write {path}: permission is denied. Choose another place.")


def write_atomically(
    path: Path, content: bytes | Iterable[bytes], *, private: bool = False
) -> None:
    """Write atomically, by renaming a temporary file. Only its owner can read a `private` file."""
    blocks = [content] if isinstance(content, bytes) else content
    try:
        if _is_device(path):
            with path.open("wb") as file:
                file.writelines(blocks)
        else:
            _replace(path.resolve(), blocks, 0o600 if private else 0o666)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(path: Path, blocks: Iterable[bytes], mode: int) -> None:
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.writelines(blocks)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """Such as a pipe or the terminal, which holds nothing to lose."""
    return path.exists() and not path.is_file()
