import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.metrics import roc_auc_score

from benchmarks.drift import churn
from tests.fitted_trees import exported, grown, mixed_table, probabilities

APPENDIX = ["Scores", "Calibration", "Deciles", "Monotone effects", "Edits"]


def sheets(study, **choices):
    return pd.read_excel(io.BytesIO(exported(study, "xlsx", **choices)), None, engine="openpyxl")


def test_the_figures_are_real_numbers_and_those_of_the_rows():
    study = grown(churn(np.random.default_rng(0), 1000), preparation__test_size=0.3, leaves=3)
    model, test, book = study.model(), study.rows("test"), sheets(study)
    assert list(book) == ["Summary", "Segments", "Gains", *APPENDIX, "Record"]
    hits = pd.Series(test.y).groupby(model.numbers[model.tree.apply(test.X)])
    segments, gains = book["Segments"].set_index("Segment"), book["Gains"][1:]
    assert segments["Test rate"].to_dict() == pytest.approx(hits.mean().to_dict())
    best_first = segments["Rate"].sort_values(ascending=False).index
    assert gains.iloc[:, 3].tolist() == pytest.approx(
        [*hits.sum()[best_first].cumsum() / test.y.sum()]
    )
    area = roc_auc_score(test.y, probabilities(model, test.X)[:, 1])
    assert book["Scores"].loc[0, ["Measure", "Test"]].tolist() == ["ROC-AUC", pytest.approx(area)]
    cells = load_workbook(io.BytesIO(exported(study, "xlsx")))
    assert (cells["Segments"]["H2"].number_format, cells["Record"]["B2"].is_date) == ("0.0%", True)


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "@SUM(A1)", "http://a.example", "<r><t></r>"])
def test_users_text_stays_text(text):
    frame = pd.DataFrame({f"{text} x": [1, 2] * 10, "y": [text, "b"] * 10})
    content = exported(grown(frame, title=text, notes=text, name=text), "xlsx")
    files = zipfile.ZipFile(io.BytesIO(content))
    pages = [files.read(name) for name in files.namelist() if "worksheets/sheet" in name]
    assert not any(
        b"<f" in page.replace(b"<filter", b"") or b"<hyperlink" in page for page in pages
    )
    assert load_workbook(io.BytesIO(content))["Summary"]["A1"].value.strip() == text


def test_a_small_group_is_withheld_as_in_the_report():
    pay = pd.DataFrame({"x": [1] * 20 + [2] * 20 + [3], "pay": [100] * 20 + [777] * 20 + [98765]})
    study = grown(pay, preparation__task="regression")
    assert sheets(study)["Segments"]["Mean"].tolist().count("withheld") == 2
    assert not any("98765" in sheet.to_csv().replace(",", "") for sheet in sheets(study).values())
    assert 98765 in sheets(study, least=1)["Segments"]["Mean"].tolist()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "changes", [{"leaves": 1}, {"preparation__test_size": 0.3, "costs": {"miss": 3}}]
)
def test_every_kind_of_tree_lists_all_its_segments(classes, changes):
    study = grown(mixed_table(0, 120, classes), growth__min_samples_leaf=4, **changes)
    assert len(sheets(study)["Segments"]) == study.model().tree.n_leaves
    assert b"</html>" in exported(study)


def test_the_summary_scores_every_target():
    frame = churn(np.random.default_rng(0), 400).assign(old=lambda rows: rows["age"] > 49)
    several = {"preparation.target": "churn", "preparation.more_targets": ["old"]}
    study = grown(frame, preparation__test_size=0.3, metric="accuracy", leaves=4, **several)
    assert "also predicts old: there its accuracy was 100.0%" in sheets(study)["Summary"].to_csv()


def test_the_scores_digits_do_not_give_a_withheld_test_row():
    """The errors of the tree and of guessing differ by a sum over the segments' test means."""
    random = np.random.default_rng(3)
    kind = [*"a" * 300, *"b" * 21, *"c" * 26]
    frame = pd.DataFrame(
        {"kind": kind, "part": ["test"] * 150 + ["train"] * 170 + ["test"] * 7 + ["train"] * 20}
    )
    frame["pay"] = (
        frame["kind"].map({"a": 500, "b": 700, "c": 900}) + random.normal(0, 300, 347)
    ).round(2)
    study = grown(frame, preparation__partition="part")
    scores = {row[0]: row for row in sheets(study)["Scores"].to_numpy()}
    tree, guess = (scores["RMSE"][at] ** 2 for at in (1, 4))

    train, test = (frame[frame["part"] == part] for part in ("train", "test"))
    overall, shift = train["pay"].mean(), train.groupby("kind")["pay"].mean() - train["pay"].mean()
    rows, sums = test.groupby("kind").size(), (test["pay"] - overall).groupby(test["kind"]).sum()
    both = sums["b"] + sums["c"]
    known = len(test) * (guess - tree) + rows @ shift**2 - 2 * shift["a"] * sums["a"]
    found = overall + (known / 2 - shift["c"] * both) / (shift["b"] - shift["c"])
    assert rows["b"] == 1
    assert abs(found - frame["pay"][320]) > 100, "within a third of the rows' spread"


def test_a_profit_does_not_give_the_value_of_a_single_hit():
    hits = [1] * 1 + [0] * 29 + [1] * 7 + [0] * 23 + [1] * 25 + [0] * 5
    frame = pd.DataFrame(
        {"kind": np.repeat([*"abc"], 30), "worth": np.arange(90) % 7 + 10.5, "hit": hits}
    )
    costs = {"column": "worth", "false_alarm": 5}
    study = grown(frame, costs=costs, preparation__used={"worth": False})
    profits = sheets(study)["Segments"].set_index("Rule")["Training profit"]
    expected = frame["worth"][60:85].sum() - 5 * 30
    assert profits.sort_index().tolist() == ["withheld", "withheld", pytest.approx(expected)]


def test_a_tree_that_leans_on_a_giveaway_column_says_so_first():
    frame = churn(np.random.default_rng(0), 600)
    frame.insert(0, "refund", np.where(frame["churn"] == "yes", "paid out", "none"))
    first = sheets(grown(frame, preparation__test_size=0.3))["Summary"].dropna().iloc[0, 0]
    assert first.startswith("This tree leans on refund, which may give the answer away or")


def test_a_rule_too_long_for_a_cell_says_so():
    labels = [f"{number} {'long ' * 200}label" for number in range(80)]
    frame = pd.DataFrame({"x": pd.Categorical(labels * 10), "y": ["a", "b"] * 400})
    study = grown(frame, preparation__used={"x": True}, preparation__auto_group=False)
    rules = sheets(study)["Segments"]["Rule"]
    assert rules.str.startswith("[Cut short").all()
    assert rules.str.len().tolist() == [32_767] * 2
