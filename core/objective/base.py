"""The interface between what is predicted and the rest of the program.

An objective owns the response, the sums, the metrics and a node's summary. docs/architecture.md
has the recipe for adding one.

A node's `values` are what the engine grows: its weighted class shares, or one column with its mean.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Target
from ..types import Bools, Floats, Ints
from ..wording import compact
from .chart import Chart
from .costs import Costs
from .intervals import CONFIDENCE, Design
from .leaf_chart import Estimate, LeafChart
from .metrics import CellRows, Cells, Metric, NumberFormat, Sample, spell
from .scores import Scores, if_finite
from .summary import LeafSums, NodeSummary, Outlook, Rates, SplitTest


class Response(NamedTuple):
    """What the engine grows on, for each row."""

    values: Floats
    weights: Floats | None = None
    """These multiply the user's own weights."""


class Requirement(NamedTuple):
    """What every row must meet for its response to make sense."""

    role: str
    """`target`, or one of the objective's `roles`."""
    met: Any
    """For each row, whether it does."""
    fault: str
    """What is wrong with the others, such as `negative`."""
    rule: str
    """A sentence that says what is wanted."""


class Nodes(Protocol):
    """As much of a tree as an objective reads."""

    @property
    def parent(self) -> Ints: ...

    @property
    def value(self) -> Floats: ...

    @property
    def rates(self) -> Floats: ...

    @property
    def amounts(self) -> Floats: ...

    @property
    def rows(self) -> Ints: ...

    @property
    def impurity(self) -> Floats: ...

    @property
    def details(self) -> Floats | None: ...

    def subtree_sums(self, amounts: Any) -> Floats: ...

    def apply(self, X: Any) -> Ints: ...


