"""What a report withholds, so that it describes groups and never a few particular rows.

Hiding a small group is not enough: its figures are its parent's less its siblings'. So others are
hidden with it, until whatever subtraction gives describes at least `least` rows together.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...tree.kernels.routing import Splits
from ...tree.model import TreeModel
from ...tree.tree import Tree
from ...types import Bools, Ints

SMALLEST_GROUP = 5


def withheld_nodes(tree: Tree, least: int) -> Bools:
    """The nodes whose training figures are not shown."""
    hidden = tree.rows < least
    # Children come after their parents, so going backwards settles each subtree first.
    for node in np.unique(tree.parent[1:][hidden[1:]])[::-1]:
        children = tree.children(node)
        if hidden[node] or sum(tree.rows[child] for child in children if hidden[child]) >= least:
            continue
        # A hidden split would be the sum of its branches, so the hiding goes on down to a leaf,
        # or to a split that already hides enough rows.
        while children:
            child = min((c for c in children if not hidden[c]), key=tree.rows.__getitem__)
            hidden[child] = True
            children = tree.children(child)
            if hidden[children].any():
                break
    return hidden


def withheld_tests(rows: Ints, groups: Ints, least: int) -> Bools:
    """The leaves whose test figures are not shown, where each group's total is."""
    hidden = rows < least
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        others = members[~hidden[members]]
        if len(others) and 0 < rows[members[hidden[members]]].sum() < least:
            hidden[others[rows[others].argmin()]] = True
    return hidden


def without_rare_names(model: TreeModel, rare: Mapping[str, tuple[int, ...]]) -> TreeModel:
    """The same tree, with each rare level nameless and moved to the end of its column's levels."""
    columns, orders = list(model.schema.columns), {}
    for position, column in enumerate(columns):
        if nameless := set(rare.get(column.name, ())):
            order = orders[position] = sorted(range(len(column.levels)), key=nameless.__contains__)
            named = [column.levels[level] for level in order if level not in nameless]
            blanks = [f"(rare category {n + 1})" for n in range(len(order) - len(named))]
            fill = None if column.fill is None else order.index(int(column.fill))
            columns[position] = column.replace(levels=(*named, *blanks), aliases={}, fill=fill)
    if not orders:
        return model
    splits = [model.tree.split(node) for node in range(len(model.tree))]
    for node, split in enumerate(splits):
        if split and split.column in orders:
            branches = tuple(split.branches[level] for level in orders[split.column])
            splits[node] = replace(split, branches=branches)
    schema = model.schema.model_copy(update={"columns": tuple(columns)})
    return replace(model, schema=schema, tree=replace(model.tree, splits=Splits.of(splits)))


def what_is_withheld(tree: Tree, rare: Mapping[str, tuple[int, ...]], least: int) -> str:
    """For the author, in a sentence."""
    if least <= 1:
        return "It shows every group, however small, and names every category."
    leaves = int(withheld_nodes(tree, least)[tree.leaves].sum())
    names = sum(map(len, rare.values()))
    words = f"Figures about fewer than {least} rows are withheld"
    if leaves:
        words += f", which hides the training figures of {leaves:,} of its {tree.n_leaves:,} rules"
    return f"{words}." + f" Rare categories go unnamed: {names:,}." * bool(names)
