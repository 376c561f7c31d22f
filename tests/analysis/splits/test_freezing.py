import numpy as np
import pytest
from pydantic import ValidationError

from core.settings import Settings
from core.study import link
from core.tree.apply_edits import place
from core.tree.edits import Subtree, frozen_as
from tests.fitted_trees import probabilities


def shape(study):
    model = study.model()
    return Subtree.of(model.tree, model.schema)


@pytest.fixture(scope="module")
def heart():
    return link.from_params({})


@pytest.mark.parametrize(
    "change",
    [{}, {"alpha": 1.0}, {"leaves": 2}, {"prune": False}, {"growth.criterion": "entropy"},
     {"growth.max_depth": 1}, {"growth.max_leaf_nodes": 2}, {"growth.min_samples_leaf": 90},
     {"growth.splitter": "random"}, {"preparation.seed": 3}],
    ids=str,
)  # fmt: skip
def test_no_setting_regrows_a_frozen_tree(heart, change):
    assert shape(heart.set(frozen_as(heart.model().narrowed)).set(change)) == shape(heart)


def test_a_large_tree_is_fixed_exactly_and_compactly():
    source = link.from_params({"example": "balance"})
    deep = source.set({"alpha": 0, "growth.min_samples_leaf": 1, "folds": 2})
    settings = source.settings.set(frozen_as(deep.model()) | {"folds": 2})
    frozen = source.with_settings(Settings.model_validate_json(settings.key))
    X = source.rows("test").X
    assert np.array_equal(probabilities(frozen.model(), X), probabilities(deep.model(), X))
    assert len(deep.model().tree) > 150
    assert len(settings.edits[0].key) < 12 * len(deep.model().tree)


def test_without_one_of_its_columns_a_frozen_tree_is_cut_there_and_no_more(heart):
    model = heart.model()
    node = max(np.flatnonzero(~model.tree.is_leaf))
    column = model.tree.splits.column[node]
    name = model.schema.names[column]
    without = heart.set(frozen_as(model) | {"preparation.used": {name: False}})
    expected = Subtree.of(model.tree.collapse(model.tree.splits.column == column), model.schema)
    (edit,), train = without.settings.edits, without.prepared().train
    assert shape(without) == expected == edit.limited_to(train.schema.names).subtree
    assert name in {split.column for split in place(edit, train).left_out}


@pytest.mark.parametrize("nodes", [(), (0,), (0, -1), (-1, 0, -1), (0, -1, -1, -1), (7, -1, -1)])
def test_a_damaged_subtree_is_refused(nodes):
    question = {"column": "age", "kind": "number", "threshold": 0}
    assert Subtree(questions=[question], nodes=(0, -1, -1), thresholds=[50]).n_leaves == 2
    with pytest.raises(ValidationError):
        Subtree(questions=[question], nodes=nodes, thresholds=[50])
