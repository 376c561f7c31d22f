import pandas as pd
import pytest
from streamlit.util import calc_hash

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.settings import Settings
from core.study.document import OpenProject
from core.study.project import dumps
from core.study.saving import to_project
from core.study.study import Study

LOANS = b"income,town,late\n" + b"".join(
    b"%d.5,%s,%s\n" % (n, [b"AA", b"Aa", b"BB"][n % 3], b"yes" if n < 8 else b"no")
    for n in range(20)
)


def upload(app, content, name="loans.csv"):
    app.file_uploader[0].set_value((name, content, "text/csv")).run()
    assert not app.exception


def widget(widgets, label):
    return next(each for each in widgets if each.label.startswith(label))


def on_tab(app, name, page="data"):
    app.session_state[f"{page}.tab"] = name
    app.session_state["columns._cells"] = app.session_state["columns._computed"] = True
    app.run()
    assert not app.exception, app.exception[0].stack_trace


def press(app, label, tab):
    widget(app.button, label).click()
    on_tab(app, tab)
    on_tab(app, tab)


def loaded(app):
    return app.session_state["workspace"].study


def test_it_opens_on_the_heart_data_with_its_credit(open_page):
    app = open_page("data")
    assert any("303 rows" in each.value and "diagnosis" in each.value for each in app.markdown)
    assert any("CC BY" in each.value for each in app.caption)


def test_an_example_brings_its_settings(open_page):
    app = open_page("data")
    widget(app.selectbox, "Or try").set_value("golf").run()
    assert loaded(app).model().tree.n_leaves == 5


@pytest.mark.parametrize("content", [b"", b"a,b\n", bytes(range(256)) * 4, b"x,label\n1,a\n2,a\n"])
def test_a_bad_file_leaves_the_loaded_table_in_place(open_page, content):
    app = open_page("data")
    upload(app, content)
    assert "was not loaded" in app.error[0].value
    assert loaded(app).source.example == "heart"
    assert not app.tabs
    widget(app.button, "Cancel").click().run()
    assert not app.error


def test_another_target_gets_a_file_in(open_page):
    app = open_page("data")
    upload(app, b"x,size,label\n1.5,big,a\n2.5,small,a\n3.5,big,a\n")
    widget(app.selectbox, "Predict another").set_value("size").run()
    assert loaded(app).prepared().schema.target.classes == ("big", "small")


def test_the_encoding_can_be_overruled(open_page):
    app = open_page("data")
    upload(app, ("色泽,好瓜\n" + "青绿,是\n浅白,否\n" * 4).encode("gbk"))
    on_tab(app, "Table")
    widget(app.selectbox, "Encoding").set_value("cp1251")
    on_tab(app, "Table")
    assert loaded(app).prepared().schema.target.name != "好瓜"
    widget(app.selectbox, "Encoding").set_value("gb18030")
    on_tab(app, "Table")
    assert loaded(app).prepared().schema.target.name == "好瓜"


def test_short_codes_are_merged_on_request(open_page):
    app = open_page("data")
    upload(app, LOANS)
    widget(app.button, "Merge them").click().run()
    assert len(loaded(app).table().columns[1].levels) == 2
    assert not app.warning


def test_one_columns_markers_and_spellings_can_be_changed(open_page):
    source = Source.from_bytes("t.csv", b"alley,y\nNA,a\nPaved,b\npaved,a\nNA,b\n")
    app = open_page("data", Study(source))
    on_tab(app, "Columns")
    assert widget(app.radio, "Labels").value.startswith("Merge words")
    widget(app.multiselect, "Spellings").unselect("NA")
    on_tab(app, "Columns")
    on_tab(app, "Columns")
    widget(app.radio, "Labels").set_value("Keep all apart")
    on_tab(app, "Columns")
    assert set(loaded(app).table().columns[0].levels) == {"NA", "Paved", "paved"}


def test_a_target_with_one_value_is_taken_back(open_page):
    source = Source.from_bytes("t.csv", b"same,x,y\n1,1.5,a\n1,2.5,b\n1,3.5,a\n")
    app = open_page("data", Study(source))
    widget(app.selectbox, "Column to predict").set_value("same").run()
    assert "only one value" in app.error[0].value
    assert widget(app.selectbox, "Column to predict").value == "y"


def test_a_guessed_target_says_so_until_it_is_confirmed(open_page):
    app = open_page("data", Study(Source.from_bytes("loans.csv", LOANS)))
    [guess] = [button for button in app.button if "Guessed" in button.label]
    guess.click().run()
    assert loaded(app).settings.preparation.target == "late"
    assert not any("Guessed" in button.label for button in app.button)


def test_an_alpha_in_one_targets_units_does_not_prune_anothers_tree(open_page):
    settings = Settings(alpha=2.0).set({"preparation.target": "income"})
    app = open_page("data", Study(Source.from_bytes("loans.csv", LOANS), settings))
    widget(app.selectbox, "Column to predict").set_value("late").run()
    assert loaded(app).model().tree.n_leaves == 2


def test_a_project_without_rows_takes_its_table_back(open_page):
    original = Study(Source.from_bytes("loans.csv", LOANS))
    original = original.with_settings(original.settings.set({"preparation.seed": 7}))
    app = open_page("data", OpenProject.of(to_project(original)))
    assert any("holds no rows" in each.value for each in app.markdown)
    upload(app, LOANS)
    assert loaded(app).source.digest == original.source.digest
    assert loaded(app).settings.preparation.seed == 7


