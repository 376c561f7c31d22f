import os

import pytest

from benchmarks.browser import TREELENS, chromium, chromium_path, serving, settle


@pytest.fixture(scope="session")
def browser():
    if chromium_path() is None:
        stop = pytest.fail if os.environ.get("TREELENS_REQUIRE_BROWSER") else pytest.skip
        stop("browser tests need chromium on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def server(browser):
    with serving(*TREELENS) as started:
        yield started.url


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser of its own: `new_page(width=390)`."""
    contexts = []

    def create(width=1366, height=900, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        contexts[-1].set_default_timeout(60_000)
        return contexts[-1].new_page()

    yield create
    for context in contexts:
        context.close()


@pytest.fixture
def visit(new_page, server):
    """`visit("/train?example=golf")` is a new visitor on that page, once it is drawn."""

    def go(address, **options):
        page = new_page(**options)
        page.goto(server + address)
        settle(page)
        return page

    return go
