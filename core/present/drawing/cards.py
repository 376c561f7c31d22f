"""What each node says, as plain data for the page, the report and the pictures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ...analysis.segments import Segments
from ...analysis.tally import Tally
from ...objective.leaf_chart import Estimate, LeafChart
from ...objective.summary import NodeSummary
from ...tree.conditions import Condition, branch_condition, own_condition
from ...tree.model import TreeModel
from ...tree.split import Path
from ...tree.tree import Stop, Tree
from ...types import Bools, Floats
from ...wording import DASH, compact, fixed, percent, ratio, significant
from ..conditions import describe, question
from ..names import short_names
from ..node_summary import estimate_in_words, totals_in_words
from ..scores import interval_in_words
from ..style import NEUTRAL, class_colour
from .scale import Figure, Scale

CLASSES_NAMED = 6
DIGITS = 6
LEVELS_IN_A_BOX = 4
LEVELS_IN_A_RULE = 12
IMPURITIES = {"gini": "Gini", "squared_error": "variance", "poisson": "half deviance"}
"""Other criteria go by their own names."""


@dataclass(slots=True)
class Card:
    id: str
    kind: Literal["split", "leaf", "unsplit"]
    title: str = ""
    """The question, or a leaf's prediction."""
    question: str = ""
    """As the `title`, with the column's short name."""
    asks: str = ""
    """The column of the node's own split."""
    column: str = ""
    """The column of the split that leads here, which the next four are about."""
    name: str = ""
    """Its short name."""
    edge: str = ""
    answer: str = ""
    """A leaf's class where it stands without the target's name: `churned`, or `BAD = 1`."""
    condition: str = ""
    """The edge's label with the column's name."""
    merged: str = ""
    """All that the way here says of that column: one part of the node's rule."""
    figures: dict[str, Figure] = field(default_factory=dict)
    """By the names that a `FigureSet` lists. Empty where they are withheld."""
    summary: str = ""
    """The figures in sentences, for the caption and for screen readers."""
    rate: float | None = None
    """The leading figure, where nodes can be ranked by it."""
    chart: dict[str, Any] | None = None
    """The fields of a `LeafChart`, and its `kind`."""
    action: str = ""
    """Act or Leave, for a leaf of a tree that has money set."""
    size: str = ""
    flow: float = 0.0
    """The node's share of all rows, which sets the width of its edge."""
    colour: str = NEUTRAL
    """Of a leaf's prediction."""
    label: tuple[int, str] | None = None
    """A leaf's segment number, and its name or an empty one."""
    hint: str = ""
    """A few words on why the prediction is not what the rows show. `note` says more."""
    note: str = ""
    by_hand: bool = False
    branches: int = 0
    leaves: int = 0
    pruned: int = 0
    """How many leaves pruning has cut from below a leaf."""


def card_id(path: Path) -> str:
    return ".".join(["r", *map(str, path)])


def path_of(identifier: str) -> Path:
    return tuple(map(int, identifier.split(".")[1:]))


def _as_data(chart: LeafChart) -> dict[str, Any]:
    """As JSON takes it, which has no NaN or infinity."""
    fields = {name: _rounded(value) for name, value in chart._asdict().items()}
    return {"kind": type(chart).__name__.lower(), **fields}


