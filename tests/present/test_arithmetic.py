import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.analysis.fitting import fit_tree
from core.analysis.splits.calculator import calculate
from core.analysis.splits.editing import Request
from core.analysis.splits.node import NodeRows
from core.analysis.splits.steps import Steps
from core.analysis.splits.trial import trial
from core.data.source import Source
from core.errors import UserError
from core.present.splits.arithmetic import Impurity, work_out
from core.present.splits.explanation import explain, remaining_html
from core.settings import Settings
from core.study import editing, link
from core.study.study import Study

BITS, BASE_TEN = Impurity("entropy"), Impurity("entropy", "10")


def lines_of(division, impurity):
    return work_out(division, impurity, [""] * (1 + len(division.children)))


def results(calculated, impurity):
    return [line.result.split()[0] for line in lines_of(calculated[0], impurity)]


def assert_right_as_written(lines):
    """Works out each side of each line's equation, as a reader with a calculator would."""
    signs = {"−": "-", "×": "*", "·": "*", "²": "**2", ",": "", "₂": "2", "₁₀": "10"}
    names = {"log2": np.log2, "log10": np.log10, "ln": np.log}
    for line in lines:
        result = line.result.split()[0].replace(",", "")
        half_a_digit = 0.50001 * 10.0 ** -len(result.partition(".")[2])
        for side in line.formula.split(" = "):
            if re.search(r"\d", side):
                code = re.sub("|".join(signs), lambda found: signs[found[0]], side)
                assert eval(code, names) == pytest.approx(float(result), abs=half_a_digit), line


@pytest.mark.parametrize(
    ("example", "changes"),
    [
        ("iris", {}),
        ("heart", {"growth.class_weight": "balanced"}),
        ("heart", {"growth.class_weight": "balanced", "growth.criterion": "gain_ratio"}),
        ("homes", {}),
    ],
)
def test_every_line_of_a_tree_is_right_as_written(example, changes):
    study = link.from_params({"example": example}).set(changes)
    tree = study.model().tree
    for node in np.flatnonzero(~tree.is_leaf):
        here = NodeRows.at(study.fit(), tree.path(node))
        assert_right_as_written(lines_of(here.divide(tree.split(node)), Impurity.at(here)))


def test_rerouting_the_missing_values_is_told_with_its_own_gain():
    table = "x,y\n" + "1,a\n" * 20 + "2,b\n" * 20 + ",b\n" * 20
    changes = {"preparation.target": "y", "preparation.test_size": 0}
    study = Study(Source.from_bytes("simulated.csv", table.encode()), Settings().set(changes))
    rerouted = replace(study.model().tree.split(0), missing=0)
    study = study.set(editing.apply_edit(study, Request("split", (), rerouted)))
    said = sentence(study, measure=Impurity("gini"))
    assert said.startswith("You sent the missing values down another branch")
    assert "gains 0.1111." in said  # 4/9 − 40/60 × 1/2


def sentence(workspace, path=(), measure=BITS):
    fit, tree = workspace.fit(), workspace.model().tree
    here = NodeRows.at(fit, path, measure.criterion)
    return explain(tree, tree.find(path), here, measure, fit.search.growth)


def test_the_chart_of_what_is_left_agrees_with_the_arithmetic_to_the_last_digit():
    golf = link.from_params({"example": "golf"})  # 0.94029 − 0.24675 = 0.69354
    tree = golf.model().tree
    lines = lines_of(NodeRows.at(golf.fit(), (), "entropy").divide(tree.split(0)), BITS)
    assert (lines[-1].formula, lines[-1].result) == ("0.94029 − 0.69354", "0.2467 bits")
    assert "<span>0.6935 of 0.9403</span>" in remaining_html(Steps(tree), 1, BITS)
    assert "<span>0.0000 of 0.9403</span>" in remaining_html(Steps(tree), 3, BITS)


def test_dice():
    assert results(calculate("1123"), BITS) == ["1.5000"]
    assert results(calculate("1, 1, 2, 3"), BASE_TEN) == ["0.4515"]
    assert results(calculate("1123"), Impurity("entropy", "e")) == [f"{entropy([2, 1, 1]):.4f}"]


