from contextlib import suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from benchmarks.browser import TREELENS, serving, settle

HEADERLESS = "".join(f"{n % 7}.5,{n % 5}.5,{n % 3}.5,{n % 4}\n" for n in range(60))
NAMES = "width, depth, noise, grade"


def test_a_headerless_upload_is_named_and_trimmed_in_the_editor(visit):
    page = visit("/data", height=1400)
    file = {"name": "parts.data", "mimeType": "text/plain", "buffer": HEADERLESS.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("has 60 rows")).to_be_visible()
    page.get_by_role("tab", name="Columns").click()
    page.get_by_role("textbox", name="4 names").fill(NAMES)
    page.get_by_role("button", name="Use these names").click()
    expect(page.get_by_text("predicts grade")).to_be_visible()

    def open_cell(x, row):
        """The grid is a canvas, which gives no sign of being ready for a click."""
        for _ in range(3):
            press_enter_on(x, row)
            with suppress(PlaywrightTimeout):
                page.locator("#portal .gdg-clip-region").wait_for(state="attached", timeout=3_000)
                return

    def press_enter_on(x, row):
        settle(page)
        grid = page.get_by_test_id("stDataFrame")
        for at in (
            {"x": 700, "y": 53},
            {"x": x, "y": 53 + 35 * row},
        ):  # A selected cell would open.
            grid.click(position=at, delay=80)
            page.wait_for_timeout(200)
        page.keyboard.press("Enter")

    for row, role, outcome in (
        (2, "unused", "from 2 columns"),
        (3, "unused", "grade is the target"),
        (2, "predictor", "from 3 columns"),
    ):
        open_cell(230, row)
        page.get_by_role("option", name=role).click()
        expect(page.get_by_text(outcome)).to_be_visible()

    open_cell(80, 3)
    page.locator(".gdg-input").fill("<b>mark</b>")
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    expect(page.get_by_text("predicts <b>mark</b>")).to_be_visible()


def test_a_refusal_far_down_a_phones_page_is_in_sight_until_the_next_step(visit):
    page = visit("/data?example=heart", width=390, height=700)
    page.get_by_role("tab", name="Columns").click()
    page.get_by_text("Paste column names").click()
    page.get_by_role("textbox", name="14 names").fill("a,b")
    page.get_by_role("button", name="Use these names").click()
    refusal = page.get_by_text("That is not 14 names but 2")
    expect(refusal).to_be_visible()
    page.get_by_text("Open a saved project").first.scroll_into_view_if_needed()
    expect(page.get_by_role("heading", name="Data")).not_to_be_in_viewport()
    expect(refusal).to_be_in_viewport(ratio=1)
    page.get_by_role("tab", name="Table").dispatch_event("click")
    expect(refusal).to_be_hidden()


def test_a_double_click_applies_one_remedy(visit):
    page = visit("/inspect?example=heart")
    box = page.get_by_role("button", name="Fill them in").bounding_box()
    page.wait_for_timeout(700)
    # The second click is made at the worst moment: just as other buttons have taken the place.
    page.evaluate(
        """() => { window.reached = new Promise(done => new MutationObserver(() => {
            const next = [...document.querySelectorAll('[class*=st-key-remedy] button')];
            if (next.some(button => button.innerText === 'Keep them missing'))
                done(next.filter(button => {
                    const {x, y} = button.getBoundingClientRect();
                    return button.contains(document.elementFromPoint(x + 10, y + 10));
                }).length);
        }).observe(document.body, {childList: true, subtree: true})) }"""
    )
    page.mouse.dblclick(box["x"] + 10, box["y"] + 10, delay=40)
    assert page.evaluate("window.reached") == 0
    expect(page.get_by_text("Done: Fill them in")).to_be_visible()
    page.get_by_test_id("stMain").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("They are kept")).to_be_visible()


def test_a_public_server_says_why_it_turns_a_large_file_away(new_page, tmp_path):
    (file := tmp_path / "large.csv").write_bytes(b"1,2\n" * 6_300_000)
    with serving(*TREELENS, env={"TREELENS_PUBLIC": "1"}) as server:
        page = new_page()
        page.goto(server.url)
        sentences = page.get_by_text("That file was not loaded")  # For a table, and a project.
        expect(sentences).to_have_count(2, timeout=60_000)
        expect(sentences.first).to_be_hidden()
        page.locator("input[type=file]").first.set_input_files(file)
        expect(sentences.first).to_be_visible()
        expect(sentences.last).to_be_hidden()
