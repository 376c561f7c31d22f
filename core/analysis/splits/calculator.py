"""Entropy and gain for labels that are typed in."""

import re
from collections import Counter

import numpy as np

from ...errors import UserError
from ...tree.kernels.criteria import class_impurity
from .arithmetic import Division, Group


def calculate(labels: str, division: str = "", criterion: str = "entropy") -> Division:
    """`labels` is single characters (`1123`), or words parted by commas or spaces.

    `division` is the same labels parted by bars (`11 | 23`), or one group's name for each label
    in turn (`aabb`).
    """
    items = _items(labels)
    if not items:
        raise UserError("Type some labels, such as 1123 or NNYYYNYN.")
    classes = tuple(sorted(set(items)))

    def group(name: str, members: list[str]) -> Group:
        tally = Counter(members)
        counts = np.array([tally[label] for label in classes], np.float64)
        impurity = float(class_impurity(criterion, counts))
        return Group(name, len(members), len(members), impurity, counts, counts)

    groups = _groups(division, items) if division.strip() else {}
    children = tuple(group(f"Group {name}", members) for name, members in groups.items())
    return Division(classes, group("All labels", items), children)


def _items(text: str, known: frozenset[str] = frozenset()) -> list[str]:
    words = re.findall(r"[^\s,;]+", text)
    return list(words[0]) if len(words) == 1 and words[0] not in known else words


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
