from playwright.sync_api import expect

from benchmarks.browser import settle


def test_a_draft_outlasts_another_tab_and_using_it_redraws_the_whole_page(visit):
    page = visit("/explore?example=heart")

    def click(role, name):
        page.get_by_role(role, name=name, exact=True).click()
        settle(page)

    click("tab", "Try a split")
    click("combobox", "Column")
    click("option", "age")
    page.get_by_role("spinbutton", name="Threshold").fill("44")
    page.keyboard.press("Enter")
    expect(page.get_by_text("age > 44")).to_be_visible()
    click("tab", "Why")
    click("tab", "Try a split")
    expect(page.get_by_text("age > 44")).to_be_visible()

    click("button", "Use my split")
    expect(page.get_by_text("You split this node by hand, on “age ≤ 44”")).to_be_visible()
    assert "edits=" in page.url
