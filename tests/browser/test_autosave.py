"""Work outlasts a killed server, downloads reach their owner alone, and nothing leaves the host."""

import json
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.browser import TREELENS, serving, settle

TABLE = "income,paid\n" + "".join(f"{n},{'yes' if n > 20 else 'no'}\n" for n in range(60))


def upload(page):
    file = {"name": "loans.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_test_id("stMain")).to_contain_text("has 60 rows", timeout=120_000)
    settle(page)


def go_to(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    settle(page)


def title(page):
    return page.get_by_label("Title", exact=True)


def test_work_is_back_after_a_kill_for_its_own_browser_alone(page, new_page, server):
    with serving(*TREELENS) as first:
        page.goto(first.url)
        upload(page)
        go_to(page, "Share")
        title(page).fill("Mine")
        with page.expect_download() as download:  # Without Enter.
            page.get_by_role("button", name="Save project").first.dblclick()
        assert json.loads(Path(download.value.path()).read_bytes())["settings"]["title"] == "Mine"
        address = page.url.removeprefix(first.url)
    page.goto(server + address)
    expect(title(page)).to_have_value("Mine", timeout=120_000)

    stranger = new_page()
    stranger.goto(server + address)
    expect(stranger.get_by_text("made in another browser")).to_be_visible()
    expect(stranger.get_by_text("loans.csv")).to_have_count(0)

    go_to(page, "Start")
    page.get_by_role("button", name="Forget").first.click()
    expect(page.get_by_text("loans.csv")).to_have_count(0)


def test_a_file_and_its_work_are_seen_with_the_token_alone(new_page, tmp_path):
    (path := tmp_path / "loans.csv").write_text(TABLE)
    page, other = new_page(), new_page()
    with serving(*TREELENS, str(path), env={"TREELENS_WORK": str(tmp_path / "work")}) as server:
        page.goto(server.as_owner("/share"))
        title(page).fill("Mine")
        title(page).press("Enter")
        settle(page)
        assert "token" not in page.url
        address = page.url.replace("127.0.0.1", "localhost")

        other.goto(address)
        expect(other.get_by_text("the address that it printed")).to_be_visible()
        expect(other.get_by_text("loans.csv")).to_have_count(0)
        other.goto(f"{address}&token={server.token}")
        expect(title(other)).to_have_value("Mine")

        other.goto(f"{server.url}/share?example=golf&token={server.token}")
        for name, heading in (("Start", "Treelens"), ("Guide", "Page of the manual")):
            go_to(other, name)
            other.reload()
            settle(other)
            expect(other.get_by_test_id("stMain")).to_contain_text(heading)
            assert "example=golf" in other.url
            assert "/data" not in other.url


def test_a_damaged_file_is_reported_until_it_is_deleted(new_page, tmp_path):
    page = new_page()
    with serving(*TREELENS, env={"TREELENS_WORK": str(tmp_path)}) as server:
        page.goto(server.url)
        upload(page)
        (path,) = tmp_path.glob("*/*.json")
        path.write_bytes(path.read_bytes()[:-40])
        page.goto(f"{server.url}/train")
        expect(page.get_by_text("1 piece of kept work could not")).to_be_visible()
        go_to(page, "Start")
        expect(page.get_by_text("It is damaged")).to_contain_text(path.name)
        page.get_by_role("button", name="Delete that file").click()
        expect(page.get_by_text("could not be opened")).to_have_count(0)
        assert not list(path.parent.iterdir())


def test_a_public_server_gets_the_settings_back_from_the_browser(new_page):
    page = new_page()
    with serving(*TREELENS, "--public") as first:
        page.goto(first.url)
        upload(page)
        go_to(page, "Share")
        with page.expect_response(lambda response: "delivery=" in response.url):
            title(page).fill("Mine")
            title(page).press("Enter")
        settle(page)
        page.reload()
        expect(title(page)).to_have_value("Mine")
        page.goto(f"{first.url}/share?work=000000000000")  # As after the visit has ended.
        expect(page.get_by_text("Upload the same file again")).to_be_visible()
        upload(page)
        go_to(page, "Share")
        expect(title(page)).to_have_value("Mine")


def test_a_download_is_refused_to_another_browser(visit):
    page, stranger, statuses = visit("/share?example=golf"), visit("/guide"), []

    def let_the_stranger_try_first(route):
        statuses.append(stranger.request.get(route.request.url).status)
        route.continue_()

    page.route("**/*delivery=*", let_the_stranger_try_first)
    place = page.locator("h1").first.bounding_box()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save project").first.click()
    assert (statuses, download.value.failure()) == ([404], None)
    assert page.request.get(download.value.url).status == 404
    settle(page)
    assert page.locator("h1").first.bounding_box() == place


def test_no_page_makes_an_outside_request(new_page, server):
    page, addresses = new_page(), []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(server)
    settle(page)
    links = page.get_by_test_id("stSidebarNav").get_by_role("link")
    for number in range(links.count()):
        links.nth(number).click()
        settle(page)
        expect(page.get_by_text("could not draw")).to_have_count(0)
    assert len(addresses) > 20
    assert not [url for url in addresses if not url.startswith((server, "data:", "blob:"))]
