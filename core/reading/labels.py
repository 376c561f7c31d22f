"""The levels of a category: which spellings are the same label, and in what order they come."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass

_SHORT_WORDS = frozenset({"no", "ok", "on", "up", "ja", "si", "sí"})
_WHOLE = re.compile(r"([-+]?(?:0|[1-9][0-9]*))[.,]0*")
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
    labels = {raw: label_of(raw) for raw in rows_of}
    if not all(map(_DECIMAL.fullmatch, labels.values())):  # Version 1.0 of 1.0 and 2.0b stays so.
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


def label_of(spelling: str) -> str:
    """Without outer spaces, and with a whole number such as 3.0 written 3."""
    label = _trim(spelling)
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


def _trim(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.replace("\0", "").strip())


def _shape(label: str) -> str:
    """Equal for labels that look alike, such as with a no-break space or in full-width letters."""
    return " ".join(unicodedata.normalize("NFKC", label).split())


def fold(label: str) -> str:
    return _shape(label).casefold()


def is_word(folded: str) -> bool:
    """False where case may carry meaning: `m`, `aa`, `aaa`, `aabb` or `x7kq`."""
    if folded in _SHORT_WORDS:
        return True
    if re.fullmatch(r"(?:(.)\1+)+", folded) or re.fullmatch(r"(?=.*\d)\w{1,12}", folded):
        return bool(re.fullmatch(r"[^\W\d]{4,}\d+", folded))
    return sum(map(str.isalpha, folded)) >= 3


def in_order(levels: set[str]) -> tuple[str, ...]:
    """Numbers by value, and other labels alphabetically, with `D2` before `D10`."""
    if all(map(_DECIMAL.fullmatch, levels)):
        return tuple(sorted(levels, key=lambda level: (float(level), level)))

    def key(level: str) -> tuple[str, str]:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), level.casefold()), level

    return tuple(sorted(levels, key=key))