AnyTree = TypeVar("AnyTree", bound=Nodes)


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    """One kind of question, about one target."""

    target: Target
    prior: Floats
    """The values of the training rows as one node, without class weights."""
    chosen: str | None = None
    """The headline metric that the user asked for. One that does not suit the task is ignored."""
    cutoff: float | None = None
    """Two classes: the share from which a node is positive. With None the larger share wins."""

    task: ClassVar[str]
    """As in `--task` and in saved projects."""
    label: ClassVar[str]
    question: ClassVar[str]
    """What it answers, in plain words, such as `How much?`."""
    predicts_classes: ClassVar[bool]
    """Whether the target's values are labels. Otherwise they are numbers."""
    needs_scale: ClassVar[bool] = False
    """Whether those numbers are the ranks on `Target.scale`."""
    roles: ClassVar[tuple[str, ...]] = ()
    """The roles of the other columns that the response may read, such as `exposure`."""
    label_roles: ClassVar[tuple[str, ...]] = ()
    """Those of the `roles` whose columns hold labels, which `label_codes` turns into numbers."""
    takes_two_classes: ClassVar[bool] = False
    """Whether a target of two classes is taken as a number: 1 for the positive one, and else 0."""
    criteria: ClassVar[tuple[str, ...]]
    """The engine's criteria that suit the response, with the default first."""
    allows_several_targets: ClassVar[bool] = False
    allows_monotone: ClassVar[bool] = True
    """Whether bounds on the response's means also bound what the nodes predict."""

    metrics: ClassVar[tuple[Metric, ...]]
    """In the order in which they are listed."""
    loss_name: ClassVar[str]
    """The loss by which cross-validation chooses the size, as it is written in a sentence."""
    loss_goal: ClassVar[str]
    """What the best size does, as the end of `9 leaves …`."""
    loss_meaning: ClassVar[str] = ""
    baseline_label: ClassVar[str]
    """The best answer without a tree, such as `mean`."""

    measure: ClassVar[str]
    """What a node's `rate` is called, such as `rate` or `mean`."""
    measure_format: ClassVar[NumberFormat]
    hit_name: ClassVar[str] = "one unit"
    """One unit of `hits`, as the end of `Value of …`."""
    totals_at_nodes: ClassVar[bool] = False
    """Whether a rate means little without its `totals`, so that every node shows them."""
    has_lift: ClassVar[bool] = True
    """Whether a rate can be told as a multiple of the overall one, and as a share of the total."""
    is_causal: ClassVar[bool] = False
    """Whether a rate is what acting changes: the treated rows' outcome less the control's."""
    smallest_group: ClassVar[int] = 1
    """The fewest rows that `smallest_groups` may be, in a node that the search makes."""
    difference_scale: ClassVar[float] = 1.0
    """The share of the response's standard deviation by which a change in a rate is judged."""
    about_profits: ClassVar[str] = (
        "These profits assume what acting achieves, which only an experiment can show."
    )
    response_meaning: ClassVar[str] = ""
    """For the arithmetic of a split: what the response is, where it is learned from the rows."""
    why_estimated: ClassVar[str] = ""
    """A sentence on the nodes that `estimated_nodes` marks."""

    # The response

    @classmethod
    def requirements(cls, y: Floats, columns: Mapping[str, Floats]) -> list[Requirement]:
        """What the rows must meet. It takes the same arguments as `response`."""
        return []

    @classmethod
    def response(cls, y: Floats, columns: Mapping[str, Floats]) -> Response:
        """From the encoded target, and the encoded columns of the `roles` that are filled.

        Here, in `requirements` and in `losses`, use only arithmetic, comparisons and NumPy's
        `abs`, `log`, `exp`, `sqrt` and `where`. The same code then writes a database's query.
        """
        return Response(y)

    @classmethod
    def label_codes(
        cls, name: str, labels: Mapping[str, int], choices: Mapping[str, Any]
    ) -> dict[str, int]:
        """The number for each label of the column `name`. Rows with other labels are set aside.

        `labels` has the rows of each, and `choices` is `Preparation.role_choices`.
        """
        raise NotImplementedError

    @classmethod
    def first_choices(cls, labels: Mapping[str, int]) -> dict[str, Any]:
        """The `choices` that a page starts with, when a column of these labels gets its role."""
        return {}

    @classmethod
    def usual_leaf(cls, data: Dataset) -> int | None:
        """The fewest rows of a leaf, where the user has not chosen and the usual will not do."""
        return None

    @classmethod
    def learn(
        cls, train: Dataset, test: Dataset, choices: Mapping[str, Any], seed: int
    ) -> tuple[Dataset, Dataset]:
        """Both sets of rows, with a response that is learned from the training rows alone.

        It reads `Dataset.raw`, and keeps in `Target.learned` what `with_learned` will need.
        """
        return train, test

    @classmethod
    def with_learned(cls, data: Dataset) -> Dataset:
        """New rows, with the response that follows from `Target.learned`."""
        return data

    def can_score(self, codes: Mapping[str, Floats]) -> bool:
        """Whether new rows can judge a tree, given their codes for each of the `label_roles`."""
        return True

    def had_outcome(self, raw: Mapping[str, Floats]) -> Bools:
        """The rows that are past acting on. `raw` is as in `Dataset`, less any absent column."""
        positive = 1 if self.target.two_classes else self.target.positive
        return raw["target"] == (np.nan if positive is None else positive)

    @classmethod
    def criterion(cls, wanted: str) -> str:
        """The criterion to grow by: the user's, if it suits the response."""
        return wanted if wanted in cls.criteria else cls.criteria[0]

    @classmethod
    @abstractmethod
    def prior_of(cls, data: Dataset) -> Floats:
        """The values of these rows as one node."""

    def estimates(self, parent: Ints, values: Floats, weight: Floats) -> Floats:
        """The values that a tree's nodes predict, from those that their rows show."""
        return values

    def is_estimated(self, rate: Floats) -> Bools:
        """Whether `estimates` replaces each of these rates."""
        return np.zeros(len(rate), bool)

    def estimated_nodes(self, tree: Nodes, nodes: Any = slice(None)) -> Bools:
        """Whether each node, or each of some, predicts what its rows alone do not show."""
        return self.is_estimated(self.rate(tree.rates[nodes]))

    @property
    def has_exposure(self) -> bool:
        """Whether a row counts by its exposure, in shares, gains and money."""
        return "exposure" in self.target.auxiliary

    @property
    def weight_name(self) -> str:
        """What a node's share is a share of."""
        return "exposure" if self.has_exposure else "rows"

    @property
    def weight_unit(self) -> str:
        """One of those."""
        return "unit of exposure" if self.has_exposure else "row"

    # The sums

    @abstractmethod
    def row_sums(self, y: Floats, predicted: Floats, weights: Floats) -> Floats:
        """Rows × statistics: what each row adds to the sums of a node with that prediction."""

    @abstractmethod
    def node_sums(self, tree: Nodes, leaves: Ints, y: Floats, weights: Floats | None) -> Floats:
        """Nodes × statistics: the `row_sums` of the rows that pass through each node."""

    @abstractmethod
    def weight_of(self, sums: Floats) -> Floats:
        """What the rows of each node weigh."""

    @abstractmethod
    def losses(self, values: Floats, y: Floats) -> Floats:
        """Each row's loss, where the rows get those values."""

    @abstractmethod
    def loss_sums(self, values: Floats, sums: Floats) -> Floats:
        """2 × nodes: the weighted sums of the rows' losses, and of their squares."""

    @abstractmethod
    def as_values(self, y: Floats) -> Floats:
        """Rows × values: each row as a node of its own."""

    def node_details(self, tree: Nodes, train: Dataset) -> Floats | None:
        """`Tree.details`: nodes × whatever else is kept of the training rows, such as two arms."""
        return None

    def as_shown(self, tree: AnyTree) -> AnyTree:
        """A tree with `details`, given the values that it predicts, if not the response's means."""
        return tree

    def as_grown(self, tree: AnyTree) -> AnyTree:
        """Any tree with the response's means as its values, by which it is scored."""
        return tree

    def leaf_sums(
        self, leaf: Ints, size: int, hits: Floats, data: Dataset, values: Floats | None = None
    ) -> LeafSums:
        """What any rows show in `size` sets, as `LeafSums.of_rows`. It may add `details`."""
        return LeafSums.of_rows(leaf, size, hits, data, values)

    def smallest_groups(self, rows: Ints, details: Any) -> Ints:
        """For each node or leaf, the fewest rows behind any of its figures. Reports go by it.

        `details` are those of the tree or of the `LeafSums`, or None.
        """
        return rows

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest | None:
        """Whether the branches differ, given a node's rows and the branch that each takes."""
        return None

    # The metrics

    @property
    @abstractmethod
    def headline_choices(self) -> tuple[str, ...]:
        """The metrics that can be the headline, with the one that suits the table first."""

    @property
    def headline(self) -> str:
        """The name of the one metric that every page leads with."""
        choices = self.headline_choices
        return self.chosen if self.chosen in choices else choices[0]

    @property
    def headline_metric(self) -> Metric:
        return next(metric for metric in self.metrics if metric.name == self.headline)

    def cells(
        self,
        values: Floats,
        sums: Floats,
        baseline: Floats | None = None,
        rows: CellRows | None = None,
    ) -> Cells:
        """Leaves with those values and sums, answering before any cut-off."""
        return Cells(values, self.plain.decide(values), sums, self.target.positive, baseline, rows)

    def sample_of_rows(
        self, y: Floats, predicted: Floats, values: Floats | None, design: Design
    ) -> Sample:
        """Any model's predictions, with an entry of the design and a cell for each row."""
        sums = self.row_sums(y, predicted, design.weight)
        cells = Cells(values, predicted, sums, self.target.positive)
        return Sample(cells, design, np.arange(len(y)), y)

    @abstractmethod
    def sample_of_sums(self, cells: Cells) -> Sample:
        """Leaves whose rows are independent and weigh one each."""

    def sample_of_leaves(self, cells: Cells, leaf: Ints, y: Floats, design: Design) -> Sample:
        """Leaves whose rows have weights or groups. `leaf`, `y` and the design are by row."""
        return Sample(cells, design, leaf, y)

    def score(self, sample: Sample, weighted: bool = False) -> Scores:
        """Every metric with its interval. `weighted` is whether the user gave the rows weights."""
        rows = round(sample.design.rows.sum())
        figures: dict[str, Any] = dict.fromkeys(metric.name for metric in self.metrics)
        intervals = {}
        for metric in self.metrics if rows else ():
            figures[metric.name] = if_finite(metric.value(sample.cells))
            ends = None if figures[metric.name] is None else metric.interval(sample)
            if ends is not None and np.isfinite(ends).all():
                intervals[metric.name] = ends
        details = self.score_details(sample)
        return Scores(rows=rows, weighted=weighted, intervals=intervals, **figures, **details)

    def score_details(self, sample: Sample) -> dict[str, Any]:
        """The fields of `Scores` that are no single figure, such as a confusion matrix."""
        return {}

    # Decisions

    @abstractmethod
    def decide(self, values: Floats) -> Floats:
        """The answer for each row of values, encoded like `Dataset.y`."""

    @property
    def plain(self) -> Self:
        """Without the cut-off."""
        return self if self.cutoff is None else replace(self, cutoff=None)

    @property
    def baseline(self) -> float:
        """The best answer without a tree."""
        estimate = self.estimates(np.array([-1]), self.prior[None], np.ones(1))
        return float(self.plain.decide(estimate)[0])

    @property
    def has_cutoff(self) -> bool:
        """Whether a cut-off on a share can decide the answers."""
        return self.target.positive is not None

    @abstractmethod
    def hit_value(self, costs: Costs) -> float:
        """What one unit of `hits` is worth, where no column says."""

    def costs_of(self, hit: float, action: float) -> Costs:
        """The costs whose `hit_value` is `hit`, where acting on a row costs `action`."""
        return Costs(false_alarm=action, times=hit)

    def cheapest_cutoff(self, costs: Costs, weighted: Floats) -> float | None:
        """The cut-off that makes errors cheapest, in a tree whose root has `weighted` values."""
        return None

    # A node's summary

    @property
    def has_one_scale(self) -> bool:
        """Whether all nodes' rates measure one thing, so that they can be ranked and added up."""
        return True

    @abstractmethod
    def subjects(self, values: Floats) -> Ints:
        """Which column of each row of values its `rate` is."""

    def rate(self, values: Floats) -> Floats:
        """The figure that a node leads with: its mean, or the positive or else largest share."""
        return values[np.arange(len(values)), self.subjects(values)]

    @abstractmethod
    def hits(self, y: Floats, subjects: Ints) -> Floats:
        """What each row adds to a rate: 1 if it has that class and else 0, or its own number."""

    @abstractmethod
    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """Each leaf's rate with its interval."""

    @abstractmethod
    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        """The variance of one row's `hits` in each node, as far as the tree itself tells it."""

    def totals(self, rate: Floats, weight: Floats) -> dict[str, Floats]:
        """The amounts behind each node's rate, by their names in JSON and in tables."""
        return {}

    def detail_totals(self, details: Any) -> dict[str, Floats]:
        """More `totals`, from the `details` of some nodes or leaves."""
        return {}

    def spell_total(self, name: str, amount: float | None) -> str:
        """One of the `totals` as people read it."""
        return compact(amount, 4)

    def outlook(self, sums: LeafSums, leaf: Ints, y: Floats) -> Outlook | None:
        """For current rows in those leaves, if their encoded target so far changes their rates."""
        return None

    def is_harmful(self, rate: Floats) -> Bools:
        """Whether acting makes things worse at each of these rates. Only an experiment tells."""
        return np.zeros(len(rate), bool)

    def describe_rows(self, rate: float, weight: float, impurity: float) -> str:
        """What else a node's rows show, as the end of `the mean of 40 rows, …`."""
        return f"whose {self.loss_name} is {spell('amount', impurity)}"

    @abstractmethod
    def observed(self, values: Floats, sums: Floats) -> Floats:
        """The values that some rows show in one node, from its own values and their sums."""

    def node_summary(self, tree: Nodes, node: int) -> NodeSummary:
        rates = tree.rates[[node]]
        subject, rate = int(self.subjects(rates)[0]), self.rate(rates)
        totals = self.totals(rate, tree.amounts[[node]]) if self.totals_at_nodes else {}
        if tree.details is not None:
            totals |= self.detail_totals(tree.details[[node]])
        return NodeSummary(
            rate=float(rate[0]),
            estimate=float(tree.value[node, subject]),
            subject=self.subject_name(subject),
            totals={name: float(amounts[0]) for name, amounts in totals.items()},
            why_estimated=self.why_estimated if self.estimated_nodes(tree, [node])[0] else "",
        )

    def sums_from_tree(self, tree: Nodes, nodes: Ints) -> LeafSums:
        """Some nodes' training rows as the tree records them, which is without their groups."""
        rows, weight, rate = tree.rows[nodes], tree.amounts[nodes], self.rate(tree.rates[nodes])
        spread = self.row_variance(rate, tree.impurity[nodes], weight / rows)
        return LeafSums.counted(rows, rate, spread).replace(weight=weight.tolist())

    def leaf_charts(self, tree: Nodes, nodes: Ints, fewest: int = 1) -> list[LeafChart | None]:
        """The chart of each of these nodes, all of one kind: by default, the rate and its interval.

        It reads only the tree, so that a saved tree has its charts. A report withholds small nodes
        whole. Of the others, leave out any part that rests on fewer than `fewest` rows, such as the
        tail of a curve, or give None.
        """
        rates = np.column_stack(self.summarise(self.sums_from_tree(tree, nodes)))
        return [Estimate(*one) for one in rates.tolist()]

    def segment_charts(
        self, sums: LeafSums, predicted: Floats, names: Sequence[str], side: str, fewest: int = 1
    ) -> list[Chart]:
        """Its own charts on Segments, in place of the gains, from the `side` rows' sums by leaf.

        Leave out any part that rests on fewer than `fewest` rows.
        """
        return []

    def score_charts(
        self, training: LeafSums, test: LeafSums | None, predicted: Floats
    ) -> list[Chart]:
        """Its own charts on Scores, in place of those of each row's error."""
        return []

    @property
    def how_measured(self) -> str:
        """What a reader must be told of the `measure`, if anything, in whole sentences."""
        return ""

    @property
    def no_better_than_guessing(self) -> str:
        """What it means that no tree beats guessing, if there is more to say than that."""
        return ""

    def subject_name(self, subject: int) -> str:
        """The class that one of `subjects` stands for, or empty."""
        return ""

    def nearest_label(self, prediction: float) -> str:
        """The label that a predicted number stands for, or empty."""
        return ""

    @property
    def response_measure(self) -> str:
        """What a mean of the response is called: the `measure`, unless `as_shown` changes that."""
        return self.measure

    @property
    def quantity(self) -> str:
        """The `measure` with what it is of, such as `mean price`."""
        return f"{self.measure} {self.target.name}"

    @property
    def hits_name(self) -> str:
        """What the `hits` add up to, and segments capture, such as `total price`."""
        return f"total {self.target.name}"

    def spell(self, rate: float | None) -> str:
        """A node's rate as people read it."""
        return spell(self.measure_format, rate)
