import html
import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from benchmarks.drift import churn
from core.analysis.comparison.summary import ComparisonSummary, ModelSummary
from core.analysis.disclosure import TOGETHER, withheld_nodes, withheld_tests, without_rare_names
from core.data.sample import Draw, Sample
from core.export.formats import FORMATS
from core.export.report_content import ReportContent
from core.study import link, sharing
from core.study.document import OpenProject
from core.study.project import dumps, loads
from core.study.saving import fitted_tree, to_project
from core.tree.edits import Edit, NamedSplit
from tests.fitted_trees import embedded, exported, grown, mixed_table, probabilities


def prose(report):
    body = re.search(r"<main>(.*)</main>", report.decode(), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_heart_report_is_small_and_gives_the_true_test_result():
    workspace = link.from_params({"example": "heart"})
    report, test = exported(workspace), workspace.prepared().test
    right = np.mean(workspace.model().predict(test.X) == test.y)
    assert len(report) < 150_000
    told = re.search(r"On 91 rows that it had never seen, it was right ([\d.]+)%", prose(report))
    assert float(told[1]) == pytest.approx(100 * right, abs=0.05)
    assert "CC BY 4.0" in prose(report)
    assert "default-src 'none'" in report.decode()


REAL = {"preparation__test_size": 0.3, "growth__min_samples_leaf": None, "alpha": "best"}


def test_two_classes_lead_with_segments_and_gains_and_end_with_the_record():
    study = grown(churn(np.random.default_rng(0), 2000), **REAL, leaves=3)
    model, test = study.model(), study.rows("test")
    best = max(model.tree.leaves, key=lambda leaf: model.tree.rates[leaf, 1])
    study = study.set({"segment_names": model.naming(best, "New monthly")})
    text = prose(exported(study))
    places = [
        text.index(part)
        for part in ("The segments", "The top 20%", "The tree Start", "Record Date")
    ]
    assert places[1] < places[0] < places[2] < places[3]
    assert f"Segment {model.numbers[best]}, “New monthly”, stands out" in text
    inside = model.tree.apply(test.X) == best
    assert f"In the test: {test.y[inside].mean():.1%} in {inside.sum()} rows" in text
    assert f"ROC-AUC was {roc_auc_score(test.y, probabilities(model, test.X)[:, 1]):.3f}" in text
    for fact in (
        date.today(),
        study.source.digest,
        "table.csv",
        "Target churn",
        "at most 3 leaves",
    ):
        assert str(fact) in text[places[3] :]

    # Each row counts its segment's mean, which is what a random order within segments gives.
    rates = pd.DataFrame({"by": probabilities(model, test.X)[:, 1], "y": test.y})
    hits = rates.groupby("by")["y"].transform("mean")[
        rates["by"].sort_values(ascending=False).index
    ]
    top = hits[: len(test) // 5].sum() / test.y.sum()
    assert f"The top 20% of the test rows hold {top:.0%}" in text


def test_a_tree_of_noise_is_not_recommended_and_its_groups_and_weights_are_told():
    frame = churn(np.random.default_rng(0), 1500, each=5, rates=(0.5, 0.5, 0.5))
    text = prose(exported(grown(frame, **REAL | {"leaves": 6}, preparation__weight="age")))
    assert "not been shown to be better than guessing" in text
    assert "stands out" not in text
    assert "Rows with the same customer_id were kept together" in text
    assert "weighted by age" in text


def test_a_version_1_project_gives_its_report_with_its_test_figures():
    project = loads((Path(__file__).parent.parent / "projects" / "version_1.json").read_bytes())
    study, (_, (alarms, _)) = OpenProject.of(project), project.evidence.test.confusion
    segments = fitted_tree(study).segments
    late = np.array(segments.test.rate) * segments.test.rows
    assert late.sum() == pytest.approx(sum(project.evidence.test.confusion[0]))
    assert (segments.test.rows - late)[study.model().acts[segments.nodes]].sum() == pytest.approx(
        alarms
    )
    assert "In the test: " in prose(exported(study))


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(2, 12))
def test_the_gains_tell_nothing_that_the_segments_do_not(seed, least):
    table = mixed_table(seed, rows=200, classes=2).iloc[:, [0, 1, -1]]
    study = grown(
        table, preparation__test_size=0.4, growth__max_depth=4, sharing__smallest_group=least
    )
    shown = ReportContent(fitted_tree(study)).shown
    if gains := shown.gains:
        own = gains.steps[gains.steps != TOGETHER]
        assert not (shown.hidden | shown.hidden_tests)[own].any()
        assert not any(0 < rows < least for rows in gains.rows)
        assert gains.rows.sum() == len(study.rows("test"))


@pytest.mark.parametrize("least", [1, 40])
def test_the_summary_says_when_withholding_makes_its_gain_rough(least):
    table = churn(np.random.default_rng(0), 1000)
    given = ReportContent(
        fitted_tree(grown(table, **REAL, leaves=8, sharing__smallest_group=least))
    )
    assert "The top 20%" in given.findings[1].headline
    assert ("That is rough" in given.findings[1].detail) == (least > 1)


def test_the_author_s_words_and_the_comparison_are_shown_as_text():
    split = NamedSplit(column="x", kind="number", threshold=4.5)
    edit = Edit(
        action="split", path=(), route=(), split=split, target="y", summary="", reason="<i>law</i>"
    )
    frame = pd.DataFrame({"x": np.arange(20) % 10, "y": list("aaabbbbbbb") * 2})
    workspace = grown(frame, title="<script>1</script>", notes="a & b", edits=[edit.model_dump()])
    rival = ModelSummary(name="<SVM>", metrics={"Accuracy": 0.875})
    summary = ComparisonSummary(verdict="This tree is close.", models=[rival])
    report = sharing.written(workspace, "html", summary)
    assert report.count(b"<script") == 2
    for words in (
        "<script>1</script>",
        "a & b",
        "x up to 4",
        "Branch: x is 5 or more <i>law</i>",
        "This tree is close.",
        "<SVM> 87.5%",
    ):
        assert words in prose(report)


def test_no_value_of_an_unused_or_unasked_column_is_in_the_file():
    frame = pd.DataFrame(
        {
            "patient": [f"secret-{n}" for n in range(40)],
            "ward": ["secret-east", "secret-west"] * 20,
            "dose": np.repeat([1.25, 9.75], 20),
            "result": np.repeat(["ill", "well"], 20),
        }
    )
    report = exported(grown(frame), least=1)
    assert b"secret" not in report
    assert b"9.75" not in report
    assert "dose ≤ 5.5" in prose(report)


def test_a_tiny_leaf_s_mean_is_withheld_with_the_one_that_would_give_it_away():
    frame = pd.DataFrame(
        {"x": [1.5] * 20 + [2.5] * 20 + [3.5], "pay": [100] * 20 + [777] * 20 + [98765]}
    )
    workspace = grown(frame, preparation__task="regression")
    report = exported(workspace)
    assert not re.search(rb"98,?765", report)
    sizes = {card["id"]: card["size"] for card in embedded(report)["drawing"]["cards"]}
    assert [id for id, size in sizes.items() if "row" in size] == ["r", "r.0.1"]
    assert b"98,765" in exported(workspace, least=1)


def test_a_rare_category_is_not_named_and_still_takes_its_branch():
    towns = ["Aardvark Farm"] + ["Leeds"] * 20 + ["York"] * 20 + ["Quiet Lane"] * 2
    workspace = grown(pd.DataFrame({"town": towns, "y": ["a"] * 21 + ["b"] * 22}))
    report = exported(workspace)
    assert not re.search(b"Aardvark|Quiet", report)
    assert embedded(report)["fields"][0]["levels"] == ["Leeds", "York"]
    assert b"Aardvark" in exported(workspace, least=1)

    masked = without_rare_names(workspace.model(), {"town": (0, 2)})
    assert masked.schema.columns[0].levels[:2] == ("Leeds", "York")
    assert masked.predict(np.arange(4.0).reshape(-1, 1)).tolist() == [0, 1, 0, 1]


def is_derivable(published, group):
    """Whether a set of leaves' total is a linear combination of the published totals."""
    rank = np.linalg.matrix_rank
    return rank(np.vstack([published, group])) == rank(published)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(2, 9), st.sampled_from(["subset", "multiway"]))
