"""The objective of an experiment.

The tree grows on the transformed outcome (y - m) (t - p) / (p (1 - p)), whose mean in any segment
is the effect there. t is 1 if treated, p is the treated share, and m is the expected outcome.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...data.schema import Target
from ...errors import UserError
from ...types import Bools, Floats, Ints
from ...wording import listing
from ..base import Nodes
from ..chart import Chart, Series
from ..intervals import CONFIDENCE, margin
from ..mean import ERROR, SQUARED_ERROR, WEIGHT, MeanObjective
from ..metrics import NumberFormat, spell
from ..regression import SQUARED
from ..roc import cumulative_gains
from ..summary import LeafSums, Rates, SplitTest
from . import arms
from .learning import check_randomisation, expected_outcomes
from .qini import QINI

FEWEST_OF_AN_ARM = 10
USUAL_ARM = 50
"""By default, a leaf is large enough to expect so many rows of the smaller arm."""
TESTABLE_ARM = 5


class Uplift(MeanObjective):
    task = "uplift"
    label = "Uplift"
    question = "Who responds to a treatment?"
    roles = label_roles = ("treatment",)
    takes_two_classes = True
    criteria = ("squared_error",)

    loss = SQUARED
    metrics = (QINI,)
    loss_name = "squared error"
    loss_goal = "estimate the effect best"
    baseline_label = "overall effect"
    measure = "effect"
    hit_name = "one extra outcome"
    about_profits = "Each profit compares treating a segment with not treating it."
    totals_at_nodes = True
    has_lift = False
    is_causal = True
    smallest_group = FEWEST_OF_AN_ARM
    difference_scale = 0.3
    response_meaning = (
        "y is (outcome − expected outcome) × (t − p) / (p (1 − p)), where t is 1 if treated and p "
        "is the treated share. Its mean is the effect, but for chance in the sizes of the arms."
    )

    # The response

    @classmethod
    def label_codes(
        cls, name: str, labels: Mapping[str, int], choices: Mapping[str, Any]
    ) -> dict[str, int]:
        return arms.arm_codes(name, labels, choices["control"], choices["treated"])

    @classmethod
    def first_choices(cls, labels: Mapping[str, int]) -> dict[str, Any]:
        control = arms.guess_control(labels) or next(iter(labels), None)
        others = [label for label in labels if label != control]
        return {"control": control, "treated": max(others, key=labels.__getitem__, default=None)}

    @classmethod
    def learn(
        cls, train: Dataset, test: Dataset, choices: Mapping[str, Any], seed: int
    ) -> tuple[Dataset, Dataset]:
        target = train.schema.target
        if "treatment" not in target.auxiliary:
            raise UserError("Uplift needs the column that says who was treated. Name it.")
        for side, data, fewest in (("training", train, FEWEST_OF_AN_ARM), ("test", test, 1)):
            for label, code in target.codes["treatment"].items():
                if data and (rows := np.count_nonzero(data.raw["treatment"] == code)) < fewest:
                    raise UserError(
                        f"Only {rows} of the {side} rows are “{label}”, which is too few to "
                        "measure an effect. Add rows, or choose the test rows another way."
                    )
        expected = expected_outcomes(train, seed, test)
        target = target.replace(
            learned={} if expected is None else {"adjusted": ()},
            objection=_objection(train, check_randomisation(train, seed)),
        )
        own, later = (None, None) if expected is None else np.split(expected, [len(train)])
        return _transformed(train, own, target), _transformed(test, later, target)

    @classmethod
    def with_learned(cls, data: Dataset) -> Dataset:
        """New rows are an experiment of their own, which may treat another share."""
        target = data.schema.target
        expected = expected_outcomes(data, 0) if "adjusted" in target.learned else None
        return _transformed(data, expected, target)

    @classmethod
    def usual_leaf(cls, data: Dataset) -> int:
        treated = float(data.raw["treatment"].mean())
        rows = max(USUAL_ARM / min(treated, 1 - treated), data.size / 100)
        return max(2 * FEWEST_OF_AN_ARM, round(min(rows, data.size / 5)))

    def can_score(self, codes: Mapping[str, Floats]) -> bool:
        """An effect needs rows of both arms."""
        return len(np.unique(codes["treatment"])) == 2

    @property
    def no_better_than_guessing(self) -> str:
        return (
            "As far as cross-validation can tell, the effect is the same for all: "
            f"{self.spell(self.prior[0])} overall."
        )

    # The sums

    def loss_sums(self, values: Floats, sums: Floats) -> Floats:
        """A loss is mostly noise that all sizes share, so errors are paired with the root's."""
        shift, (squares, error, weight) = (
            values[:, 0] - values[0, 0],
            sums.T[[SQUARED_ERROR, ERROR, WEIGHT]],
        )
        paired = shift**2 * (4 * squares + 4 * shift * error + shift**2 * weight)
        return np.vstack([super().loss_sums(values, sums), paired])

    def node_details(self, tree: Nodes, train: Dataset) -> Floats:
        return tree.subtree_sums(arms.arm_sums(train, tree.apply(train.X), len(tree.parent)))

    def as_shown(self, tree: Any) -> Any:
        """Only a split made by hand can leave a node without an arm. It gets its parent's."""
        effects = arms.effects(tree.details)[:, None]
        for node in np.flatnonzero(np.isnan(effects)):
            effects[node] = effects[tree.parent[node]]
        if tree.bounds is not None:
            return replace(tree, observed=effects)
        return replace(tree, value=tree.value if tree.smoothed else effects, observed=effects)

    def leaf_sums(
        self, leaf: Ints, size: int, hits: Floats, data: Dataset, values: Floats | None = None
    ) -> LeafSums:
        """The rates are differences between the arms, with those differences' variances."""
        sums = arms.arm_sums(data, leaf, size)
        weight = arms.by_arm(sums, arms.WEIGHT).sum(axis=1)
        spread = weight[leaf] * arms.influences(data, leaf, sums)
        found = LeafSums.of_rows(leaf, size, np.nan_to_num(arms.effects(sums))[leaf] + spread, data)
        is_testable = arms.by_arm(sums, arms.ROWS).min(axis=1) >= TESTABLE_ARM
        units = np.where(is_testable, found.units, np.minimum(found.units, 1))
        return found.replace(units=units.tolist(), details=sums.tolist())

    def smallest_groups(self, rows: Ints, details: Any) -> Ints:
        if details is None:
            return rows
        return arms.by_arm(details, arms.ROWS).min(axis=1).astype(np.int64)

    def test_split(self, data: Dataset, branch: Ints) -> SplitTest | None:
        """Cochran's Q: whether the branches' effects differ."""
        from scipy.special import chdtrc

        sums = self.leaf_sums(branch, int(branch.max()) + 1, data.y, data)
        usable = (np.array(sums.units) > 1) & (np.array(sums.variance) > 0)
        if (freedom := int(usable.sum()) - 1) < 1:
            return None
        effect, precision = np.array(sums.rate)[usable], 1 / np.array(sums.variance)[usable]
        statistic = float(precision @ (effect - np.average(effect, weights=precision)) ** 2)
        return SplitTest("interaction test", statistic, freedom, float(chdtrc(freedom, statistic)))

    # A node's summary

    def summarise(self, sums: LeafSums, confidence: float = CONFIDENCE) -> Rates:
        """Welch's interval, on the smaller arm's degrees of freedom."""
        effect, variance, units = sums.rates, np.array(sums.variance), np.array(sums.units)
        if sums.details is not None:
            rows = arms.by_arm(sums.details, arms.ROWS)
            effect = np.where(rows.min(axis=1) > 0, effect, np.nan)
            units = np.minimum(units, rows.min(axis=1))
            if self.target.two_classes:  # An arm in which all rows agree shows no variance.
                variance = variance + (1 / (rows + 2) ** 2).sum(axis=1)
        half = margin(variance, units, confidence)
        return Rates(effect, effect - half, effect + half)

    def row_variance(self, rate: Floats, impurity: Floats, mean_weight: Floats) -> Floats:
        return impurity

    def detail_totals(self, details: Any) -> dict[str, Floats]:
        outcomes = arms.means(details)
        return {"treated": outcomes[:, arms.TREATED], "control": outcomes[:, arms.CONTROL]}

    def spell_total(self, name: str, amount: float | None) -> str:
        return spell(self.measure_format, amount)

    def is_harmful(self, rate: Floats) -> Bools:
        return rate < 0

    def describe_rows(self, rate: float, weight: float, impurity: float) -> str:
        return "treated less control"

    def spell(self, rate: float | None) -> str:
        """With its sign. A difference of shares is in percentage points."""
        if rate is None or not np.isfinite(rate):
            return spell("amount", None)
        if self.target.two_classes:
            return f"{round(100 * rate, 1) + 0.0:+.1f} pts"
        return ("+" if rate > 0 else "") + spell("amount", rate)

    @property
    def measure_format(self) -> NumberFormat:  # type: ignore[override]
        return "percent" if self.target.two_classes else "amount"

    @property
    def outcome(self) -> str:
        """`spend`, or `visit = 1`."""
        if not (two := self.target.two_classes):
            return self.target.name
        sign = " = " if two.above is None else " "
        return two.name + sign + two.classes[two.positive or 0]

    @property
    def quantity(self) -> str:
        return f"effect of “{self._label(arms.TREATED)}” on {self.outcome}"

    @property
    def hits_name(self) -> str:
        return f"extra {self.outcome}"

    @property
    def how_measured(self) -> str:
        words = (
            f"An effect is the {'share with' if self.target.two_classes else 'mean'} "
            f"{self.outcome} among the treated (“{self._label(arms.TREATED)}”) less that among "
            f"the control (“{self._label(arms.CONTROL)}”)"
        )
        if "adjusted" in self.target.learned:
            words += ", adjusted for chance differences between the two in the other columns"
        return f"{words}. More counts as better."

    def _label(self, arm: int) -> str:
        return next(label for label, code in self.target.codes["treatment"].items() if code == arm)

    def segment_charts(
        self, sums: LeafSums, predicted: Floats, names: Sequence[str], side: str, fewest: int = 1
    ) -> list[Chart]:
        smallest = self.smallest_groups(np.array(sums.rows), sums.details).min()
        if len(predicted) < 2 or (fewest > 1 and smallest < fewest):
            return []
        weight = np.array(sums.weight) / sums.weight_scale
        x, y = cumulative_gains(predicted, weight, weight * sums.rate)
        ranked = [
            listing([names[at] for at in np.flatnonzero(predicted == one).tolist()], 3)
            for one in np.unique(predicted)[::-1]
        ]
        series = [
            Series("Best segments first", x, y, notes=("", *ranked)),
            Series("At random", x[[0, -1]], y[[0, -1]], "reference"),
        ]
        caption = (
            f"What treating the {side} rows gains, a segment at a time. Where the curve falls, "
            "the treatment does harm."
        )
        axes = f"Share of {side} rows treated", f"Extra {self.outcome}"
        return [Chart("Qini curve", series, *axes, "percent", "amount", caption)]

    def score_charts(
        self, training: LeafSums, test: LeafSums | None, predicted: Floats
    ) -> list[Chart]:
        names = [""] * len(predicted)
        return self.segment_charts(
            test or training, predicted, names, "test" if test else "training"
        )


def _transformed(data: Dataset, expected: Floats | None, target: Target) -> Dataset:
    """The rows with the transformed outcome. Where nothing is `expected`, their mean is."""
    y, treated, weights = data.raw["target"], data.raw["treatment"], data.row_weights
    whole = weights.sum() or 1.0
    share = weights @ treated / whole
    expected = np.full(len(y), weights @ y / whole) if expected is None else expected
    response = (y - expected) * (treated - share) / (share * (1 - share) or 1.0)
    data = replace(data, raw={**data.raw, "expected": expected})
    return data.with_response(response, None, target)


def _objection(train: Dataset, columns: tuple[int, ...] | None) -> str:
    if columns is None:
        return ""
    names = listing([train.schema.names[at] for at in columns], 3) or "the other columns together"
    return (
        f"The treatment does not look randomised: {names} can predict who was treated. These "
        "effects may only be differences between those who were chosen and the rest, so do not "
        "act on them. If a column was recorded after the treatment, leave it out."
    )
