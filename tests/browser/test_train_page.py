from playwright.sync_api import expect

from benchmarks.browser import settle


def test_pruning_by_keyboard_then_reading_a_leafs_mistakes(visit):
    page = visit(
        "/train?example=heart&preparation.seed=0&growth.min_samples_leaf=5&alpha=0.9", height=1400
    )
    expect(page.get_by_text("With 1 leaf")).to_be_visible()
    page.get_by_role("slider").first.press("ArrowRight")
    expect(page.get_by_text("2 leaves · α").first).to_be_visible()
    settle(page)
    page.get_by_role("tab", name="Leaves").click()
    expect(page.get_by_text("The tree has 2 leaves")).to_be_visible()
    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 100, "y": 52})
    expect(page.get_by_text("test rows wrong")).to_be_visible()


def test_the_slider_stays_on_the_unpruned_tree_when_that_is_grown_again(visit):
    page = visit(
        "/train?example=heart&preparation.seed=0&growth.min_samples_leaf=5&alpha=0&growth.max_depth=1"
    )
    page.get_by_role("slider").nth(1).press("ArrowRight")
    expect(page.get_by_test_id("stSliderThumbValue").first).to_have_text("4 leaves · α 0")
