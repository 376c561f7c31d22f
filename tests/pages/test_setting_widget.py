"""Widgets that are built from the settings' declarations."""

import pytest


def keys(page) -> set[str]:
    drawn = (*page.checkbox, *page.toggle, *page.slider, *page.number_input, *page.selectbox)
    return {widget.key.removeprefix("setting:") for widget in drawn if widget.key}


def compare_settings(open_page, **params):
    page = open_page("compare", example="iris", folds="2", **params)
    page.session_state["compare:settings"] = True
    return page.run()


@pytest.mark.parametrize(("kernel", "is_shown"), [("rbf", False), ("poly", True)])
def test_a_setting_is_left_out_where_it_has_no_effect(open_page, kernel, is_shown):
    link = {
        "comparison.rivals": '["kernel_svm"]',
        "comparison.kernel": kernel,
        "comparison.degree": "2",
    }
    page = compare_settings(open_page, **link)
    assert ("comparison.degree" in keys(page)) == is_shown
    assert page.selectbox(key="setting:comparison.loss").disabled
    assert not page.selectbox(key="setting:comparison.kernel").disabled


def test_a_number_out_of_bounds_is_refused_and_leaves_its_box(open_page):
    page = compare_settings(open_page, **{"comparison.rivals": '["linear_svm"]'})
    page.number_input(key="setting:comparison.C").set_value(0.0)
    page.session_state["compare:settings"] = True
    page.run()
    assert "C takes a number from" in page.error[0].value
    assert [box.value for box in page.number_input if box.label == "C"] == [1]


def test_settings_for_classes_stay_out_of_sight_under_a_target_that_is_a_number(open_page):
    link = {"growth.criterion": "entropy", "growth.class_weight": "balanced", "metric": "roc_auc"}
    page = open_page("data", example="heart", folds="2", cutoff="0.3", **link)
    workspace = page.session_state["workspace"]
    for_classes = {"growth.criterion", "growth.class_weight"}

    def train_settings() -> set[str]:
        train = open_page("train", workspace.study)
        train.session_state["train.tab"] = "Settings"
        return keys(train.run())

    assert for_classes <= train_settings()
    page.selectbox(key="data.target").set_value("age").run()
    assert (workspace.refusal, workspace.study.settings.preparation.target) == (None, "age")
    assert train_settings() & {*for_classes, "growth.max_depth"} == {"growth.max_depth"}
