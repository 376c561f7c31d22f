"""Entropy and gain for labels that are typed in."""

import math
import re
from collections import Counter
from fractions import Fraction

import numpy as np

from ...errors import UserError
from ...tree.criteria import ENTROPY
from ...wording import rounded
from .node import Division, Group

_SEPARATOR = re.compile(r"[,;\n\t]")
_PROBABILITY = re.compile(r"[0-9]{1,9}/[1-9][0-9]{0,8}|(?:[0-9]{0,3}\.)?[0-9]{1,9}%?")


def calculate(labels: str, division: str = "") -> tuple[Division, list[str]]:
    """The entropy of some labels and of their groups, and the groups' names.

    `labels` is parted by commas or, if it has none, by spaces or else into single characters.
    `division` is the same labels parted by bars (`11 | 23`), or one group's name for each label
    in turn (`aabb`). In place of labels it takes probabilities: `1/6, 5/6`, `0.25 0.75` or `20%`.
    """
    if probabilities := _probabilities(labels):
        if division.strip():
            raise UserError("Probabilities cannot be divided into groups. Type labels for that.")
        return _of_probabilities(probabilities), []
    items = _items(labels)
    if not items:
        raise UserError("Type some labels, such as NNYYYNYN, or probabilities, such as 1/6, 5/6.")
    classes = tuple(sorted(set(items)))

    def group(members: list[str]) -> Group:
        tally = Counter(members)
        counts = np.array([tally[label] for label in classes], np.float64)
        impurity = float(ENTROPY.class_impurity(counts))
        return Group(len(members), len(members), impurity, counts, counts)

    groups = _groups(division, items) if division.strip() else {}
    return Division(classes, group(items), tuple(map(group, groups.values()))), list(groups)


def _probabilities(text: str) -> list[Fraction]:
    """Empty unless the text holds only numbers from 0 to 1, and not only the labels 0 and 1."""
    parts = _SEPARATOR.sub(" ", re.sub(r" +(?=[/%])|(?<=/) +", "", text)).split()
    if not all(map(_PROBABILITY.fullmatch, parts)) or all(map(str.isdigit, parts)):
        return []
    values = [Fraction(part.rstrip("%")) / (100 if "%" in part else 1) for part in parts]
    return values if max(values) <= 1 else []


def _of_probabilities(shares: list[Fraction]) -> Division:
    """As the fewest rows that have those shares. One alone is an event's, beside its opposite."""
    shares = shares if shares[1:] else [shares[0], 1 - shares[0]]
    if sum(shares) != 1:
        raise UserError(
            f"Probabilities must add up to 1, not to {rounded(float(sum(shares)), 9)}. "
            "A fraction such as 1/3 is exact."
        )
    rows = math.lcm(*(share.denominator for share in shares))
    if rows > 10**12:
        raise UserError("These fractions are too fine. Round them to a few decimal places.")
    counts = np.array([float(share * rows) for share in shares])
    whole = Group(rows, rows, float(ENTROPY.class_impurity(counts)), counts, counts)
    return Division(tuple(f"outcome {k + 1}" for k in range(len(shares))), whole)


def _items(text: str, known: frozenset[str] = frozenset()) -> list[str]:
    parts = [" ".join(part.split()) for part in _SEPARATOR.split(text)]
    if len(parts) > 1 or parts[0] in known:
        return list(filter(None, parts))
    words = text.split()
    return list(words[0]) if len(words) == 1 else words


def _groups(division: str, items: list[str]) -> dict[str, list[str]]:
    if "|" in division:
        parts = [_items(part, frozenset(items)) for part in division.split("|")]
        if not all(parts):
            raise UserError("One of the groups is empty. Put labels on both sides of each bar.")
        grouped = Counter(label for part in parts for label in part)
        if wrong := (Counter(items) - grouped) + (grouped - Counter(items)):
            label = next(iter(wrong))
            raise UserError(
                f"The groups must hold the same labels. They have {grouped[label]} of {label}, "
                f"and the labels have {items.count(label)}."
            )
        return {str(position): part for position, part in enumerate(parts, 1)}
    names = _items(division)
    if len(names) != len(items):
        raise UserError(
            f"Name a group for each of the {len(items)} labels, or part the labels with bars, "
            "as in 11 | 23."
        )
    groups: dict[str, list[str]] = {}
    for name, label in zip(names, items, strict=True):
        groups.setdefault(name, []).append(label)
    return groups