def test_a_public_server_states_its_limits(open_page, monkeypatch):
    monkeypatch.setenv("TREELENS_PUBLIC", "1")
    captions = [each.value for each in open_page("data", example="golf").caption]
    assert any("20 MB" in caption and "memory only" in caption for caption in captions)


@pytest.mark.parametrize("case", ["infinite", "missing_predicts", "special_characters"])
def test_every_tab_draws(open_page, cases, case):
    workspace = Study(Source.from_path(cases / f"{case}.csv"))
    app = open_page("data", workspace)
    for name in ("Table", "Columns", "Rows"):
        on_tab(app, name)
    assert widget(app.slider, "Test share").value == 30
    app = open_page("inspect", workspace)
    for name in ("Pairs", "Columns"):
        on_tab(app, name, "inspect")
    assert any("Unique values" in html.proto.body for html in app.get("html"))


def test_a_remedy_is_one_click_and_can_be_undone(open_page, cases):
    app = open_page("inspect", Study(Source.from_path(cases / "class_weights.csv")))
    widget(app.button, "Weight the classes").click().run()
    assert loaded(app).settings.growth.class_weight == "balanced"
    widget(app.button, "Undo").click().run()
    assert loaded(app).settings.growth.class_weight is None


def test_pasted_names_stay_with_their_table(open_page):
    app = open_page("data", Study(Source.from_bytes("loans.csv", LOANS)))
    on_tab(app, "Columns")
    widget(app.text_area, "3 names").set_value("pay, place, overdue")
    press(app, "Use these names", "Columns")
    assert loaded(app).prepared().schema.target.name == "overdue"
    app.session_state["workspace"].is_autosaved = True
    upload(app, LOANS.replace(b"town", b"city"))
    on_tab(app, "Columns")
    assert widget(app.text_area, "3 names").value == ""


def test_a_sheet_keeps_its_own_settings_and_passes_none_on(open_page, tmp_path):
    frame = pd.DataFrame({"code": [1, 2, 3] * 20, "y": ["a", "b", "a"] * 20})
    with pd.ExcelWriter(file := tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="One", index=False)
        frame[:30].to_excel(book, sheet_name="Two", index=False)
    settings = Settings(alpha=0.9, reading=ReadOptions().with_column("code", kind="category"))
    app = open_page("data", Study(Source.from_path(file), settings))
    for sheet, kind, alpha in (("Two", "number", "best"), ("One", "category", 0.9)):
        on_tab(app, "Table")
        widget(app.selectbox, "Sheet").set_value(sheet)
        on_tab(app, "Table")
        assert (loaded(app).table().columns[0].kind, loaded(app).settings.alpha) == (kind, alpha)


def test_a_refused_filter_stays_in_its_box_and_is_not_in_force(open_page):
    app = open_page("data", Study(Source.from_bytes("loans.csv", LOANS)))
    on_tab(app, "Rows")
    widget(app.text_input, "Use only").set_value("incme > 3")
    press(app, "Apply the filter", "Rows")
    assert widget(app.text_input, "Use only").value == "incme > 3"
    assert any("There is no filter" in each.value for each in app.caption)
    widget(app.text_input, "Use only").set_value("income > 3")
    press(app, "Apply the filter", "Rows")
    assert any("20 rows, of which 17 are in use" in each.value for each in app.markdown)


def test_a_second_file_gives_the_test_rows_until_it_is_removed(open_page):
    app = open_page("data", Study(Source.from_bytes("loans.csv", LOANS)))
    on_tab(app, "Rows")
    second = ("later.csv", b"income,town,late\n1,AA,yes.\n30,BB,no.\n", "text/csv")
    widget(app.file_uploader, "Or test on").set_value(second)
    on_tab(app, "Rows")
    assert loaded(app).prepared().test.y.tolist() == [1, 0]
    press(app, "Remove the test file", "Rows")
    assert len(loaded(app).prepared().test) == 6


def test_a_project_given_to_the_uploader_opens_as_a_project(open_page):
    original = Study(Source.from_bytes("loans.csv", LOANS), Settings(title="Late loans"))
    app = open_page("data")
    upload(app, dumps(to_project(original)).encode(), "loans.json")
    assert (loaded(app).source, loaded(app).settings.title) == (None, "Late loans")


def test_start_can_be_visited_while_a_refused_table_waits(open_page):
    app = open_page("start", example="golf")
    app.session_state["workspace"].open(Study(Source.from_bytes("empty.csv", b"a,b\n")))
    assert "empty.csv was not loaded" in app.run().error[0].value
    app._page_hash = calc_hash("start")
    assert app.run().title[0].value == "Treelens"


def test_an_upload_opens_on_the_roles_and_one_click_makes_the_exposure(open_page):
    app = open_page("data")
    on_tab(app, "Rows")
    rows = (b"%d,0.%02d,%d\n" % (n % 7, n, n // 60) for n in range(10, 100))
    upload(app, b"zone,exposure,claims\n" + b"".join(rows))
    assert app.session_state["data.tab"] == "Columns"
    press(app, "Use it as the exposure", "Columns")
    roles = app.dataframe[0].value["role"].tolist()
    assert roles == ["predictor", "exposure", "target"]
