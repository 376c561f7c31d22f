"""The validation appendix, read from the workbook, against scikit-learn, SciPy and pandas."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.drift import churn
from core.library.model import fit
from tests.fitted_trees import exported, grown, probabilities


def sheets(content):
    return pd.read_excel(io.BytesIO(content), None, engine="openpyxl")


@pytest.fixture(scope="module")
def study():
    table = churn(np.random.default_rng(0), 2000)
    return grown(table, preparation__test_size=0.3, growth__min_samples_leaf=50, leaves=6)


@pytest.fixture(scope="module")
def book(study):
    return sheets(exported(study, "xlsx"))


def scored(study, side):
    rows = study.rows(side)
    return pd.DataFrame({"y": rows.y, "p": probabilities(study.model(), rows.X)[:, 1]})


@pytest.mark.parametrize("side", ["training", "test"])
def test_ranking_scores_and_their_intervals(study, book, side):
    y, p = scored(study, side).to_numpy().T
    scores = book["Scores"].set_index("Measure")
    first = scores.columns.get_loc(side.title())
    found = scores.iloc[:, first : first + 3]

    def ks(hits, others):
        return stats.ks_2samp(hits, others, method="asymp").statistic

    def auc(hits, others):
        return stats.mannwhitneyu(hits, others).statistic / len(hits) / len(others)

    classes = p[y == 1], p[y == 0]
    auc_ends, ks_ends = (
        np.array(
            stats.bootstrap(
                classes, one, n_resamples=300, method="percentile", random_state=0
            ).confidence_interval
        )
        for one in (auc, ks)
    )
    for name, value, ends, tolerance in (
        ("ROC-AUC", roc_auc_score(y, p), auc_ends, 0.015),
        ("Gini coefficient", 2 * roc_auc_score(y, p) - 1, 2 * auc_ends - 1, 0.03),
        ("KS", ks(*classes), ks_ends, 0.03),
    ):
        assert found.loc[name].iloc[0] == pytest.approx(value)
        assert found.loc[name].iloc[1:].tolist() == pytest.approx(ends, abs=tolerance)


def test_calibration_is_that_of_the_test_rows(study, book):
    groups = scored(study, "test").groupby("p")["y"].agg(["sum", "size"])[::-1]
    found = book["Calibration"].iloc[: len(groups), :5].to_numpy(float)
    for row, (predicted, hits, rows) in zip(found, groups.itertuples(), strict=True):
        ends = stats.binomtest(int(hits), rows).proportion_ci(method="wilson")
        assert row == pytest.approx([predicted, hits / rows, *ends, rows], abs=0.005)


def test_deciles_share_out_tied_rows(study, book):
    rows = scored(study, "test").sort_values("p", ascending=False)
    rows["y"] = rows.groupby("p")["y"].transform("mean")
    tenths = rows.groupby(np.arange(len(rows)) * 10 // len(rows)).mean()
    for name, expected in {
        "Predicted": tenths.p,
        "Observed": tenths.y,
        "Lift": tenths.y / rows.y.mean(),
        "Captured so far": tenths.y.cumsum() / tenths.y.sum(),
    }.items():
        assert book["Deciles"][name][:10].tolist() == pytest.approx(expected.tolist())


def test_monotone_effects_and_edits_are_told_in_full():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 4, (900, 3)), columns=["up", "down", "bend"])
    frame["y"] = frame.up - frame.down + 3 * frame.bend.isin([1, 2]) + random.normal(0, 0.1, 900)
    model = fit(frame, target="y", increasing=["up"], max_depth=4, folds=2)
    effects = sheets(model.export("xlsx"))["Monotone effects"].set_index("Column")
    assert effects.loc["up"].tolist() == ["Only rises", "Only rises", "Holds"]
    assert effects.loc[["down", "bend"], "In this tree"].tolist() == [
        "Only falls",
        "Rises and falls",
    ]

    edits = sheets(model.split(1, "bend", [0.5, 2.5]).export("xlsx"))["Edits"]
    assert edits["In full"][0].splitlines() == [
        "At: all rows",
        "Branch: bend is 0",
        "Branch: bend is 1 to 2",
        "Branch: bend is 3 or more",
    ]
