from itertools import combinations

from playwright.sync_api import expect

from benchmarks.browser import settle

DEEP_TREE = "/train?example=balance&alpha=0&growth.min_samples_leaf=1"
CAMERA = "(canvas) => canvas.style.transform"
PAGE_SCROLL = "document.querySelector('[data-testid=stMain]').scrollTop"


def overlap(one, other):
    return all(
        one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_a_large_tree_is_walked_selected_panned_and_kept_across_pages(visit):
    page = visit(DEEP_TREE, reduced_motion="reduce")
    view = page.locator(".tree-view").first
    nodes, canvas = view.get_by_role("treeitem"), view.locator(".canvas")
    boxes = [node.bounding_box() for node in nodes.all()]
    assert 5 <= len(boxes) <= 40
    assert min(box["width"] for box in boxes) > 80
    assert not any(overlap(*pair) for pair in combinations(boxes, 2))

    # Expanding goes past the nodes that were sent at first.
    for _ in range(5):
        view.get_by_role("button", name="Expand").click()
        settle(page)
    assert nodes.count() > 100

    nodes.first.focus()
    for key in ("ArrowDown", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    settle(page)
    chosen = view.locator("[data-id='r.1.0']")
    expect(chosen).to_have_attribute("aria-selected", "true")
    expect(chosen).to_be_focused()
    assert overlap(chosen.bounding_box(), view.locator(".viewport").bounding_box())
    page.keyboard.press("Space")
    expect(chosen).to_have_attribute("aria-expanded", "false")

    # A drag that starts on a node pans without selecting it, and the plain wheel is the page's.
    view.locator("[data-id='r.1']").focus()
    view.locator("[data-id='r.1'] .head").hover()
    before = canvas.evaluate(CAMERA)
    page.mouse.down()
    page.mouse.move(700, 500, steps=3)
    page.mouse.up()
    panned = canvas.evaluate(CAMERA)
    assert panned != before
    view.locator(".viewport").hover()
    scrolled = page.evaluate(PAGE_SCROLL)
    page.mouse.wheel(0, 120)
    page.wait_for_function(f"{PAGE_SCROLL} > {scrolled}")
    assert canvas.evaluate(CAMERA) == panned

    page.get_by_role("link", name="Predict").first.click()
    settle(page)
    expect(page.locator("[data-id='r.1.0']").first).to_have_attribute("aria-selected", "true")
