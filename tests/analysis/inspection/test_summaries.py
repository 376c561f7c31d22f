"""Summaries of columns, as the sentences and the charts give them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.present.inspection import charts as draw
from core.present.inspection import sentences as words
from core.study import inspection, link


@pytest.fixture(scope="module")
def charted(opened):
    def chart(within_class=False, **columns):
        study = opened(columns, target="y", used={"x": True})
        summary = inspection.summary(study, "x")
        return summary, draw.distribution(summary, study.words, within_class=within_class)

    return chart


@settings(max_examples=20)
@given(st.lists(st.integers(-500, 500) | st.floats(-1e3, 1e3), min_size=2, max_size=80))
def test_figures_are_those_of_pandas_and_every_row_is_in_a_bar(charted, values):
    x = pd.Series([*values, None], dtype=float)
    found, _ = charted(x=x, y=np.resize(["a", "b"], len(x)))
    expected = [*x.quantile([0, 0.25, 0.5, 0.75, 1]), x.mean(), x.std()]
    spread = found.spread
    assert [*spread.quartiles, spread.mean, spread.deviation] == pytest.approx(expected, abs=1e-6)
    assert found.unique == x.nunique()
    assert found.distribution.counts.sum() == len(x) - (found.distribution.edges is not None)


def test_a_histogram_draws_each_class_as_numpy_counts_it(charted):
    x = np.random.default_rng(0).normal(size=500)
    y = np.where(x > 1, "high", "low")
    found, chart = charted(x=[*x, 1e300, np.inf], y=[*y, "high", "high"])
    assert found.distribution.outliers == 2
    drawn = {trace.name: trace.y[1:-1].tolist() for trace in chart.data}
    assert drawn["low"] == np.histogram(x[y == "low"], found.distribution.edges)[0].tolist()
    assert sum(drawn["high"]) == (x > 1).sum() + 2


def test_rare_categories_and_gaps_get_a_bar_each(charted):
    x = ["common"] * 50 + [f"c{n}" for n in range(25)] + [None] * 3
    (bars,) = charted(x=x, y=np.arange(78) / 2)[1].data
    assert (bars.hovertext[0], *bars.hovertext[-2:]) == ("common", "(6 others)", "(missing)")
    assert bars.y[[0, -2, -1]].tolist() == [50, 6, 3]


def test_a_scale_is_drawn_in_its_order_and_each_class_can_fill_100_percent(charted):
    x = ["high"] * 5 + ["low"] * 2 + ["medium"] * 3
    no, yes = charted(True, x=x, y=["yes"] * 4 + ["no"] * 6)[1].data
    assert list(no.hovertext) == ["low", "medium", "high"]
    assert (no.name, no.y.tolist(), yes.y.tolist()) == ("no", [2 / 6, 3 / 6, 1 / 6], [0, 0, 1])


def test_times_of_day_are_shown_as_times(charted):
    x = [f"{hour:02}:{minute:02}" for hour in range(8, 20) for minute in (10, 40)]
    found, chart = charted(x=x, y=["a", "b"] * 12)
    assert chart.data[0].hovertext[0] == "08:00 to 08:30"
    assert words.figures(found)["Median"] == "13:55"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inner", [np.arange(30.0), np.linspace(-1, 1, 30) * 1e308, [0.0]])
def test_the_largest_numbers_get_a_chart(charted, inner):
    x = [-1.7e308, *inner, 1.7e308] * 2
    found, chart = charted(x=x, y=np.resize(["a", "b"], len(x)))
    assert found.distribution.counts.sum() == len(x)
    assert all(np.abs(trace.x).max() < 1e150 for trace in chart.data)
    assert words.figures(found)["Maximum"] == "1.7 × 10³⁰⁸"


def test_a_figure_does_not_grow_with_the_rows(charted):
    def size(rows):
        return len(charted(x=np.linspace(0, 1, rows), y=np.resize(["a", "b"], rows))[1].to_json())

    assert size(30_000) < 1.1 * size(300)


@pytest.mark.parametrize(
    ("weight", "largest", "shares"), [(None, "no", [0.75, 0.25]), ("n", "yes", [0.3, 0.7])]
)
def test_the_baseline_and_the_balance_follow_the_weights(opened, weight, largest, shares):
    frame = {"x": [1, 2, 3, 4], "n": [1, 1, 7, 1], "y": ["no", "no", "yes", "no"]}
    study = opened(frame, weight=weight)
    in_use = inspection.in_use(study)
    assert f"“{largest}” is right for {max(shares):.0%}" in words.baseline(in_use, study.words)
    chart = draw.class_balance(in_use, study.words).data[0]
    assert (chart.hovertext, list(chart.x)) == (("no", "yes"), pytest.approx(shares))


def test_the_ranking_is_that_of_scikit_learns_stumps_on_the_training_rows(opened):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 3)), columns=[*"abc"])
    frame["y"] = frame.b + frame.a / 2 + random.normal(size=400) > 0
    study = opened(frame).set({"growth.min_samples_leaf": 1})
    train, expected = frame.iloc[study.prepared().train.row_ids], {}
    for name in "abc":
        stump = DecisionTreeClassifier(max_depth=1).fit(train[[name]], train.y).tree_
        risk = stump.impurity * stump.n_node_samples
        expected[name] = 1 - risk[1:].sum() / risk[0]
    bars = draw.ranking_bars(inspection.ranking(study)).data[0]
    assert list(bars.hovertext) == sorted(expected, key=expected.get, reverse=True)
    assert dict(zip(bars.hovertext, bars.x, strict=True)) == pytest.approx(expected)


def test_the_scatter_matrix_draws_a_sample_that_keeps_a_rare_class(opened):
    x = np.random.default_rng(0).random(20_000)
    study = opened({"x": x, "z": -x, "y": x < 0.001}, test_size=0)
    chart = draw.scatter_matrix(inspection.scatter_sample(study), [0, 1], study.words)
    dots = chart.data[0]
    assert (chart.layout.xaxis.title.text, len(dots.x), dots.x.min() > 0) == ("x", 1_000, True)
    assert dots.y.tolist() == (-dots.x).tolist()
    assert sorted(dots.x[dots.marker.color == 1]) == sorted(x[x < 0.001])


def test_with_several_targets_a_columns_share_is_of_them_all():
    study = link.from_params({"example": "homes"})
    train, best = study.prepared().train, inspection.ranking(study)[0]
    scaled = train.ys / train.ys.std(axis=0)
    stump = DecisionTreeRegressor(max_depth=1).fit(train.X, scaled)
    assert best.share == pytest.approx(stump.score(train.X, scaled))
