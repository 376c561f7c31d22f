import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.prepare.notes import actual_test_share
from core.prepare.preparation import Preparation
from core.prepare.prepare import prepare
from core.prepare.resampling import Resampling
from core.reading.test_file import read_tables
from core.settings import Settings
from core.study.study import Study


def source(frame):
    return Source.from_bytes("table.csv", frame.to_csv(index=False).encode())


def prepared(frame, test=None, **choices):
    files = source(frame).with_test(None if test is None else source(test))
    return prepare(read_tables(files, ReadOptions()), Preparation(**choices))


def plain(rows=110, **columns):
    random = np.random.default_rng(0)
    return pd.DataFrame({"x": random.random(rows), **columns, "y": random.choice(["a", "b"], rows)})


def pairs(result, folds=5):
    """The table's rows on the two sides of the split, then of each fold."""
    ids = result.train.row_ids
    parts = [(ids[train], ids[held]) for train, held in Resampling.of(result.train, folds, 0)]
    return [(ids, result.test.row_ids), *parts]


@pytest.fixture(scope="module")
def customers():
    """Simulated: 400 customers with 8 rows each, and a coin toss each."""
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "customer_id": [f"C{n:04}" for n in range(400)],
            "age": random.integers(20, 70, 400),
            "income": random.integers(200, 900, 400) * 100,
            "limit": random.choice([1_000, 5_000, 10_000], 400),
            "y": random.choice(["yes", "no"], 400),
        }
    )
    rows = people.merge(pd.DataFrame({"month": range(8)}), how="cross")
    rows.insert(4, "spend", random.random(len(rows)))
    return rows.sample(frac=1, random_state=0, ignore_index=True)


@pytest.mark.parametrize(
    ("change", "choices", "group"),
    [
        (lambda frame: frame, {}, "customer_id"),
        (lambda frame: frame, {"used": {"customer_id": False}}, "customer_id"),
        (lambda frame: frame, {"used": {"customer_id": True}}, None),
        (lambda frame: frame.rename(columns={"customer_id": "k"}), {}, "k"),
        (lambda frame: frame.drop(columns="customer_id"), {}, None),
    ],
)
def test_no_customer_is_on_both_sides_by_default(customers, change, choices, group):
    result = prepared(change(customers), target="y", **choices)
    assert result.grouping.column == group
    assert group not in result.schema.names
    assert any("stay together" in note for note in result.warnings)
    for train, held_out in pairs(result):
        assert len(held_out) > 300
        assert not set(customers.customer_id[train]) & set(customers.customer_id[held_out])


def test_coin_tosses_are_learned_only_without_the_group(customers):
    def accuracy(**choices):
        choices = Preparation(target="y", used={"customer_id": False}, **choices)
        study = Study(source(customers), Settings(preparation=choices, folds=3))
        tree, test = study.model().tree, study.prepared().test
        return (tree.value[tree.apply(test.X)].argmax(axis=1) == test.y).mean()

    assert accuracy() == pytest.approx(0.5, abs=0.14)  # three standard errors, on 120 customers
    assert accuracy(auto_group=False) > 0.75


@pytest.mark.parametrize(("name", "group"), [("case", "case"), ("city", None)])
def test_labels_that_determine_the_target_are_groups_unless_new_rows_share_them(name, group):
    frame = plain(400, **{name: [f"k{row // 4}" for row in range(400)]})
    frame["y"] = frame.y[:100].repeat(4).to_numpy()
    assert prepared(frame, target="y").grouping.column == group


def test_a_few_shops_are_a_category_and_no_group():
    result = prepared(plain(600, shop_id=np.arange(600) % 12, customer=["new", "old"] * 300))
    assert (result.train.groups, result.schema.names) == (None, ["x", "shop_id", "customer"])


def test_rows_that_name_no_group_stand_alone():
    result = prepared(plain(10, ward=[*"pppqq", *[None] * 5]), group="ward", test_size=0)
    assert result.train.units.tolist() == [0, 0, 0, 1, 1, 2, 3, 4, 5, 6]


