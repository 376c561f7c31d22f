"""Copying, renaming and deleting a study's named trees."""

from itertools import count

from ..errors import UserError
from ..settings import MOST_TREES, Settings


def copied(settings: Settings) -> Settings:
    """With a copy of the current tree, under the first free name, as the current one."""
    trees = settings.trees
    if len(trees) >= MOST_TREES:
        raise UserError(f"A table can have {MOST_TREES} trees. Delete one first.")
    name = next(name for number in count(1) if (name := f"Tree {number}") not in trees)
    return settings.replace(name=name, alternatives=tuple(trees.values()))


def renamed(settings: Settings, name: str) -> Settings:
    if not (name := " ".join(name.split())):
        raise UserError("A tree needs a name.")
    if name != settings.name and name in settings.trees:
        raise UserError(f"Another tree is named {name}. Choose another name.")
    return settings.replace(name=name)


def deleted(settings: Settings, name: str) -> Settings:
    others = [other for other in settings.trees if other != name]
    if not others:
        raise UserError("This is the only tree, so it cannot be deleted.")
    kept = settings.switched(others[0]) if name == settings.name else settings
    return kept.replace(alternatives=[tree for tree in kept.alternatives if tree.name != name])
