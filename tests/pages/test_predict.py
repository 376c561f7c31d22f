from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.drift import churn
from core.data.source import Source
from core.settings import Settings
from core.study.project import loads
from core.study.saving import from_project
from core.study.study import Study
from tests.fitted_trees import as_file, grown

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"


def answer(page):
    return page.subheader[0].value.replace("\\", "")


def words(page):
    shown = (*page.markdown, *page.caption, *page.success, *page.info, *page.warning, *page.error)
    lists = (element.proto.body for element in page.get("html"))
    return " ".join([*(element.value for element in shown), *lists]).replace("\\", "")


def field(page, label):
    fields = (*page.number_input, *page.text_input, *page.selectbox, *page.multiselect)
    return next(one for one in fields if one.label.replace("\\", "") == label)


def on_tab(page, tab, act=lambda: None):
    """A test's page forgets its tab at each run."""
    act()
    page.session_state["predict.tab"] = tab
    assert not page.run().exception


def upload(page, tab, content, name="new.csv"):
    on_tab(page, tab)
    on_tab(page, tab, lambda: page.file_uploader[-1].set_value((name, content, "text/csv")))


def click(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def test_a_case_starts_from_a_row_and_can_be_changed(open_page):
    page = open_page("predict", example="iris")
    assert answer(page) == "Predicted species: setosa"
    field(page, "Start from row").set_value(150).run()
    assert answer(page) == "Predicted species: virginica"
    assert "Row 150 is a training row. Its real species is virginica." in words(page)
    click(page, "Try it")
    assert answer(page) == "Predicted species: versicolor"
    assert field(page, "petal_width").value == 1.7
    click(page, "Clear")
    assert "Here it is missing" in words(page)


def test_a_project_predicts_without_its_table(open_page):
    page = open_page("predict", from_project(loads(PROJECT.read_bytes())))
    field(page, "income").set_value(20).run()
    field(page, "opened").set_value("2024-11-30").run()
    assert answer(page) == "Predicted outcome: late"
    assert "Here it is 2024-11-30." in words(page)


def test_a_tree_of_many_columns_asks_only_what_the_path_needs(open_page):
    frame = pd.DataFrame(np.random.default_rng(0).random((150, 60)).round(2)).add_prefix("x")
    whole = {"growth.min_samples_leaf": 1, "growth.max_depth": 6, "alpha": 0, "folds": 2}
    source = Source.from_bytes("wide.csv", frame.to_csv(index=False).encode())
    page = open_page("predict", Study(source, Settings().set(whole)))
    assert 1 <= len(page.number_input) - 1 <= 6
    assert "on this case's path" in words(page)


def test_one_leaf_asks_nothing(open_page):
    page = open_page("predict", example="iris", alpha="9")
    assert "gives every case the same answer" in words(page)


def test_a_file_is_scored_or_told_what_it_lacks(open_page):
    page = open_page("predict", example="iris")
    upload(page, "Score a file", b"petal_width,petal_length\n0.2,1\n2,6\n")
    assert page.dataframe[0].value["prediction"].tolist() == ["setosa", "virginica"]
    upload(page, "Score a file", b"petal_width,other\n0.2,1\n")
    assert "no column named petal_length" in words(page)


@pytest.mark.parametrize(
    ("name", "low", "high", "fact"),
    [
        ("time_of_day.csv", "9:15", "6:30 PM", "Here it is 18:30."),
        ("duration.xlsx", "2h", "45:15:00", "Here it is 45 h 15 min."),
        ("units.csv", "20", "120 kg", "Here it is 120 kg."),
        ("far_date.csv", "0001-01-01", "9999-12-31", "Here it is 9999-12-31."),
    ],
)
def test_a_value_is_typed_in_its_own_form(open_page, cases, name, low, high, fact):
    page = open_page("predict", Study(Source.from_path(cases / name)))
    before = answer(page.text_input[0].set_value(low).run())
    assert answer(page.text_input[0].set_value(high).run()) != before
    assert fact in words(page)
    page.text_input[0].set_value("soon").run()
    assert "Write it as in" in page.error[0].value
    assert fact in words(page)


def test_a_column_that_cannot_change_is_left_alone(open_page):
    page = open_page("predict", example="iris")
    assert "If petal_length" in words(page)
    field(page, "Columns that cannot change").set_value(["petal_length"]).run()
    assert "None would, without changing a column that cannot change." in words(page)


def test_a_mismatch_stops_until_the_user_goes_on(open_page):
    page = open_page("predict", example="iris")
    upload(page, "Score a file", b"petal_width,petal_length\n0.2,1400\n2,6000\n1,4000\n")
    assert "petal_length is about" in words(page)
    assert not page.dataframe
    on_tab(page, "Score a file", next(b for b in page.button if b.label == "Score anyway").click)
    assert len(page.dataframe[0].value) == 3
    assert "petal" in page.warning[0].value


def test_a_sheet_is_chosen_and_another_table_shows_nothing_of_the_old(open_page, tmp_path):
    frame = churn(np.random.default_rng(0), 300)
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        frame.to_excel(writer, sheet_name="May", index=False)
        frame.head(70).to_excel(writer, sheet_name="June", index=False)
    page = open_page("predict", Study(Source.from_path(book)))
    click(page, "Clear")
    upload(page, "Score a file", book.read_bytes(), "book.xlsx")
    assert "Predicted 300 rows" in words(page)
    on_tab(page, "Score a file", lambda: field(page, "Sheet").set_value("June"))
    assert "Predicted 70 rows" in words(page)
    assert "flatters" not in words(page)
    workspace = page.session_state["workspace"]
    workspace.reread(workspace.study.settings.reading.replace(sheet="June"))
    on_tab(page, "Score a file")
    assert not page.dataframe
    on_tab(page, "One case")
    assert field(page, "Start from row").value is not None


def test_next_month_leads_with_its_verdict(open_page):
    random = np.random.default_rng(0)
    page = open_page("predict", grown(churn(random, 3000), preparation__test_size=0.3, leaves=3))
    upload(page, "Next month", as_file(churn(random, 900)).content)
    assert "still holds" in page.success[0].value
    upload(page, "Next month", as_file(churn(random, 900, rates=(0.4, 0.35, 0.1))).content)
    assert "no longer holds" in page.error[0].value
    assert not page.success
