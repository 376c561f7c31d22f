"""Supervised bins, and their weight of evidence. The rows are simulated, but for hmeq's."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from core.analysis.inspection.bins import ColumnBins
from core.analysis.splits.binning import best_bins
from core.present.inspection.bins import bins_in_brief, bins_table
from core.study import inspection
from core.tree.kernels.routing import branches_taken
from core.tree.split import Split
from tests.fitted_trees import grown
from tests.tree.tables import dataset

A, SHOP, GRADE = 0, 2, 3


def separation(data, bins):
    if not data.n_classes:
        return -sum(data.y[bins == at].var() * (bins == at).sum() for at in np.unique(bins))
    table = [
        np.bincount(data.y[bins == at].astype(int), minlength=data.n_classes)
        for at in np.unique(bins)
    ]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@pytest.mark.parametrize(
    ("n_classes", "monotone"), [(0, False), (0, True), (2, False), (2, True), (3, False)]
)
def test_no_other_three_bands_do_better(n_classes, monotone):
    data = dataset(n_classes, 300, seed=1)
    data = data.take(np.flatnonzero(~np.isnan(data.X[:, A])))
    data.X[:, A] = values = np.round(np.sin(data.X[:, A] * 2) * 6)
    allowed = []
    for cuts in combinations(np.unique(values)[:-1], 2):
        bins = np.searchsorted(cuts, values)
        steps = np.diff(np.bincount(bins, data.y) / np.bincount(bins))
        if np.bincount(bins).min() >= 0.05 * len(data) and (not monotone or steps.prod() > 0):
            allowed.append(separation(data, bins))
    found = branches_taken(best_bins(data, A, 3, monotone), values)
    assert separation(data, found) == pytest.approx(max(allowed))


def test_levels_that_are_alike_share_a_group_and_missing_values_are_apart():
    split = best_bins(dataset(0, 4_000), SHOP)
    assert (split.branches, split.missing) == (tuple(level % 2 for level in range(11)), 2)


def test_the_bins_of_a_scale_keep_its_order():
    branches = best_bins(dataset(0, 4_000), GRADE).branches
    assert list(branches) == sorted(branches)
    assert max(branches) > 1


@pytest.mark.parametrize("column", [A, SHOP])
def test_noise_seldom_gets_bins_even_with_large_weights(column):
    data, random = dataset(2, 500), np.random.default_rng(0)
    data = replace(data, weights=random.uniform(100, 2_000, 500))
    noise = (replace(data, y=random.permutation(data.y)) for _ in range(40))
    assert sum(len(ColumnBins.of(one, best_bins(one, column)).rows) > 2 for one in noise) <= 5


@pytest.mark.parametrize("values", [[np.nan], [1.0], [np.nan, 1.0], [-np.inf, np.inf]])
@pytest.mark.parametrize("column", [A, SHOP])
def test_a_column_with_little_to_bin(values, column):
    data = dataset(2, 60)
    data.X[:, column] = np.resize(values if column == A else np.clip(values, 0, 1), 60)
    assert len(ColumnBins.of(data, best_bins(data, column, 4)).rows) == len(values)


def test_weight_of_evidence_by_hand_with_a_bin_that_has_no_positives():
    data = dataset(2, 30)
    data.X[:, A], data.y[:] = np.repeat([0, 1], [10, 20]), np.repeat([0, 1], [25, 5])
    bins = ColumnBins.of(data, Split(A, 0.5))
    woe = [np.log((10.5 / 25) / (0.5 / 5)), np.log((15 / 25) / (5 / 5))]
    assert bins.woe == pytest.approx(woe)
    assert bins.information_value == pytest.approx(0.32 * woe[0] - 0.4 * woe[1])
    assert bins.rates.rate.tolist() == [0, 0.25]


@pytest.mark.parametrize(("outcome", "name"), [("", "with BAD = 1"), ("defaulted", "defaulted")])
def test_the_rate_is_named_by_its_column_or_in_the_users_word(outcome, name):
    frame = pd.DataFrame({"debt": np.arange(200) % 50, "BAD": (np.arange(200) % 50 > 30) * 1})
    study = grown(frame, terms__outcome=outcome)
    given = inspection.bins(study, "debt", None, False), study.prepared().schema, study.words
    assert f"the share {name} runs from 0.0%" in bins_in_brief(*given)
    assert bins_table(*given)[f"Share {name}"].tolist() == [0, 1]
