import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd

from core.data.source import Source
from core.settings import Settings
from core.study.project import loads
from core.study.saving import from_project
from core.study.study import Study

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"


def answer(page):
    return page.subheader[0].value.replace("\\", "")


def words(page):
    shown = (*page.markdown, *page.caption, *page.success, *page.warning, *page.error)
    lists = (element.proto.body for element in page.get("html"))
    return " ".join([*(element.value for element in shown), *lists]).replace("\\", "")


def click(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception


def test_a_case_starts_from_a_row_and_can_be_changed(open_page):
    page = open_page("predict", example="iris")
    assert answer(page) == "Predicted species: setosa"
    page.number_input("predict.row").set_value(150).run()
    assert answer(page) == "Predicted species: virginica"
    assert "Row 150 is a training row. Its real species is virginica." in words(page)
    click(page, "Try it")
    assert answer(page) == "Predicted species: versicolor"
    assert page.number_input("predict.field:number:petal_width").value == 1.7
    click(page, "Clear")
    assert "petal_length is unknown" in words(page)


def test_a_project_predicts_without_its_table(open_page):
    page = open_page("predict", from_project(loads(PROJECT.read_bytes())))
    page.number_input("predict.field:number:income").set_value(20).run()
    page.date_input("predict.field:date:opened").set_value(dt.date(2024, 11, 30)).run()
    assert answer(page) == "Predicted outcome: late"
    assert "opened is 2024-11-30, which is after" in words(page)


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

    def upload(content):
        page.session_state["predict.tab"] = "Score a file"
        page.run().file_uploader("predict.upload").set_value(("new.csv", content, "text/csv"))
        page.session_state["predict.tab"] = "Score a file"
        page.run()

    upload(b"petal_width,petal_length\n0.2,1\n2,6\n")
    assert page.dataframe[0].value["prediction"].tolist() == ["setosa", "virginica"]
    upload(b"petal_width,other\n0.2,1\n")
    assert "no column named petal_length" in words(page)
