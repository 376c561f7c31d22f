"""Bytes as text, in the encoding that the user set or that chardet detects."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import chardet

from ..data.read_options import ENCODINGS
from ..errors import UserError
from .unpacking import NOT_A_TABLE

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_DETECTABLE = (
    *("ascii", *_UNICODE, "cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "cp932", "cp949"),
)
"""Without cp1250 and Big5, for which chardet mistakes Western text with a `£` or a `°C`."""
_MAX_BYTES = 32_000_000
"""How much of a file chardet may examine. It needs twice that in memory."""
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class DecodedText:
    lines: io.TextIOWrapper
    """Every kind of line ending reads as a line feed."""
    encoding: str
    notes: list[str]


def detect_encoding(stream: IO[bytes]) -> str:
    """Return the name of the codec that chardet finds for a stream. ASCII counts as UTF-8."""
    stream.seek(0)
    name = chardet.detect(
        stream.read(_MAX_BYTES + 1),  # The extra byte tells chardet that the file goes on.
        max_bytes=_MAX_BYTES,
        include_encodings=_DETECTABLE,
        compat_names=False,
    )["encoding"]
    return "utf-8" if name in (None, "ascii", "utf-8-sig") else _codec_name(name)


@contextmanager
def open_text(stream: IO[bytes], chosen: str | None, scoring: bool) -> Iterator[DecodedText]:
    """Open a stream as text in the `chosen` encoding, or in the detected one if that is None.

    With `scoring`, the choice may have been made for the training file, so it only decides
    between encodings that are not Unicode. Raises `UserError` for bytes that are not such text.
    """
    encoding = _codec_name(chosen) if chosen else detect_encoding(stream)
    if chosen and scoring:
        detected = detect_encoding(stream)
        if detected in _UNICODE or encoding in _UNICODE:
            encoding = detected
    wrong_encoding = f"The text is not all {encoding}. Choose another encoding."
    if _is_binary(stream, encoding):
        raise UserError(wrong_encoding if chosen and not scoring else NOT_A_TABLE)
    notes = []
    if not chosen and encoding not in _UNICODE:
        notes.append(
            f"The text is not Unicode, and was read as {ENCODINGS.get(encoding, encoding)}. "
            "If its letters look wrong, choose another encoding."
        )
    stream.seek(0)
    lines = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
    try:
        yield DecodedText(lines, encoding, notes)
    except UnicodeError as error:
        raise UserError(wrong_encoding) from error


def _is_binary(stream: IO[bytes], encoding: str) -> bool:
    """Whether the file starts with more than the odd control character that text may hold."""
    stream.seek(0)
    start = stream.read(1 << 16).decode(encoding, "replace")
    return len(_CONTROL_CHARACTER.findall(start)) > max(1, len(start) / 100)


def _codec_name(name: str) -> str:
    """Python's own name for a text encoding."""
    try:
        "".encode(name)  # Fails for codecs that are not for text, such as base64.
        b"a".decode(name, "replace")  # Fails for idna, which is for host names.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UserError(f"No encoding is named {name}. Try utf-8, cp1252 or gbk.") from None
