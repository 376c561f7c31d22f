"""The number of tabs in the whole dashboard."""

import re
from pathlib import Path

import app
from core.study import link

MOST_TABS = 25


def test_there_are_few_tabs_and_none_is_nested(open_page):
    golf = link.from_params({"example": "golf"})
    pages = {name: open_page(name, golf) for name in app.PAGES}
    assert sum(len(page.tabs) for page in pages.values()) <= MOST_TABS
    # A row of tabs that lay within another, or showed only for some tables, would be one more call.
    calls = [
        line
        for path in Path(app.FOLDER).rglob("*.py")
        if path.name != "layout.py"
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search(r"\.(fragment_)?tabs\(", line)
    ]
    assert len(calls) == sum(bool(page.tabs) for page in pages.values())
    assert all(re.search(r"tabs\(SECTIONS,", line) for line in calls)
