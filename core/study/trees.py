"""Switching between, copying, renaming and deleting a study's trees, which are known by id."""

from itertools import count

from ..errors import UserError
from ..settings import MOST_TREES, Settings
from ..tree.search import monotone_directions
from ..tree.splitters import SPLITTERS
from .study import Study


def switched(settings: Settings, tree_id: int) -> Settings:
    """With the tree of this id as the current one."""
    if tree_id not in settings.tree_names:
        raise UserError("That tree has been deleted. Choose another.")
    return settings.switched(settings.tree_names[tree_id])


def copied(settings: Settings) -> Settings:
    """With a copy of the current tree, under the first free name, as the current one."""
    trees = settings.trees
    if len(trees) >= MOST_TREES:
        raise UserError(f"A table can have {MOST_TREES} trees. Delete one first.")
    name = next(name for number in count(1) if (name := f"Tree {number}") not in trees)
    return settings.replace(
        name=name, tree_id=max(settings.tree_names) + 1, alternatives=tuple(trees.values())
    )


def renamed(settings: Settings, tree_id: int, name: str) -> Settings:
    """With another name for the tree of this id. The current tree stays the current one."""
    if not (name := " ".join(name.split())):
        raise UserError("A tree needs a name.")
    chosen = switched(settings, tree_id)
    if name == chosen.name:
        return settings
    if name in settings.trees:
        raise UserError(f"Another tree is named {name}. Choose another name.")
    return switched(chosen.replace(name=name), settings.tree_id)


def deleted(settings: Settings, tree_id: int) -> Settings:
    """Without the tree of this id. Asking twice deletes no other."""
    others = [other for other in settings.tree_names if other != tree_id]
    if not others:
        raise UserError("This is the only tree, so it cannot be deleted.")
    kept = switched(settings, others[0]) if tree_id == settings.tree_id else settings
    return kept.replace(alternatives=[t for t in kept.alternatives if t.tree_id != tree_id])


def check_growth(study: Study) -> None:
    """Raise a UserError if any of the trees has growth settings that cannot all be honoured."""
    for name, tree in study.settings.trees.items():
        try:
            schema = study.prepared().schema
            is_monotone = monotone_directions(tree.growth, schema) is not None
            SPLITTERS[tree.growth.method].check(tree.growth, is_monotone, len(schema.each_target))
        except UserError as error:
            if name == study.settings.name:
                raise
            raise UserError(f"In the tree “{name}”: {error}") from None
