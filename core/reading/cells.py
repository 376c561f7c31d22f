"""A column of text as its distinct spellings, so that each is examined once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..types import Bools, Ints

_TEXT_TYPES = {pa.string().id, pa.large_string().id}


@dataclass(frozen=True)
class Spellings:
    raw: pa.Array
    text: pa.Array
    """`raw` without outer spaces."""
    codes: Ints
    """Each row's position in `raw`."""

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Spellings":
        encoded = pc.dictionary_encode(as_text(cells)).combine_chunks()
        codes = encoded.indices.to_numpy()
        return cls(encoded.dictionary, pc.utf8_trim_whitespace(encoded.dictionary), codes)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.raw))

    def among(self, words: Iterable[str]) -> Bools:
        return flags(pc.is_in(self.text, pa.array(words, self.text.type)))

    def rows(self, which: Bools) -> int:
        return int(self.counts[which].sum())

    def list(self, which: Bools) -> list[str]:
        return self.raw.filter(which).to_pylist()


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as text, with gaps as blanks."""
    if pa.types.is_floating(cells.type):
        # Arrow would write a long whole number with an exponent.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        integers = pc.if_else(whole, cells, 0.0).cast(pa.int64(), safe=False)
        cells = pc.if_else(whole, integers.cast(pa.string()), cells.cast(pa.string()))
    elif pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?\.0+$", "")
    return (cells if is_text(cells) else cells.cast(pa.string())).fill_null("")


def is_text(cells: pa.ChunkedArray) -> bool:
    return cells.type.id in _TEXT_TYPES


def flags(array: pa.Array | pa.ChunkedArray) -> Bools:
    return np.asarray(array, dtype=bool)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> Bools:
    """Where the whole text fits a pattern."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def shorten(text: str) -> str:
    """A cell in quotes, fit for one line of a message."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= 40 else text[:39] + '…'}”"
