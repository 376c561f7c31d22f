import math
import random

import pytest

from core import wording as w


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (w.count(1, "leaf"), "1 leaf"),
        (w.count(1200, "pure leaf"), "1,200 pure leaves"),
        (w.count(2, "category"), "2 categories"),
        (w.count(2, "day"), "2 days"),
        (w.count(0, "class"), "0 classes"),
        (w.rounded(6.1e9), "6,100,000,000"),
        (w.rounded(7.81e-18), "0"),
        (w.rounded(7.81e-18, beside=1e-17), "7.81 × 10⁻¹⁸"),
        (w.rounded(0.00001234567), "0.00001235"),
        (w.rounded(999.99), "1,000"),
        (w.rounded(-12.345678), "-12.35"),
        (w.rounded(2e20), "2 × 10²⁰"),
        (w.rounded(math.nan), "–"),
        (w.compact(6.1234e9), "6.12 billion"),
        (w.compact(999_999_999), "1 billion"),
        (w.compact(12_345.6), "12,346"),
        (w.fixed(-0.0001), "0.000"),
        (w.fixed(None), "–"),
        (w.exact(1.5e-7), "0.00000015"),
        (w.exact(1e16), "10000000000000000"),
        (w.exact(-0.0), "0"),
        (w.percent(0.5), "50%"),
        (w.percent(0.425), "42.5%"),
        (w.percent(0.00172), "0.17%"),
        (w.percent(0.99996), "99.996%"),
        (w.percent(0.5, 1), "50.0%"),
        (w.percent(0.426, 0), "43%"),
        (w.percent(0.004, 0), "0.4%"),
        (w.percent(0.999, 0), "99.9%"),
        (w.percent(-0.25), "-25%"),
        (w.percent(1.5), "150%"),
        (w.signed(w.percent(0.02)), "+2%"),
        (w.signed(w.fixed(0.0)), "0.000"),
        (w.points(-0.025), "2.5 points"),
        (w.points(0.0004, unit=False), "0.04"),
        (w.ratio(2.54), "2.5"),
        (w.ratio(123.4), "123"),
        (w.seconds(0.0354), "35 ms"),
        (w.file_size(1_500_000), "1.5 MB"),
    ],
)
def test_formats(shown, expected):
    assert shown == expected


def test_any_number_is_shown_closely_and_without_an_exponent():
    draw = random.Random(0)
    for _ in range(2_000):
        value = draw.uniform(-10, 10) * 10.0 ** draw.randint(-6, 13)
        assert float(w.rounded(value).replace(",", "")) == pytest.approx(value, rel=5e-4)
        assert float(w.exact(value)) == value
        assert "e" not in w.rounded(value) + w.exact(value)
        share = draw.random() ** 4 * 0.999 + 1e-9
        for places in (None, 0, 1):
            for near_an_end in (share, 1 - share):
                assert 0 < float(w.percent(near_an_end, places)[:-1]) < 100
