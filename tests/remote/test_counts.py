"""Counts in an engine, against the same simulated policies in memory."""

import duckdb
import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance

from core.errors import UserError
from core.export.dialects import SYNTAX
from core.library.model import fit
from core.remote.expressions import SqlExpression, number_sql
from core.study import full_table
from tests.analysis.test_new_counts import policies

CASES = {
    "exposure": {"exposure": "years", "ignore": ["size"], "leaves": 4},
    "no exposure": {"task": "counts", "ignore": ["size", "years"], "leaves": 4},
    "weights": {"exposure": "years", "weight": "size", "leaves": 4},
    "leaves with no events": {"exposure": "years", "ignore": ["size"], "leaves": 60},
}


def sized(seed):
    table = policies(seed, 1_500)
    return table.assign(size=0.5 + table.index % 4)


@pytest.mark.parametrize("case", CASES)
def test_a_check_in_the_engine_equals_one_on_the_rows(stored, case):
    model = fit(sized(0), "claims", folds=3, no_group=True, **CASES[case])
    new = sized(1).astype({"claims": float})
    new.loc[:2, "years"], new.loc[5:6, "claims"] = [0, -1, np.nan], [-1, np.nan]
    there, here = model.check(**stored(new)), model.check(new)
    for name in ("rows", "holds", "verdict"):
        assert there[name] == here[name]
    assert there["psi_by_column"] == pytest.approx(here["psi_by_column"])
    for side in ("test", "baseline"):
        for metric, ends in here[side].pop("intervals").items():
            assert there[side]["intervals"][metric] == pytest.approx(ends, abs=1e-7)
        assert {name: there[side][name] for name in here[side]} == pytest.approx(here[side])
    for name in ("labelled_rows", "test_rate", "test_share", "status"):
        ours, theirs = ({one["id"]: one[name] for one in of["segments"]} for of in (there, here))
        assert ours == pytest.approx(theirs)
    notes = " ".join(there["notes"])
    assert "claims is negative in 1 row." in notes
    assert "1 row with no claims." in notes
    assert ("years is missing or not positive in 3 rows." in notes) == ("exposure" in CASES[case])


def test_a_tree_from_a_sample_is_counted_on_all_the_rows(stored):
    table = policies(0, 6_000)
    settings = {"exposure": "years", "sample": 1_500, "leaves": 3, "folds": 3, "no_group": True}
    model = fit(target="claims", **stored(table), **settings)
    assert not model.study.data.sample.draw.classes
    rates = table["claims"] / table["years"]
    deviance = mean_poisson_deviance(rates, model.predict(table), sample_weight=table["years"])
    scores = full_table.counted(model.study).scores
    assert (scores.figures["deviance"], scores.weighted) == (pytest.approx(deviance), False)


def test_an_engine_predicts_without_the_exposure_but_cannot_check(stored):
    model = fit(policies(0), "claims", exposure="years", leaves=3, folds=3, no_group=True)
    table = stored(policies(1, 1_000).drop(columns="years"))
    counted = model.count(**table)
    assert (counted["rows"].sum(), "actual_rate" in counted) == (1_000, False)
    with pytest.raises(UserError, match="no column named years"):
        model.check(**table)
    with pytest.raises(UserError, match=r"no row to check.* years is missing or not positive"):
        model.check(**stored(policies(1, 1_000).assign(years=0.0)))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: 1 / 2 - -x * 3 + np.abs(x) ** 1.5 / np.float64(-2),
        lambda x: np.where(x > 0, np.log(np.abs(x)), np.sqrt(np.exp(x))),
        lambda x: (x >= 2) / ((x != 2) + 2.0),
        lambda x: ~((x < 0) | (x == 2)) & (x <= np.inf),
        lambda x: ~(x > 0),
    ],
)
def test_an_expression_gives_what_numpy_does(formula):
    x, dialect = np.array([-1.5, 2, 7, np.nan]), SYNTAX["duckdb"]
    sql = number_sql(formula(SqlExpression("x", dialect)), dialect)
    rows = "(VALUES (-1.5e0), (2), (7), (NULL)) AS t(x)"
    found = np.array(duckdb.sql(f"SELECT {sql} FROM {rows}").fetchall(), float)[:, 0]
    np.testing.assert_allclose(found, formula(x).astype(float))
