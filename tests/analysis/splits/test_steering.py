import numpy as np
import pytest

from core.analysis.splits import steering
from core.analysis.splits.node import NodeRows
from core.errors import UserError
from core.present.conditions import question
from core.study import link
from core.tree.split import Split
from core.tree.tree import Stop


def changed(workspace, **changes):
    return workspace.with_settings(workspace.settings.set(changes))


def split_by_age(workspace, path, age=55.0):
    here = NodeRows.at(workspace.fit(), path)
    split = Split(here.schema.names.index("age"), age)
    edits = steering.use_split(workspace.settings.edits, workspace.model(), here, path, split)
    return changed(workspace, edits=edits)


@pytest.fixture
def heart():
    return link.from_params({})


@pytest.mark.parametrize(
    "change",
    [{}, {"alpha": 1.0}, {"growth.criterion": "entropy"}, {"growth.max_depth": 1},
     {"growth.max_leaf_nodes": 2}, {"preparation.seed": 3}, {"preparation.used": {"sex": False}}],
    ids=str,
)  # fmt: skip
def test_an_edit_survives_regrowth_and_pruning(heart, change):
    root = question(heart.model().tree.split(0), heart.model().schema)
    edited = changed(split_by_age(heart, (1,)), **change)
    model = edited.model()
    node = model.tree.find((1,))
    assert question(model.tree.split(0), model.schema) == root
    assert question(model.tree.split(node), model.schema) == "age ≤ 55"
    assert np.flatnonzero(model.tree.by_hand).tolist() == [node]
    assert all(fold.path.tree.by_hand.sum() == 1 for fold in edited.fit().folds)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"preparation.used": {"age": False}}, "age is no longer used"),
        ({"reading.columns": {"age": {"kind": "category"}}}, "age is now a category"),
        ({"preparation.target": "sex", "preparation.positive": None}, "to predict diagnosis"),
    ],
)
def test_a_void_edit_is_named_and_has_no_effect(heart, change, reason):
    edited = changed(split_by_age(heart, (1,)), **change)
    assert reason in edited.fit().voided[0]
    assert edited.fit().full.rows.tolist() == changed(heart, **change).fit().full.rows.tolist()


def test_an_edit_whose_branch_loses_its_rows_is_void(heart):
    oldest = heart.prepared().train.X[:, 0].max()
    edited = split_by_age(heart, (), oldest - 0.5)
    gone = changed(edited, **{"reading.columns": {"age": {"add_markers": [f"{oldest:g}"]}}})
    assert not edited.fit().voided
    assert "no rows" in gone.fit().voided[0]


def test_a_leaf_replaces_the_edits_below_it_and_can_be_grown_again(heart):
    edited = split_by_age(heart, (1, 0))
    edits = steering.make_leaf(edited.settings.edits, edited.model(), (1,))
    leafed = changed(heart, edits=edits)
    assert [edit.action for edit in edits] == ["leaf"]
    assert leafed.model().tree.stop[2] == Stop.BY_HAND
    here = NodeRows.at(leafed.fit(), (1,))
    assert steering.grow_below(edits, leafed.model(), here, (1,)) == ()
    with pytest.raises(UserError, match="already"):
        steering.grow_below((), heart.model(), here, (1,))


def test_growing_below_a_split_by_hand_keeps_that_split(heart):
    edited = split_by_age(split_by_age(heart, ()), (1,), 60.0)
    own, _ = edits = edited.settings.edits
    assert steering.grow_below(edits, edited.model(), NodeRows.at(edited.fit(), ()), ()) == (own,)


def test_removing_a_split_takes_only_the_edits_in_its_branches(heart):
    edited = split_by_age(split_by_age(split_by_age(heart, (0,)), (0, 1), 60.0), (1,))
    left, below, right = edits = edited.settings.edits
    assert steering.remove(left, edits) == (right,)
    assert steering.remove(below, edits) == (left, right)


def test_a_reason_outlasts_the_undoing_of_a_later_edit(heart):
    first, _ = edits = split_by_age(split_by_age(heart, (0,)), (1,)).settings.edits
    history = steering.History().record(()).record((first,)).with_reason(first, "Policy")
    edits = steering.with_reason(edits, first, "Policy")
    assert [edit.reason for edit in edits] == ["Policy", ""]
    assert [edit.reason for edit in history.undo(edits)[1]] == ["Policy"]


def test_growing_a_pruned_leaf_gives_it_its_best_split(heart):
    stump = changed(heart, alpha=1.0)
    edits = steering.grow_below((), stump.model(), NodeRows.at(stump.fit(), ()), ())
    tree = changed(stump, edits=edits).model().tree
    assert (tree.n_leaves, tree.split(0)) == (2, heart.model().tree.split(0))
    assert not tree.by_hand.any()


def test_the_price_of_stopping_at_the_root_is_the_whole_gain_and_skill(heart):
    edited = changed(heart, edits=steering.make_leaf((), heart.model(), ()))
    paid = steering.price(edited.fit(), edited.settings, 0)
    y = heart.prepared().train.y
    assert (paid.gain, paid.best_gain) == (0, pytest.approx(heart.model().tree.risk_drop[0]))
    assert paid.before == heart.fit().validation.accuracy[heart.fit().best]
    assert paid.after == pytest.approx(max(y.mean(), 1 - y.mean()))


def test_undo_and_redo():
    history = steering.History().record(()).record(("a",))
    history, edits = history.undo(("a", "b"))
    assert edits == ("a",)
    assert history.undo(edits)[1] == ()
    assert history.redo(edits)[1] == ("a", "b")
    assert history.record(edits).future == ()
