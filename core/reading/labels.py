"""The levels of a category: which spellings are the same label, and in what order they come."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import TypeVar

from ..data.nested import respell_nested
from ..data.schema import Column

BOOLEAN_WORDS = (("true", "t", "yes", "y", "1", "1.0"), ("false", "f", "no", "n", "0", "0.0"))
BOOLEAN_VALUES = {
    word: value
    for value, words in zip((1.0, 0.0), BOOLEAN_WORDS, strict=True)
    for word in words
    if word.isalpha()
}
"""The words that may stand for 1 and 0."""
_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
NO_ANSWER = re.compile(
    "(?:i )?(?:don'?t|do not) know|dk|unsure|unknown|undisclosed|refused|declined|missing|absent"
    "|no (?:opinion|answer|response|data)|(?:prefer|rather) not.*|can'?t say|other|pending|tb[acd]"
    "|not (?:sure|applicable|stated|known|available|specified|recorded|detected|tested|rated)"
    "|n[./]?d[.]?|bdl|lod|loq"
)
"""Labels that mean "no answer", as `fold` gives them."""
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐–—−", "''\"\"----")
_Key = TypeVar("_Key")
_DECIMAL = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?")


@dataclass(frozen=True)
class MergedLabels:
    level_of: dict[str, str]
    """Each spelling's level."""
    groups: list[list[str]]
    """The spellings that were made one, with their level first."""
    kept_apart: list[list[str]]
    """Codes that differ only in case, and were kept apart."""


def merge(row_counts: dict[str, int], merge_case: bool | None) -> MergedLabels:
    """Group the spellings of each label, given their row counts, under the commonest one.

    `merge_case` says whether case is ignored. None ignores it in words, but not in short codes.
    """
    labels = {raw: _trim(raw) for raw in row_counts}
    counts: Counter[str] = Counter()
    for raw, label in labels.items():
        counts[label] += row_counts[raw]
    cases = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label.isupper(), label)):
        cases[fold(label)].append(label)

    level, kept_apart = {}, []
    for folded, variants in cases.items():
        if len(variants) == 1:
            continue
        caseless = is_word(folded) if merge_case is None else merge_case
        commonest: dict[str, str] = {}
        for label in variants:
            level[label] = commonest.setdefault(folded if caseless else _normalize(label), label)
        if len(commonest) > 1:
            kept_apart.append(sorted(commonest.values()))
    level_of = {raw: level.get(label, label) for raw, label in labels.items()}
    groups = defaultdict(list)
    for raw in sorted(level_of, key=lambda raw: (raw != level_of[raw], raw)):
        groups[level_of[raw]].append(raw)
    return MergedLabels(
        level_of, [group for group in groups.values() if len(group) > 1], kept_apart
    )


def label_as_number(label: str) -> Decimal | None:
    """Return the number that a label spells, the same for `02116` and `2116.0`, or None."""
    label = label.replace(",", ".") if re.fullmatch("[0-9]+,0{1,2}", label) else label
    return Decimal(label) if _DECIMAL.fullmatch(label) else None


def boolean_levels(levels: Sequence[str]) -> dict[str, str]:
    """For a column of yes and no, the level that each lower-case word for either stands for."""
    found = [[level for level in levels if fold(level) in words] for words in BOOLEAN_WORDS]
    if max(map(len, found)) > 1 or sum(map(len, found)) < len(levels):
        return {}
    pairs = zip(BOOLEAN_WORDS, found, strict=True)
    return {word: level for words, same in pairs for level in same for word in words}


@dataclass(frozen=True)
class LevelMatcher:
    """The level that a cell of a new table stands for. The look-ups are tried in this order."""

    exact: dict[str, str]
    caseless: dict[str, str]
    """By the folded text."""
    numbered: dict[Decimal, str]

    @classmethod
    def of(cls, column: Column, merge_case: bool | None = None) -> "LevelMatcher":
        known = {level: level for level in column.levels} | column.aliases
        words, numbers = defaultdict(set), defaultdict(set)
        for spelling, level in known.items():
            folded = fold(spelling)
            caseless = is_word(folded) if merge_case is None else merge_case
            if (number := label_as_number(folded)) is not None:
                numbers[number].add(level)
            elif caseless or folded.upper() == folded:
                words[folded].add(level)
        return cls(
            {
                form(spelling): level
                for form in (respell_nested, str.strip)
                for spelling, level in known.items()
            },
            boolean_levels(column.levels) | _unambiguous(words),
            _unambiguous(numbers),
        )

    def level(self, cell: str) -> str:
        """Return the level that a cell stands for, or the trimmed cell if it is a new label."""
        label = _trim(cell)
        if found := self.exact.get(cell.strip()) or self.exact.get(respell_nested(label)):
            return found
        folded = fold(label)
        if found := self.caseless.get(folded):
            return found
        number = label_as_number(folded)
        return label if number is None else self.numbered.get(number) or label


def _unambiguous(levels_of: dict[_Key, set[str]]) -> dict[_Key, str]:
    return {key: min(levels) for key, levels in levels_of.items() if len(levels) == 1}


def _trim(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.replace("\0", "").strip())


def _normalize(label: str) -> str:
    """Equal for labels that look alike, such as with curly quotes or in full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", label).translate(_PLAIN_PUNCTUATION).split())


def fold(label: str) -> str:
    """Return a label in a form that ignores case, spacing and typography."""
    return _normalize(label).casefold()


def is_word(folded: str) -> bool:
    """Whether a label is an ordinary word. Case may matter in `m`, `aa`, `aabb` or `x7kq`."""
    if folded in _SHORT_WORDS:
        return True
    if all(len(list(run)) > 1 for _, run in groupby(folded)):
        return False
    if re.fullmatch(r"\w{1,12}", folded) and any(map(str.isdecimal, folded)):
        return bool(re.fullmatch(r"[^\W\d]{4,}\d+", folded))
    return sum(map(str.isalpha, folded)) >= 3


def natural_sort(levels: set[str]) -> tuple[str, ...]:
    """Numbers by value, and other labels alphabetically, with `D2` before `D10`."""
    if all(map(_DECIMAL.fullmatch, levels)):
        return tuple(sorted(levels, key=lambda level: (float(level), level)))

    def key(level: str) -> tuple[str, str]:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), level.casefold()), level

    return tuple(sorted(levels, key=key))
