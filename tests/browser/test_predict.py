import json
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import settle

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"


def test_work_is_saved_before_a_project_replaces_it(visit):
    page = visit("/?example=golf&title=Mine")
    page.get_by_text("Open a saved project").first.click()
    uploader = page.get_by_test_id("stFileUploader").filter(has_text="Open a saved project")
    uploader.locator("input").set_input_files(PROJECT)

    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("work that you have not saved", timeout=60_000)
    settle(page)
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Save project").last.click()
    assert json.loads(Path(download.value.path()).read_bytes())["settings"]["title"] == "Mine"
    expect(dialog).to_contain_text("Saved.", timeout=60_000)
    dialog.get_by_role("button", name="Open the project").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("without its rows", timeout=60_000)

    page.get_by_role("link", name="Predict").click()
    settle(page)
    page.get_by_label("income", exact=True).fill("20")
    page.keyboard.press("Enter")
    expect(page.get_by_text("income is 20, which is at most 45")).to_be_visible(timeout=60_000)
    assert "example" not in page.url
