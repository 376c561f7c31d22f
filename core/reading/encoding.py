"""One quick pass over a text file: how many lines it has, and how it is encoded."""

import codecs
import re
from dataclasses import dataclass
from typing import IO

import charset_normalizer
import numpy as np

from ..data.options import ENCODINGS, AmbiguousFileError, Question
from ..errors import UserError
from .size import check_shape
from .unpacking import BLOCK, NOT_A_TABLE, blocks

SPARE_LINES = 100
"""Lines that may be titles or blank, and so are not held against a limit before reading."""

_SAMPLE = 1 << 16
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Survey:
    lines: int
    sample: bytes
    """Some whole lines from the first that is not plain ASCII. Empty if none is."""


def survey(stream: IO[bytes], encoding: str | None) -> Survey:
    lines, sample = 0, b""
    for position, block in enumerate(blocks(stream)):
        if position == 0 and block.startswith(_UTF_16_MARKS):
            sample = block[:_SAMPLE]
        elif position == 0 and _is_binary(block[:_SAMPLE]) and not encoding:
            raise UserError(NOT_A_TABLE)
        data = np.frombuffer(block, np.uint8)
        ends = int(np.count_nonzero(data == 10) or np.count_nonzero(data == 13))
        if not ends and len(block) == BLOCK:
            raise UserError(f"A line is over {BLOCK >> 20} MB long. Load a table, a row a line.")
        lines += ends
        check_shape(lines - SPARE_LINES)
        if not sample and not block.isascii():
            sample = _lines_around(block, int(np.argmax(data > 127)))
    return Survey(lines, sample)


def _is_binary(start: bytes) -> bool:
    """Text may hold a stray control character, but not one in a hundred."""
    return len(re.findall(rb"[\x00-\x08\x0e-\x19]", start)) > max(1, len(start) / 100)


def _lines_around(block: bytes, first: int) -> bytes:
    start = block.rfind(b"\n", 0, max(0, first - 500)) + 1
    stop = block.rfind(b"\n", first, first + _SAMPLE) + 1
    return block[start : stop or None]


def detect(sample: bytes, legacy: str = "cp1252") -> str:
    """Unicode, or else the one legacy encoding. With more candidates, detectors misread."""
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", codec(legacy)], preemptive_behaviour=False
    ).best()
    if match is None:
        raise AmbiguousFileError(
            which_encoding("The text is neither Unicode nor plainly Western.", sample)
        )
    return codec(match.encoding)


def codec(name: str) -> str:
    try:
        "".encode(name)  # Unlike a look-up, this refuses codecs that are not for text.
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise UserError(f"No encoding is named {name}. Try utf-8, cp1252 or gbk.") from None


def doubt(sample: bytes, encoding: str) -> Question | None:
    """Other alphabets share the Western accents' bytes, so only a reader can confirm a guess."""
    if encoding != "cp1252" or not re.search("[À-ÖØ-öø-ÿ]", word := _word(sample, encoding)):
        return None
    return which_encoding(f"The text was read as Western European, giving “{word}”.", sample)


def which_encoding(reason: str, sample: bytes) -> Question:
    """Offers the encodings that can decode the sample, each with a word as it would read."""
    words = {name: _word(sample, name) for name in ENCODINGS if name != "utf-16"}
    choices = {f"{ENCODINGS[name]}: {word}": name for name, word in words.items() if word}
    if not choices:
        raise UserError(NOT_A_TABLE)
    return Question(f"{reason} Which encoding reads right?", "encoding", choices)


def _word(sample: bytes, encoding: str) -> str:
    """A word beyond ASCII, with letters if there is one. Empty if the encoding does not fit."""
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(sample[:_SAMPLE])
    except UnicodeError:
        return ""
    words = [word for word in re.split(r'[\s,;|"]', text, flags=re.ASCII) if not word.isascii()]
    return next((word for word in words if word.isalpha()), words[0] if words else "")[:20]
