"""Each leaf as a rule, with what the training rows promised and what the test rows gave."""

from typing import Literal

import numpy as np

from ..present.conditions import rule
from ..tree.model import TreeModel
from ..tree.split import Path
from ..types import Bools, Floats, Frozen
from .cutoff import class_weights
from .intervals import mean_interval, wilson
from .tally import Tally

Flag = Literal["fails", "weaker", "untested", "holds"]
Order = Literal["largest", "flagged", "highest", "lowest"]

ENOUGH_ROWS = 5
FLAGS: dict[Flag, str] = {
    "fails": "Fails",
    "weaker": "Weaker",
    "untested": "Too few rows",
    "holds": "Holds",
}
Rates = tuple[Floats, Floats, Floats]
"""A rate for each leaf, then the two ends of its interval."""


class Leaf(Frozen):
    path: Path
    rule: str
    prediction: str
    rows: int
    rate: float
    lift: float | None
    """The training rate over that of all training rows."""
    test_rows: int
    test_rate: float | None
    low: float | None
    high: float | None
    flag: Flag


class LeafTable(Frozen):
    measure: str
    """What a rate is, in words. Rates are of real rows, never weighted."""
    leaves: tuple[Leaf, ...]
    total: int
    """The tree's leaves, of which `leaves` may list only some."""
    flags: dict[Flag, int]
    """How many of all the leaves have each flag."""


def leaf_table(
    model: TreeModel, test: Tally | None = None, most: int = 200, order: Order = "largest"
) -> LeafTable:
    """The first `most` leaves in that order. `test` is `Tally.of(model.tree, test_rows)`."""
    tree, target = model.tree, model.schema.target
    nodes = tree.leaves
    sums = test.sums[nodes] if test else np.zeros((len(nodes), len(target.classes) or 5))
    tested = test.rows[nodes] if test else np.zeros(len(nodes))
    worth = test.worth if test else 1.0
    judge = _judge_shares if target.classes else _judge_means
    with np.errstate(invalid="ignore", divide="ignore"):
        rate, lift, (test_rate, low, high), fails, weaker = judge(model, sums, worth)
    flags = np.select([np.round(tested * worth) < ENOUGH_ROWS, fails, weaker], [2, 0, 1], 3)
    first = {"largest": 0 * rate, "flagged": flags, "highest": -rate, "lowest": rate}[order]
    listed = [
        Leaf(
            path=tree.path(nodes[i]),
            rule=rule(tree, nodes[i], model.schema, most=6),
            prediction=model.label(nodes[i]),
            rows=tree.rows[nodes[i]],
            rate=rate[i],
            lift=_known(lift[i]),
            test_rows=tested[i],
            test_rate=_known(test_rate[i]),
            low=_known(low[i]),
            high=_known(high[i]),
            flag=list(FLAGS)[flags[i]],
        )
        for i in np.lexsort((-tree.rows[nodes], first))[:most]
    ]
    if not target.classes:
        measure = f"the mean of {target.name}"
    elif target.positive is None:
        measure = "the share of the leaf's own class"
    else:
        measure = f"the share of “{target.classes[target.positive]}”"
    counted = dict(zip(FLAGS, np.bincount(flags, minlength=len(FLAGS)).tolist(), strict=True))
    return LeafTable(measure=measure, leaves=listed, total=len(nodes), flags=counted)


def _judge_shares(
    model: TreeModel, counts: Floats, worth: float
) -> tuple[Floats, Floats, Rates, Bools, Bools]:
    tree, positive = model.tree, model.schema.target.positive
    nodes, each = tree.leaves, np.arange(tree.n_leaves)
    called = model.outcomes[nodes].astype(np.int64)
    shown = called if positive is None else np.full(len(nodes), positive)

    def shares(table: np.ndarray) -> Rates:
        hits, rows = table[each, shown], table.sum(axis=1)
        return (hits / rows, *wilson(hits * worth, rows * worth))

    train, test = shares(tree.counts[nodes]), shares(counts)
    weighted = counts * class_weights(tree)
    if model.cutoff is None or positive is None:
        fails = weighted[each, called] < weighted.max(axis=1) * (1 - 1e-9)
    else:
        caught = weighted[:, positive] / weighted.sum(axis=1) >= model.cutoff
        fails = caught != (called == positive)
    weaker = np.where(called == shown, _clearly_above(train, test), _clearly_above(test, train))
    return train[0], train[0] / (tree.counts[0, shown] / tree.rows[0]), test, fails, weaker


def _judge_means(
    model: TreeModel, sums: Floats, worth: float
) -> tuple[Floats, Floats, Rates, Bools, Bools]:
    tree = model.tree
    nodes, overall = tree.leaves, tree.value[0, 0]
    mean, tested = tree.value[nodes, 0], sums[:, 0]
    shift = sums[:, 1] / tested
    # A leaf of one row has no interval of its own, so it is taken at its word.
    ends = mean_interval(mean, tree.impurity[nodes], tree.rows[nodes] * worth)
    train = (mean, np.fmin(ends[0], mean), np.fmax(ends[1], mean))
    variance = sums[:, 3] / tested - shift**2
    test = (mean + shift, *mean_interval(mean + shift, variance, tested * worth))
    moved = ~np.isclose(test[0], mean, rtol=1e-9, atol=0)
    weaker = moved & (_clearly_above(train, test) | _clearly_above(test, train))
    fails = weaker & (np.abs(test[0] - overall) < np.abs(shift))
    return mean, mean / (overall if mean.min() >= 0 else np.nan), test, fails, weaker


def _clearly_above(one: Rates, other: Rates) -> Bools:
    """Whether Newcombe's 95% interval for the difference lies above zero."""
    return one[0] - other[0] > np.hypot(one[0] - one[1], other[2] - other[0])


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
