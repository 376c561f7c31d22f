import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from core.analysis.inspection.gaps import find_gaps, gap_pattern, rows_with_gaps
from core.analysis.inspection.outcome import Outcome
from core.analysis.inspection.overview import missing_costs
from core.analysis.inspection.profiles import profile
from core.data.preparation import Preparation
from core.data.prepare import prepare
from core.data.source import Source
from core.data.target import describe_target
from core.present.inspect_columns import distribution
from core.reading.reader import read_table


def opened(**columns):
    data = pd.DataFrame(columns).to_csv(index=False).encode()
    table = read_table(Source.from_bytes("table.csv", data))
    return table, Outcome.of(table, describe_target(table, Preparation(target="y")))


def profiled(**columns):
    table, outcome = opened(**columns)
    return profile(table, table.columns[0], outcome), outcome


@settings(max_examples=30)
@given(st.lists(st.integers(-500, 500) | st.floats(-1e3, 1e3), min_size=2, max_size=80))
def test_figures_are_those_of_pandas_and_every_row_is_in_a_bar(values):
    x = pd.Series([*values, None], dtype=float)
    found, _ = profiled(x=x, y=np.resize(["a", "b"], len(x)))
    expected = {
        "Median": x.median(),
        "Upper quartile": x.quantile(0.75),
        "Standard deviation": x.std(),
    }
    for name, value in expected.items():
        assert float(found.figures[name].replace(",", "")) == pytest.approx(value, 1e-3, 1e-6)
    assert found.unique == x.nunique()
    assert found.distribution.counts.sum() == len(x) - (found.distribution.edges is not None)


def test_a_histogram_counts_each_class_as_numpy_does():
    x = np.random.default_rng(0).normal(size=500)
    y = np.where(x > 1, "high", "low")
    found = profiled(x=[*x, 1e300, np.inf], y=[*y, "high", "high"])[0].distribution
    assert found.outliers == 2
    assert found.counts[:, 1].tolist() == np.histogram(x[y == "low"], found.edges)[0].tolist()


def test_rare_categories_and_gaps_get_a_bar_each():
    x = ["common"] * 50 + [f"c{n}" for n in range(25)] + [None] * 3
    found = profiled(x=x, y=np.arange(78) / 2)[0].distribution
    assert (found.labels[0], *found.labels[-2:]) == ("common", "(6 others)", "(missing)")
    assert found.counts[[0, -2, -1], 0].tolist() == [50, 6, 3]
    assert found.means[[0, -1]].tolist() == [12.25, 38]


def test_a_figure_does_not_grow_with_the_rows():
    def size(rows):
        found, outcome = profiled(x=np.linspace(0, 1, rows), y=np.resize(["a", "b"], rows))
        return len(distribution(found, outcome.target).to_json())

    assert size(30_000) < 1.1 * size(300)


def test_the_baseline_is_the_majoritys_share():
    assert (
        "“no” is right for 75%" in opened(x=[1, 2, 2, 1], y=["no", "no", "yes", "no"])[1].baseline
    )


def test_gaps_are_counted_by_column_row_and_combination():
    table, outcome = opened(
        a=[None, None, None, 1, 2, 3], b=[None, None, 5, 5, 6, None], y=[*"pqpqp", None]
    )
    gaps = find_gaps(table, outcome)
    pattern = gap_pattern(table, gaps)
    assert gaps.cells == {"a": 3, "b": 3, "y": 1}
    assert gaps.rows.tolist() == [0, 1, 2, 5]
    assert rows_with_gaps(table, gaps, "b").tolist() == [0, 1, 5]
    assert pattern.rows.tolist() == [2, 2, 1, 1]
    assert pattern.combinations.astype(int).tolist() == [[0, 0, 0], [1, 1, 0], [1, 0, 0], [0, 1, 1]]
    assert pattern.bands[0].tolist() == [1, 1, 1, 0, 0, 0]
    costs = missing_costs(table, prepare(table, Preparation()).schema)
    assert "3 of 5 rows" in costs["drop"]
    assert "5 values" in costs["impute"]


@pytest.mark.parametrize("shift", np.linspace(0, 1.2, 7))
def test_gaps_predict_a_number_when_scipys_t_test_says_so(shift):
    random = np.random.default_rng(0)
    missing = np.arange(100) < 30
    y = random.normal(size=100) + shift * missing
    table, outcome = opened(x=np.where(missing, np.nan, random.random(100)), y=y)
    (effect,) = find_gaps(table, outcome).effects
    assert effect.missing == pytest.approx(y[missing].mean())
    assert effect.telling == (stats.ttest_ind(y[missing], y[~missing]).pvalue < 0.01)


def test_gaps_predict_bad_loans(shared_data):
    table = read_table(Source.from_path(shared_data / "hmeq.csv"))
    gaps = find_gaps(table, Outcome.of(table, describe_target(table, Preparation())))
    assert sum(gaps.cells.values()) == 5_271
    assert gaps.telling[0].sentence("BAD") == (
        "Where DEBTINC is missing, BAD is “1” in 62% of rows; elsewhere, 8.6%."
    )
