from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from core.analysis.splits.calculator import calculate
from core.data.schema import Column
from core.present.splits.arithmetic import Impurity
from core.present.splits.impurity_curve import BOTTOM, LABEL, LEFT, RIGHT, TOP, curve_svg
from core.present.splits.regions import axis_over, regions_figure
from core.present.splits.trial import GAINS, ROWS, levels_figure
from core.present.style import nth_colour, translucent
from core.study import link, splits
from core.tree.criteria import Criterion


def curve(labels, groups=""):
    division = replace(calculate(labels, groups)[0], classes=("N", "<b>&"))
    return ElementTree.fromstring(curve_svg(division, 1, Impurity("entropy")))


def tried(example, column, threshold):
    study = link.from_params({"example": example})
    focus, found = splits.focus(study, (), "gini"), splits.trial(study, (), "gini", column)
    division = focus.here.divide(found.cut(focus.here, [threshold], "best"), found.sums)
    chart = splits.chart(study, (), "gini", column, "2")
    return study.rows("training"), chart.figure, chart.marks([threshold], division)


def value_at(axis, place, panel=(0, 1)):
    return np.interp(place, panel, axis.range)


def test_the_node_and_its_branches_lie_at_their_share_and_entropy():
    picture = curve("NNYYYNYN", "NNN | YY | YYN")
    dots = picture.findall("{*}circle")
    shares = [(float(dot.get("cx")) - LEFT) / (RIGHT - LEFT) for dot in dots]
    entropies = [(BOTTOM - float(dot.get("cy"))) / (BOTTOM - TOP) for dot in dots]
    assert shares == pytest.approx([0, 1, 2 / 3, 1 / 2], abs=1e-3)
    assert entropies == pytest.approx([0, 0, 0.9183, 1], abs=1e-3)
    assert "Share of <b>&" in [text.text for text in picture.findall("{*}text")]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_nodes_label_is_clear_of_the_curve_the_axes_and_the_edge(criterion):
    for hits in range(101):
        division, _ = calculate("N" * 100 + "Y" * 100, f"{'N' * (100 - hits)}{'Y' * hits} | "
                                f"{'N' * hits}{'Y' * (100 - hits)}")  # fmt: skip
        node = division.children[0]
        height = Criterion.named(criterion).class_impurity(np.array([[hits, 100.0 - hits]]))[0]
        alone = replace(division, parent=replace(node, impurity=height), children=())
        picture = ElementTree.fromstring(curve_svg(alone, 1, Impurity(criterion)))
        (label,) = (text for text in picture.findall("{*}text") if text.text == "This node")
        x, y = float(label.get("x")), float(label.get("y"))
        assert LEFT + LABEL <= x <= RIGHT
        assert y < BOTTOM
        points = picture.findall("{*}polyline")[1].get("points").split()
        line = np.array([point.split(",") for point in points], float)
        passing = np.interp([x - 27, x, x + 27], *line.T)
        assert (passing > y).all() or (passing < y - 10).all(), hits


def test_the_gain_the_regions_and_the_histogram_follow_a_tried_threshold():
    train, figure, (line, low, high, dot, note) = tried("iris", 0, 4.75)
    traces = {trace.name: trace for trace in figure.data}
    # 50 setosa, 44 versicolor and 1 virginica against 6 versicolor and 49 virginica.
    gain = 2 / 3 - (95 - (50**2 + 44**2 + 1) / 95 + 55 - (6**2 + 49**2) / 55) / 150
    assert value_at(figure.layout.xaxis, dot.across[0]) == pytest.approx(4.75)
    assert value_at(figure.layout.yaxis3, dot.up[0], GAINS) == pytest.approx(gain)
    assert np.interp(4.75, traces["Gain"].x, traces["Gain"].y) == pytest.approx(gain)
    assert note.text == f"Gain {gain:.4f}"
    assert low.across[1] == high.across[0] == line.across[0] == dot.across[0]
    assert high.colour.startswith(translucent(nth_colour(2), 0)[:-2])
    assert [low.text, high.text] == ["53% setosa", "89% virginica"]
    for k, dots in enumerate(trace for trace in figure.data if trace.yaxis == "y2"):
        assert np.array_equal(np.column_stack([dots.x, dots.y]), train.X[train.y == k])
        bars = traces[train.schema.target.classes[k]]
        centre = np.average(bars.x[1:-1], weights=bars.y[1:-1])
        assert centre == pytest.approx(train.X[train.y == k, 0].mean(), abs=0.1)


def test_a_regression_trial_draws_each_branchs_mean():
    train, figure, marks = tried("quadratic", 0, 0.3)
    low = train.X[:, 0] <= 0.3
    means = [value_at(figure.layout.yaxis2, mark.up[0], ROWS) for mark in marks[1:3]]
    assert means == pytest.approx([train.y[low].mean(), train.y[~low].mean()])


def test_levels_are_drawn_by_branch_with_their_classes():
    golf = link.from_params({"example": "golf"})
    found = splits.trial(golf, (), "entropy", 0)
    figure = levels_figure(found, found.best, golf.model(), "rows")
    rows = {bar.name: dict(zip(bar.hovertext, bar.y, strict=True)) for bar in figure.data}
    assert rows == {
        "No": {"Overcast": 0, "Rainy": 3, "Sunny": 2},
        "Yes": {"Overcast": 4, "Rainy": 2, "Sunny": 3},
    }


def test_regions_have_the_first_column_across():
    iris = link.from_params({"example": "iris"})
    cells, *_ = regions_figure(
        iris.model(), splits.plot_data(iris), splits.regions(iris, 2, (0, 1))
    ).data
    assert (cells.x[1], cells.y[1]) == (2.45, 1.75)
    assert np.array(cells.z).tolist() == [[0, 1], [0, 2]]


def test_an_axis_of_times_is_labelled_with_times():
    axis = axis_over(Column(name="at", kind="time"), 8.5 * 3_600, 17 * 3_600)
    assert axis["ticktext"] == ["09:00", "12:00", "15:00"]
