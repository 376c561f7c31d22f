"""The Segments page in a real browser."""

import re

from playwright.sync_api import expect


def test_a_name_typed_just_before_saving_is_in_the_project(visit):
    page = visit("/segments?example=heart")
    page.get_by_role("textbox", name="Its name").fill("At risk")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save project").click(delay=100)
    assert "At risk" in download.value.path().read_text()


SEND_TWO_AT_ONCE = """() => {
    const send = WebSocket.prototype.send, held = [];
    WebSocket.prototype.send = function (message) {
        if (held.push(message.slice()) < 2) return;
        WebSocket.prototype.send = send;
        for (const one of held) this.send(one);
    };
}"""


def test_a_name_is_kept_when_it_arrives_together_with_a_change_of_page(visit):
    page = visit("/segments?example=heart")
    page.evaluate(SEND_TWO_AT_ONCE)
    page.get_by_role("textbox", name="Its name").fill("At risk")
    page.get_by_role("link", name="Data").first.click(delay=300)
    page.get_by_role("heading", name="Data", exact=True).wait_for()
    expect(page).to_have_url(re.compile("risk"))
