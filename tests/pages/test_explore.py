import pytest

from core.data.source import Source
from core.settings import Settings
from core.study import link
from core.study.study import Study

TABS = ["Why", "Try a split", "Edits", "Regions", "Rows", "Calculator"]
KINDS, VALUES = ["a", "b", "", "c"], ["1", "", "inf", "7.5"]
AWKWARD = "day,kind,x,y\n" + "".join(
    f"2024-0{1 + n // 9}-1{n % 9},{KINDS[n % 4]},{VALUES[n % 7 % 4]},{n // 6 * 1.5}\n"
    for n in range(36)
)


def run(page, tab=None):
    if tab:
        page.session_state["explore.tab"] = tab
    page.run()
    assert not page.exception, page.exception[0].stack_trace


def press(page, label, tab=None):
    next(button for button in page.button if button.label == label).click()
    run(page, tab)


def sentence(page):
    return page.info[0].value.replace("\\", "")


def edits(page):
    return page.session_state["workspace"].study.settings.edits


def test_golf_is_told_split_by_split(open_page):
    page = open_page("explore", example="golf")
    assert sentence(page).startswith("Outlook wins, with a gain of 0.2467 bits")
    press(page, "Next")
    assert sentence(page).startswith("“Humidity is High” wins, with a gain of 0.9710 bits")
    press(page, "End")
    assert "Split 3 of 3" in [caption.value for caption in page.caption]
    press(page, "Root")
    page.button_group(key="explore.base").set_value("10")
    run(page)
    assert "0.0743 hartleys" in sentence(page)


def test_a_selected_node_shows_its_split_and_the_tree_does_not_shrink_again(open_page):
    page = open_page("explore", example="golf")
    for path in [(2,), ()]:
        page.session_state["workspace"].view["selected"] = path
        run(page)
        assert "Split 3 of 3" in [caption.value for caption in page.caption]


def test_a_split_by_hand_is_priced_undone_and_redone(open_page):
    page = open_page("explore")
    run(page, "Try a split")
    page.selectbox[0].select(0)
    run(page, "Try a split")
    page.number_input[0].set_value(500)
    run(page, "Try a split")
    assert "needs at least one row" in page.warning[0].value
    page.number_input[0].set_value(50)
    run(page, "Try a split")
    press(page, "Use my split", "Try a split")
    assert sentence(page).startswith("You split this node by hand, on “age ≤ 50”")
    assert any("validated accuracy goes from" in said.value for said in page.markdown)
    page.text_input(key="explore.reason.0").set_value("Screening starts at 50")
    run(page, "Edits")
    press(page, "Undo")
    assert not edits(page)
    press(page, "Redo")
    assert edits(page)[0].reason == "Screening starts at 50"
    press(page, "Reset")
    assert not edits(page)


def test_a_change_that_voids_an_edit_is_named_and_can_be_undone(open_page):
    page = open_page("explore")
    press(page, "Next")
    press(page, "Make this a leaf")
    before = page.session_state["workspace"].study
    root = before.settings.edits[0].route[0].column
    unused = before.settings.set({"preparation.used": {root: False}})
    page.session_state["workspace"] = before.with_settings(unused)
    run(page)
    assert f"{root} is no longer used" in page.warning[0].value.replace("\\", "")
    press(page, "Undo that change")
    assert page.session_state["workspace"].study.settings == before.settings


@pytest.mark.parametrize("table", ["penguins", "quadratic", "one leaf", "awkward"])
def test_every_tab_draws_for_every_column(open_page, table):
    if table == "awkward":
        settings = Settings().set({"preparation.task": "regression"})
        workspace = Study(Source.from_bytes("t.csv", AWKWARD.encode()), settings)
    else:
        workspace = link.from_params({"alpha": "1"} if table == "one leaf" else {"example": table})
    page = open_page("explore", workspace)
    for tab in TABS:
        run(page, tab)
        assert not page.warning
        for position in range(len(page.selectbox[0].options[:4]) if page.selectbox else 0):
            page.selectbox[0].select(position)
            run(page, tab)
            assert len(page.get("plotly_chart")) == 1