def _rounded(value: float | tuple[float, ...]) -> Any:
    if isinstance(value, tuple):
        return list(map(_rounded, value))
    return significant(value, DIGITS) if math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Cards:
    """Puts one tree's nodes in words. Masks and tallies have an entry for each node."""

    model: TreeModel
    cut: Bools | None = None
    """Nodes to show as leaves, because pruning cuts the tree there."""
    withheld: Bools | None = None
    """Nodes whose figures and colours must not be shown."""
    impurities: bool = True
    test: Tally | None = None
    withheld_tests: Bools | None = None
    """Further nodes whose test figures must not be shown."""
    finished: Tree | None = None
    """If the model is a step in a tree's growth, that tree. What it splits is no leaf here."""
    segments: Segments | None = None
    """The pruned tree's. Their intervals allow for weights and groups, as the tree's cannot."""
    fewest: int = 1
    """No part of a chart may rest on fewer rows."""
    _cards: dict[int, Card] = field(default_factory=dict, init=False)
    _merged: dict[int, Condition] = field(default_factory=dict, init=False)

    @cached_property
    def is_leaf(self) -> Bools:
        return self.model.tree.is_leaf | (False if self.cut is None else self.cut)

    @cached_property
    def is_kept(self) -> Bools:
        tree = self.model.tree
        return np.ones(len(tree), bool) if self.cut is None else ~tree.under(self.cut)

    @cached_property
    def scale(self) -> Scale:
        return self._scale(self.model)

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """One for each of several targets, by the name of its figure."""
        return {
            f"target {at}": self._scale(self.model.for_target(at))
            for at in range(len(self.model.schema.targets))
        }

    def _scale(self, model: TreeModel) -> Scale:
        shown = self.is_kept if self.withheld is None else self.is_kept & ~self.withheld
        return Scale(model.schema.target, model.tree.rates, shown, model.words.terms)

    @property
    def impurity_name(self) -> str:
        criterion = self.model.tree.criterion
        return IMPURITIES.get(criterion, criterion.replace("_", " "))

    @cached_property
    def _leaves_below(self) -> Floats:
        """Nodes × 2: after pruning, and before."""
        tree = self.model.tree
        return tree.subtree_sums(np.column_stack([self.is_leaf & self.is_kept, tree.is_leaf]))

    def card(self, node: int, identifier: str) -> Card:
        if node not in self._cards:
            card = self._cards[node] = Card(identifier, "split")
            if self.is_leaf[node]:
                self._add_answer(card, node)
            else:
                self._add_question(card, node)
            if node:
                self._add_edge(card, node)
            if self._is_withheld(node):
                card.size, card.summary = "Figures withheld", "Its figures are withheld."
            else:
                self._add_figures(card, node)
        return self._cards[node]

    @cached_property
    def short_names(self) -> dict[str, str]:
        names = self.model.schema.names
        return dict(zip(names, short_names(names), strict=True))

    def add_charts(self, cards: Mapping[int, Card]) -> None:
        """Give these nodes' cards their charts, which is far quicker for many at once."""
        objective = self.model.objective
        nodes = np.array([node for node in cards if not self._is_withheld(node)], np.int64)
        charts = objective.leaf_charts(self.model.tree, nodes, self.fewest) if len(nodes) else []
        for node, chart in zip(nodes, charts, strict=True):
            card = cards[node]
            if isinstance(chart, Estimate):
                chart = self._with_true_interval(chart, card.id)
                lead = f" is {card.figures['lead'].text}"
                interval = interval_in_words(objective.spell, chart.low, chart.high)
                card.summary = card.summary.replace(f"{lead};", f"{lead}{interval};", 1)
            card.chart = chart and _as_data(chart)

    def _with_true_interval(self, chart: Estimate, identifier: str) -> Estimate:
        """The segment's own interval, or else none where rows are not equal and independent."""
        segments = self.segments
        if segments is None:
            is_sound = not self.model.tree.is_row_weighted
        else:
            tree, path = segments.model.tree, path_of(identifier)
            if tree.is_leaf[node := tree.find(path)] and tree.depth[node] == len(path):
                return Estimate(chart.value, *self._intervals[node])
            is_sound = self._has_independent_rows
        return chart if is_sound else Estimate(chart.value, math.nan, math.nan)

    @cached_property
    def _intervals(self) -> dict[int, list[float]]:
        assert self.segments
        ends = np.column_stack(self.model.objective.summarise(self.segments.training)[1:])
        return dict(zip(self.segments.nodes.tolist(), ends.tolist(), strict=True))

    @cached_property
    def _has_independent_rows(self) -> bool:
        assert self.segments
        return np.allclose(self.segments.training.units, self.segments.training.rows)

    def _is_withheld(self, node: int) -> bool:
        return self.withheld is not None and bool(self.withheld[node])

    def _add_question(self, card: Card, node: int) -> None:
        tree, schema = self.model.tree, self.model.schema
        split = tree.splits.at(node)
        card.title = question(split, schema, self._known(node)) + "?"
        card.asks, card.by_hand = schema.columns[split.column].name, bool(tree.by_hand[node])
        card.question = card.title.replace(card.asks, self.short_names[card.asks], 1)
        card.branches, card.leaves = len(tree.children(node)), int(self._leaves_below[node, 0])

    def _add_answer(self, card: Card, node: int) -> None:
        model, path, finished = self.model, path_of(card.id), self.finished
        if finished is not None and not finished.is_leaf[finished.find(path)]:
            card.kind, card.title = "unsplit", "not split yet"
            return
        card.kind, card.title, card.label = "leaf", model.label(node), self._label(node, path)
        card.by_hand = bool(model.tree.stop[node] == Stop.BY_HAND)
        # Whether a mean pays would tell of that mean.
        may_tell = model.objective.predicts_classes or not self._is_withheld(node)
        if model.costs and model.acts is not None and may_tell:
            card.action = "Act" if model.acts[node] else "Leave"
        card.pruned = 0 if model.tree.is_leaf[node] else int(self._leaves_below[node, 1])
        if model.objective.predicts_classes:
            card.answer = model.words.brief.class_name(int(model.outcomes[node]))
            card.colour = class_colour(model.schema.target, int(model.outcomes[node]))
        elif self._is_withheld(node):
            card.title = "withheld"  # The prediction is the rows' mean, so it is a figure too.
        elif tint := self.scale.figure(self.scale.rates[node]).tint:
            card.colour = tint.colour

    def _label(self, node: int, path: Path) -> tuple[int, str]:
        model = self._finished_model
        node = node if self.finished is None else self.finished.find(path)
        return int(model.numbers[node]), model.name(node)

    @cached_property
    def _finished_model(self) -> TreeModel:
        return self.model if self.finished is None else replace(self.model, tree=self.finished)

    def _add_edge(self, card: Card, node: int) -> None:
        tree, schema, parent = self.model.tree, self.model.schema, int(self.model.tree.parent[node])
        split, merged = tree.splits.at(parent), self._condition(node)
        own = branch_condition(split, tree.branch(node), schema, self._known(parent))
        card.column, missing = schema.columns[split.column].name, self._missing_rows(node)
        card.name = self.short_names[card.column]
        card.edge = describe(own, schema, named=False, most=LEVELS_IN_A_BOX, missing_rows=missing)
        card.condition = describe(own, schema, most=LEVELS_IN_A_RULE, missing_rows=missing)
        card.merged = describe(merged, schema, most=LEVELS_IN_A_RULE)

    def _condition(self, node: int) -> Condition:
        """What the way to a node says of the column that its parent asks about."""
        if node not in self._merged:
            tree, parent = self.model.tree, int(self.model.tree.parent[node])
            own = own_condition(tree.splits.at(parent), tree.branch(node), self.model.schema)
            self._merged[node] = next((own & known for known in self._known(parent)), own)
        return self._merged[node]

    def _known(self, node: int) -> list[Condition]:
        """What the way to a node says of the node's own column, if anything."""
        tree, step = self.model.tree, node
        while step and tree.splits.column[tree.parent[step]] != tree.splits.column[node]:
            step = int(tree.parent[step])
        return [self._condition(step)] if step else []

    def _missing_rows(self, node: int) -> str:
        """How many of a node's rows have a missing value in its parent's column, if most do."""
        missing, rows = self.model.tree.n_missing, self.model.tree.rows
        if missing is None or self._is_withheld(node) or 2 * missing[node] < rows[node]:
            return ""
        # A count would give away, by subtraction, the size of a group that may be very small.
        return self.model.words.rows(missing[node]) if self.withheld is None else "mostly"

    def _add_figures(self, card: Card, node: int) -> None:
        tree, objective, scale = self.model.tree, self.model.objective, self.scale
        summary, figures = objective.node_summary(tree, node), card.figures
        rows = int(tree.rows[node])
        share = float(tree.amounts[node] / tree.amounts[0])
        card.size, card.flow = self.model.words.rows(rows), round(share, 4)
        figures["lead"] = scale.figure(scale.rates[node])
        card.rate = _rounded(summary.rate) if scale.has_centre else None
        figures["share"] = Figure(percent(share, 1 if node else 0))
        figures["rows"] = Figure(f"{rows:,}")
        figures["counts"] = Figure(" · ".join(self._class_counts(node, 2)) or card.size)
        figures |= {
            name: Figure(objective.spell_total(name, total))
            for name, total in summary.totals.items()
        }
        if card.kind == "leaf":
            self._explain_prediction(card, node, summary)

        details = []
        if scale.has_centre:
            name = f"weighted {scale.name}" if tree.is_row_weighted else scale.name
            details.append(f"The {name} is {figures['lead'].text}")
        size = card.size
        if node:
            of_what = " of the exposure" if objective.has_exposure else ""
            size += f" ({percent(share)}{of_what})"
        parts = [
            *self._class_counts(node, CLASSES_NAMED),
            *totals_in_words(summary.totals, objective),
        ]
        details.append(f"{size}: {', '.join(parts)}" if parts else size)
        if self.impurities:
            details.append(self._add_impurity(card, node))
        if self.test is not None:
            details.append(self._add_test(card, node, self.test))
        card.summary = "; ".join(details) + "."
        for at, (name, each) in enumerate(self.scales.items()):
            figures[name] = each.figure(each.rates[node])
            if each.target != scale.target:
                own = [f"{each.name} {figures[name].text}"]
                if self.impurities:
                    own.append(self._impurity(tree.for_target(at), node)[1])
                card.summary += f" {each.target.name}: {'; '.join(own)}."

    def _explain_prediction(self, card: Card, node: int, summary: NodeSummary) -> None:
        """Say why a leaf's prediction is not simply what its rows show, if it is not."""
        model = self.model
        if summary.subject:
            card.hint, card.note = self._why_smaller_class_wins(node)
        if model.is_estimated[node]:
            kind = "bounded" if model.tree.is_bounded[node] else "est."
            card.hint = card.hint or f"({kind} {model.objective.spell(summary.estimate)})"
            card.note = f"{card.note} {estimate_in_words(model, node)}".strip()

    def _add_impurity(self, card: Card, node: int) -> str:
        """Returns the same in words."""
        shown, words = self._impurity(self.model.tree, node)
        card.figures["impurity"] = Figure(shown, card.figures["lead"].tint)
        return words

    def _impurity(self, tree: Tree, node: int) -> tuple[str, str]:
        """A node's impurity for one target's tree: as a figure, and in words."""
        impurity = float(tree.impurity[node])
        shown = fixed(impurity) if self.scale.is_share else compact(impurity, 3, tree.impurity[0])
        unit = " bits" if tree.criterion == "entropy" else ""
        return shown, f"{self.impurity_name} {shown}{unit}"

    def _add_test(self, card: Card, node: int, test: Tally) -> str:
        """Returns the same in words."""
        sums, rows, figures = test.sums[node], int(test.rows[node]), card.figures
        figures |= dict.fromkeys(("test", "test_rows", "test_size"), Figure(DASH))
        if self.withheld_tests is not None and self.withheld_tests[node]:
            return "test figures withheld"
        size = self.model.words.rows(rows, "test")
        figures["test_rows"], figures["test_size"] = Figure(f"{rows:,}"), Figure(size)
        if not rows or not sums.any():
            return "no test rows"
        if (rates := test.observed(node)) is None:
            return f"too little to tell on {size}"
        figures["test"] = self.scale.figure(rates)
        return f"{figures['test'].text} on {size}"

    def _class_counts(self, node: int, most: int) -> list[str]:
        """Both of two classes, the positive first. Of more, the largest that are present."""
        target, counts = self.model.schema.target, self.model.tree.counts[node]
        if target.positive is not None:
            named = [target.positive, 1 - target.positive]
        else:
            present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
            named = present if len(present) <= most + 1 else present[:most]
        others = int(counts.sum() - counts[named].sum())
        listed = [self.model.words.brief.figure(f"{counts[k]:,}", k) for k in named]
        return [*listed, f"{others:,} of other classes"] if others else listed

    def _why_smaller_class_wins(self, node: int) -> tuple[str, str]:
        tree, target = self.model.tree, self.model.schema.target
        shares, counts, winner = tree.value[node], tree.counts[node], int(self.model.outcomes[node])
        class_name = self.model.words.brief.class_name
        name, rival = class_name(winner), int(counts.argmax())
        if counts[winner] == counts[rival]:
            return "", ""
        cutoff, positive = self.model.cutoff, target.positive
        if cutoff is not None and positive is not None and shares[winner] <= shares[rival]:
            return "by the cut-off", (
                f"{name} has fewer rows here, but wins because the cut-off predicts "
                f"{class_name(positive)} from a share of {percent(cutoff)} up."
            )
        if shares[winner] <= shares[rival]:
            return "by its value", f"{name} has fewer rows here, but is the answer that pays best."
        if tree.smoothed:
            return "by its estimate", f"{name} has fewer rows here, but the higher estimate."
        if tree.is_bounded[node] or not (tree.is_weighted and counts[winner]):
            return "to keep the order", f"{name} has fewer rows here, but keeps an effect monotone."
        times = ratio((shares[winner] / counts[winner]) / (shares[rival] / counts[rival]))
        return "by weight", (
            f"{name} has fewer rows here, but wins because each of them weighs {times} times "
            f"as much as a row of {class_name(rival)}."
        )
