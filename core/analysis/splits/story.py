"""The tree as a sequence of steps, and each node's choice in a sentence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...tree.grower import best_first
from ...tree.growth import Growth
from ...tree.kernels.scan import TIE
from ...tree.search import Candidate
from ...tree.split import Path, Split
from ...tree.tree import Stop, Tree
from ...types import Floats, Ints
from ...wording import count, listing
from .arithmetic import Measure, number
from .node import NodeRows


@dataclass(frozen=True, eq=False)
class Steps:
    """Step 0 is the root alone, and each later one adds the split that removes most impurity."""

    tree: Tree

    @cached_property
    def order(self) -> Ints:
        return best_first(self.tree)

    @property
    def last(self) -> int:
        return len(self.order)

    @cached_property
    def remaining(self) -> Floats:
        """The leaves' weighted impurity after each step."""
        removed = np.append(0.0, np.cumsum(self.tree.risk_drop[self.order]))
        return np.maximum(self.tree.risk[0] - removed, 0.0)

    def tree_at(self, step: int) -> Tree:
        later = np.zeros(len(self.tree), np.bool_)
        later[self.order[step:]] = True
        return self.tree.collapse(later)

    def node_split_at(self, step: int) -> Path:
        return self.tree.path(int(self.order[step - 1])) if step else ()

    def first_showing(self, path: Path) -> int:
        """The first step that shows a node with its split. The root also shows alone."""
        node = self.tree.find(path)
        if node == 0:
            return 0
        made = self.tree.parent[node] if self.tree.is_leaf[node] else node
        return int(np.flatnonzero(self.order == made)[0]) + 1


def spell_score(candidate: Candidate, measure: Measure) -> str:
    return (
        number(candidate.score) if measure.name == "gain_ratio" else measure.spell(candidate.score)
    )


def ranking_table(here: NodeRows, measure: Measure) -> pd.DataFrame:
    """Every column, best first, with those that cannot split the node at the end."""
    found = {candidate.split.column: candidate for candidate in here.ranking}
    names, scale = here.schema.names, measure.scale
    rows = [
        (here.question(c.split), c.gain * scale, c.penalty * scale, c.score) for c in found.values()
    ]
    rows += [(f"{name} cannot split", 0, 0, 0) for at, name in enumerate(names) if at not in found]
    table = pd.DataFrame(rows, columns=["Best split", "Gain", "Penalty", "Gain ratio"])
    return table.loc[:, [True, True, table["Penalty"].any(), measure.name == "gain_ratio"]]


def explain(tree: Tree, node: int, here: NodeRows, measure: Measure, growth: Growth) -> str:
    """Which column wins at a node and by how much, and why the tree does what it does there."""
    split = tree.split(node)
    if split is None:
        stopped = _why_stopped(tree, node, here, growth)
        if tree.stop[node] == Stop.PURE or not here.ranking:
            return stopped
        best = here.ranking[0]
        asked = here.quoted(best.split)
        return f"{stopped} Its best split would be {asked}, gaining {_gain(best.gain, measure)}."
    if not here.ranking:
        return f"This split, {here.quoted(split)}, is kept by hand."
    contest = _contest(here, measure, tolerance=TIE * here.divide(None).parent.impurity)
    if _same_question(split, here.ranking[0].split):
        return contest
    asked = here.quoted(split)
    if tree.by_hand[node]:
        return f"You split this node by hand, on {asked}. Left to the search, {contest}"
    if tree.pinned[node]:
        return f"{contest} The tree keeps {asked}, which an edit has pinned."
    if measure.name not in ("variance", growth.criterion):
        grown = growth.criterion.replace("_", " ").replace("gini", "Gini")
        return f"{contest} The tree was grown by {grown}, which chose {asked}."
    return f"{contest} The tree chose {asked}, as it searches only a random part of the splits."


def _same_question(one: Split, other: Split) -> bool:
    same_cut = math.isclose(one.threshold, other.threshold)
    return same_cut and (one.column, one.branches) == (other.column, other.branches)


def _gain(gain: float, measure: Measure) -> str:
    return measure.spell(gain) + measure.unit


def _contest(here: NodeRows, measure: Measure, tolerance: float) -> str:
    winner, *others = here.ranking
    names = here.schema.names
    by_ratio = measure.name == "gain_ratio"
    score = spell_score(winner, measure) + ("" if by_ratio else measure.unit)
    sentence = f"{here.quoted(winner.split)} wins, with a gain{' ratio' * by_ratio} of {score}"
    if winner.penalty:
        sentence += " after the penalty for its many levels"
    tied = [other for other in others if other.score >= winner.score - tolerance]
    if tied:
        listed = listing([names[other.split.column] for other in tied], 3)
        sentence += f". It ties with {listed}, and a tie goes to the earlier column"
    if behind := others[len(tied) :]:
        name, figure = names[behind[0].split.column], spell_score(behind[0], measure)
        return f"{sentence}. The runner-up is {name}, with {figure}."
    return f"{sentence}." if tied else f"{sentence}. No other column can split these rows."


def _why_stopped(tree: Tree, node: int, here: NodeRows, growth: Growth) -> str:
    least = count(growth.min_samples_leaf or 1, "row")
    same = "class" if here.schema.target.classes else "value"
    reasons = {
        Stop.PURE: f"all its rows have the same {same}",
        Stop.MAX_DEPTH: f"it is at the greatest depth allowed, {growth.max_depth}",
        Stop.TOO_FEW_ROWS: (
            f"a node needs {growth.min_samples_split} rows to split"
            if tree.rows[node] < growth.min_samples_split
            else f"it has too few rows for two leaves of at least {least}"
        ),
        Stop.NO_SPLIT: f"no column parts its rows into branches of at least {least}",
        Stop.SMALL_GAIN: "its best split removes less impurity than the settings ask for",
        Stop.MAX_LEAVES: f"the tree may have only {growth.max_leaf_nodes} leaves",
        Stop.PRUNED: "pruning found that its splits gain too little for the leaves that they add",
        Stop.BY_HAND: "you made it one",
    }
    return f"This is a leaf because {reasons[Stop(tree.stop[node])]}."
