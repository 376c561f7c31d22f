import pytest

from core.data.source import Source
from core.settings import Settings
from core.study import editing, link
from core.study.study import Study
from core.study.update_settings import rename

TRY = "Split"
TABS = ["Why", TRY, "Edits"]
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


def test_the_arithmetic_is_that_of_the_criterion_last_grown_by(open_page):
    page = open_page("explore", example="golf")
    page.button_group(key="explore.criterion").set_value("gini")
    run(page)
    press(page, "Grow the tree by Gini")
    assert "gain of 0.1163." in sentence(page)
    page.session_state["workspace"].change({"growth.criterion": "entropy"})
    run(page)
    assert "gain of 0.2467 bits" in sentence(page)


def test_a_split_by_hand_is_priced_and_moved_and_its_loss_is_named_first(open_page):
    page = open_page("explore")
    run(page, TRY)
    page.selectbox[0].select(0)
    run(page, TRY)
    for typed, problem in (("500", "needs at least one row"), ("old", "is not a number")):
        page.text_input[0].set_value(typed)
        run(page, TRY)
        assert problem in page.warning[0].value
    page.text_input[0].set_value("50")
    press(page, "Use my split", TRY)
    assert sentence(page).startswith("You split this node by hand, on “age up to 50”")
    assert any("validated accuracy goes from" in said.value for said in page.markdown)
    run(page, TRY)
    page.text_input[0].set_value("48")
    press(page, "Move, and keep what is below", TRY)
    press(page, "Make this a leaf")
    assert [edit.action for edit in edits(page)] == ["split", "move"]
    assert any("Your edit: Split on “age up to 50”" in said.value for said in page.markdown)
    press(page, "Discard and go on")
    assert [edit.action for edit in edits(page)] == ["leaf"]


def test_only_the_latest_edits_are_priced_unasked(open_page, monkeypatch):
    study = link.from_params({"alpha": "0"})
    for _ in range(4):
        tree = study.model().tree
        deepest = tree.path(tree.parent[tree.depth.argmax()])
        study = study.set(editing.apply_edit(study, editing.Request("leaf", deepest)))
    priced, price_of = set(), editing.price_of
    monkeypatch.setattr(editing, "price_of", lambda one, at: priced.add(at) or price_of(one, at))
    page = open_page("explore", study)
    run(page, "Edits")
    last = len(edits(page)) - 1
    assert priced == {last, last - 1}
    press(page, "Show its price", "Edits")
    assert priced == {last, last - 1, last - 2}


def test_a_change_that_voids_an_edit_is_named_and_can_be_undone(open_page):
    page = open_page("explore")
    press(page, "Next")
    press(page, "Make this a leaf")
    workspace = page.session_state["workspace"]
    before = workspace.study.settings
    root = before.edits[0].route[0].column
    workspace.change({"preparation.used": {root: False}})
    run(page)
    assert f"{root} is no longer used" in page.warning[0].value.replace("\\", "")
    press(page, "Undo that change")
    assert workspace.study.settings == before


def test_regions_keep_their_axes_through_another_tab_and_a_renaming(open_page):
    page = open_page("explore")
    run(page, TRY)
    page.selectbox(key="explore.Across").select(0)
    run(page, TRY)
    run(page, "Why")
    page.session_state["workspace"].change(lambda study: rename(study, {"age": "years"}))
    run(page, TRY)
    across = page.selectbox(key="explore.Across")
    assert across.value == 0
    assert "years" in across.options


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
            assert len(page.get("plotly_chart")) == 2


def test_earlier_edits_are_listed_when_asked_for(open_page, monkeypatch):
    monkeypatch.setattr("pages.widgets.explore.edits.AT_A_TIME", 2)
    study = link.from_params({"example": "heart", "alpha": "0"})
    tree = study.model().tree
    lowest = [n for n in range(len(tree)) if tree.split(n) and tree.is_leaf[tree.children(n)].all()]
    for node in lowest[:3]:
        study = study.set(editing.apply_edit(study, editing.Request("leaf", tree.path(node))))
    page = open_page("explore", study)
    run(page, "Edits")
    assert len(page.text_input) == 2
    press(page, "Show earlier edits (1 more)", "Edits")
    assert len(page.text_input) == 3


def one_column(open_page, values, outcomes):
    rows = "".join(f"{x},{y}\n" for x, y in zip(values, outcomes, strict=True))
    settings = Settings().set({"preparation.target": "y", "preparation.test_size": 0})
    page = open_page(
        "explore", Study(Source.from_bytes("t.csv", f"x,y\n{rows}".encode()), settings)
    )
    run(page, TRY)
    return page


def test_best_bands_find_a_hump_and_missing_values_can_join_the_middle_one(open_page):
    values = [*range(30)] * 10
    outcomes = ["yes" if 10 <= x < 20 else "no" for x in values]
    page = one_column(open_page, [*values, *[""] * 30], [*outcomes, *["yes"] * 30])
    press(page, "Best bands", TRY)
    typed = next(box.value for box in page.text_input if box.label == "Threshold")
    assert [int(float(cut)) for cut in typed.split(";")] == [9, 19]
    next(group for group in page.button_group if "Band 2" in group.options).set_value(1)
    run(page, TRY)
    press(page, "Use my split", TRY)
    tree = page.session_state["workspace"].study.model().tree
    assert tree.rows[tree.children(0)].tolist() == [100, 130, 100]


def test_another_number_of_groups_keeps_the_levels_moved_by_hand(open_page):
    page = one_column(open_page, [*"abcd"] * 20, ["no", "no", "yes", "yes"] * 20)
    page.multiselect[0].set_value([0, 3])
    run(page, TRY)
    page.selectbox(key="explore.try.groups").set_value(3)
    run(page, TRY)
    assert [sorted(group.value) for group in page.multiselect] == [[0, 3], []]  # And the rest.
