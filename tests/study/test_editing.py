import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.splits.editing import Gains, Request, without
from core.analysis.splits.rounding import round_threshold
from core.data.schema import Column
from core.data.source import Source
from core.errors import UserError
from core.present.report import why_this_size
from core.present.splits.edits import describe_edit, edits_made, losses
from core.settings import Settings
from core.study import editing, link, scores, splits, update_settings
from core.study.document import OpenProject
from core.study.evidence import gather_evidence
from core.study.saving import to_project
from core.study.study import Study
from core.study.workspace import Workspace
from core.tree.edits import frozen_as
from core.tree.split import Split

AGE = 0


def edited(study, *request, **named):
    return study.set(editing.apply_edit(study, Request(*request, **named)))


def by_age(study, path, age=55.0, action="split"):
    return edited(study, action, path, Split(AGE, age))


def nodes(study):
    tree = study.model().tree
    return {tree.path(node): tree.split(node) for node in range(len(tree))}


def numbers(study):
    model = study.model()
    return {model.tree.path(node): number for node, number in enumerate(model.numbers)}


def outside(study, top):
    return {path: split for path, split in nodes(study).items() if path[: len(top)] != top}


def of_frame(frame, **changes):
    source = Source.from_bytes("simulated.csv", frame.to_csv(index=False).encode())
    chosen = {"preparation.target": "y", "preparation.test_size": 0, "folds": 2, **changes}
    return Study(source, Settings().set(chosen))


@pytest.fixture(scope="module")
def heart():
    return link.from_params({})


SIZES = [{}, {"alpha": "1se"}, {"alpha": 0.004}, {"leaves": 5}, {"prune": False}]
GROWTHS = [{}, {"growth.max_leaf_nodes": 7}, {"growth.max_features": 1},
           {"growth.splitter": "random"}, {"growth.categories": "multiway"}]  # fmt: skip
ACTIONS = ["split", "leaf", "grow", "move", "round", "bands"] * 2 + ["freeze"]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    size=st.sampled_from(SIZES),
    growth=st.sampled_from(GROWTHS),
    actions=st.lists(st.sampled_from(ACTIONS), min_size=3, max_size=5),
)
def test_an_edit_changes_nothing_outside_its_node(seed, size, growth, actions):
    random = np.random.default_rng(seed)
    n = random.integers(80, 250)
    a, b, c = random.normal(size=n), random.normal(size=n), random.integers(4, size=n)
    y = np.sin(2 * a) + b * (c > 1) + c % 2 + random.normal(0, 0.4, n)
    columns = {
        "a": np.where(random.random(n) < 0.1, np.nan, a),
        "b": b,
        "c": np.array([*"pqrs"])[c],
    }
    frame = pd.DataFrame(columns | {"y": y if seed % 2 else np.where(y > 0.5, "hi", "lo")})
    study = of_frame(frame, **size, **growth)
    for action in actions:
        before = nodes(study)
        path = list(before)[random.integers(len(before))]
        own = before[path]
        column = own.column if action == "move" and own and not own.branches else seed // 2 % 2
        low, high = np.sort(random.normal(0, 0.5, 2)).tolist()
        cut = Split.into_bands(column, (low, high)) if action == "bands" else Split(column, low)
        cut = cut if action in ("split", "move", "bands") else None
        try:
            changed = edited(study, action.replace("bands", "split"), path, cut)
        except UserError:
            continue
        assert outside(changed, path) == outside(study, path)
        assert numbers(changed).items() >= {(at, numbers(study)[at]) for at in outside(study, path)}
        assert not editing.stale_edits(changed)
        if growth in GROWTHS[::4]:  # The rest of the tree is still free to follow the settings.
            assert not any(edit.rest for edit in changed.settings.edits)
        expected = {"leaf": None, "split": cut, "bands": cut, "move": cut, "freeze": own}
        assert nodes(changed)[path] == expected.get(action, nodes(changed)[path])
        study = changed


def test_links_with_edits_of_version_1_give_the_trees_that_it_grew():
    saved = Path(__file__).parent.parent / "projects" / "version_1_links.json"
    for old in json.loads(saved.read_text(encoding="utf-8")):
        assert link.from_params(old["link"]).model().tree.rows.tolist() == old["rows"]


