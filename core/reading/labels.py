"""The levels of a category: which spellings are the same label, and in what order they come."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import TypeVar

from ..data.schema import Column

TRUTHS = (("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0"))
FLAGS = {word: 1.0 - n for n, words in enumerate(TRUTHS) for word in words if word.isalpha()}
"""The words that may stand for 1 and 0."""
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
NO_ANSWER = re.compile(
    "(?:i )?(?:don'?t|do not) know|dk|unsure|unknown|undisclosed|refused|declined|missing|absent"
    "|no (?:opinion|answer|response|data)|(?:prefer|rather) not.*|can'?t say|other|pending|tb[acd]"
    "|not (?:sure|applicable|stated|known|available|specified|recorded|detected|tested|rated)"
    "|n[./]?d[.]?|bdl|lod|loq"
)
"""What people write, once folded, where they have no value to give."""
_TYPESET = str.maketrans("‘’“”‐–—−", "''\"\"----")
_Key = TypeVar("_Key")
_DECIMAL = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?")


@dataclass(frozen=True)
class Merging:
    level_of: dict[str, str]
    """Each spelling's level."""
    merged: list[list[str]]
    """The spellings that were made one, with their level first."""
    apart: list[list[str]]
    """Codes that differ only in case, and were kept apart."""


def merge(rows_of: dict[str, int], merge_case: bool | None) -> Merging:
    """Group the spellings of a column. A group takes its commonest spelling."""
    labels = {raw: _trim(raw) for raw in rows_of}
    counts: Counter[str] = Counter()
    for raw, label in labels.items():
        counts[label] += rows_of[raw]
    cases = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label.isupper(), label)):
        cases[fold(label)].append(label)

    level, apart = {}, []
    for folded, variants in cases.items():
        if len(variants) == 1:
            continue
        caseless = is_word(folded) if merge_case is None else merge_case
        commonest: dict[str, str] = {}
        for label in variants:
            level[label] = commonest.setdefault(folded if caseless else _shape(label), label)
        if len(commonest) > 1:
            apart.append(sorted(commonest.values()))
    level_of = {raw: level.get(label, label) for raw, label in labels.items()}
    groups = defaultdict(list)
    for raw in sorted(level_of, key=lambda raw: (raw != level_of[raw], raw)):
        groups[level_of[raw]].append(raw)
    return Merging(level_of, [group for group in groups.values() if len(group) > 1], apart)


def number_of(label: str) -> Decimal | None:
    """Equal for `02116`, `2116` and `2116.0`."""
    label = label.replace(",", ".") if re.fullmatch("[0-9]+,0{1,2}", label) else label
    return Decimal(label) if _DECIMAL.fullmatch(label) else None


def truth_levels(levels: Sequence[str]) -> dict[str, str]:
    """For a column of yes and no, the level that each lower-case word for either stands for."""
    found = [[level for level in levels if fold(level) in words] for words in TRUTHS]
    if max(map(len, found)) > 1 or sum(map(len, found)) < len(levels):
        return {}
    pairs = zip(TRUTHS, found, strict=True)
    return {word: level for words, same in pairs for level in same for word in words}


@dataclass(frozen=True)
class Matcher:
    """The level that a cell of a new table stands for. The look-ups are tried in this order."""

    exact: dict[str, str]
    caseless: dict[str, str]
    """By the folded text."""
    numbered: dict[Decimal, str]

    @classmethod
    def of(cls, column: Column, merge_case: bool | None = None) -> "Matcher":
        known = {level: level for level in column.levels} | column.aliases
        words, numbers = defaultdict(set), defaultdict(set)
        for spelling, level in known.items():
            folded = fold(spelling)
            caseless = is_word(folded) if merge_case is None else merge_case
            if (number := number_of(folded)) is not None:
                numbers[number].add(level)
            elif caseless or folded.upper() == folded:
                words[folded].add(level)
        return cls(
            {spelling.strip(): level for spelling, level in known.items()},
            truth_levels(column.levels) | _unambiguous(words),
            _unambiguous(numbers),
        )

    def level(self, cell: str) -> str:
        """The cell itself, if it is new."""
        label = _trim(cell)
        if found := self.exact.get(cell.strip()) or self.exact.get(label):
            return found
        folded = fold(label)
        number = number_of(folded)
        return (
            self.caseless.get(folded) or (number is not None and self.numbered.get(number)) or label
        )


def _unambiguous(levels_of: dict[_Key, set[str]]) -> dict[_Key, str]:
    return {key: min(levels) for key, levels in levels_of.items() if len(levels) == 1}


def _trim(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.replace("\0", "").strip())


def _shape(label: str) -> str:
    """Equal for labels that look alike, such as with curly quotes or in full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", label).translate(_TYPESET).split())


def fold(label: str) -> str:
    return _shape(label).casefold()


def is_word(folded: str) -> bool:
    """False where case may carry meaning: `m`, `aa`, `aaa`, `aabb` or `x7kq`."""
    if folded in _SHORT_WORDS:
        return True
    if all(len(list(run)) > 1 for _, run in groupby(folded)):
        return False
    if re.fullmatch(r"\w{1,12}", folded) and any(map(str.isdecimal, folded)):
        return bool(re.fullmatch(r"[^\W\d]{4,}\d+", folded))
    return sum(map(str.isalpha, folded)) >= 3


def in_order(levels: set[str]) -> tuple[str, ...]:
    """Numbers by value, and other labels alphabetically, with `D2` before `D10`."""
    if all(map(_DECIMAL.fullmatch, levels)):
        return tuple(sorted(levels, key=lambda level: (float(level), level)))

    def key(level: str) -> tuple[str, str]:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), level.casefold()), level

    return tuple(sorted(levels, key=key))
