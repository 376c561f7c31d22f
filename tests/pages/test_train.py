import re

import pytest
from sklearn.metrics import accuracy_score
from sklearn.tree import DecisionTreeClassifier

from core.data.source import Source
from core.objective.costs import Costs
from core.settings import Settings
from core.study import editing, link, scores
from core.study.document import OpenProject
from core.study.saving import to_project
from core.study.study import Study
from core.tree.split import Split
from core.tree.tree import Tree

TABS = ("Scores", "Stability", "Size", "Settings")


def on_tab(page, tab, key="train.tab"):
    page.session_state[key] = tab
    page.run()
    assert not page.exception, page.exception[0].stack_trace
    return words(page)


def words(page):
    shown = [*page.markdown, *page.success, *page.warning, *page.info, *page.caption, *page.error]
    return "\n".join(element.value for element in shown).replace("\\", "")


def number(page, label):
    return next(widget for widget in page.number_input if widget.label.startswith(label))


def press(page, label):
    return next(button for button in page.button if button.label == label).click()


def current(page):
    return page.session_state["visit"].workspace.study


def leaves(page):
    return current(page).model().tree.n_leaves


def in_settings(page):
    return on_tab(page, "Settings")


def on_act(page):
    return on_tab(page, "Act", "segments.tab")


def visit_every_view(page):
    for tab in TABS:
        on_tab(page, tab)
    assert "from the real ones on average" in on_tab(page, "Scores")
    page.selectbox[1].select_index(0)
    assert "The dotted line is all of them" in on_tab(page, "Scores")
    assert not page.error


@pytest.mark.parametrize("example", ["heart", "quadratic", "penguins"])
def test_every_tab_answers_with_the_studys_numbers(open_page, example):
    page = open_page("train", example=example)
    study = current(page)
    model, test = study.model(), study.prepared().test
    if test.n_classes:
        on_tab(page, "Scores")
        table = page.dataframe[0].value.set_index("Figure")
        assert (
            table.loc["Accuracy", "Test"] == f"{accuracy_score(test.y, model.predict(test.X)):.1%}"
        )
    assert f"The tree uses {len(model.tree.asked)} of" in on_tab(page, "Stability")
    visit_every_view(page)


@pytest.mark.parametrize("name", ["infinite", "special_characters", "class_of_one"])
def test_awkward_tables(open_page, cases, name):
    study = Study(Source.from_path(cases / f"{name}.csv"), Settings(alpha=0))
    visit_every_view(open_page("train", study))
    page = open_page("segments", study)
    on_act(page)


def test_the_slider_the_shortcuts_and_a_listed_alpha_move_one_tree(open_page):
    page = open_page("train", **{"growth.min_samples_leaf": "1", "preparation.seed": "0"})
    fit = current(page).fit()
    listed = page.select_slider[0].options
    page.select_slider[0].set_value(listed[-1]).run()
    assert leaves(page) == fit.path.leaves[0]
    assert not page.success
    press(page, "Cut").run()
    assert leaves(page) == fit.path.leaves[1]
    in_settings(page)
    for label in listed[::3]:
        size, alpha = re.fullmatch(r"(\d+) lea\w+ · α (.+)", label).groups()
        number(page, "Alpha").set_value(float(alpha))
        in_settings(page)
        assert leaves(page) == int(size)
    on_tab(page, "Tree")
    page.button(key="train.1se").click().run()
    assert page.select_slider[0].value.startswith(f"{fit.path.leaves[fit.one_se]} leaves")
    assert current(page).fit() is fit


def test_the_size_stays_under_another_criterion(open_page):
    page = open_page("train", **{"growth.criterion": "entropy"})
    three = next(label for label in page.select_slider[0].options if label.startswith("3 leaves"))
    page.select_slider[0].set_value(three).run()
    in_settings(page)
    page.selectbox(key="setting:growth.criterion").set_value("gini")
    in_settings(page)
    assert (current(page).settings.growth.criterion, leaves(page)) == ("gini", 3)


