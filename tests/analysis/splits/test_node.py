import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.splits.node import NodeRows
from core.analysis.splits.trial import trial
from core.data.source import Source
from core.settings import Settings
from core.study.study import Study
from core.tree.split import Split


def root_of(frame, **changes):
    chosen = {"preparation.test_size": 0, "preparation.target": "y", "folds": 2, **changes}
    source = Source.from_bytes("simulated.csv", frame.to_csv(index=False).encode())
    return NodeRows.at(Study(source, Settings().set(chosen)).fit(), ())


@pytest.fixture(scope="module", params=["classes", "weighted", "regression"])
def tried(request):
    """More values than a slider has stops, so that most thresholds fall inside a part."""
    random = np.random.default_rng(0)
    x = random.normal(size=3_000)
    y = 1e6 + x + random.normal(size=len(x))
    if request.param != "regression":
        y = np.array(["a", "b", "c"])[np.digitize(y - 1e6, [-2, 0.5])]
    frame = pd.DataFrame({"x": np.where(random.random(len(x)) < 0.1, np.nan, x), "y": y})
    weight = "balanced" if request.param == "weighted" else None
    here = root_of(frame, **{"growth.class_weight": weight})
    return here, trial(here, 0)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(cut=st.floats(-2.5, 2.5), missing=st.integers(0, 1), on_a_stop=st.booleans())
def test_a_split_of_the_parts_is_that_of_the_rows(tried, cut, missing, on_a_stop):
    here, found = tried
    cut = found.thresholds[np.abs(found.thresholds - cut).argmin()] if on_a_stop else cut
    x, y, weight = here.values(0), here.rows.y, here.rows.weight
    taken = np.where(np.isnan(x), missing, x > cut)
    division = here.divide(Split(0, cut, missing=missing), found.sums)
    for branch, child in enumerate(division.children):
        inside = taken == branch
        assert child.rows == inside.sum()
        if division.classes:
            shares = np.bincount(y[inside].astype(int), weight[inside]) / weight[inside].sum()
            assert child.counts.tolist() == np.bincount(y[inside].astype(int), None, 3).tolist()
            assert child.impurity == pytest.approx(1 - shares @ shares)
        else:
            assert child.mean == pytest.approx(y[inside].mean(), abs=1e-8)
            assert child.impurity == pytest.approx(y[inside].var())


def test_a_constant_branch_of_many_parts_has_no_variance():
    here = root_of(pd.DataFrame({"x": range(40), "y": [0.1] * 30 + list(range(10))}))
    found = trial(here, 0)
    assert here.divide(Split(0, 29.5), found.sums).children[0].impurity == 0
    assert here.divide(Split(0, 39.0), found.sums).empty == (1,)


def test_bands_hold_the_rows_between_their_thresholds(tried):
    here, found = tried
    bands = found.cut(here, found.parse("0.7, -1.01; 0"), "last")
    expected = pd.cut(here.values(0), [-np.inf, -1.01, 0, 0.7, np.inf]).value_counts().tolist()
    expected[-1] += np.isnan(here.values(0)).sum()
    assert [child.rows for child in here.divide(bands, found.sums).children] == expected
