import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.browser import settle
from core.present.splits.arithmetic import Impurity
from core.present.splits.explanation import ranking_html
from core.study import splits
from tests.fitted_trees import grown


def test_what_is_typed_without_enter_is_used_and_can_be_undone_and_redone(visit):
    page = visit("/explore?example=heart")

    def click(role, name):
        page.get_by_role(role, name=name, exact=True).first.click()
        settle(page)

    click("tab", "Split")
    click("combobox", "Column")
    click("option", "age")
    threshold = page.get_by_role("textbox", name="Threshold")
    threshold.fill("44")
    click("tab", "Why")
    click("tab", "Split")
    expect(page.get_by_text("age is 45 or more")).to_be_visible()

    threshold.fill("61")
    click("button", "Use my split")
    expect(page.get_by_text("You split this node by hand, on “age up to 61”")).to_be_visible()
    assert "edits=" in page.url

    reason = page.get_by_role("textbox", name="Reason")
    reason.fill("Screening changes at 61")
    click("button", "Undo")
    expect(reason).to_have_value("")
    click("button", "Redo")
    expect(reason).to_have_value("Screening changes at 61")


MARKS = """() => {
    const shown = (kind) => [...document.querySelectorAll(`.marks .${kind}`)];
    const words = (mark) => getComputedStyle(mark, '::after').content.slice(1, -1);
    const plot = document.querySelector('.st-key-marked .nsewdrag').getBoundingClientRect();
    return {
        place: (shown('line')[0].getBoundingClientRect().left - plot.left) / plot.width,
        texts: [...shown('area'), ...shown('note')].map(words),
    };
}"""


def hold_slider(page, by):
    handle = page.get_by_test_id("stSliderThumbValue").first.locator("..")
    handle.hover()  # This waits until it has stopped moving.
    thumb = handle.bounding_box()
    x, y = thumb["x"] + thumb["width"] / 2, thumb["y"] + thumb["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + by, y, steps=5)


def test_the_line_the_regions_and_the_gain_follow_the_drag_before_it_ends(visit):
    page = visit("/explore?example=iris")
    page.get_by_role("tab", name="Split").click()
    settle(page)
    page.locator(".st-key-marked .nsewdrag").first.wait_for(state="attached")
    before = page.evaluate(MARKS)
    hold_slider(page, 150)
    held = page.evaluate(MARKS)
    expect(page.get_by_role("textbox", name="Threshold")).to_have_value("2.45")
    assert held["texts"] != before["texts"]

    threshold = float(page.get_by_role("slider").get_attribute("aria-valuetext"))
    axis = "document.querySelector('.st-key-marked .js-plotly-plot').layout.xaxis.range"
    low, high = page.evaluate(axis)
    assert low + held["place"] * (high - low) == pytest.approx(threshold, abs=0.03)
    page.mouse.up()
    expect(page.get_by_text(f"Your split gains {held['texts'][-1][5:]}")).to_be_visible()
    assert page.evaluate(MARKS) == held


def test_the_threshold_is_out_of_use_while_gaps_go_alone(visit):
    page = visit("/explore?example=penguins")
    page.get_by_role("tab", name="Split").click()
    page.get_by_role("radio", name="Against the rest").click()
    expect(page.get_by_role("slider")).to_be_disabled()
    expect(page.get_by_role("textbox", name="Threshold")).to_be_disabled()


def test_a_gain_of_billions_is_ranked_whole(new_page):
    study = grown(pd.DataFrame({"x": range(40), "y": range(0, 400_000, 10_000)}))
    here = splits.focus(study, (), "gini").here
    page = new_page(width=380)
    page.set_content(ranking_html(here, Impurity.at(here)))
    gain = page.get_by_role("cell", name="10,000,000,000")
    assert gain.evaluate("(cell) => cell.scrollWidth <= cell.clientWidth")


def test_the_line_on_the_pruning_curve_follows_the_drag(visit):
    page = visit("/train?example=heart")
    page.locator(".st-key-marked .nsewdrag").first.wait_for(state="attached")
    before = page.evaluate(MARKS)
    hold_slider(page, -80)
    held = page.evaluate(MARKS)
    assert held["place"] < before["place"]
    page.mouse.up()
    settle(page)
    assert page.evaluate(MARKS) == held


def test_the_second_half_of_a_double_click_does_not_unfreeze(visit):
    page = visit("/explore?example=heart")
    page.get_by_role("button", name="Freeze").click()
    reaches = """() => {
        const button = document.querySelector('.st-key-freezing-off button');
        return button && getComputedStyle(button).pointerEvents;
    }"""
    assert page.wait_for_function(reaches).json_value() == "none"
    page.get_by_role("button", name="Unfreeze").click()
    expect(page.get_by_role("button", name="Unfreeze")).to_have_count(0)
