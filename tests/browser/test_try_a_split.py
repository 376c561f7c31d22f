from playwright.sync_api import expect

from benchmarks.browser import settle


def test_what_is_typed_without_enter_is_used_and_outlasts_undo(visit):
    page = visit("/explore?example=heart")

    def click(role, name):
        page.get_by_role(role, name=name, exact=True).first.click()
        settle(page)

    click("tab", "Try a split")
    click("combobox", "Column")
    click("option", "age")
    threshold = page.get_by_role("textbox", name="Threshold")
    threshold.fill("44")
    click("tab", "Why")
    click("tab", "Try a split")
    expect(page.get_by_text("age is 45 or more")).to_be_visible()

    threshold.fill("61")
    click("button", "Use my split")
    expect(page.get_by_text("You split this node by hand, on “age up to 61”")).to_be_visible()
    assert "edits=" in page.url

    reason = page.get_by_role("textbox", name="Reason")
    reason.fill("Screening changes at 61")
    click("button", "Undo")
    expect(reason).to_have_count(0)
    click("button", "Redo")
    expect(reason).to_have_value("Screening changes at 61")
