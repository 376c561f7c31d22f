import numpy as np
import pytest
from scipy import stats

from core.analysis.segments import LeafTable, leaf_table
from core.analysis.tally import Tally
from core.settings import Settings


def groups(*pairs):
    """Rows whose only column numbers the group, from each group's positives and rows."""
    x = np.repeat(np.arange(len(pairs)), [rows for _, rows in pairs])
    return x, np.concatenate([np.arange(rows) < hits for hits, rows in pairs])


@pytest.fixture(scope="module")
def five_leaves(rows_of, fitted):
    train = rows_of(*groups((95, 100), (9, 99), (88, 98), (20, 97), (86, 96)), 2)
    return fitted(train).model(Settings(alpha=0))


def test_rates_lift_and_flags(rows_of, five_leaves):
    test = rows_of(*groups((47, 50), (18, 50), (20, 50), (4, 4), (50, 50)), 2)
    table = leaf_table(five_leaves, Tally.of(five_leaves.tree, test))
    flags = [leaf.flag for leaf in table.leaves]
    assert flags == ["holds", "weaker", "fails", "untested", "holds"]
    first = table.leaves[0]
    assert (first.rule, first.rows, first.rate, first.test_rate) == ("x0 ≤ 0.5", 100, 0.95, 0.94)
    assert first.lift == pytest.approx(0.95 / (298 / 490))
    interval = stats.binomtest(47, 50).proportion_ci(method="wilson")
    assert (first.low, first.high) == pytest.approx(tuple(interval))
    assert LeafTable.model_validate_json(table.model_dump_json()) == table

    short = leaf_table(five_leaves, Tally.of(five_leaves.tree, test), 2, "flagged")
    assert [leaf.flag for leaf in short.leaves] == ["fails", "weaker"]
    assert (short.total, short.flags["holds"]) == (5, 2)


def test_without_test_rows_nothing_is_judged(five_leaves):
    assert {(leaf.flag, leaf.test_rate) for leaf in leaf_table(five_leaves).leaves} == {
        ("untested", None)
    }


@pytest.mark.parametrize(("growth", "cutoff"), [({"class_weight": "balanced"}, None), ({}, 0.1)])
def test_a_minority_that_wins_by_weight_or_cutoff_does_not_fail(rows_of, fitted, growth, cutoff):
    rows = rows_of(*groups((1, 400), (10, 50)), 2)
    model = fitted(rows, **growth).model(Settings(alpha=0, cutoff=cutoff))
    leaf = leaf_table(model, Tally.of(model.tree, rows)).leaves[1]
    assert (leaf.prediction, leaf.rate, leaf.flag) == ("1", 0.2, "holds")


def test_means_are_flagged_where_they_move(rows_of, fitted):
    x, noise = np.repeat([0, 1, 2], 20), np.tile([-1.0, 1], 30)
    model = fitted(rows_of(x, np.repeat([10, 20, 60], 20) + noise, 0)).model(Settings(alpha=0))
    test = rows_of(x, np.repeat([10, 29, 55], 20) + noise, 0)
    leaves = sorted(leaf_table(model, Tally.of(model.tree, test)).leaves, key=lambda one: one.rate)
    assert [leaf.flag for leaf in leaves] == ["holds", "fails", "weaker"]
    interval = stats.ttest_1samp(test.y[40:], 0).confidence_interval()
    assert (leaves[2].low, leaves[2].high, leaves[2].lift) == pytest.approx((*interval, 2))
