import csv

from playwright.sync_api import expect

from benchmarks.browser import settle
from core.study import link, segments

MANY_LEAVES = "/train?example=heart&growth.min_samples_leaf=1&leaves=1"


def hold(page, name, steps):
    """How far the slider moves while its key repeats, at about the pace of a rerun."""
    slider = page.get_by_role("slider", name=name)
    slider.focus()
    start = int(slider.input_value())
    for _ in range(steps):
        page.keyboard.down("ArrowRight")
        page.wait_for_timeout(60)
    page.keyboard.up("ArrowRight")
    settle(page)
    return int(slider.input_value()) - start


def test_a_held_key_takes_every_step_and_the_tree_is_in_sight_with_its_curve(visit):
    page = visit(MANY_LEAVES, width=1280, height=800)
    assert hold(page, "Size after pruning", 10) == 10
    tenth = link.from_params({"growth.min_samples_leaf": "1"}).fit().path.leaves[::-1][10]
    expect(page.get_by_test_id("stAlert").first).to_contain_text(f"{tenth} leaves")
    tree, curve = (page.locator(f".st-key-train-{key}").bounding_box() for key in ("tree", "curve"))
    assert curve["y"] + curve["height"] <= tree["y"] < 380
    assert tree["width"] > 950

    page.get_by_role("link", name="Segments").click()
    page.get_by_role("tab", name="Act").click()
    settle(page)
    assert hold(page, "Cut-off", 25) == 25
    expect(page.get_by_text("is at least 75%")).to_be_visible()


def test_a_name_typed_without_enter_is_in_the_segments_download(visit):
    page = visit("/segments?example=heart")
    page.get_by_role("textbox", name="Its name").fill("At risk")
    with page.expect_download() as download:
        page.get_by_role("button", name="All its rows").click()
    with open(download.value.path(), encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    found = segments.table(link.from_params({}))
    first = found.ranked()[0]
    assert len(rows) == found.rows[first] + found.test_rows[first]
    assert {row["segment_name"] for row in rows} == {"At risk"}
    expect(page.get_by_role("row").nth(1)).to_contain_text("At risk:")
