import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from core.data.schema import UNSEEN
from core.data.source import Source
from core.errors import UserError
from core.prepare.preparation import Preparation
from core.prepare.prepare import prepare
from core.reading.reader import read_table


def prepared(frame, **choices):
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    return prepare(read_table(source), Preparation(**choices))


def noise(rows, **columns):
    return pd.DataFrame({"x": np.random.default_rng(1).normal(size=rows), **columns})


@settings(max_examples=25)
@given(
    labels=st.sampled_from([["pear", "Zebra", "apple"], [10, 2, 1], ["yes", "no"]]),
    rows=st.integers(40, 90),
    share=st.sampled_from([0.1, 0.25, 0.3, 0.5]),
    seed=st.integers(0, 2**32 - 1),
    stratify=st.booleans(),
)
def test_the_split_is_scikit_learns(labels, rows, share, seed, stratify):
    frame = noise(rows, y=np.random.default_rng(rows).choice(labels, rows))
    result = prepared(frame, test_size=share, seed=seed, stratify=stratify)
    train, test = train_test_split(
        frame, test_size=share, random_state=seed, stratify=frame.y if stratify else None
    )
    assert result.train.row_ids.tolist() == sorted(train.index)
    assert result.test.row_ids.tolist() == sorted(test.index)
    assert result.schema.target.classes == tuple(map(str, sorted(labels)))
    np.testing.assert_allclose(result.test.X[:, 0], test.x.sort_index())


def test_levels_and_imputed_values_come_from_training_rows():
    train, test = train_test_split(np.arange(40), test_size=0.5, random_state=0)
    frame = noise(40, colour="red", y=np.linspace(0, 1, 40))
    frame.loc[train[:3], "colour"] = "blue"
    frame.loc[test, "colour"] = "green"
    frame.loc[test, "x"] += 100
    frame.loc[test[0], ["x", "colour"]] = None
    result = prepared(frame, test_size=0.5, missing="impute")
    x, colour = result.schema.columns
    assert colour.levels == ("blue", "red")
    assert x.fill == pytest.approx(frame.x[train].median())
    filled = result.test.row_ids == test[0]
    assert result.test.X[filled].tolist() == [[x.fill, 1]]
    assert set(result.test.X[~filled, 1]) == {UNSEEN}


def test_dropping_counts_only_the_columns_in_use():
    frame = noise(6, z=[None, None, 1.5, 2.5, 2.5, 1.5], y=list("ababab"))
    frame.loc[5, "x"] = None
    result = prepared(frame, missing="drop", used={"z": False}, test_size=0)
    assert result.train.row_ids.tolist() == [0, 1, 2, 3, 4]
    assert len(result.test) == 0
    assert "Dropped: 1 row with a missing value." in result.notes


def test_rows_without_a_finite_target_are_set_aside():
    result = prepared(noise(6, y=[0.5, None, np.inf, 2.5, 3.5, 1.25]), test_size=0)
    assert result.train.y.tolist() == [0.5, 2.5, 3.5, 1.25]
    assert "Set aside: 2 rows with a missing or infinite y." in result.warnings


@pytest.mark.parametrize("seed", range(5))
def test_a_class_of_one_stays_in_training(cases, seed):
    result = prepared(pd.read_csv(cases / "class_of_one.csv"), seed=seed)
    assert 12 in result.train.row_ids
    assert len(result.test) == 4
    assert any("melon" in note and "cannot be tested" in note for note in result.warnings)


def test_identifiers_are_left_out_by_name_only(cases):
    result = prepared(pd.read_csv(cases / "identifiers.csv"))
    notes = " ".join(result.notes)
    assert result.schema.names == ["depot"]
    assert "row_id" in notes
    assert "ticket" in notes
    assert "T100" not in notes


def test_free_text_can_be_switched_on_as_a_category(cases):
    result = prepared(pd.read_csv(cases / "identifiers.csv"), used={"ticket": True})
    assert len(result.schema.columns[0].levels) == len(result.train)


@pytest.mark.parametrize(
    ("values", "choices", "classes", "positive"),
    [
        (["yes", "yes", "no"], {}, ("no", "yes"), 1),
        (["ok", "ok", "fraud"], {}, ("fraud", "ok"), 0),
        ([1, 1, 0], {}, ("0", "1"), 1),
        (["yes", "yes", "no"], {"positive": "no"}, ("no", "yes"), 0),
        ([0, 1, 4], {}, ("0", "1", "4"), None),
        ([0, 1, 4], {"task": "regression"}, (), None),
        ([0.5, 1, 4], {}, (), None),
    ],
)
def test_the_task_and_the_positive_class(values, choices, classes, positive):
    target = prepared(noise(12, y=values * 4), **choices).schema.target
    assert (target.classes, target.positive) == (classes, positive)


@pytest.mark.parametrize(
    ("values", "choices"),
    [
        ([0, 1, 4], {"positive_above": 0}),
        (["oak", "ash", "elm"], {"positive_labels": ["elm", "ash"]}),
    ],
)
def test_a_target_can_be_turned_into_two_classes(values, choices):
    result = prepared(noise(12, y=values * 4), test_size=0, **choices)
    assert result.train.y.tolist() == [0, 1, 1] * 4
    assert result.schema.target.positive == 1


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "same"}, "only one value"),
        ({"target": "typo"}, "no column named typo"),
        ({"used": {"typo": False}}, "no column named typo"),
        ({"used": {"x": False}}, "No column is in use"),
        ({"task": "regression"}, "needs numbers"),
        ({"positive": "maybe"}, "no class maybe"),
        ({"positive_above": 0}, "holds labels"),
        ({"positive_labels": ["yes", "no"]}, "Leave at least one out"),
        ({"target": "x", "positive_above": 99}, "one class"),
        ({"target": "x", "task": "classification"}, "limit is 200"),
    ],
)
def test_impossible_choices_get_a_plain_message(choices, message):
    with pytest.raises(UserError, match=message):
        prepared(noise(300, same=7, y=["yes", "no"] * 150), **choices)


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("titanic_train.csv", "Survived"),
        ("hmeq.csv", "BAD"),
        ("bank.csv", "y"),
        ("drug200.csv", "Drug"),
        ("house_prices_train.csv", "SalePrice"),
        ("balance-scale.data", "column_1"),
        ("agaricus-lepiota.data", "column_1"),
        ("auto-mpg.data", "column_1"),
        ("adult.data", "column_15"),
        ("processed.cleveland.data", "column_14"),
    ],
)
def test_the_guessed_target_and_no_copies_in_real_tables(shared_data, file, target):
    result = prepare(read_table(Source.from_path(shared_data / file)), Preparation())
    assert result.schema.target.name == target
    assert result.train.groups is None


def test_a_target_whose_errors_would_overflow_or_vanish_is_refused():
    with pytest.raises(UserError, match="y are too large"):
        prepared(noise(30, y=np.linspace(-1e80, 1, 30)))
    with pytest.raises(UserError, match="y are too small"):
        prepared(noise(30, y=np.linspace(0, 1e-170, 30)))
    assert len(prepared(noise(30, y=[*np.linspace(1, 1e60, 29), np.inf])).rows) == 29
