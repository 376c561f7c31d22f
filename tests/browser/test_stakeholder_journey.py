"""An analyst hands a tree over, and someone who has only the report reads it on a phone."""

import csv
import io
import json
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import settle

# Quinlan's tree: overcast days are played, and humid rainy ones are not.
DAYS = "note,Windy,Humidity,Outlook\n=1+1,False,High,Rainy\nsecond,True,High,Overcast\n"


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return Path(started.value.path()).read_text(encoding="utf-8")


def test_a_tree_is_handed_over_and_read_on_a_phone(visit, new_page, tmp_path):
    page = visit("/predict?example=golf")
    page.get_by_role("tab", name="Score a file").click()
    upload = {"name": "days.csv", "mimeType": "text/csv", "buffer": DAYS.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_text("Predicted 2 rows")).to_be_visible(timeout=60_000)
    settle(page)
    scored = csv.DictReader(io.StringIO(download(page, "Download with").lstrip("\ufeff")))
    assert [(day["note"], day["prediction"]) for day in scored] == [
        ("'=1+1", "No"),
        ("second", "Yes"),
    ]

    # Each download is clicked straight after typing, before the field has been sent.
    page.get_by_role("link", name="Share").click()
    expect(page.get_by_text("hides the training figures of 5")).to_be_visible(timeout=60_000)
    settle(page)
    page.get_by_label("Notes", exact=True).fill("Ask the club first.")
    assert json.loads(download(page, "Save project"))["settings"]["notes"] == "Ask the club first."
    settle(page)
    page.get_by_label("Title", exact=True).fill("When do we play?")
    guarded = download(page, "Download the report")
    assert "<h1>When do we play?</h1>" in guarded
    assert "In training: withheld" in guarded
    settle(page)
    page.get_by_label("Smallest group shown", exact=True).fill("1")
    report = tmp_path / "report.html"
    report.write_text(download(page, "Download the report"), encoding="utf-8")

    page.get_by_role("tab", name="For machines").click()
    expect(page.get_by_text("14 of 14 match").first).to_be_visible(timeout=60_000)
    colleague = visit("/share?" + page.url.partition("?")[2])
    expect(colleague.get_by_label("Title", exact=True)).to_have_value("When do we play?")

    phone = new_page(width=390, height=700, offline=True)
    phone.goto(report.as_uri())
    expect(phone.locator("header")).to_contain_text("Ask the club first.")
    expect(phone.locator("#segments")).to_contain_text("In training: 4 rows")
    expect(phone.locator("#answer")).to_have_text("Start with Outlook, the tree's first question.")
    phone.get_by_role("link", name="Try a case").click()
    phone.locator("select[name=Outlook]").select_option(label="Rainy")
    expect(phone.locator("#brief")).to_contain_text("so far")
    phone.locator("select[name=Humidity]").select_option(label="Normal")
    expect(phone.locator("#brief")).to_have_text("Play: Yes")
    expect(phone.locator("#brief")).to_be_in_viewport()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
