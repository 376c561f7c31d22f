from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import settle
from core.analysis.splits.editing import Request
from core.present import drawing
from core.present.drawing.cards import Cards, path_of
from core.present.drawing.fragment import to_fragment
from core.present.drawing.scene import scene, whole_scene
from core.study import editing
from tests.fitted_trees import AWKWARD, grown, mixed_table

DEEP_TREE = "/train?example=balance&alpha=0&growth.min_samples_leaf=1"
SMALLEST_TYPE = """(view) => Math.min(...[...view.querySelectorAll(".canvas text")].map(
    (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
BOXES = "(all) => all.map((one) => one.getBoundingClientRect().toJSON())"


def overlap(one, other):
    return all(
        one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def within(inner, outer):
    return all(
        outer[start] <= inner[start] and inner[start] + inner[size] <= outer[start] + outer[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


@pytest.fixture
def show(new_page):
    """Draws a scene 200 px down a window of 1280 × 800."""
    page = new_page(width=1280, height=800, reduced_motion="reduce")

    def draw(data, width):
        page.goto("about:blank")
        page.set_content(
            f"<!doctype html><style>{drawing.stylesheet()}</style>"
            f"<script>{drawing.script()}</script>"
            f"<body style='margin: 0; padding-top: 200px; width: {width}px'>"
        )
        page.evaluate("(data) => (window.view = new TreeView(document.body)).show(data)", data)
        return page.locator(".tree-view")

    return draw


def test_a_large_trees_toolbar_leaves_its_legend_whole(show):
    draw = np.random.default_rng(0).normal(2e5, 5e4, (200, 2))
    model = grown(pd.DataFrame(draw, columns=["area", "y"])).model()
    data = scene(Cards(model)) | {"legend": "Rented Bike Count: mean"}
    expect(show(data, 680).locator(".legend text").first).to_have_text(data["legend"])


def test_a_search_ends_when_the_tree_is_too_small_to_offer_one(show):
    study = grown(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=[*"xy"]))
    pruned = study.set({"prune": True, "leaves": 20})
    large, small = (scene(Cards(one.model())) for one in (study, pruned))
    view = show(large, 950)
    view.get_by_role("combobox", name="Find a column").select_option("x")
    assert view.locator(".found").count()
    view.page.evaluate("(data) => view.show(data)", small | {"subject": large["subject"]})
    assert view.locator(".node").count() > 3
    expect(view.locator(".found")).to_have_count(0)


def test_a_match_that_is_made_a_leaf_stays_selected(show):
    study = grown(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=[*"xy"]))
    before = scene(Cards(study.model()))
    view = show(before, 950)
    view.get_by_role("combobox", name="Find a column").select_option("x")
    view.locator("button.next").click()
    match = view.locator("[aria-selected=true]").get_attribute("data-id")
    path = path_of(match)
    edited = study.set(editing.apply_edit(study, Request("leaf", path)))
    after = scene(Cards(edited.model()), selected=path, sought="x") | {"subject": before["subject"]}
    view.page.evaluate("(data) => view.show(data)", after)
    expect(view.locator(".leaf[aria-selected=true]")).to_have_attribute("data-id", match)


def test_twenty_leaves_are_whole_in_the_window_whatever_their_shape(show):
    steps = np.arange(20)
    chain = pd.DataFrame({"a_rather_long_name": steps, "y": steps % 2})
    fan = pd.DataFrame({"kind": [f"kind {n}" for n in steps] * 2, "y": [*steps + 0.5] * 2})
    studies = [
        grown(chain),
        grown(fan, growth__categories="multiway", growth__level_penalty=False),
        grown(mixed_table(1, classes=2), growth__max_leaf_nodes=20),
    ]
    for study in studies:
        model = study.model()
        assert model.tree.n_leaves == 20
        for width in (680, 950):
            view = show(scene(Cards(model)), width)
            boxes = view.locator(".node .body").evaluate_all(BOXES)
            frame = view.bounding_box()
            assert len(boxes) == len(model.tree)
            assert 780 <= frame["y"] + frame["height"] <= 800
            sight = view.locator(".viewport").bounding_box()
            assert all(within(box, sight) for box in boxes)
            assert not any(overlap(*pair) for pair in combinations(boxes, 2))
            assert view.evaluate(SMALLEST_TYPE) >= 11.99


def test_a_rule_is_merged_and_the_view_goes_full_screen(show):
    frame = pd.DataFrame({"age": range(30), "y": np.repeat([*"abc"], [14, 10, 6])})
    view = show(scene(Cards(grown(frame).model())), 680)
    view.locator("[data-id='r.1.0']").click()
    expect(view.locator(".rule")).to_have_text("age is 14 to 23")
    view.get_by_role("combobox", name="What nodes show").select_option("Impurity")
    expect(view.locator("[data-id='r.1'] text", has_text="0.469")).to_be_visible()
    view.get_by_role("button", name="Full screen").click()
    view.page.wait_for_function("document.querySelector('.tree-view').clientWidth === innerWidth")


def test_a_large_tree_is_searched_by_column_and_entered_from_its_map(show):
    model = grown(mixed_table(0, classes=2)).model()
    view = show(whole_scene(Cards(model)), 950)
    assert view.get_by_role("treeitem").count() < len(model.tree) / 2
    splits = int((model.tree.splits.column[~model.tree.is_leaf] == 2).sum())
    view.get_by_role("combobox", name="Find a column").select_option("day")
    for number in range(1, 4):
        expect(view.locator(".caption")).to_contain_text("Asks: day")
        assert view.evaluate("() => view.cards.get(view.selected).asks") == "day"
        view.get_by_role("button", name=f"{number} of {splits}").click()
    assert view.locator(".found").count() >= 4

    block = view.locator("[data-goes-to]").last
    block.dispatch_event("click")
    chosen = view.locator("[aria-selected=true]")
    expect(chosen).to_have_attribute("data-id", block.get_attribute("data-goes-to"))
    assert overlap(chosen.bounding_box(), view.locator(".viewport").bounding_box())


def test_fragments_share_a_page_and_need_no_network(new_page):
    page, problems = new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    awkward = grown(pd.DataFrame({"x": range(7), "y": AWKWARD})).model()
    small = to_fragment(Cards(grown(pd.DataFrame({"x": range(4), "y": [*"aabb"]})).model()))
    page.set_content(f"<!doctype html>{to_fragment(Cards(awkward))}{small}{small}")
    first, second, third = page.locator(".tree-view").all()
    assert [view.get_by_role("treeitem").count() for view in (first, second, third)] == [13, 3, 3]
    assert set(AWKWARD) <= set(first.locator(".leaf text").all_text_contents())
    second.locator("[data-id='r.1']").click()
    expect(second.locator(".rule")).to_have_text("x is 2 or more")
    expect(third.locator(".rule")).to_have_count(0)
    assert not problems


def test_a_large_tree_is_walked_selected_panned_and_kept_across_pages(visit):
    page = visit(DEEP_TREE, reduced_motion="reduce")
    view = page.locator(".tree-view").first
    nodes, viewport = view.get_by_role("treeitem"), view.locator(".viewport")
    assert 30 <= nodes.count() <= 65

    # Expanding goes past the nodes that were sent at first.
    for _ in range(3):
        view.get_by_role("button", name="Expand").click()
        settle(page)
    assert nodes.count() > 100

    nodes.first.focus()
    for key in ("ArrowRight", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    settle(page)
    chosen = view.locator("[data-id='r.1.0']")
    expect(chosen).to_have_attribute("aria-selected", "true")
    expect(chosen).to_be_focused()
    assert overlap(chosen.bounding_box(), viewport.bounding_box())
    page.keyboard.press("Space")
    expect(chosen).to_have_attribute("aria-expanded", "false")

    # A drag that starts on a node pans without selecting it.
    view.locator("[data-id='r.1'] .ring").hover()
    before, box = viewport.evaluate("(view) => view.scrollTop"), viewport.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + box["height"] + 40, steps=3)
    page.mouse.up()
    assert viewport.evaluate("(view) => view.scrollTop") < before

    page.get_by_role("link", name="Predict").first.click()
    settle(page)
    expect(page.locator("[data-id='r.1.0']").first).to_have_attribute("aria-selected", "true")
