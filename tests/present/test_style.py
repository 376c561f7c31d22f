import re

import pytest

from core.present.segment_table import segment_html
from core.present.style import class_colour, plain
from core.study import link, segments


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("abcdefgh", "abcdefgh"),
        ("abcdefghi", "abcdefg…"),
        ("please say how you would rate our shop", "pl… shop"),
        ("ABCDEFGH", "ABCDE…"),
        ("東京都千代田区", "東京都…"),
        ("<b>5%", "&lt;b&gt;5&#37;"),
    ],
)
def test_a_label_is_cut_by_the_room_that_it_takes(text, shown):
    assert plain(text, 8) == shown


@pytest.mark.parametrize("example", ["golf", "heart"], ids=["second class", "first class"])
def test_the_positive_class_and_its_segments_bars_are_orange(example):
    found = segments.table(link.from_params({"example": example}))
    target = found.model.schema.target
    assert class_colour(target, target.positive) == "#E69F00"
    bars = re.findall(r"to right, rgba\((\d+,\d+,\d+)", segment_html(found, found.ranked()))
    assert set(bars) == {"230,159,0"}
