import pytest

from core.present.style import plain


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
