import numpy as np
import pytest

from core.analysis.splits.node import NodeRows
from core.analysis.splits.regions import PlotData, regions
from core.analysis.splits.trial import MISSING_LEVEL, trial
from core.data.source import Source
from core.errors import UserError
from core.present.splits.arithmetic import empty_branch
from core.settings import Settings
from core.study import link
from core.study.study import Study


@pytest.fixture(scope="module")
def here():
    return NodeRows.at(link.from_params({"growth.min_samples_leaf": "1"}).fit(), ())


@pytest.mark.parametrize("name", ["age", "major_vessels"])
def test_the_slider_has_every_midpoint_and_the_curve_has_its_gain(here, name):
    column = here.schema.names.index(name)
    found, values = trial(here, column), here.values(column)
    distinct = np.unique(values[~np.isnan(values)])
    assert found.thresholds == pytest.approx((distinct[1:] + distinct[:-1]) / 2)
    assert found.bars.sum() + found.missing_rows.sum() == len(values)
    gains = [here.divide(found.cut(here, [cut], "best")).gain for cut in found.thresholds]
    assert found.gains == pytest.approx(gains)
    assert found.cut(here, [found.thresholds[np.argmax(gains)]], "best") == found.best


@pytest.mark.parametrize("missing_goes", ["best", "first", "last"])
def test_a_sweep_has_the_counts_and_the_gain_of_every_stop(here, missing_goes):
    column = here.schema.names.index("major_vessels")
    found, values, y = trial(here, column), here.values(column), here.rows.y

    def gain(low):
        return 2 * (y.var() - low.mean() * y[low].var() - (~low).mean() * y[~low].var())

    for cut, division in zip(found.thresholds, found.sweep(here, missing_goes), strict=True):
        ways = {"first": ~(values > cut), "last": values <= cut}
        low = ways.get(missing_goes, max(ways.values(), key=gain))
        assert [child.counts[1] for child in division.children] == [y[low].sum(), y[~low].sum()]
        assert division.gain == pytest.approx(gain(low))


def test_missing_values_take_the_branch_that_is_chosen(here):
    column = here.schema.names.index("major_vessels")
    found, values = trial(here, column), here.values(column)
    n_missing, zeros = np.isnan(values).sum(), (values == 0).sum()
    first = [
        here.divide(found.cut(here, [0.5], side)).children[0].rows
        for side in ("first", "last", "alone")
    ]
    assert n_missing
    assert first == [zeros + n_missing, zeros, len(values) - n_missing]


def test_levels_move_between_branches(here):
    column = here.schema.names.index("thallium_scan")
    found, values = trial(here, column), here.values(column)
    assert found.regrouped(found.best, found.groups(found.best)) == found.best
    moved = here.divide(found.regrouped(found.best, [[0, MISSING_LEVEL]]))
    assert moved.children[0].rows == ((values == 0) | np.isnan(values)).sum()
    three = here.divide(found.regrouped(found.best, [[2], [MISSING_LEVEL]])).children
    assert [one.rows for one in three] == [sum(values == 2), sum(np.isnan(values)), sum(values < 2)]
    assert found.one_each.n_branches == len(np.unique(values))


def test_missing_values_join_any_level_of_a_multiway_split(here):
    column = here.schema.names.index("thallium_scan")
    found, values = trial(here, column), here.values(column)
    a, b, c, n_missing = np.unique(values, return_counts=True)[1]
    for companion, expected in ((1, [a, b + n_missing, c]), (MISSING_LEVEL, [a, b, c, n_missing])):
        children = here.divide(found.one_each_with(companion)).children
        assert [child.rows for child in children] == expected


def test_a_rare_class_of_great_weight_is_spread_over_the_histogram():
    rows = [f"{n / 1000},common" for n in range(6_000)] + [f"{10 + n}.5,rare" for n in range(5)]
    settings = Settings().set(
        {
            "growth.class_weight": "balanced",
            "growth.min_samples_leaf": 1,
            "preparation.test_size": 0,
        }
    )
    source = Source.from_bytes("t.csv", "\n".join(["x,y", *rows]).encode())
    here = NodeRows.at(Study(source, settings).fit(), ())
    found = trial(here, 0)
    assert np.count_nonzero(found.bars[:, 1]) == 5
    assert found.thresholds[-4:].tolist() == [11, 12, 13, 14]
    gains = [here.divide(found.cut(here, [cut], "best")).gain for cut in found.thresholds]
    assert found.gains == pytest.approx(gains)


def test_regions_are_cut_where_the_tree_cuts():
    iris = link.from_params({"example": "iris"})
    model, plot_data = iris.model(), PlotData.of(iris.prepared().train)
    both = regions(model, plot_data, (0, 1))
    assert [cuts[1:-1].tolist() for cuts in both.edges] == [[2.45], [1.75]]
    assert model.outcomes[both.leaves].tolist() == [[0, 0], [1, 2]]
    assert both.held == {}
    assert regions(model, plot_data, (0,)).held == {1: 1.3}


def test_a_branch_left_without_levels_is_refused_as_that(here):
    found = trial(here, here.schema.names.index("chest_pain"))
    split = found.regrouped(found.best, [[]])
    assert empty_branch(here, split, *here.divide(split).empty).startswith(
        "One branch has no level"
    )


@pytest.mark.parametrize(
    ("cells", "typed", "first_rows"),
    [
        (["09:15", "11:40", "14:05", "18:30"], "2:30 pm", 3),
        (["5 min", "40 min", "1 h 30 min", "3 h"], "1 h", 2),
        (["2024-01-05", "2024-02-11", "2024-03-17", "2024-06-23"], "2024-02-11", 2),
        (["1.5 kg", "2.25 kg", "4 kg", "9 kg"], "2 kg", 1),
        (["low", "medium", "high", "very high"], "high", 3),
    ],
)
def test_a_threshold_is_typed_in_the_form_of_its_column(cells, typed, first_rows):
    lines = ["x,y", *(f"{cell},{'ab'[at > 1]}" for at, cell in enumerate(cells) for _ in "12345")]
    source = Source.from_bytes("t.csv", "\n".join(lines).encode())
    here = NodeRows.at(Study(source, Settings().set({"preparation.test_size": 0})).fit(), ())
    found = trial(here, 0)
    assert (
        here.divide(found.cut(here, found.parse(typed), "best")).children[0].rows == 5 * first_rows
    )
    assert [found.parse(found.spell([t])) for t in found.thresholds] == [
        [t] for t in found.thresholds
    ]
    assert found.cut(here, found.thresholds_of(found.best), "best") == found.best
    assert found.gains == pytest.approx([1 / 6, 1 / 2, 1 / 6])
    with pytest.raises(UserError):
        found.parse("soon")
