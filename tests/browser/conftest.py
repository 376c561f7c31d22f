import os

import pytest
from playwright.sync_api import expect

from benchmarks.browser import TREELENS, chromium, chromium_path, serving, settle

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    if chromium_path() is None:
        stop = pytest.fail if os.environ.get("TREELENS_REQUIRE_BROWSER") else pytest.skip
        stop("browser tests need chromium on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def server(browser):
    with serving(*TREELENS) as started:
        yield started.url


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser of its own: `new_page(width=390)`."""
    contexts = []

    def create(width=1366, height=900, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        contexts[-1].set_default_timeout(PATIENCE)
        return contexts[-1].new_page()

    yield create
    for context in contexts:
        context.close()


@pytest.fixture(scope="package")
def shared_tab(browser):
    """A new tab spends seconds on compiling Streamlit's scripts, which this one keeps."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


@pytest.fixture
def page(shared_tab, server):
    """A tab in which the server meets a new visitor. Listeners belong on a `new_page`."""
    shared_tab.set_viewport_size({"width": 1366, "height": 900})
    yield shared_tab
    shared_tab.mouse.up()
    shared_tab.mouse.move(0, 0)
    shared_tab.unroute_all()
    shared_tab.emulate_media(reduced_motion="null")
    shared_tab.goto(f"{server}/_stcore/health")
    shared_tab.evaluate("localStorage.clear(); sessionStorage.clear()")
    shared_tab.context.clear_cookies()


@pytest.fixture
def visit(page, new_page, server):
    """`visit("/train?example=golf")` is a new visitor on that page, once it is drawn."""
    unused = [page]

    def go(address, width=1366, height=900, reduced_motion=None):
        tab = unused.pop() if unused else new_page()
        tab.set_viewport_size({"width": width, "height": height})
        tab.emulate_media(reduced_motion=reduced_motion)
        tab.goto(server + address)
        settle(tab)
        return tab

    return go
