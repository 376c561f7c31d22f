from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import settle

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"


def test_a_project_alone_answers_what_is_typed(visit):
    page = visit("/?example=golf")
    page.get_by_text("Open a saved project").first.click()
    uploader = page.get_by_test_id("stFileUploader").filter(has_text="Open a saved project")
    uploader.locator("input").set_input_files(PROJECT)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("without its rows", timeout=60_000)

    page.get_by_role("link", name="Predict").click()
    settle(page)
    page.get_by_label("income", exact=True).fill("20")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Here it is 20.")).to_be_visible(timeout=60_000)
    page.get_by_role("textbox", name="opened").fill("9999-12-31")
    page.get_by_role("heading", name="Why").click()
    expect(page.get_by_text("Here it is 9999-12-31.")).to_be_visible(timeout=60_000)
    assert "example" not in page.url
