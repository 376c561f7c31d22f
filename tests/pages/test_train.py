import pytest

from core.data.source import Source
from core.settings import Settings
from core.study import link
from core.study.saving import to_project, without_table
from core.study.study import Study
from core.tree.tree import Tree

OPENINGS = {
    "Scores": "On ",
    "Leaves": "The tree has",
    "Columns": "The tree uses",
    "Stability": "Would slightly different rows",
}
VIEWS = {"By alpha": "A higher alpha", "By depth and criterion": "depth", "By leaves": "folds"}


def on_tab(page, tab):
    page.session_state["train.tab"] = tab
    page.run()
    assert not page.exception, page.exception[0].stack_trace
    assert not page.error
    return words(page)


def words(page):
    shown = [*page.markdown, *page.success, *page.warning, *page.info, *page.caption]
    return "\n".join(element.value for element in shown).replace("\\", "")


def number(page, label):
    return next(widget for widget in page.number_input if widget.label == label)


def current(page):
    return page.session_state["workspace"].study


@pytest.mark.parametrize("example", ["heart", "golf", "quadratic", "penguins"])
def test_every_tab_answers(open_page, example):
    page = open_page("train", example=example)
    assert "for guessing" in words(page)
    for tab, opening in OPENINGS.items():
        assert opening in on_tab(page, tab)
    for view, opening in VIEWS.items():
        page.session_state["train.view"] = view
        assert opening in on_tab(page, "Size")


def test_the_slider_the_shortcuts_and_a_typed_alpha_move_one_tree(open_page):
    page = open_page("train", **{"growth.min_samples_leaf": "1", "preparation.seed": "0"})
    fit = current(page).fit()

    def leaves():
        return current(page).model().tree.n_leaves

    page.select_slider[0].set_value(page.select_slider[0].options[-1]).run()
    assert leaves() == fit.path.leaves[0]
    assert "overfits" in words(page)
    page.button(key="train.remove").click().run()
    assert leaves() == fit.path.leaves[1]
    number(page, "Alpha").set_value(0.9).run()
    assert leaves() == 1
    assert "no better than guessing" in words(page)
    for tab in ("Scores", "Cut-off", "Leaves", "Columns", "Stability"):
        on_tab(page, tab)
    page.button(key="train.1se").click().run()
    assert page.select_slider[0].value.startswith(f"{fit.path.leaves[fit.one_se]} leaves")
    assert current(page).fit() is fit


@pytest.mark.parametrize("tab", ["Tree", "Size", "Scores", "Cut-off", "Leaves"])
def test_a_slider_step_routes_no_rows(open_page, monkeypatch, tab):
    page = open_page("train", alpha="0")
    on_tab(page, tab)
    monkeypatch.delattr(Tree, "apply")
    page.button(key="train.remove").click()
    on_tab(page, tab)
    assert current(page).settings.alpha > 0


def test_costs_set_the_cutoff(open_page):
    page = open_page("train")
    on_tab(page, "Cut-off")
    number(page, "Cost of a miss").set_value(99.0)
    on_tab(page, "Cut-off")
    assert current(page).model().cutoff == pytest.approx(0.01)
    number(page, "Cost of a false alarm").set_value(11.0)
    on_tab(page, "Cut-off")
    assert current(page).model().cutoff == pytest.approx(0.1)


def test_stability_waits_to_be_asked(open_page):
    page = open_page("train", example="iris")
    assert "wins" not in on_tab(page, "Stability")
    next(button for button in page.button if button.label == "Refit on resamples").click()
    assert "wins" in on_tab(page, "Stability")
    assert [metric.label for metric in page.metric] == ["Your tree", "A random forest"]


@pytest.mark.parametrize("name", ["infinite", "special_characters", "class_of_one"])
def test_awkward_tables(open_page, cases, name):
    page = open_page("train", Study(Source.from_path(cases / f"{name}.csv"), Settings(alpha=0)))
    for tab, opening in OPENINGS.items():
        assert opening in on_tab(page, tab)
    for view in VIEWS:
        page.session_state["train.view"] = view
        on_tab(page, "Size")


def test_a_project_without_its_table_shows_the_saved_tree(open_page):
    page = open_page("train", without_table(to_project(link.from_params({"example": "golf"}))))
    assert "saved tree, with 5 leaves" in words(page)
    assert not page.select_slider
