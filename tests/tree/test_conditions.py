import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from core import TreeClassifier
from core.data.schema import Column, Schema, Target
from core.present.conditions import describe, question
from core.tree.conditions import Condition, path_conditions
from core.tree.split import ABSENT, Split

TARGET = Target(column=Column(name="y", kind="number"), task="regression")
SCHEMA = Schema(
    columns=(
        Column(name="age", kind="number", has_gaps=True),
        Column(name="plan", kind="category", levels=("a", "b", "c", "d", "e")),
        Column(name="day", kind="date"),
    ),
    target=TARGET,
)


def passes(condition, value):
    if np.isnan(value):
        return condition.missing
    if condition.levels is not None:
        return condition.unseen if value < 0 else value in condition.levels
    above = condition.above is None or value > condition.above
    return above and (condition.up_to is None or value <= condition.up_to)


@given(st.integers(0, 10**6), st.sampled_from(["subset", "one_hot", "multiway"]))
def test_a_row_meets_the_conditions_of_its_own_leaf_and_no_other(seed, categories):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.choice([1, 2, 3, 4, np.nan], 40),
            "plan": pd.Categorical(random.choice([*"abcd", None], 40), list("abcde")),
        }
    )
    tree = TreeClassifier(categories=categories).fit(frame, random.integers(0, 2, 40)).tree_
    rows = np.array([(a, b) for a in (0, 1.5, 2, 9, np.nan) for b in (*range(-1, 5), np.nan)])
    rules = {leaf: path_conditions(tree, leaf, SCHEMA) for leaf in tree.leaves}
    for row, leaf in zip(rows, tree.apply(rows), strict=True):
        assert [n for n, cs in rules.items() if all(passes(c, row[c.column]) for c in cs)] == [leaf]


def test_conditions_in_words():
    between = Condition(0, True, above=40) & Condition(0, False, up_to=55.5)
    assert describe(between, SCHEMA) == "40 < age ≤ 55.5"
    assert describe(Condition(0, True, above=40), SCHEMA, named=False) == "> 40 or missing"
    assert describe(Condition(2, False, up_to=86_400), SCHEMA) == "day ≤ 1970-01-02"
    assert describe(Condition(1, True, levels=frozenset({0, 2})), SCHEMA) == "plan is a or c"
    most = Condition(1, False, levels=frozenset({0, 1, 2, 3}), unseen=True)
    assert describe(most, SCHEMA) == "plan is not e"
    assert question(Split(0, np.inf, missing=1), SCHEMA) == "age is missing"


def test_a_question_names_no_level_that_cannot_reach_its_node():
    split = Split(1, branches=(ABSENT, 0, 1, 1, 1), unseen=0)
    above = [Condition(1, False, levels=frozenset({1, 2, 3, 4}))]
    assert question(split, SCHEMA) == "plan is a or b"
    assert question(split, SCHEMA, above) == "plan is b"
