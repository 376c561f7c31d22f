import json

import pytest

from core.data.source import Source
from core.settings import Settings, TreeSettings
from core.study import comparison
from core.study.study import Study

QUICK = {"folds": "3", "comparison.rivals": '["linear_svm","kernel_svm"]'}


def table(page):
    return page.dataframe[0].value.set_index("Figure")


def open_tab(page, name):
    page.session_state["compare:tab"] = name
    page.run()
    assert not page.exception
    assert not page.error
    return next(tab for tab in page.tabs if tab.label == name)


def test_it_opens_on_a_verdict_and_keeps_it_for_the_report(open_page):
    page = open_page("compare", example="heart")
    assert list(table(page)) == [
        "Your tree",
        "Linear SVM",
        "Kernel SVM",
        "Random forest",
        "Gradient boosting",
        "Logistic regression",
        "Baseline",
    ]
    study = page.session_state["workspace"].study
    assert comparison.summary.ready(study)
    summary = comparison.summary(study)
    shown = [alert.value.replace("\\", "") for alert in (*page.warning, *page.info, *page.success)]
    assert [one.replace("Your", "This").replace("your", "this") for one in shown] == [
        summary.verdict
    ]
    assert (
        table(page).loc["Accuracy", "Linear SVM"] == f"{summary.models[1].metrics['Accuracy']:.1%}"
    )


def test_a_tab_that_has_to_wait_does_not_draw_the_scores_twice(open_page, monkeypatch):
    monkeypatch.setattr("core.study.comparison.QUICK_CELLS", 0)
    page = open_page("compare", example="heart", **QUICK)
    assert [heading.value for heading in page.subheader] == ["Scores and costs"]
    open_tab(page, "Boundaries")
    assert not page.subheader


@pytest.mark.parametrize("example", ["golf", "penguins", "quadratic"])
def test_every_tab_has_something_to_show(open_page, example):
    page = open_page("compare", example=example, **QUICK)
    assert [tab.label for tab in page.tabs] == ["Scores", "Boundaries", "Disagreements"]
    page.session_state["compare:open:confusion"] = page.session_state["compare:open:margins"] = True
    # The margins, and for classes two kinds of curve and three confusion matrices.
    assert len(open_tab(page, "Scores").get("plotly_chart")) == (1 if example == "quadratic" else 6)
    assert len(open_tab(page, "Boundaries").get("plotly_chart")) == 3
    assert "rows" in open_tab(page, "Disagreements").markdown[0].value


def test_counts_get_poisson_rivals_and_a_note_on_the_svms(open_page):
    rows = "".join(f"{n % 17}.5,{1 + n % 5 / 4},{n % 3 + n % 17 // 6}\n" for n in range(200))
    source = Source.from_bytes("t.csv", f"x,years,claims\n{rows}".encode())
    changes = {"preparation.target": "claims", "preparation.exposure": "years", "folds": 2}
    page = open_page("compare", Study(source, Settings().set(changes)))
    assert "Poisson regression" in table(page)
    assert table(page).index[0] == "Deviance explained"
    assert any("kernel SVM are left out" in caption.value for caption in page.caption)
    assert page.toggle(key="setting:comparison.tune").disabled
    boundaries = open_tab(page, "Boundaries")
    assert len(boundaries.get("plotly_chart")) == 4
    assert "SVM" not in boundaries.caption[0].value
    assert "Actual rate" in open_tab(page, "Disagreements").dataframe[0].value


def test_one_click_tunes_the_svms(open_page):
    page = open_page("compare", example="iris", **QUICK)
    assert table(page).loc["Tuned"].tolist() == ["no", "no", "no", "–"]
    page.toggle(key="setting:comparison.tune").set_value(True).run()
    assert table(page).loc["Tuned"].tolist() == ["no", "yes", "yes", "–"]


def test_the_fraud_recipe_is_set_from_this_page_alone(open_page, shared_data):
    start = {"preparation.target": "Class", "folds": 2, "comparison.rivals": ["linear_svm"]}
    source = Source.from_path(shared_data / "creditcard_small.csv")
    page = open_page("compare", Study(source, Settings().set(start)))
    page.session_state["compare:settings"] = True
    page.run()
    page.multiselect(key="compare:left_out").set_value(["Time"])
    for kind, name, value in [
        (page.number_input, "preparation.seed", 42),
        (page.checkbox, "preparation.group_copies", False),
        (page.checkbox, "growth.class_weight", True),
        (page.number_input, "growth.max_depth", 4),
        (page.number_input, "growth.min_samples_leaf", 1),
        (page.checkbox, "prune", False),
        (page.selectbox, "comparison.scaling", "standard_l1"),
        (page.selectbox, "comparison.loss", "hinge"),
        (page.checkbox, "comparison.intercept", False),
    ]:
        kind(key=f"setting:{name}").set_value(value)
    found = table(page.run())
    assert found.loc[["ROC-AUC", "Hinge loss"], "Linear SVM"].tolist() == ["0.985", "0.133"]
    assert found.loc["ROC-AUC", "Your tree"] == "0.919"


def test_names_stay_text_in_the_figures(open_page):
    rows = "".join(f"{n % 9}.5,{n % 7}.5,{'<b>hi</b>' if n % 9 > 4 else 'lo'}\n" for n in range(60))
    source = Source.from_bytes("t.csv", f"<i>x</i>,%{{y}},kind\n{rows}".encode())
    changes = {"preparation.target": "kind", "folds": 2, "comparison.rivals": ["linear_svm"]}
    page = open_page("compare", Study(source, Settings().set(changes)))
    charts = open_tab(page, "Boundaries").get("plotly_chart")
    drawn = json.dumps([json.loads(chart.proto.spec) for chart in charts])
    assert "&lt;i&gt;x" in drawn
    assert "<i>" not in drawn
    assert "<b>hi" not in drawn


def test_the_size_stays_when_prune_is_unticked_and_ticked(open_page):
    page = open_page("compare", example="heart", leaves="3", **QUICK)
    sizes = []
    for prune in (False, True):
        page.session_state["compare:settings"] = True
        page.run().checkbox(key="setting:prune").set_value(prune)
        sizes.append(table(page.run()).loc["Size", "Your tree"])
    assert sizes[0] != sizes[1] == "3 leaves"


def test_the_measure_is_changed_for_the_whole_study(open_page):
    page = open_page("compare", example="heart", **QUICK)
    page.selectbox(key="headline").set_value("roc_auc").run()
    assert table(page).index[0] == "ROC-AUC"
    assert page.session_state["workspace"].study.model().objective.headline == "roc_auc"


def test_another_tree_gets_a_column_and_its_rows_are_followed(open_page):
    study = open_page("compare", example="heart", **QUICK).session_state["workspace"].study
    page = open_page("compare", study.set({"alternatives": [TreeSettings(name="<b>", leaves=2)]}))
    assert table(page).loc["Size", "“<b>”"] == "2 leaves"
    tab = open_tab(page, "Disagreements")
    assert tab.dataframe[-1].value["In “<b>”"].nunique() == 2
    assert "<b>" not in json.dumps(json.loads(page.get("plotly_chart")[0].proto.spec))
