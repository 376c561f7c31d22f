"""Identifiers, groups, copies and counts are known by their values. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest

from core.data.read_options import ReadOptions
from core.errors import UserError
from core.present.predict import about_row
from core.reading.reader import read_table
from tests.prepare.test_roles import pairs, plain, prepared, source


def subscribers(n_people=200, each=10, key="subscriber_no"):
    """Each is mostly late or mostly on time, and no column explains which."""
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            key: random.choice(10**7, n_people, replace=False),
            "age": random.integers(18, 80, n_people),
            "income": random.integers(20_000, 90_000, n_people),
            "region": random.choice([*"NESW"], n_people),
            "y": random.random(n_people) < 0.5,
        }
    )
    rows = pd.concat([people] * each, ignore_index=True)
    rows["y"] ^= random.random(len(rows)) < 0.15
    return rows.assign(amount=random.random(len(rows)))


@pytest.mark.parametrize(
    ("key", "dropped", "group"),
    [
        ("subscriber_no", [], "subscriber_no"),
        ("k", [], None),
        ("k", ["k"], None),
        ("k", ["age", "income", "region"], None),
    ],
)
def test_rows_stay_together_where_the_target_only_mostly_agrees(key, dropped, group):
    frame = subscribers(key=key)
    result = prepared(frame.drop(columns=dropped), target="y")
    assert result.grouping.column == group
    for train, held_out in pairs(result):
        assert not set(frame[key][train]) & set(frame[key][held_out])


def test_groups_are_found_where_the_start_of_a_long_table_repeats_none():
    assert prepared(subscribers(21_000, 3), target="y").grouping.column == "subscriber_no"


def test_measurements_that_repeat_together_and_predict_well_are_no_group():
    random = np.random.default_rng(0)
    score = random.random(300)[random.integers(300, size=1_500)]
    frame = plain(1_500, score=score, rest=1 - score, band=(score * 40).round())
    result = prepared(frame.assign(y=score > 0.6), target="y")
    assert result.train.groups is None
    assert result.grouping.evidence.repeating_columns is None


@pytest.mark.parametrize("n_shops", [12, 30])
def test_a_few_shops_that_differ_are_no_group(n_shops):
    shop = np.arange(2_000) % n_shops
    frame = plain(2_000, k=[f"s{number}" for number in shop])
    frame["y"] = frame.x < np.where(shop % 2, 0.15, 0.85)
    assert prepared(frame, target="y").train.groups is None


def test_a_row_number_does_not_make_copies_differ():
    originals = plain(300, z=np.random.default_rng(1).random(300))
    frame = pd.concat([originals, originals[:40]], ignore_index=True).reset_index(names="k")
    assert prepared(frame, target="y").grouping.copies == 40
    assert prepared(frame, target="y", groups_by_gain=False).grouping.copies == 0


@pytest.mark.parametrize(
    ("values", "is_identifier"),
    [
        (np.random.default_rng(0).choice(5_000, 300, replace=False), True),
        (np.random.default_rng(0).choice(5_000, 300, replace=False) * 25 + 8, True),
        (np.arange(300) + 7_001, True),
        (np.arange(30) + 1, True),
        (np.random.default_rng(0).choice(10**6, 300, replace=False), False),
        (np.random.default_rng(0).choice(5_000, 300), False),
        (np.arange(1900, 2020), False),
        (np.arange(300) * 5, False),
        (np.arange(300) + 0.5, False),
    ],
)
def test_whole_numbers_that_chance_would_have_repeated_are_an_identifier(values, is_identifier):
    file = source(plain(len(values), k=values))
    assert ("k" in read_table(file).unused) == is_identifier
    assert not read_table(file, ReadOptions(as_version_2=True)).unused


@pytest.fixture
def counts():
    cells = pd.MultiIndex.from_product([[*"pqrs"], [*"tuv"], ["no", "yes"]], names=[*"aby"])
    return cells.to_frame(index=False).assign(n=np.arange(24) + 5)


@pytest.mark.parametrize("used", [{}, {"b": False}])
def test_a_table_of_counts_is_split_as_its_cases_written_out(counts, used):
    result = prepared(counts, target="y", weight="n", used=used)
    cases = prepared(counts.loc[counts.index.repeat(counts.n), [*"aby"]], target="y", used=used)
    for ours, theirs in ((result.train, cases.train), (result.test, cases.test)):
        np.testing.assert_array_equal(ours.X, theirs.X)
        np.testing.assert_array_equal(ours.y, theirs.y)
        assert (ours.weights == 1).all()


def test_a_row_of_counts_is_not_called_a_test_row(counts):
    said = about_row(read_table(source(counts)), prepared(counts, target="y", weight="n"), 23)
    assert said.startswith("Row 24 is a count of cases")


def test_huge_counts_keep_their_totals_in_a_bounded_number_of_rows(counts):
    result = prepared(counts.assign(n=counts.n * 10**7), target="y", weight="n")
    totals = sum(np.bincount(side.row_ids, side.weights) for side in (result.train, result.test))
    np.testing.assert_allclose(totals, counts.n * 10**7)
    assert len(result.rows) < 201_000


@pytest.mark.parametrize("scale", [1, 1_000])
@pytest.mark.parametrize("kind", ["counts", "sampling"])
def test_the_kind_of_weight_is_as_set_at_any_scale(kind, scale):
    frame = plain(n=(np.arange(110) % 3 + 1) * scale)
    result = prepared(frame, target="y", weight="n", weight_kind=kind)
    assert result.train.size + result.test.size == (frame.n.sum() if kind == "counts" else 110)
    assert any(f"The weights are taken as {kind}" in note for note in result.notes)


def test_fractions_cannot_count_cases():
    with pytest.raises(UserError, match="n is no whole number in row 2"):
        prepared(plain(4, n=[1, 1.5, 2, 1]), target="y", weight="n", weight_kind="counts")
