"""Entropy and gain for labels that are typed in."""

import re
from collections import Counter

import numpy as np

from ...errors import UserError
from ...tree.criteria import ENTROPY
from .node import Division, Group

_SEPARATOR = re.compile(r"[,;\n\t]")


def calculate(labels: str, division: str = "") -> tuple[Division, list[str]]:
    """The entropy of some labels and of their groups, and the groups' names.

    `labels` is parted by commas or, if it has none, by spaces or else into single characters.
    `division` is the same labels parted by bars (`11 | 23`), or one group's name for each label
    in turn (`aabb`).
    """
    items = _items(labels)
    if not items:
        raise UserError("Type some labels, such as 1123 or NNYYYNYN.")
    classes = tuple(sorted(set(items)))

    def group(members: list[str]) -> Group:
        tally = Counter(members)
        counts = np.array([tally[label] for label in classes], np.float64)
        impurity = float(ENTROPY.class_impurity(counts))
        return Group(len(members), len(members), impurity, counts, counts)

    groups = _groups(division, items) if division.strip() else {}
    return Division(classes, group(items), tuple(map(group, groups.values()))), list(groups)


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
