"""Counts with an exposure, on Data, Inspect and Explore."""

import re

import pytest

from pages.widgets.explore.edits import TAB_KEY


def target_of(app):
    return app.session_state["workspace"].study.prepared().schema.target


def on_tab(app, key, name):
    app.session_state[key] = name
    app.run()
    assert not app.exception, app.exception[0].stack_trace


def test_data_offers_the_tasks_and_undo_brings_the_exposure_back(open_page):
    app = open_page("data", example="claims")
    task = next(radio for radio in app.radio if radio.label == "The question")
    assert task.value == "counts"
    assert "How often?" in task.options
    task.set_value("regression").run()
    assert (target_of(app).task, target_of(app).auxiliary) == ("regression", {})
    next(button for button in app.button if button.label.startswith("Undo")).click().run()
    assert target_of(app).task == "counts"
    assert target_of(app).auxiliary["exposure"].name == "years_insured"


@pytest.mark.parametrize("tab", ["Why", "Split", "Edits"])
def test_explore_speaks_of_rates(open_page, tab):
    app = open_page("explore", example="claims")
    on_tab(app, TAB_KEY, tab)
    said = " ".join(each.value for each in (*app.caption, *app.markdown, *app.info))
    assert "“driver_age up to 25” wins" in said.replace("\\", "")
    assert not re.search("variance|weighted|regression", said)


@pytest.mark.parametrize("tab", ["Balance and missing values", "Columns", "Pairs"])
def test_inspect_speaks_of_rates(open_page, tab):
    app = open_page("inspect", example="claims")
    on_tab(app, "inspect.tab", tab)
    assert app.get("plotly_chart")
    said = " ".join(each.value for each in (*app.caption, *app.markdown))
    assert not re.search("mean claims|RMSE|weighted", said)
