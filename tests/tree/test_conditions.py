import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import TreeClassifier
from core.data.schema import Column, Schema, Target
from core.present.conditions import describe, question, rule
from core.tree.conditions import Condition, path_conditions
from core.tree.split import ABSENT, Split

TARGET = Target(column=Column(name="y", kind="number"), task="regression")
SCHEMA = Schema(
    columns=(
        Column(name="age", kind="number", has_missing=True),
        Column(name="plan", kind="category", levels=("a", "b", "c", "d", "e")),
        Column(name="day", kind="date"),
        Column(name="visits", kind="number", whole=True, least=0, has_missing=True),
        Column(
            name="job", kind="category", levels=("a", "b", "c", "d", "e or f"), has_missing=True
        ),
        Column(
            name="view", kind="category", levels=("Never", "Rare", "Often", "Always"), ordered=True
        ),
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


def among(column, levels, missing=False, unseen=False):
    return Condition(column, missing, levels=frozenset(levels), unseen=unseen)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (Condition(0, True, above=40) & Condition(0, False, up_to=55.5), "40 < age ≤ 55.5"),
        (Condition(0, True, above=40), "age > 40 or missing"),
        (Condition(2, False, up_to=129_600), "day up to 1970-01-02"),
        (Condition(2, False, above=-43_200), "day is 1970-01-01 or later"),
        (Condition(3, False, up_to=0.5), "visits is 0"),
        (Condition(3, False, up_to=15.5), "visits up to 15"),
        (Condition(3, False, above=15), "visits is 16 or more"),
        (Condition(3, True, above=15.5), "visits is 16 or more, or missing"),
        (Condition(3, False, above=1.5, up_to=2.5), "visits is 2"),
        (Condition(3, False, above=1.5, up_to=7), "visits is 2 to 7"),
        (Condition(3, True, above=np.inf), "visits is missing"),
        (among(1, {0, 2}, missing=True), "plan is a or c"),
        (among(1, {0, 1, 2, 3}, unseen=True), "plan is not e"),
        (among(1, {0, 1, 2}, unseen=True), "plan is neither d nor e"),
        (among(4, {2, 3, 4}, missing=True, unseen=True), "job is missing, or is neither a nor b"),
        (among(4, {2, 3, 4}, unseen=True), "job is neither a, b nor missing"),
        (among(4, {0, 4}), "job is a or “e or f”"),
        (among(5, {2, 3}), "view is Often or higher"),
        (among(5, {0, 1, 2}, unseen=True), "view is Often or lower"),
        (among(5, {1, 2}), "view is Rare to Often"),
        (among(5, {0, 3}), "view is Never or Always"),
    ],
)
def test_conditions_in_words(condition, words):
    assert describe(condition, SCHEMA) == words


def test_short_forms():
    assert describe(Condition(0, True, above=40), SCHEMA, named=False) == "> 40 or missing"
    assert describe(among(1, {0, 1, 2, 3}), SCHEMA, most=2) == "plan is a, b or 2 others"
    driven = describe(Condition(0, True, above=40), SCHEMA, missing_rows="88 rows")
    assert driven == "age is missing (88 rows), or > 40"
    assert question(Split(0, np.inf, missing=1), SCHEMA) == "age is missing"
    assert question(Split(3, 4.5), SCHEMA) == "visits up to 4"


ENDS = st.none() | st.integers(-40, 40).map(lambda quarters: quarters / 4)


@given(ENDS, ENDS)
def test_the_words_for_whole_numbers_pass_what_the_thresholds_pass(above, up_to):
    schema = Schema(columns=(Column(name="n", kind="number", whole=True),), target=TARGET)
    condition, numbers = Condition(0, False, above, up_to), range(-12, 13)
    if not (passing := [n for n in numbers if passes(condition, n)]) or passing == [*numbers]:
        return
    match describe(condition, schema).split():
        case ["n", "up", "to", last]:
            said = range(-12, int(last) + 1)
        case ["n", "is", first, "or", "more"]:
            said = range(int(first), 13)
        case ["n", "is", first, "to", last]:
            said = range(int(first), int(last) + 1)
        case ["n", "is", only]:
            said = [int(only)]
    assert list(said) == passing


def test_a_rule_brackets_alternatives_but_not_ranges():
    rows = [(plan, n) for plan in "abc" for n in (1, 2, 2)] + [("c", 1)] * 9
    frame = pd.DataFrame(rows, columns=["plan", "n"]).astype({"plan": "category"})
    tree = TreeClassifier().fit(frame, (frame.plan != "c") & (frame.n == 2)).tree_
    columns = (
        SCHEMA.columns[1].replace(levels=tuple("abc")),
        SCHEMA.columns[3].replace(has_missing=False),
    )
    schema = Schema(columns=columns, target=TARGET)
    rules = {rule(tree, leaf, schema) for leaf in tree.leaves}
    assert "(plan is a or b) and visits is 2 or more" in rules


def test_a_question_names_no_level_that_cannot_reach_its_node():
    split = Split(1, branches=(0, 0, 1, 1, 1), unseen=0)
    above = [Condition(1, False, levels=frozenset({1, 2, 3, 4}))]
    assert question(split, SCHEMA) == "plan is a or b"
    assert question(split, SCHEMA, above) == "plan is b"
    assert question(Split(1, branches=(ABSENT, 0, 1, 1, 1), unseen=0), SCHEMA) == "plan is b"
