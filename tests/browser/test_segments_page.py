"""The Segments page in a real browser."""


def test_a_name_typed_just_before_saving_is_in_the_project(visit):
    page = visit("/segments?example=heart")
    page.get_by_role("textbox", name="Its name").fill("At risk")
    with page.expect_download(timeout=20_000) as download:
        page.get_by_role("button", name="Save project").click(delay=100)
    assert "At risk" in download.value.path().read_text()
