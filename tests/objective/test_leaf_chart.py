import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.fitted_trees import grown


def charts(y, **settings):
    model = grown(
        pd.DataFrame({"x": np.repeat(["a", "b"], len(y) // 2), "y": y}), **settings
    ).model()
    return model.objective.leaf_charts(model.tree, model.tree.leaves)


def test_two_classes_give_the_rate_with_wilsons_interval():
    y = np.repeat(["Yes", "No", "Yes", "No"], [5, 35, 30, 10])
    expected = [(k / 40, *binomtest(k, 40).proportion_ci(method="wilson")) for k in (5, 30)]
    assert sorted(charts(y, preparation__positive="Yes")) == list(map(pytest.approx, expected))


def test_more_classes_give_every_share():
    found = charts(np.repeat(["p", "q", "q", "r"], [30, 10, 20, 20]))
    assert sorted(chart.shares for chart in found) == [(0, 0.5, 0.5), (0.75, 0.25, 0)]


def test_a_number_gives_its_mean_and_standard_deviation():
    y = np.random.default_rng(0).normal(size=(2, 40)) + np.array([[0], [9]])
    expected = [(one.mean(), one.mean() - one.std(), one.mean() + one.std()) for one in y]
    assert sorted(charts(y.ravel())) == list(map(pytest.approx, expected))
