"""Each example is the table that it says it is, and its settings teach its lesson."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from core.data.examples import EXAMPLES
from core.reading.reader import read_table
from core.settings.examples import example_settings
from core.study import scores
from core.study.study import Study

FACTS = {
    # Rows, columns, missing cells, and the rows of each class.
    "heart": (303, 14, 6, [139, 164]),
    "golf": (14, 5, 0, [5, 9]),
    "drug": (200, 6, 0, None),
    "iris": (150, 5, 0, [50, 50, 50]),
    "balance": (625, 5, 0, [49, 288, 288]),
    "quadratic": (200, 2, 0, None),
    "fraud": (284_807, 30, 0, [492, 284_315]),
    "homes": (600, 6, 0, None),
    "subscribers": (4_000, 6, 0, None),
    "offer": (12_000, 6, 0, None),
    "claims": (8_000, 6, 0, None),
    "penguins": (344, 8, 19, [68, 124, 152]),
}


def opened(name):
    return Study(EXAMPLES[name].source(), example_settings(name))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_table(name):
    source = EXAMPLES[name].source()
    table = read_table(source)
    *shape, classes = FACTS[name]
    assert [*table.frame.shape, table.frame.isna().sum().sum()] == shape
    assert (source.example, table.unused, table.questions) == (name, {}, ())
    target = table.frame[example_settings(name).preparation.target]
    assert classes is None or sorted(target.value_counts()) == classes


@pytest.mark.parametrize(
    "name", ["claims", "drug", "fraud", "homes", "offer", "quadratic", "subscribers"]
)
def test_simulations_say_so_and_are_seeded(name):
    example = EXAMPLES[name]
    assert "simulated" in example.title
    assert example.generate().equals(example.generate())


def test_golf_grows_the_textbook_tree():
    workspace = opened("golf")
    train, tree = workspace.prepared().train, workspace.model().tree
    assert sorted(np.unique(tree.apply(train.X), return_counts=True)[1]) == [2, 2, 3, 3, 4]
    assert (workspace.model().predict(train.X) == train.y).all()


def test_iris_is_cut_twice():
    workspace = opened("iris")
    leaves = workspace.model().tree.apply(workspace.prepared().train.X)
    assert sorted(np.unique(leaves, return_counts=True)[1]) == [46, 50, 54]


def test_the_parabola_is_fitted_by_four_steps():
    workspace = opened("quadratic")
    steps = np.unique(workspace.model().predict(workspace.prepared().train.X))
    assert steps == pytest.approx([0.0277, 0.1381, 0.1537, 0.2135], abs=5e-5)


def test_the_drug_rule_is_recovered():
    workspace = opened("drug")
    assert scores.scores(workspace, "test").as_json()["accuracy"] > 0.95


def test_frauds_stand_out_but_not_all_of_them():
    frame = EXAMPLES["fraud"].generate()
    assert 0.9 < roc_auc_score(frame["payment"] == "fraud", -frame["V14"] - frame["V12"]) < 0.98