def test_the_latest_rows_test_and_the_folds_are_scikit_learns():
    frame = plain(120, day=pd.date_range("2024-01-01", periods=120)).sample(frac=1, random_state=0)
    result = prepared(frame, time="day", test_size=0.25)
    days = [[sorted(frame.index[side]) for side in pair] for pair in pairs(result)]
    expected = [[list(side) for side in pair] for pair in TimeSeriesSplit(5).split(range(90))]
    assert days == [[list(range(90)), list(range(90, 120))], *expected]
    assert result.schema.names == ["x"]
    assert any("from 2024-03-31" in note for note in result.notes)


@pytest.mark.parametrize(
    "periods",
    [
        ["2021Q3", "2021Q4", "2022Q1"],
        ["Q4 2021", "Q1 2022", "Q2 2022"],
        ["4Q99", "1Q00", "2Q00"],
        ["2020-W9", "2020-W53", "2021-W01"],
        ["FY23 H2", "FY24 H1", "FY24 H2"],
    ],
)
def test_quarters_and_weeks_are_in_time_order(periods):
    frame = plain(90, period=periods[::-1] * 30)
    result = prepared(frame, time="period")
    assert set(frame.period[result.test.row_ids]) == {periods[2]}
    _, (train, held_out) = pairs(result)
    assert [set(frame.period[rows]) for rows in (train, held_out)] == [{periods[0]}, {periods[1]}]
    assert any(f"(from {periods[2]})" in note for note in result.notes)


def test_the_test_share_says_what_it_came_to():
    frame = plain(1_000, t=np.arange(1_000) // 100, g=np.arange(1_000) % 100)
    result = prepared(frame, time="t", group="g")
    # By hand: 30 groups have 3 late rows each, and 70 have 7 early ones.
    said = actual_test_share(len(result.train), len(result.test), result.separated, 0.3)
    assert said.startswith("In fact 9% of the rows test and 49% train. The other 420 rows (42%)")
    assert actual_test_share(700, 300, 0, 0.3) is None


@settings(max_examples=30)
@given(st.integers(2, 40), st.integers(8, 100), st.integers(0, 99))
def test_with_times_and_groups_nothing_is_learned_from_either(times, groups, seed):
    random = np.random.default_rng(seed)
    frame = plain(150, t=random.integers(times, size=150), g=random.integers(groups, size=150))
    for train, held_out in pairs(prepared(frame, time="t", group="g", seed=seed)):
        assert frame.t[train].max() < frame.t[held_out].min()
        assert not set(frame.g[train]) & set(frame.g[held_out])


def test_forward_folds_among_some_rows_drop_those_with_nothing_to_learn_from():
    train = prepared(plain(60, t=range(60)), time="t", test_size=0).train
    folds = Resampling.of(train, 5, 0).take(np.array([15, 25, 26, 55]))
    assert [[side.tolist() for side in fold] for fold in folds] == [[[0], [1, 2]], [[0, 1, 2], [3]]]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("part", ["Train", "Train", "TEST"]),
        ("part", ["train", "valid", "test"]),
        ("part", ["training", "training", "validation"]),
        ("is_test", [0, 0, 1]),
        ("train", [True, True, False]),
    ],
)
def test_a_partition_gives_the_test_rows(name, labels):
    result = prepared(plain(30, **{name: labels * 10}), partition=name)
    assert result.test.row_ids.tolist() == list(range(2, 30, 3))
    assert (len(result.train), result.schema.names) == (20, ["x"])


