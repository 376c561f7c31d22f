import pytest

from core.present.bars import named_axis
from core.present.names import abridged
from core.present.style import figure

NAMES = [
    "Do you consider yourself to be a fan of the Star Trek franchise, or of its later series?",
    "average_monthly_balance_of_the_current_account_over_the_last_twelve_months",
    "NumberOfTime30To59DaysPastDueNotWorseInTheLastTwoYears",
    "客户在过去十二个月内的平均每月活期账户余额是多少" * 2,
]


@pytest.mark.parametrize("name", NAMES)
def test_a_long_name_wraps_and_loses_no_letter(name):
    layout = figure([], x=name, y=name).layout
    for shown in (
        layout.xaxis.title.text,
        layout.yaxis.title.text,
        *named_axis([name])["ticktext"],
    ):
        assert shown.replace("<br>", "").replace(" ", "") == name.replace(" ", "")
        assert 1 <= shown.count("<br>") <= 2


def test_a_sentence_shows_the_part_in_which_names_differ():
    names = [f"Please rate each of these films from one to six: {film}" for film in ("I", "I, cut")]
    said = abridged(f"{names[1]} beats {names[0]}.", [*names, "beats"])
    assert said == "Please rate each… I, cut beats Please rate each… I."
