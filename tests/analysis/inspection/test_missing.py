import numpy as np
import pandas as pd
import pytest
from scipy import stats

from core.data.source import Source
from core.present.inspection import charts as draw
from core.present.inspection import sentences as words
from core.study import inspection
from core.study.study import Study

# A missing value means “refer”. The median, 2, is also the commonest value of the rows to accept.
LOANS = pd.DataFrame(
    {
        "income": [1, 2, 2, 2, 2, 2, 3, np.nan, np.nan, np.nan] * 20,
        "y": (["accept"] * 7 + ["refer"] * 3) * 20,
    }
)


def test_missing_values_are_those_of_the_columns_and_rows_in_use(opened):
    frame = {
        "a": [None, None, None, 1, 2, 3, None],
        "b": [None, None, 5, 5, 6, 7, None],
        "off": [1, 2, 3, None, None, 4, 5],
        "y": [*"pqpqpq", None],
    }
    study = opened(frame, used={"off": False})
    missing, pattern = inspection.missing_values(study), inspection.missing_pattern(study)
    assert inspection.rows_with_missing(study, "b").tolist() == [0, 1]
    bars = draw.missing_by_column(missing).data[0]
    assert (bars.hovertext, bars.x) == (("a", "b"), (3 / 6, 2 / 6))
    together = draw.missing_combinations(pattern)
    assert together.layout.xaxis.ticktext == ("3 rows", "2 rows", "1 row")
    assert together.data[0].z.tolist() == [[0, 1, 1], [0, 1, 0]]
    assert draw.missing_along_rows(pattern).data[0].z[1].tolist() == [1, 1, 0, 0, 0, 0]
    dropping = study.set({"preparation.missing": "drop"})
    for each in (study, dropping):
        costs = words.missing_costs(inspection.missing_values(each), each.prepared().dropped)
        assert "3 of 6 rows" in costs["drop"]


def test_titanics_counts_are_those_of_the_rows_that_remain(shared_data):
    study = Study(Source.from_path(shared_data / "titanic_train.csv"))
    study = study.set({"preparation.used": {"Cabin": False}})
    assert inspection.missing_values(study).cells == {"Age": 177, "Embarked": 2}
    study = study.set({"preparation.missing": "drop"})
    assert inspection.in_use(study).class_rows.tolist() == [424, 288]
    assert "59.6%" in words.baseline(inspection.in_use(study), study.words)
    assert inspection.summary(study, "Fare").n_rows == 712
    assert "179 rows dropped" in str(inspection.findings(study))


@pytest.mark.parametrize("shift", np.linspace(0, 1.2, 7))
def test_missing_values_predict_a_number_when_scipys_t_test_says_so(opened, shift):
    random = np.random.default_rng(0)
    missing = np.arange(100) < 30
    y = random.normal(size=100) + shift * missing
    study = opened({"x": np.where(missing, np.nan, random.random(100)), "y": y})
    (effect,) = inspection.missing_values(study).effects
    assert effect.missing == pytest.approx(y[missing].mean())
    assert effect.predictive == (stats.ttest_ind(y[missing], y[~missing]).pvalue < 0.01)


def test_missing_values_predict_bad_loans(shared_data):
    study = Study(Source.from_path(shared_data / "hmeq.csv"))
    missing = inspection.missing_values(study)
    assert sum(missing.cells.values()) == 5_271
    assert words.missing_effect(missing.predictive[0], study.prepared().schema.target) == (
        "Where DEBTINC is missing, BAD is “1” in 62% of rows; elsewhere, 8.6%."
    )


@pytest.mark.parametrize("current", ["keep", "drop", "impute"])
def test_hiding_or_dropping_predictive_missing_values_costs_their_rows(opened, current):
    frame = pd.concat([LOANS, pd.DataFrame({"income": [9] * 50, "y": "refer"})])
    found = inspection.treatments(opened(frame, test_size=0, missing=current))
    assert (found.metric, found.rows, found.sampled) == ("accuracy", 250, False)
    assert found.scores == pytest.approx({"keep": 1, "drop": 190 / 250, "impute": 190 / 250})


def test_test_rows_take_no_part_and_a_way_that_leaves_one_class_has_no_score(opened):
    found = inspection.treatments(opened(LOANS))
    assert (found.rows, list(found.scores)) == (140, ["keep", "impute"])
    assert inspection.treatments(opened(LOANS.fillna(7))) is None