def test_a_given_group_leaves_training_where_the_users_test_rows_have_it():
    frame = plain(40, g=np.arange(40) // 2, part=["train"] * 31 + ["test"] * 9)
    result = prepared(frame, partition="part", group="g")
    assert (result.train.row_ids.max(), result.test.row_ids.min()) == (29, 31)


def test_a_second_file_is_tested_on_whatever_its_order_spelling_and_numbering():
    first = plain(40, id=range(40), town=["Ayr", "Ely"] * 20)
    second = pd.DataFrame(
        {"y": ["b.", "a."], "town": ["Ely", "Rye"], "id": [0, 1], "x": [0.5, None]}
    )
    result = prepared(first, second)
    assert (len(result.train), result.train.groups) == (40, None)
    np.testing.assert_array_equal(result.test.X, [[0.5, 1], [np.nan, -1]])
    assert result.test.y.tolist() == [1, 0]


def test_adults_own_test_file(shared_data):
    data, test = (Source.from_path(shared_data / f"adult.{part}") for part in ("data", "test"))
    result = prepare(read_tables(data.with_test(test), ReadOptions()), Preparation())
    assert (len(result.train), len(result.test), result.test.y.sum()) == (32_561, 16_281, 3_846)


def test_weights_are_kept_and_rows_that_count_for_nothing_are_set_aside():
    result = prepared(plain(8, n=[2, 0, None, 1.5, 1, 1, 1, 7]), weight="n", test_size=0)
    assert result.train.weights.tolist() == [2, 1.5, 1, 1, 1, 7]
    assert "Set aside: 2 rows with a missing or zero n." in result.warnings


def test_a_true_rate_is_met_on_top_of_other_weights():
    frame = plain(n=np.arange(110) % 3 + 1)
    train = prepared(frame, weight="n", positive="b", true_rate=0.02).train
    assert np.average(train.y, weights=train.weights) == pytest.approx(0.02)
    assert train.weights.sum() == pytest.approx(frame.n[train.row_ids].sum())


def test_the_cells_of_a_table_of_sampling_weights_are_held_out_whole():
    cells = pd.MultiIndex.from_product([[*"pqrs"], [*"tuv"], ["no", "yes"]], names=[*"aby"])
    frame = cells.to_frame(index=False).assign(n=np.arange(24) + 5)
    for train, held_out in pairs(prepared(frame, target="y", weight="n", weight_kind="sampling")):
        assert not set(train // 2) & set(held_out // 2)


def test_rows_are_set_aside_by_their_target():
    labels = prepared(plain(9).assign(y=[*"abababcdc"]), drop_labels=["c", "d"], test_size=0)
    assert (labels.schema.target.classes, len(labels.train)) == (("a", "b"), 6)
    numbers = plain(5).assign(y=[-9, 0.5, 1.5, 2, 99])
    kept = prepared(numbers, target_min=0.5, target_max=2, test_size=0)
    assert kept.train.y.tolist() == [0.5, 1.5, 2]
    assert "Set aside: 2 rows where y is below 0.5 or above 2." in kept.notes


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"group": "y", "target": "y"}, "both the target and the group"),
        ({"group": "typo"}, "no column named typo"),
        ({"time": "town"}, "cannot say which rows are the latest"),
        ({"weight": "town"}, "must be numbers"),
        ({"weight": "n"}, "n is -1 in row 1"),
        ({"partition": "town"}, "town holds “Ayr” and “Ely”"),
        ({"true_rate": 0.1, "target": "x"}, "needs two classes"),
        ({"drop_labels": ["z"]}, "no label z"),
        ({"target_max": 3}, "holds labels"),
        ({"test": plain(9).assign(y=1)}, "spells y as “1”, and the table as “a” and “b”"),
        ({"test": plain(9).drop(columns="y").assign(n=1)}, "No row of the test file"),
        ({"test": plain(9), "partition": "part"}, "not from both"),
    ],
)
def test_impossible_roles_get_a_plain_message(choices, message):
    frame = plain(20, town=["Ayr", "Ely"] * 10, n=range(-1, 19), part=["train", "test"] * 10)
    with pytest.raises(UserError, match=message):
        prepared(frame, **choices)


def test_several_targets_share_their_rows():
    frame = plain(6, z=["u", "v", None, "w", "u", "v"]).assign(y=[*"ababab"])
    result = prepared(frame, target="y", more_targets=["z"], test_size=0)
    assert result.train.ys.tolist() == [[0, 0], [1, 1], [1, 2], [0, 0], [1, 1]]
    other = result.for_target(1)
    assert (other.schema.target.name, other.train.y.tolist()) == ("z", [0, 1, 2, 0, 1])
    assert other.schema.names == ["x"]


def test_several_targets_are_all_numbers_or_all_classes():
    frame = plain(20, z=[1, 2] * 10)
    targets = prepared(frame, target="z", more_targets=["x"]).schema.targets
    assert [target.task for target in targets] == ["regression"] * 2
    with pytest.raises(UserError, match=r"numbers \(x\) and classes \(y\)"):
        prepared(frame, target="y", more_targets=["x"])