def test_no_small_group_can_be_worked_out_by_subtraction(seed, least, categories):
    table = mixed_table(seed, rows=70).iloc[:, [0, 1, -1]]
    tree = grown(table, growth__max_depth=4, growth__categories=categories).model().tree
    hidden = withheld_nodes(tree, least)
    holds = np.array([[n in tree.lineage(leaf) for leaf in tree.leaves] for n in range(len(tree))])
    published = holds[~hidden].astype(float)
    assert not hidden[0]
    assert not any(
        is_derivable(published, holds[node]) for node in np.flatnonzero(tree.rows < least)
    )
    # Leaves that no published figure tells apart are the finest groups that subtraction can reach.
    _, pool = np.unique(published.T, axis=0, return_inverse=True)
    assert np.bincount(pool.ravel(), tree.rows[tree.leaves]).min() >= least


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=1, max_size=9))
def test_withheld_test_rows_are_never_few_within_a_predicted_class(leaves):
    rows, groups = np.array(leaves).T
    hidden = withheld_tests(rows, groups, 5)
    assert (rows[~hidden] >= 5).all()
    for members in (groups == group for group in range(3)):
        assert rows[members].sum() < 5 or rows[members & hidden].sum() not in range(1, 5)


def test_a_class_predicted_for_few_test_rows_keeps_the_confusion_table_out():
    frame = pd.DataFrame({"x": np.arange(100) / 2, "y": ["rare"] * 10 + ["usual"] * 90})
    workspace = grown(frame, preparation__test_size=0.3, preparation__used={"x": True})
    assert "Predicted: rare" not in prose(exported(workspace))
    assert "It catches" not in prose(exported(workspace))
    assert "Predicted: rare" in prose(exported(workspace, least=1))


