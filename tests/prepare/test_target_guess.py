"""The guess at the column to predict. All tables here are simulated."""

import numpy as np
import pandas as pd
import pytest

from core.data.source import Source
from core.prepare.preparation import Preparation
from core.prepare.target import target_name
from core.reading.reader import read_table
from core.study.migrations import WORK_FORMAT, migrate

RANDOM = np.random.default_rng(0)
N = 600
CHANCE = RANDOM.uniform(size=N).round(3)
FLAG = np.where(RANDOM.uniform(size=N) < CHANCE, "yes", "no")
AMOUNT = RANDOM.normal(50, 10, N).round(1)
SHARE = RANDOM.uniform(0.1, 1, N).round(2)
LETTER = RANDOM.choice(list("abc"), N)


def guess(columns, **preparation):
    content = pd.DataFrame(columns).to_csv(index=False).encode()
    return target_name(read_table(Source.from_bytes("t.csv", content)), Preparation(**preparation))


@pytest.mark.parametrize(
    "last",
    [
        {"remark": [1, 2, 2, *[None] * (N - 3)]},
        {"label": [1, 2, 2, *[None] * (N - 3)]},
        {"survey_weight": AMOUNT},
        {"adjustment": SHARE**3 / np.mean(SHARE**3)},
        {"exposure": SHARE},
        {"split": RANDOM.choice(["train", "test"], N)},
        {"m1": CHANCE, "m2": 1 - CHANCE},
    ],
    ids=lambda last: next(iter(last)),
)
def test_a_last_column_with_another_job_is_passed_over(last):
    assert guess({"fee": AMOUNT, "left": FLAG} | last) == "left"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"fee": AMOUNT, "Attrition_Flag": FLAG, "usage": SHARE}, "Attrition_Flag"),
        ({"fee": AMOUNT, "prior_fraud": FLAG, "usage": SHARE}, "usage"),
        ({"age": AMOUNT, "opinion": LETTER, "fee": SHARE, "gender": FLAG}, "opinion"),
        ({"fee": AMOUNT, "default payment next month": FLAG}, "default payment next month"),
        ({"exposure": SHARE, "hits": RANDOM.poisson(SHARE), "zone": LETTER}, "hits"),
        ({"zone": LETTER, "bought": FLAG, "count": RANDOM.integers(1, 90, N)}, "bought"),
        ({"days": 900 - 900 * CHANCE, "status": FLAG, "stage": LETTER}, "status"),
        ({"warmth": AMOUNT, "count": RANDOM.integers(1, 90, N)}, "count"),
    ],
)
def test_names_and_behaviour_point_to_the_target(columns, expected):
    assert guess(columns) == expected


def test_older_work_keeps_the_guess_that_it_had():
    fields = {"format": WORK_FORMAT, "version": 2, "settings": {"preparation": {"target": None}}}
    migrate(fields)
    columns = {"fee": AMOUNT, "Attrition_Flag": FLAG, "usage": SHARE}
    assert guess(columns, **fields["settings"]["preparation"]) == "usage"
