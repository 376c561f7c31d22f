import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.data.duplicates import find_copies, first_equal
from core.data.examples import EXAMPLES
from core.data.source import Source
from core.prepare.preparation import Preparation
from core.prepare.prepare import prepare
from core.reading.reader import read_table


@pytest.fixture(scope="module")
def heart():
    return read_table(EXAMPLES["heart"].source()).frame


def copies(frame, find=find_copies):
    return find([frame[name] for name in frame], np.arange(len(frame)))


def prepared(frame, **choices):
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    return prepare(read_table(source), Preparation(**choices))


@given(st.integers(1, 15), st.integers(4, 60), st.integers(0, 99))
def test_repeats_are_counted_as_pandas_counts_them(columns, rows, seed):
    values = np.random.default_rng(seed).choice([0, 1, np.nan], (rows, columns), p=[0.8, 0.1, 0.1])
    frame = pd.DataFrame(values)
    assert (copies(frame, first_equal) != frame.index).tolist() == frame.duplicated().tolist()


@pytest.mark.parametrize("fresh_id", [None, "patient_id", "stamp"])
def test_a_table_copied_ten_times_gets_the_split_that_it_had(heart, fresh_id):
    copied = pd.concat([heart] * 10, ignore_index=True)
    if fresh_id:
        copied.insert(0, fresh_id, copied.index * 7 + 100)
    result = prepared(copied)
    assert result.grouping.copies == (0 if fresh_id == "stamp" else 9 * 303)
    assert sorted(result.test.row_ids % 303) == sorted([*prepared(heart).test.row_ids] * 10)
    assert (result.train.groups == result.train.row_ids % 303).all()


def test_copies_are_still_found_with_few_columns_in_use(heart):
    copied = pd.concat([heart] * 3)
    assert (
        prepared(copied, used=dict.fromkeys(heart.columns[2:-1], False)).grouping.copies == 2 * 303
    )


def test_grouping_can_be_switched_off(heart):
    result = prepared(pd.concat([heart] * 10), group_copies=False)
    assert result.train.groups is None
    assert set(result.test.row_ids % 303) <= set(result.train.row_ids % 303)
    assert any("flatters" in note for note in result.warnings)


def test_oversampled_rows_are_copies(heart):
    extra = heart.sample(60, replace=True, random_state=0)
    groups = copies(pd.concat([heart, extra]))
    assert groups.tolist() == [*range(303), *extra.index]


def test_one_repeat_among_many_measurements_is_a_copy():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 10)))
    assert copies(frame.iloc[[*range(100), 7]])[-1] == 7


@pytest.mark.parametrize(
    ("rows", "columns", "levels"), [(500, 3, 5), (3_000, 8, 3), (20_000, 22, 2)]
)
@pytest.mark.parametrize("dependent", [False, True])
def test_a_coarse_survey_repeats_by_nature(rows, columns, levels, dependent):
    random = np.random.default_rng(0)
    answers = random.integers(levels, size=(rows, columns))
    if dependent:
        answers = np.where(random.random(answers.shape) < 0.7, answers[:, :1], answers)
    assert pd.DataFrame(answers).duplicated().sum() > 10
    assert copies(pd.DataFrame(answers)) is None


@pytest.mark.parametrize("extra", [0, 1, 60, 100])
def test_equal_rows_are_copies_only_with_the_same_identifier(extra):
    random = np.random.default_rng(0)
    coarse = pd.DataFrame(random.integers(3, size=(500, 3)), columns=["a", "b", "y"])
    coarse.insert(0, "PassengerId", coarse.index + 1)
    assert prepared(pd.concat([coarse, coarse[:extra]])).grouping.copies == extra
