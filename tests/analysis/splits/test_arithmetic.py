import pytest
from scipy.stats import entropy

from core.analysis.splits.arithmetic import Measure, work_out
from core.analysis.splits.calculator import calculate
from core.analysis.splits.node import NodeRows
from core.analysis.splits.story import Steps, explain
from core.data.source import Source
from core.errors import UserError
from core.settings import Settings
from core.study import link
from core.study.study import Study
from core.tree.split import Split

BITS, BASE_TEN = Measure("entropy"), Measure("entropy", "10")


def results(division, measure):
    return [line.result for line in work_out(division, measure)]


def sentence(workspace, path=(), measure=BITS):
    fit, tree = workspace.fit(), workspace.model().tree
    here = NodeRows.at(fit, path).measured_by(measure)
    return explain(tree, tree.find(path), here, measure, fit.search.growth)


def test_dice():
    assert results(calculate("1123"), BITS) == ["1.5000"]
    assert results(calculate("1, 1, 2, 3"), BASE_TEN) == ["0.4515"]
    assert results(calculate("1123"), Measure("entropy", "e")) == [f"{entropy([2, 1, 1]):.4f}"]


@pytest.mark.parametrize("division", ["22444 | 1135", "2235 | 11444", "ooeeoeeeo"])
def test_even_and_prime_gain_the_same(division):
    worked = calculate("112234445", division)
    assert results(worked, BITS)[::4] == ["2.1972", "0.9911 bits"]
    assert results(worked, BASE_TEN)[::4] == ["0.6614", "0.2983 hartleys"]


def test_the_first_eight_days_of_golf():
    worked = calculate("NNYYYNYN", "NNN | YY | YYN")
    assert results(worked, BITS) == [
        "1.0000",
        "0.0000",
        "0.0000",
        "0.9183",
        "0.3444",
        "0.6556 bits",
    ]
    assert results(worked, BASE_TEN)[3::2] == ["0.2764", "0.1974 hartleys"]


def test_words_can_be_labels():
    assert calculate("cat cat dog", "cat cat | dog").gain == pytest.approx(entropy([2, 1], base=2))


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
    lines = work_out(here.divide(here.ranking[0].split), Measure("gain_ratio"))
    assert lines[0].formula == "−5/14·log₂(5/14) − 9/14·log₂(9/14)"
    assert [line.result for line in lines[-3:]] == ["0.2467 bits", "1.5774", "0.1564"]
    tree = golf.model().tree
    assert tree.impurity[tree.leaves].tolist() == [0] * 5
    assert sentence(golf) == (
        "Outlook wins, with a gain of 0.2467 bits. The runner-up is Humidity, with 0.1518."
    )
    assert sentence(golf, (0,)) == "This is a leaf because all its rows have the same class."


def test_a_tie_and_a_depth_limit_are_stated():
    iris = link.from_params({"example": "iris"})
    assert "ties with petal_width" in sentence(iris, measure=Measure("gini"))
    assert "greatest depth allowed, 2" in sentence(iris, (1, 0))


def test_weighted_shares_stand_beside_real_counts(cases):
    changes = {"growth.class_weight": "balanced", "preparation.test_size": 0, "alpha": 0}
    fit = Study(Source.from_path(cases / "class_weights.csv"), Settings().set(changes)).fit()
    (line,) = work_out(NodeRows.at(fit, (1,)).divide(None), Measure("gini"))
    assert line.facts == "5 rows: 2 × fraud, 3 × ok"
    assert line.formula == "1 − (0.8571)² − (0.1429)²"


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


def test_a_split_with_an_empty_branch_is_refused():
    here = NodeRows.at(link.from_params({}).fit(), ())
    with pytest.raises(UserError, match="age > 200"):
        here.divide(Split(here.schema.names.index("age"), 200.0))
