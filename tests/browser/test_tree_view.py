import re
from itertools import combinations, product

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
WORDS = """(all) => Object.fromEntries(all.map((node) => [node.dataset.id,
    [...node.querySelectorAll(".words text")].map((text) => text.textContent)]))"""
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


def test_a_search_ends_when_the_tree_is_too_small_to_offer_one(show):
    study = grown(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=[*"xy"]))
    pruned = study.set({"prune": True, "leaves": 12})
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
    view.get_by_role("button", name="Next match").click()
    match = view.locator("[aria-selected=true]").get_attribute("data-id")
    path = path_of(match)
    edited = study.set(editing.apply_edit(study, Request("leaf", path)))
    after = scene(Cards(edited.model()), selected=path, sought="x") | {"subject": before["subject"]}
    view.page.evaluate("(data) => view.show(data)", after)
    expect(view.locator(".leaf[aria-selected=true]")).to_have_attribute("data-id", match)


def test_twenty_leaves_keep_every_word_on_a_screen_and_on_a_phone(show):
    steps = np.arange(20)
    chain = pd.DataFrame({"a_rather_long_name": 65_377 * steps, "y": steps % 2})
    fan = pd.DataFrame({"kind": [f"kind {n}" for n in steps] * 2, "y": [*steps + 0.5] * 2})
    studies = [
        grown(chain),
        grown(fan, growth__categories="multiway", growth__level_penalty=False),
        grown(mixed_table(1, classes=2), growth__max_leaf_nodes=20),
    ]
    for study, width in product(studies, (358, 950)):
        data = scene(Cards(study.model()))
        view = show(data, width)
        written = view.locator(".node").evaluate_all(WORDS)
        for card in data["cards"][1:]:
            lines = written[card["id"]]
            assert (card["name"] + card["edge"]).replace(" ", "") in "".join(lines).replace(" ", "")
            assert set(re.findall(r"\d+", card["edge"])) <= set(re.findall(r"\d+", " ".join(lines)))
        boxes = view.locator(".node .words").evaluate_all(BOXES)
        sight = view.locator(".viewport").bounding_box()
        assert all(within(box, sight) for box in boxes)
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))
        assert view.evaluate(SMALLEST_TYPE) >= 11.99


def test_the_riskiest_leaf_leads_and_the_tree_holds_still_when_text_above_it_wraps(show):
    frame = pd.DataFrame({"age": range(80), "y": np.repeat([3, 1, 4, 0, 9, 2, 6, 5], 10) + 0.5})
    view = show(scene(Cards(grown(frame, preparation__task="regression").model())), 950)
    expect(view.locator(".told")).to_contain_text("Highest mean: age is 40 to 49")
    before = view.locator(".canvas").inner_html()
    view.page.evaluate("document.body.style.paddingTop = '260px'; view.show(view.drawing)")
    assert view.locator(".canvas").inner_html() == before


def test_a_rule_is_merged_and_the_view_goes_full_screen(show):
    frame = pd.DataFrame({"age": range(30), "y": np.repeat([*"abc"], [14, 10, 6])})
    view = show(scene(Cards(grown(frame).model())), 680)
    view.locator("[data-id='r.1.0']").click()
    expect(view.locator(".rule")).to_have_text("age is 14 to 23")
    view.get_by_role("combobox", name="What nodes show").select_option("Impurity")
    expect(view.locator("[data-id='r.1'] text", has_text="0.469")).to_be_visible()
    view.get_by_role("button", name="Full screen").click()
    view.page.wait_for_function("document.querySelector('.tree-view').clientWidth === innerWidth")


def test_a_search_reaches_every_split_on_a_column(show):
    model = grown(mixed_table(0, rows=500, classes=2)).model()
    view = show(whole_scene(Cards(model)), 950)
    asking = np.flatnonzero(~model.tree.is_leaf & (model.tree.splits.column == 3))
    assert len(asking) > 20
    view.get_by_role("combobox", name="Find a column").select_option("moment")
    step = "() => (view.showFound(view.foundAt + 1), view.selected)"
    reached = {path_of(view.page.evaluate(step)) for _ in asking}
    assert reached == set(map(model.tree.path, asking))
    view.get_by_role("button", name="Previous match").click()
    expect(view.get_by_role("status")).to_have_text(f"{len(asking)} of {len(asking)}")
    expect(view.locator(".caption")).to_contain_text("Asks: moment")
    assert overlap(*(view.locator(one).bounding_box() for one in (".current", ".viewport")))
    assert view.get_by_role("treeitem").count() < len(model.tree) / 2


def test_fragments_share_a_page_and_need_no_network(new_page):
    page, problems = new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    awkward = grown(pd.DataFrame({"x": range(7), "y": AWKWARD})).model()
    small = to_fragment(Cards(grown(pd.DataFrame({"x": range(4), "y": [*"aabb"]})).model()))
    page.set_content(f"<!doctype html>{to_fragment(Cards(awkward))}{small}{small}")
    first, second, third = page.locator(".tree-view").all()
    assert [view.get_by_role("treeitem").count() for view in (first, second, third)] == [13, 3, 3]
    assert set(AWKWARD) <= set(first.locator(".legend text").all_text_contents())
    second.locator("[data-id='r.0']").click()
    expect(second.locator("[aria-selected=true]")).to_have_count(1)
    expect(third.locator("[aria-selected=true]")).to_have_count(0)
    assert not problems


def test_a_large_tree_is_walked_selected_and_kept_across_pages(visit):
    page = visit(DEEP_TREE, reduced_motion="reduce")
    view = page.locator(".tree-view").first
    nodes, viewport = view.get_by_role("treeitem"), view.locator(".viewport")
    assert 25 <= nodes.count() <= 65

    # Expanding goes past the nodes that were sent at first.
    for _ in range(4):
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
    expect(view.get_by_role("img", name=re.compile(", by "))).to_be_visible()
    assert overlap(chosen.bounding_box(), viewport.bounding_box())
    page.keyboard.press("Space")
    expect(chosen).to_have_attribute("aria-expanded", "false")

    page.get_by_role("link", name="Predict").first.click()
    settle(page)
    expect(page.locator("[data-id='r.1.0']").first).to_have_attribute("aria-selected", "true")