@pytest.mark.parametrize(
    "change",
    [{"alpha": 1.0}, {"growth.criterion": "entropy"}, {"growth.max_depth": 1},
     {"growth.max_leaf_nodes": 2}, {"preparation.seed": 3}],
    ids=str,
)  # fmt: skip
def test_an_edit_survives_regrowth_and_pruning(heart, change):
    study = by_age(heart, (1,)).set(change)
    assert (nodes(study)[()], nodes(study)[1,]) == (nodes(heart)[()], Split(AGE, 55.0))
    assert all(fold.path.tree.by_hand.sum() == 1 for fold in study.fit().folds)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"preparation.used": {"age": False}}, "age is no longer used"),
        ({"reading.columns": {"age": {"kind": "category"}}}, "age is now a category"),
        ({"preparation.target": "sex", "preparation.positive": None}, "to predict diagnosis"),
        ({"reading.columns": {"age": {"add_markers": ["74", "76", "77"]}}}, "no rows"),
    ],
)
def test_a_void_edit_is_named_and_has_no_effect(heart, change, reason):
    study = by_age(heart, (), 73.5).set(change)
    assert reason in editing.stale_edits(study).void[0]
    assert study.fit().full.rows.tolist() == heart.set(change).fit().full.rows.tolist()


def test_undoing_a_change_of_target_gives_the_same_leaves(heart):
    workspace = Workspace(heart.set({"alpha": "1se"}))
    workspace.change(
        lambda study: editing.apply_edit(study, Request("split", (1,), Split(AGE, 55)))
    )
    workspace.apply_requests()
    before = nodes(workspace.study)
    workspace.change(lambda study: update_settings.with_target(study.settings, "sex"))
    workspace.change({"growth.max_depth": 2})
    workspace.undo(lambda study: not editing.stale_edits(study))
    workspace.apply_requests()
    assert nodes(workspace.study) == before


def test_moving_a_parent_keeps_the_subtree_and_the_edit_in_it(heart):
    study = by_age(by_age(heart, ()), (1,), 65.0)
    moved = by_age(by_age(study, (), 50.0, "move"), (), 52.0, "move")
    assert nodes(moved) == nodes(study) | {(): Split(AGE, 52.0)}
    assert [sentence for sentence, *_ in edits_made(moved.model(), moved.settings.edits)] == [
        "Split on “age up to 52”, at the root.",
        "Split on “age up to 65”, where age is 53 or more.",
        "Move “age up to 55” to “age up to 52”, at the root.",
    ]


def test_a_move_names_the_split_that_it_empties_and_keeps_what_is_below_that(heart):
    study = by_age(by_age(heart, ()), (1,), 60.0)
    draft = editing.draft(study, Request("move", (), Split(AGE, 60.0)))
    assert "“age up to 60”" in losses(draft, study.model())[0]
    moved = by_age(study, (), 60.0, "move")
    assert nodes(moved)[1,] == nodes(study)[1, 1]
    assert not editing.stale_edits(moved)


def test_a_leaf_names_the_edits_below_it_and_can_be_grown_again(heart):
    study = by_age(heart, (1, 0))
    assert editing.draft(study, Request("leaf", (1,))).discarded == study.settings.edits
    assert not editing.draft(study, Request("leaf", (0,))).loses_work
    stopped = edited(study, "leaf", (1,))
    assert edited(stopped, "leaf", (1,)).settings == stopped.settings
    assert nodes(edited(stopped, "grow", (1,))) == nodes(heart)


def test_removing_a_split_names_the_edits_in_its_branches_and_no_others(heart):
    study = by_age(by_age(by_age(heart, (0,)), (0, 1), 60.0), (1,))
    left, below, right = edits = study.settings.edits
    assert without(edits, left)[:2] == ((right,), (below,))
    assert without(edits, below)[:2] == ((left, right), ())
    assert study.set(editing.keep_edits(study, ())).settings == heart.settings


@pytest.mark.parametrize(
    "asked", [("leaf", (0,)), ("leaf", (1,)), ("split", (1, 1), Split(AGE, 55.0)), ("freeze",)]
)
def test_numbers_outlast_an_edit_pruning_and_saving(heart, asked):
    known, study = numbers(heart.set({"leaves": 20})), edited(heart, *asked)
    for leaves in (20, 8, 3):
        pruned = study.set({"leaves": leaves})
        found = numbers(pruned)
        assert all(known.setdefault(path, number) == number for path, number in found.items())
        assert len(set(found.values())) == len(found)
        assert max(found.values()) < 100
        assert numbers(OpenProject.of(to_project(pruned))) == found
        assert numbers(link.from_params(link.to_params(pruned))) == found


