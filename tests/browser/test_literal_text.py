"""Streamlit rewrites some text after reading it as Markdown, which only a browser shows."""

import sys

from benchmarks.browser import serving, settle

PLAIN = ["<=50K", ">=50K", "“<=50K”", "a->b", "x<-1", "--no-group", "a--b", "a~=b", "<5", "10:30"]
REWRITTEN = ["<=", "a >= b", "->", "<-", "<->", "--", "~=", "10:30<=", "->:30", ":smile:", "a@b.co"]


def test_text_is_shown_as_typed_and_in_code_type_only_where_it_must_be(new_page, tmp_path):
    script = tmp_path / "words.py"
    script.write_text(
        f"from pages.widgets import text\nfor one in {PLAIN + REWRITTEN!r}: text.say(one)", "utf-8"
    )
    page, flags = new_page(), ("--server.port={port}", "--server.headless=true")
    with serving(sys.executable, "-m", "streamlit", "run", str(script), *flags) as server:
        page.goto(server.url)
        settle(page)
        shown = page.get_by_test_id("stMarkdown")
        assert shown.all_inner_texts() == PLAIN + REWRITTEN
        assert shown.filter(has_not=page.locator("code")).all_inner_texts() == PLAIN
