"""Bytes as text, in the encoding that the user set or that chardet finds."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from ..data.read_options import ENCODINGS, AmbiguousFileError, Question
from ..errors import UserError
from .cells import shorten
from .unpacking import BLOCK, NOT_A_TABLE, blocks

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CANDIDATES = (*_UNICODE, *(name for name in ENCODINGS if name != "mac-roman"))
_LATIN_LEAD, _OTHER_LEAD = 0.03, 0.08
"""By how much chardet must prefer an encoding to Western, which is by far the commonest.

With less, it takes a lone é for Czech, or a ° for Chinese.
"""
_WINDOW = 1 << 16
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){3}")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_BETWEEN_CELLS = re.compile(rb'[\x00-\x1f,;"]')


@dataclass(frozen=True)
class Text:
    lines: io.TextIOWrapper
    """Whatever ends a line in the file reads as a line feed."""
    encoding: str
    notes: list[str]


@contextmanager
def decoded(stream: IO[bytes], given: str | None, scoring: bool) -> Iterator[Text]:
    """A file to score is `given` its training file's encoding, which yields to Unicode."""
    sample = _telling_bytes(stream)
    encoding = _codec(given) if given else None
    if encoding is None or scoring:
        found = _detect(sample)
        if encoding is None or {found, encoding} & {*_UNICODE}:
            encoding = found
    stream.seek(0)
    start = stream.read(_WINDOW).decode(encoding or "ascii", "replace")
    if len(_CONTROL.findall(start)) > max(1, len(start) / 100):  # Text may hold a stray one.
        advice = f"The text is not {encoding}. Choose another encoding."
        raise UserError(advice if given and not scoring else NOT_A_TABLE)
    if encoding is None:
        raise _which_encoding("The text is neither Unicode nor plainly Western.", sample)
    notes = []
    if not given and encoding not in _UNICODE:
        notes.append(
            f"The text is not Unicode, and was read as {ENCODINGS.get(encoding, encoding)}: "
            f"{shorten(_word(sample, encoding))}. If that looks wrong, choose another encoding."
        )
    stream.seek(0)
    lines = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
    try:
        yield Text(lines, encoding, notes)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError) and sample:
            sample += error.object[error.start :].partition(b"\n")[0]
        raise _which_encoding(f"The text is not all {encoding}.", sample) from error


def _telling_bytes(stream: IO[bytes]) -> bytes:
    """Some distinct cells beyond ASCII, however far down, as the rest would drown them out."""
    cells: dict[bytes, None] = {}
    windows = 0
    for block in blocks(stream):
        if stream.tell() <= BLOCK and _UTF_16.match(block):
            return block[:_WINDOW]
        if not block.isascii():
            block += stream.readline(_WINDOW)
            start = int(np.argmax(np.frombuffer(block, np.uint8) > 127))
            lead = block[max(0, start - 40) : start]
            window = _BETWEEN_CELLS.split(lead + block[start : start + _WINDOW])
            whole = window[:-1] if start + _WINDOW < len(block) and window[1:] else window
            cells |= dict.fromkeys(cell for cell in whole if not cell.isascii())
            if (windows := windows + 1) == 4:
                break
    return b" ".join(cells) + b"\n" * bool(cells)


def _detect(sample: bytes) -> str | None:
    """None if the text is too short to tell, and has runs of bytes that Western text lacks."""
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_CANDIDATES, compat_names=False
    )
    if (best := found[0]["encoding"]) is None:
        raise UserError(NOT_A_TABLE)
    western = sum(guess["confidence"] for guess in found if guess["encoding"] == "cp1252")
    needed = _LATIN_LEAD if best in ("cp1250", "cp1254") else _OTHER_LEAD
    if best == "cp1252" or found[0]["confidence"] - western >= needed:
        return {"utf-8-sig": "utf-8", "big5hkscs": "big5"}.get(_codec(best), _codec(best))
    return None if re.search(rb"[\x80-\xff]{3}", sample) else "cp1252"


def _which_encoding(reason: str, sample: bytes) -> UserError:
    """Offers the encodings that can decode the sample, each with a word as it would read."""
    words = {name: _word(sample, name) for name in ENCODINGS if name != "utf-16"}
    if choices := {f"{ENCODINGS[name]}: {word}": name for name, word in words.items() if word}:
        question = Question(f"{reason} Which encoding reads right?", "encoding", choices)
        return AmbiguousFileError(question)
    return UserError(f"{reason} Choose UTF-8 as its encoding.")


def _codec(name: str) -> str:
    try:
        "".encode(name)  # Unlike a look-up, this refuses codecs that are not for text.
        b"a".decode(name, "replace")  # And this, those that are for host names.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UserError(f"No encoding is named {name}. Try utf-8, cp1252 or gbk.") from None


def _word(sample: bytes, encoding: str) -> str:
    """A word beyond ASCII, with letters if there is one. Empty if the encoding does not fit."""
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(sample[:_WINDOW])
    except UnicodeError:
        return ""
    words = [word for word in re.split(r"[\s|]", text, flags=re.ASCII) if not word.isascii()]
    return next((word for word in words if word.isalpha()), words[0] if words else "")[:20]
