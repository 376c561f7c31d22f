from playwright.sync_api import expect

from benchmarks.browser import settle

expect.set_options(timeout=30_000)

HEADERLESS = "".join(f"{n % 7}.5,{n % 5}.5,{n % 3}.5,{n % 4}\n" for n in range(60))
NAMES = "width, depth, noise, grade"


def test_a_headerless_upload_is_named_and_trimmed_in_the_editor(visit):
    page = visit("/", height=1400)
    file = {"name": "parts.data", "mimeType": "text/plain", "buffer": HEADERLESS.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("has 60 rows")).to_be_visible()
    page.get_by_role("tab", name="Columns").click()
    page.get_by_role("textbox", name="4 names").fill(NAMES)
    page.get_by_role("button", name="Use these names").click()
    expect(page.get_by_text("predicts grade")).to_be_visible()

    def tick(row):
        settle(page)
        page.get_by_test_id("stDataFrame").click(position={"x": 36, "y": 53 + 35 * row}, delay=100)
        settle(page)

    tick(2)
    expect(page.get_by_text("from 2 columns")).to_be_visible()
    tick(3)
    expect(page.get_by_text("grade is the target")).to_be_visible()
    tick(2)
    expect(page.get_by_text("from 3 columns")).to_be_visible()

    grid = page.get_by_test_id("stDataFrame").bounding_box()
    page.mouse.dblclick(grid["x"] + 120, grid["y"] + 53 + 35 * 3, delay=80)
    page.locator(".gdg-input").fill("<b>mark</b>")
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    expect(page.get_by_text("predicts <b>mark</b>")).to_be_visible()


def test_a_refusal_far_down_a_phones_page_is_in_sight_until_the_next_step(visit):
    page = visit("/?example=heart", width=390, height=700)
    page.get_by_role("tab", name="Columns").click()
    page.get_by_text("Paste column names").click()
    page.get_by_role("textbox", name="14 names").fill("a,b")
    page.get_by_role("button", name="Use these names").click()
    refusal = page.get_by_text("That is not 14 names but 2")
    expect(refusal).to_be_visible()
    page.get_by_text("Open a saved project").first.scroll_into_view_if_needed()
    expect(page.get_by_role("heading", name="Data")).not_to_be_in_viewport()
    expect(refusal).to_be_in_viewport(ratio=1)
    page.get_by_role("tab", name="Tree").dispatch_event("click")
    expect(refusal).to_be_hidden()