def test_numbers_outlast_removing_an_edit_and_freezing_a_saved_tree(heart):
    study = by_age(by_age(heart.set({"prune": False}), (0,)), (1,))
    fewer = study.set(editing.keep_edits(study, study.settings.edits[1:]))
    assert {item for item in numbers(study).items() if item[0][:1] == (1,)} < numbers(fewer).items()
    deep = heart.set({"leaves": 12})
    assert numbers(heart.set(frozen_as(deep.model()))) == numbers(deep)


def test_a_frozen_tree_is_edited_a_split_at_a_time(heart):
    frozen = edited(heart, "freeze")
    assert editing.draft(frozen, Request("leaf", (1,))).replaced
    study = by_age(frozen, (1,)).set({"prune": False, "growth.criterion": "entropy"})
    assert nodes(study) == outside(heart, (1,)) | {
        (1,): Split(AGE, 55.0),
        (1, 0): None,
        (1, 1): None,
    }
    assert len(nodes(edited(study, "grow", (1, 0)))) == len(nodes(study)) + 2


def test_a_frozen_tree_that_loses_a_column_says_so_until_that_is_accepted(heart):
    name = heart.model().schema.names[nodes(heart)[1,].column]
    study = edited(heart, "freeze").set({"preparation.used": {name: False}})
    assert name in {split.column for split in editing.stale_edits(study).cut_short[0]}
    accepted = study.set(editing.accept_stale_edits(study))
    assert not editing.stale_edits(accepted)
    assert nodes(accepted) == nodes(study)


@pytest.mark.parametrize("gaps", range(5))
def test_bands_are_leaves_with_the_rows_between_their_thresholds(gaps):
    x = np.append(np.arange(100.0), [np.nan] * 7)
    study = of_frame(pd.DataFrame({"x": x, "y": np.arange(107) % 2}), alpha=1.0)
    banded = edited(study, "split", (), Split.into_bands(0, (9.0, 29.0, 59.0), gaps))
    tree = banded.model().tree
    assert tree.rows[tree.leaves].tolist() == [10 * (k + 1) + 7 * (k == gaps) for k in range(4)] + [
        7
    ] * (gaps == 4)
    gain = tree.impurity[0] - tree.risk[tree.leaves].sum()
    assert editing.price_of(banded, 0).gain == pytest.approx(gain)


@pytest.mark.parametrize(
    ("kind", "values", "threshold", "expected"),
    [
        ("number", np.arange(73.0), 51.5, "50"),
        ("number", np.arange(1000) / 1000, 0.2718, "0.3"),
        ("number", np.arange(1000) / 1000, 0.0235, "0.02"),
        ("number", np.array([0.41, 0.42, 0.43, 0.44]), 0.425, "0.42"),
        ("time", np.arange(0, 86_400.0, 60), 34_950, "10:00"),
        ("date", np.arange(19_700, 20_000) * 86_400.0, 19_810.5 * 86_400, "2024-03-31"),
    ],
)
def test_a_threshold_is_rounded_as_far_as_few_rows_cross(kind, values, threshold, expected):
    column = Column(name="x", kind=kind)
    assert column.spell(round_threshold(column, values, threshold)) == expected


def test_rounding_one_or_all_keeps_the_shape_and_shows_the_price_first():
    study = link.from_params({"example": "quadratic"})
    ahead, rounded = editing.preview_price(study, Request("round")), edited(study, "round")
    assert [split.threshold for split in nodes(rounded).values() if split] == [-0.3, -0.4, 0.3]
    train = study.rows("training")
    errors = [np.mean((one.model().predict(train.X) - train.y) ** 2) for one in (study, rounded)]
    assert ahead.impurity == pytest.approx(errors)
    assert editing.price_of(rounded, 0) == ahead
    assert nodes(edited(study, "round", alone=True)) == nodes(study) | {(): nodes(rounded)[()]}


def test_the_price_of_stopping_at_the_root_is_the_whole_gain_and_skill(heart):
    price, train = editing.price_of(edited(heart, "leaf"), 0), heart.rows("training")
    assert (price.gain, price.best_gain) == (0, pytest.approx(heart.model().tree.risk_drop[0]))
    best = scores.verdict(heart).held_out
    assert price.score == pytest.approx((best, max(train.y.mean(), 1 - train.y.mean())))
    assert price.changed == (heart.model().predict(train.X) != round(train.y.mean())).sum()