def test_the_preset_gives_the_tree_of_scikit_learns_defaults(open_page):
    page = open_page("train", example="quadratic")
    in_settings(page)
    assert "min_samples_leaf" in number(page, "Smallest leaf").help
    press(page, "scikit-learn's defaults")
    in_settings(page)
    assert current(page).settings.growth.min_samples_leaf == 1
    study = link.from_params({"example": "iris"}).set(scores.SKLEARN_DEFAULTS)
    train = study.prepared().train
    peer = DecisionTreeClassifier(random_state=0).fit(train.X, train.y)
    assert study.model().tree.n_leaves == peer.get_n_leaves()


def test_the_headline_measure_leads_the_verdict(open_page):
    page = open_page("train", example="iris")
    assert "Accuracy is" in page.success[0].value
    on_tab(page, "Scores")
    page.selectbox(key="headline").set_value("roc_auc")
    assert "ROC-AUC is" in on_tab(page, "Scores")
    assert current(page).settings.metric == "roc_auc"


@pytest.mark.parametrize("tab", ["Tree", "Size"])
def test_a_slider_step_routes_no_rows(open_page, monkeypatch, tab):
    page = open_page("train", alpha="0")
    on_tab(page, tab)
    before = leaves(page)
    monkeypatch.delattr(Tree, "apply")
    press(page, "Cut")
    on_tab(page, tab)
    assert leaves(page) < before


def test_money_sets_the_cut_off_and_a_refused_amount_leaves_its_box(open_page):
    page = open_page("segments", **{"growth.class_weight": "balanced"})
    on_act(page)
    for label, amount in (("Value of a success", 505.0), ("Cost of acting", 5.0)):
        number(page, label).set_value(amount)
        on_act(page)
    page.session_state["visit"].workspace.change({"growth.class_weight": None})
    on_act(page)
    costs = Costs(miss=500, false_alarm=5)
    assert current(page).model().cutoff == pytest.approx(5 / 505)
    assert link.from_params(link.to_params(current(page))).settings.costs == costs
    assert to_project(current(page)).settings.costs == costs

    number(page, "Cost of acting").set_value(-3.0)
    assert "must be above zero" in on_act(page)
    assert (number(page, "Cost of acting").value, current(page).settings.costs) == (5, costs)
    page.select_slider[0].set_value(page.select_slider[0].options[-1])
    on_act(page)
    assert (current(page).settings.cutoff, current(page).settings.costs) == (1, None)


def test_stability_waits_to_be_asked(open_page):
    page = open_page("train", example="iris")
    assert "wins" not in on_tab(page, "Stability")
    press(page, "Refit on resamples")
    assert "wins" in on_tab(page, "Stability")
    assert [metric.label for metric in page.metric] == ["Your tree", "A random forest"]


def test_a_project_without_its_table_shows_the_saved_tree(open_page):
    page = open_page("train", OpenProject.of(to_project(link.from_params({"example": "golf"}))))
    assert "saved tree, with 5 leaves" in words(page)
    assert not page.select_slider


def test_money_and_a_name_reach_the_model_also_without_the_table(open_page):
    page = open_page("segments", OpenProject.of(to_project(link.from_params({}))))
    page.text_input[0].set_value("<b>Look</b> here").run()
    assert any("&lt;b&gt;Look" in html.proto.body for html in page.get("html"))
    on_act(page)
    number(page, "Value of a success").set_value(100.0)
    assert "Fill in the value" in on_act(page)
    number(page, "Cost of acting").set_value(20.0)
    assert "Act on segments" in on_act(page)
    assert current(page).model().cutoff == pytest.approx(0.2)

    number(page, "Cost of acting").set_value(200.0)
    assert "A success must be worth more" in on_act(page)
    assert number(page, "Cost of acting").value == 20


def test_train_says_when_an_edit_breaks_a_monotone_effect(open_page):
    study = link.from_params({}).set({"growth.decreasing": ["major_vessels"]})
    assert "monotone" not in words(open_page("train", study))
    column = study.prepared().schema.names.index("major_vessels")
    changes = editing.apply_edit(study, editing.Request("split", (), Split(column, 0.5)))
    edited = open_page("train", study.set(changes))
    assert "break the monotone effect of major_vessels" in words(edited)
