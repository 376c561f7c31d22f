"""Bytes as text, in the encoding that the user set or that chardetng detects."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO

import chardetng_py

from ..data.read_options import ENCODINGS
from ..errors import UserError
from .unpacking import BLOCK, NOT_A_TABLE, blocks

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_MAX_BYTES = 1 << 20
"""How much chardetng examines."""
_WESTERN = b"fr"
"""chardetng takes a country as its prior. Without one, a lone £ or é reads as Central European."""
_WINDOWS_NAMES = {"Shift_JIS": "cp932", "GBK": "gb18030", "EUC-KR": "cp949", "windows-874": "cp874"}
"""Python's names for what browsers mean by these."""
_HEAD_BYTES = 1 << 16
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")


@dataclass(frozen=True)
class DecodedText:
    lines: io.TextIOWrapper
    """Every kind of line ending reads as a line feed."""
    encoding: str
    notes: list[str]


def detect_encoding(stream: IO[bytes]) -> str:
    """Return a stream's codec: Unicode if it is that, or else what chardetng finds."""
    stream.seek(0)
    unicode = json.detect_encoding(stream.read(4))  # By a byte order mark, or by zero bytes.
    if unicode in UNICODE and unicode != "utf-8":
        return unicode.removesuffix("-sig")
    start = _end_of_utf8(stream)
    if start is None:
        return "utf-8"
    stream.seek(start)
    name = chardetng_py.detect(stream.read(_MAX_BYTES) + stream.readline(BLOCK), tld=_WESTERN)
    return _codec_name(_WINDOWS_NAMES.get(name, name))


def _end_of_utf8(stream: IO[bytes]) -> int | None:
    """The offset of the first line that is not UTF-8, or None if there is no such line."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for block in chain(blocks(stream), [b""]):
            if decoder.buffer or not block.isascii():  # Quicker than decoding ASCII.
                decoder.decode(block, final=not block)
    except UnicodeDecodeError as error:
        line_start = error.object.rfind(b"\n", 0, error.start) + 1
        return stream.tell() - len(error.object) + line_start
    return None


@contextmanager
def open_text(stream: IO[bytes], chosen: str | None, scoring: bool) -> Iterator[DecodedText]:
    """Open a stream as text in the `chosen` encoding, or in the detected one if that is None.

    With `scoring`, the choice may have been made for the training file, so it only decides
    between encodings that are not Unicode. Raises `UserError` for bytes that are not such text.
    """
    encoding = _codec_name(chosen) if chosen else detect_encoding(stream)
    if chosen and scoring:
        detected = detect_encoding(stream)
        if detected in UNICODE or encoding in UNICODE:
            encoding = detected
    wrong_encoding = f"The text is not all {encoding}. Choose another encoding."
    if _is_binary(stream, encoding):
        raise UserError(wrong_encoding if chosen and not scoring else NOT_A_TABLE)
    notes = []
    if not chosen and encoding not in UNICODE:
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
    """Whether the file starts with more than the odd control character or undecodable byte."""
    stream.seek(0)
    start = stream.read(_HEAD_BYTES).decode(encoding, "replace")
    return len(_CONTROL_CHARACTER.findall(start)) > max(1, len(start) / 100)


def _codec_name(name: str) -> str:
    """Python's own name for a text encoding."""
    try:
        "".encode(name)  # Fails for codecs that are not for text, such as base64.
        b"a".decode(name, "replace")  # Fails for idna, which is for host names.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UserError(f"No encoding is named {name}. Try utf-8, cp1252 or gbk.") from None