@pytest.mark.parametrize("changes", [{"alpha": 9}, {"preparation__test_size": 0.3}])
@pytest.mark.parametrize("name", ["html", "svg", "dot"])
def test_a_tiny_table_with_infinite_values_is_exported(cases, name, changes):
    content = exported(grown(cases / "infinite.csv", **changes), name)
    assert re.search(rb"\b[58] rows", content)
    content = content.partition(b'<script type="module">')[0]
    assert not re.search(rb"\bnan\b", content, re.IGNORECASE)


def test_a_sample_is_told_of_before_the_figures():
    fitted = fitted_tree(link.from_params({"example": "golf"}))
    sample = Sample(draw=Draw(size=14), rows=14, all_rows=140, stands_for=[10])
    fitted = replace(fitted, data=fitted.data.replace(sample=sample))
    note = b"These rows are a sample: 14 of the table"
    assert FORMATS["rules"].content(fitted).startswith(note)
    assert note in FORMATS["html"].content(fitted).partition(b"</header>")[0]


def visits(seed):
    """Ten rows for each simulated customer. Two customers have a firm and a fee of their own."""
    random, customer = np.random.default_rng(seed), np.repeat(np.arange(60), 10)
    firm = np.where(customer < 2, "Ann's", np.where(customer % 2, "odd", "even"))
    hour = random.integers(0, 24, len(customer))
    fee = 1_000.0 * (customer < 2) + 40 * (customer % 2) + hour + random.normal(size=len(hour))
    return pd.DataFrame({"customer": customer, "firm": firm, "hour": hour, "fee": fee})


def test_the_rows_of_a_few_customers_are_withheld_however_many():
    study = grown(visits(0), preparation__group="customer", growth__max_depth=2)
    saved = OpenProject.of(loads(dumps(to_project(study))))
    for report in map(exported, (study, saved)):
        assert "fewer than 5 groups of related rows are withheld" in prose(report)
        assert not re.search(r"Ann|1,0[0-9]{2}\b", prose(report))
    by_rows = grown(visits(0).drop(columns="customer"), growth__max_depth=2)
    assert "Ann" in prose(exported(by_rows))


@pytest.mark.parametrize("seed", range(3))
def test_no_figure_and_no_difference_is_about_a_few_customers(seed):
    table = visits(seed).sample(200, random_state=seed).reset_index(drop=True)
    study = grown(
        table, preparation__group="customer", preparation__test_size=0.4, growth__max_depth=4
    )
    shown, tree = ReportContent(fitted_tree(study)).shown, study.model().tree

    def customers(side, leaves):
        rows = study.rows(side)
        return table["customer"][rows.row_ids[np.isin(tree.apply(rows.X), leaves)]].nunique()

    holds = np.array([[n in tree.lineage(leaf) for leaf in tree.leaves] for n in range(len(tree))])
    _, pool = np.unique(holds[~shown.hidden_nodes].T, axis=0, return_inverse=True)
    assert min(customers("training", tree.leaves[pool.ravel() == n]) for n in np.unique(pool)) >= 5
    tested = [*tree.leaves[~shown.hidden_tests], tree.leaves[shown.hidden_tests]]
    assert min(customers("test", leaves) for leaves in tested) >= 5
    assert not shown.hidden.all()
