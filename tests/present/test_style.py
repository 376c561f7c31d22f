import re

import pytest

from core.present.segment_table import segment_html
from core.present.style import plain
from core.study import link, segments


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("abcdefgh", "abcdefgh"),
        ("abcdefghi", "abcdefg…"),
        ("ABCDEFGH", "ABCDE…"),
        ("東京都千代田区", "東京都…"),
        ("<b>5%", "&lt;b&gt;5&#37;"),
    ],
)
def test_a_label_is_cut_by_the_room_that_it_takes(text, shown):
    assert plain(text, 8) == shown


@pytest.mark.parametrize(("example", "colour"), [("golf", "230,159,0"), ("heart", "0,114,178")])
def test_a_segments_bar_has_the_colour_of_the_positive_class(example, colour):
    found = segments.table(link.from_params({"example": example}))
    bars = re.findall(r"to right, rgba\((\d+,\d+,\d+)", segment_html(found, found.ranked()))
    assert set(bars) == {colour}
