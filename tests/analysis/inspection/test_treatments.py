import numpy as np
import pandas as pd
import pytest

from core.analysis.inspection.treatments import try_treatments
from core.data.source import Source
from core.settings import Settings
from core.study.study import Study

# A gap means “refer”. The median, 2, is also the commonest value of the rows to accept.
LOANS = pd.DataFrame(
    {
        "income": [1, 2, 2, 2, 2, 2, 3, np.nan, np.nan, np.nan] * 20,
        "y": (["accept"] * 7 + ["refer"] * 3) * 20,
    }
)


def tried(frame, **preparation):
    settings = Settings().set({f"preparation.{k}": v for k, v in preparation.items()})
    workspace = Study(Source.from_bytes("t.csv", frame.to_csv(index=False).encode()), settings)
    return try_treatments(workspace.table(), workspace.prepared(), settings)


def test_hiding_or_dropping_telling_gaps_costs_their_rows():
    frame = pd.concat([LOANS, pd.DataFrame({"income": [9] * 50, "y": "refer"})])
    found = tried(frame, test_size=0)
    assert (found.figure, found.rows, found.sampled) == ("accuracy", 250, False)
    assert found.scores == pytest.approx({"keep": 1, "drop": 190 / 250, "impute": 190 / 250})


def test_test_rows_take_no_part_and_a_way_that_leaves_one_class_has_no_score():
    found = tried(LOANS)
    assert found.rows == 140
    assert list(found.scores) == ["keep", "impute"]


def test_without_gaps_there_is_nothing_to_try():
    assert tried(LOANS.fillna(7)) is None