def test_a_price_is_in_the_headline_measure_and_starts_from_the_verdicts(heart):
    by_rank = heart.set({"metric": "roc_auc"})
    price = editing.price_of(edited(by_rank, "leaf"), 0)
    assert price.score == pytest.approx((scores.verdict(by_rank).held_out, 0.5))


def test_an_edit_is_told_under_a_columns_new_name(heart):
    study = by_age(by_age(heart, ()), (), 50.0, "move")
    names = update_settings.rename(study, {"age": "years"})
    renamed = study.with_settings(names)
    told = describe_edit(names.edits[1], renamed.model())
    assert told == "Move “years up to 55” to “years up to 50”, at the root"
    assert nodes(renamed) == nodes(study)


def test_an_edit_that_breaks_a_monotone_effect_says_so():
    study = link.from_params({"example": "quadratic"}).set({"growth.increasing": ["x"]})
    assert editing.broken_effects(edited(study, "leaf", (0,))) == []
    assert editing.broken_effects(edited(study, "split", (), Split(0, -0.4))) == ["x"]


def test_a_pure_leaf_cannot_grow():
    golf = link.from_params({"example": "golf"})
    assert not splits.focus(golf, (0,), "entropy").can_grow
    assert splits.focus(edited(golf, "leaf", (1,)), (1,), "entropy").can_grow


def record(study):
    """The same with the table at hand and without it."""
    found = edits_made(study.model(), study.settings.edits)
    assert edits_made(OpenProject.of(to_project(study)).model(), study.settings.edits) == found
    return [(sentence, reason) for sentence, _, reason in found]


def test_a_split_that_a_move_lifts_keeps_its_mark_and_reason_and_is_priced_anew(heart):
    study = by_age(by_age(by_age(heart, ()), (1,), 60.0), (1, 1), 65.0)
    *others, last = study.settings.edits
    study = study.set({"edits": [*others, last.replace(reason="Retired")]})
    moved = by_age(study, (), 61.0, "move")  # No one is left between 55 and 60.
    assert record(moved) == [
        ("Split on “age up to 61”, at the root.", ""),
        ("Split on “age up to 65”, where age is 62 or more.", "Retired"),
        ("Move “age up to 55” to “age up to 61”, at the root.", ""),
    ]
    tree, train = moved.model().tree, moved.prepared().train
    assert tree.by_hand[tree.find((1,))]
    age, y = train.X[train.X[:, AGE] > 61, AGE], train.y[train.X[:, AGE] > 61]
    gain = 2 * (y.var() - sum(side.mean() * y[side].var() for side in (age <= 65, age > 65)))
    price = editing.price_of(moved, 2)
    assert (type(price), price.own) == (Gains, pytest.approx(gain))
    assert "Retired" in dict(record(by_age(moved, (1, 1), 68.0))).values()


def test_the_record_has_only_the_bands_and_roundings_that_are_left(heart):
    banded = edited(heart, "split", (), Split.into_bands(AGE, (45, 55, 65)))
    assert record(banded)[0][0] == "Split on age at 45, 55 and 65, at the root."
    rounded = edited(heart.set({"prune": False}), "round")
    (edit,) = rounded.settings.edits
    paths = [edit.subtree.paths()[at] for at in edit.was]
    for left in range(len(paths) - 1, -1, -1):  # The deepest first.
        rounded = edited(rounded, "leaf", paths[left])
        standing = editing.standing_edits(rounded)[0]
        assert (len(standing.was) if standing else 0) == left
        assert record(rounded)[0][0].startswith("Round") == bool(left)


@pytest.mark.parametrize("request_", [("freeze",), ("round",), ("split", (1,), Split(AGE, 55))])
def test_the_report_does_not_call_an_edited_tree_unpruned(heart, request_):
    study = edited(heart.set({"leaves": 12}), *request_)
    said = why_this_size(study.model(), gather_evidence(study).pruning, study.settings)
    assert said.startswith("The author shaped this tree with 1 edit by hand")
    assert f"{study.model().tree.n_leaves} segments" in said
    assert ("fixed it at" in said) == (request_[0] != "split")
