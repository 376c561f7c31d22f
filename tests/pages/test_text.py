from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pages.widgets.text import literal

PIECES = [*"\\`*_[]()<>&#~$|!+-=:;.\"'{}/%@^ a1é", "amp;", "&lt;", "1.", "__", "  ", "\n", "<b>"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_text_is_shown_as_it_is_written(text):
    page = MarkdownIt().enable(["strikethrough", "table"]).render(literal(text))
    inner = page.removeprefix("<p>").removesuffix("</p>\n")
    inner = inner.replace("<code>", "").replace("</code>", "")
    assert "<" not in inner
    assert unescape(inner) == " ".join(text.split())


@pytest.mark.parametrize(
    "name", ["chest_pain", "Sepal.Length", "Cost (€), 2024-25", "R & D, in %", "<=50K", "age < 5"]
)
def test_a_screen_reader_hears_an_ordinary_name_without_backslashes(name):
    assert literal(name) == name