@pytest.mark.parametrize("division", ["22444 | 1135", "2235 | 11444", "ooeeoeeeo"])
def test_even_and_prime_gain_the_same(division):
    worked = calculate("112234445", division)
    assert results(worked, BITS)[::4] == ["2.1972", "0.9911"]
    assert results(worked, BASE_TEN)[::4] == ["0.6614", "0.2983"]


def test_the_first_eight_days_of_golf():
    worked = calculate("NNYYYNYN", "NNN | YY | YYN")
    assert results(worked, BITS) == [
        "1.0000",
        "0.0000",
        "0.0000",
        "0.9183",
        "0.3444",
        "0.6556",
    ]
    assert results(worked, BASE_TEN)[3::2] == ["0.2764", "0.1974"]


def test_words_can_be_labels():
    assert calculate("cat cat dog", "cat cat | dog")[0].gain == pytest.approx(
        entropy([2, 1], base=2)
    )
    cities, _ = calculate("New York, Paris,New  York", "New York | New York, Paris")
    assert cities.classes == ("New York", "Paris")
    assert [child.rows for child in cities.children] == [1, 2]
    line = lines_of(cities, BITS)[0]
    assert (line.formula[:9], line.result) == ("Entropy =", "0.9183 bits")


@pytest.mark.parametrize(
    ("labels", "division", "message"),
    [
        (" ", "", "Type some"),
        ("112", "1|1", "0 of 2"),
        ("112", "ab", "each of the 3"),
        ("1", "1|", "empty"),
    ],
)
def test_the_calculator_says_what_is_wrong(labels, division, message):
    with pytest.raises(UserError, match=message):
        calculate(labels, division)


def test_golf_has_the_textbook_gains_and_tree():
    golf = link.from_params({"example": "golf"})
    here = NodeRows.at(golf.fit(), ())
    gains = {here.schema.names[c.split.column]: round(c.gain, 4) for c in here.ranking}
    assert list(gains.items()) == [
        ("Outlook", 0.2467), ("Humidity", 0.1518), ("Windy", 0.0481), ("Temperature", 0.0292),
    ]  # fmt: skip
    lines = lines_of(here.divide(here.ranking[0].split), Impurity("gain_ratio"))
    assert lines[0].formula == "Entropy = −5/14·log₂(5/14) − 9/14·log₂(9/14)"
    assert [line.result for line in lines[-3:]] == ["0.2467 bits", "1.5774", "0.1564"]
    tree = golf.model().tree
    assert tree.impurity[tree.leaves].tolist() == [0] * 5
    assert sentence(golf) == (
        "Outlook wins, with a gain of 0.2467 bits. The runner-up is Humidity, with 0.1518."
    )
    assert sentence(golf, (0,)) == "This is a leaf because all its rows have the same class."


def test_a_tie_and_a_depth_limit_are_stated():
    iris = link.from_params({"example": "iris"})
    assert "ties with petal_width" in sentence(iris, measure=Impurity("gini"))
    assert "greatest depth allowed, 2" in sentence(iris, (1, 0))


def test_weighted_shares_stand_beside_real_counts(cases):
    changes = {"growth.class_weight": "balanced", "preparation.test_size": 0, "alpha": 0}
    fit = Study(Source.from_path(cases / "class_weights.csv"), Settings().set(changes)).fit()
    (line,) = lines_of(NodeRows.at(fit, (1,)).divide(None), Impurity("gini"))
    assert line.facts == "5 rows: 2 × fraud, 3 × ok"
    assert line.formula == "Gini impurity = 1 − (0.85714)² − (0.14286)²"


@pytest.mark.parametrize("example", ["heart", "penguins", "quadratic"])
def test_every_nodes_arithmetic_gives_the_gain_that_it_was_grown_by(example):
    workspace = link.from_params({"example": example})
    steps = Steps(workspace.model().tree)
    tree = steps.tree
    for step, node in enumerate(steps.order, 1):
        here = NodeRows.at(workspace.fit(), steps.node_split_at(step))
        assert here.ranking[0].split == tree.split(node)
        assert here.divide(tree.split(node)).gain == pytest.approx(here.ranking[0].gain)
        grown = steps.tree_at(step)
        assert grown.n_leaves == step + 1
        assert steps.remaining[step] == pytest.approx(grown.risk[grown.leaves].sum())
        assert steps.first_showing(tree.path(node)) == (step if node else 0)
        for leaf in filter(tree.is_leaf.__getitem__, tree.children(node)):
            assert steps.first_showing(tree.path(leaf)) == step


