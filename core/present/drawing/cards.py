"""What each node says, as plain data for the page, the report and the pictures."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from plotly.colors import sequential

from ...tree.conditions import Condition, branch_condition
from ...tree.model import TreeModel
from ...tree.split import Path
from ...tree.tree import Stop
from ...types import Bools, Floats
from ...wording import count, percent
from ..conditions import describe, question
from ..style import NEUTRAL, SEQUENTIAL, class_colour

Kind = Literal["split", "leaf", "cut"]

CLASSES_NAMED = 6
IMPURITIES = {"gini": "Gini", "entropy": "entropy", "squared_error": "variance"}
# The scale's darkest colours would vanish on a dark page.
RAMP: list[str] = getattr(sequential, SEQUENTIAL)[2:]


@dataclass(slots=True)
class Card:
    id: str
    kind: Kind
    title: str = ""
    """The question, or a leaf's prediction."""
    edge: str = ""
    condition: str = ""
    """The edge's label with the column's name."""
    colour: str = NEUTRAL
    share: str = ""
    size: str = ""
    flow: float = 0.0
    """The node's share of all rows, which sets the width of its edge."""
    counts: list[tuple[int, int]] = field(default_factory=list)
    """(class, real rows): every class in order or, of many, the largest first."""
    other_rows: int = 0
    bar: list[tuple[str, float]] = field(default_factory=list)
    mean: str = ""
    impurity: str = ""
    hint: str = ""
    """A few words on why a smaller class wins, which `note` gives in full."""
    note: str = ""
    by_hand: bool = False
    branches: int = 0
    leaves: int = 0


def card_id(path: Path) -> str:
    return ".".join(["r", *map(str, path)])


def path_of(identifier: str) -> Path:
    return tuple(map(int, identifier.split(".")[1:]))


@dataclass(frozen=True, eq=False)
class Cards:
    """Words the nodes of one tree."""

    model: TreeModel
    cut: Bools | None = None
    """Nodes to show as leaves, because pruning cuts the tree there."""
    withheld: Bools | None = None
    """Nodes whose figures must not be shown."""
    impurities: bool = True
    _edges: dict[int, Condition] = field(default_factory=dict, init=False)
    _cards: dict[int, Card] = field(default_factory=dict, init=False)

    @cached_property
    def is_leaf(self) -> Bools:
        return self.model.tree.is_leaf | (False if self.cut is None else self.cut)

    @cached_property
    def colours(self) -> list[str]:
        return [class_colour(k) for k in range(len(self.model.schema.target.classes))]

    @cached_property
    def mean_range(self) -> tuple[float, float]:
        means = self.model.tree.value[:, 0]
        known = means if self.withheld is None else means[~self.withheld]
        return (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)

    @cached_property
    def _leaves_below(self) -> Floats:
        tree = self.model.tree
        kept = self.is_leaf if self.cut is None else self.is_leaf & ~tree.under(self.cut)
        return tree.subtree_sums(kept)

    def card(self, node: int, identifier: str) -> Card:
        if node not in self._cards:
            self._cards[node] = self._word(node, identifier)
        return self._cards[node]

    def _word(self, node: int, identifier: str) -> Card:
        tree, schema = self.model.tree, self.model.schema
        card = Card(identifier, "leaf" if self.is_leaf[node] else "split")
        if node:
            condition = self._edge(node)
            card.edge = describe(condition, schema, named=False, most=3)
            card.condition = describe(condition, schema, most=12)
            if self.is_leaf[tree.parent[node]]:
                card.kind = "cut"
        if card.kind == "split":
            card.title = question(tree.splits.at(node), schema, self._above(node)) + "?"
            card.branches, card.leaves = len(tree.children(node)), int(self._leaves_below[node])
            card.by_hand = bool(tree.by_hand[node])
        else:
            card.title, card.by_hand = self.model.label(node), bool(tree.stop[node] == Stop.BY_HAND)
        if schema.target.classes and card.kind == "leaf":
            card.colour = self.colours[int(self.model.outcomes[node])]
        if self.withheld is not None and self.withheld[node]:
            # A regression leaf's prediction is its rows' mean, so it is a figure too.
            if card.kind == "leaf" and not schema.target.classes:
                card.title = "withheld"
            card.size = "Figures withheld"
            return card
        rows = int(tree.rows[node])
        card.size, card.flow = count(rows, "row"), round(rows / int(tree.rows[0]), 4)
        if self.impurities:
            card.impurity = f"{IMPURITIES[tree.criterion]} {tree.impurity[node] + 0.0:.3g}"
        (self._add_classes if schema.target.classes else self._add_mean)(card, node)
        return card

    def _edge(self, node: int) -> Condition:
        if node not in self._edges:
            tree, parent = self.model.tree, int(self.model.tree.parent[node])
            self._edges[node] = branch_condition(
                tree.splits.at(parent), tree.branch(node), self.model.schema, self._above(parent)
            )
        return self._edges[node]

    def _above(self, node: int) -> list[Condition]:
        """The nearest edge above a node that asks about the node's own column, if there is one."""
        tree, step = self.model.tree, node
        while step and tree.splits.column[tree.parent[step]] != tree.splits.column[node]:
            step = int(tree.parent[step])
        return [self._edge(step)] if step else []

    def _add_mean(self, card: Card, node: int) -> None:
        low, high = self.mean_range
        position = (float(self.model.outcomes[node]) - low) / (high - low) if high > low else 0.5
        card.colour = RAMP[round(position * (len(RAMP) - 1))]
        card.bar = [(card.colour, round(position, 3))]
        if card.kind == "leaf":
            card.share = "mean"
        else:
            card.mean = f"mean {self.model.label(node)}"

    def _add_classes(self, card: Card, node: int) -> None:
        tree = self.model.tree
        counts, rows = tree.counts[node], int(tree.rows[node])
        largest = np.argsort(-counts, kind="stable")[:CLASSES_NAMED]
        named = range(len(counts)) if len(counts) <= 3 else largest[counts[largest] > 0].tolist()
        card.counts = [(k, int(counts[k])) for k in named]
        card.other_rows = rows - int(counts[largest].sum())
        card.bar = [(self.colours[k], round(n / rows, 4)) for k, n in sorted(card.counts) if n]
        if card.kind == "leaf":
            winner = int(self.model.outcomes[node])
            card.share = percent(tree.value[node, winner]) + " weighted" * tree.is_weighted
            if counts[winner] < counts.max():
                card.hint, card.note = self._why_smaller_class_wins(node, winner)

    def _why_smaller_class_wins(self, node: int, winner: int) -> tuple[str, str]:
        tree, target = self.model.tree, self.model.schema.target
        shares, counts = tree.value[node], tree.counts[node]
        name, rival = target.classes[winner], int(counts.argmax())
        cutoff, positive = self.model.cutoff, target.positive
        if cutoff is not None and positive is not None and shares[winner] <= shares[rival]:
            return "the cut-off decides", (
                f"{name} has fewer rows here, but wins because the cut-off predicts "
                f"{target.classes[positive]} from a share of {percent(cutoff)} up."
            )
        times = (shares[winner] / counts[winner]) / (shares[rival] / counts[rival])
        spelled = f"{times:,.0f}" if times >= 100 else f"{times:.3g}"
        return f"wins by weight: each row counts {spelled}×", (
            f"{name} has fewer rows here, but wins because each of them weighs {spelled} times "
            f"as much as a row of {target.classes[rival]}."
        )