@given(
    st.lists(st.text("abc", min_size=1, max_size=30), min_size=2, max_size=5),
    st.sampled_from(["2", "e", "10"]),
)
def test_the_calculator_s_lines_are_right_as_written(groups, base):
    division, _ = calculate(",".join("".join(groups)), "|".join(map(",".join, groups)))
    lines = lines_of(division, Impurity("entropy", base))
    assert_right_as_written(lines)
    removed = lines[-1].result.split()[0]
    nats = (
        entropy(division.parent.counts)
        - sum(child.rows * entropy(child.counts) for child in division.children)
        / division.parent.rows
    )
    assert float(removed) == pytest.approx(
        nats / np.log({"2": 2, "e": np.e, "10": 10}[base]), abs=5.1e-5
    )


def gain_of(stump):
    tree = stump.tree_
    shares = tree.weighted_n_node_samples[1:] / tree.weighted_n_node_samples[0]
    return tree.impurity[0] - shares @ tree.impurity[1:]


@pytest.mark.parametrize(
    ("example", "learner"), [("iris", DecisionTreeClassifier), ("quadratic", DecisionTreeRegressor)]
)
def test_row_weights_reach_the_arithmetic(example, learner):
    study = link.from_params({"example": example})
    train = study.prepared().train
    weights = np.random.default_rng(0).uniform(0.1, 5, len(train))
    here = NodeRows.at(fit_tree(replace(train, weights=weights), study.settings), ())
    found, expected = (
        trial(here, 0),
        gain_of(learner(max_depth=1).fit(train.X[:, :1], train.y, weights)),
    )
    division = here.divide(found.best, found.sums)
    assert division.is_weighted
    assert division.parent.rows == len(train)
    assert (division.gain, found.gains.max()) == pytest.approx((expected, expected))


def test_each_target_has_its_part_of_the_gain():
    study = link.from_params({"example": "iris"})
    train = study.prepared().train
    target, other = train.schema.target, np.random.default_rng(0).integers(3, size=len(train))
    ys = np.column_stack([train.y, np.where(train.X[:, 1] > 1, other, 0)])
    second = target.replace(column=target.column.replace(name="other"))
    here = NodeRows.at(
        fit_tree(
            replace(train, schema=train.schema.replace(targets=(target, second)), ys=ys),
            study.settings,
        ),
        (),
    )
    found = trial(here, 1)
    division = here.divide(found.best, found.sums)
    side = train.X[:, 1:] > found.best.threshold
    alone = [gain_of(DecisionTreeClassifier(max_depth=1).fit(side, y)) / 2 for y in ys.T]
    assert division.by_target == pytest.approx({"species": alone[0], "other": alone[1]})
    together = gain_of(DecisionTreeClassifier(max_depth=1).fit(train.X[:, 1:], ys))
    assert lines_of(division, Impurity("gini"))[-1].result == f"{together:.4f}"


def test_a_variance_follows_from_the_digits_shown():
    draw = np.random.default_rng(0)
    table = "x,y\n" + "".join(f"{x % 9},{y:.3f}\n" for x, y in enumerate(draw.normal(0, 12, 700)))
    study = Study(Source.from_bytes("simulated.csv", table.encode()))
    here = NodeRows.at(study.set({"preparation.target": "y"}).fit(), ())
    (line,) = lines_of(here.divide(None), Impurity("squared_error"))
    squares, rows = line.formula.replace(",", "").split(" = ")[-1].split(" / ")
    assert f"{float(squares) / int(rows):.4f}" == line.result


@pytest.mark.parametrize(
    ("typed", "shares"),
    [("1/6, 5/6", [1, 5]), ("1 / 6", [1, 5]), ("0.5 25% 1/4", [2, 1, 1]), ("1 0 0 1 1", [2, 3])],
)
def test_the_calculator_takes_probabilities(typed, shares):
    assert results(calculate(typed), BITS) == [f"{entropy(shares, base=2):.4f}"]


def test_probabilities_must_add_up():
    with pytest.raises(UserError, match=r"not to 0\.99"):
        calculate("0.33, 0.33, 0.33")
