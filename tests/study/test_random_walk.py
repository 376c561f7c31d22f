"""A seeded random walk through the workspace: every change is undone and redone exactly.

TREELENS_WALK_STEPS makes it longer, and TREELENS_WALK_SEED takes it another way.
"""

import os
import random

import numpy as np
import pandas as pd

from core.analysis.splits.editing import Request
from core.data.source import Source
from core.settings import Settings
from core.study import editing, segments, trees, update_settings
from core.study.project import dumps, loads
from core.study.saving import to_project
from core.study.study import Study
from core.study.workspace import Workspace

STEPS = int(os.environ.get("TREELENS_WALK_STEPS", "120"))
SEED = int(os.environ.get("TREELENS_WALK_SEED", "0"))


def loans():
    """Simulated, with a computed column that the tree asks about."""
    draw = np.random.default_rng(0)
    debt, years, home = draw.normal(size=150), draw.integers(1, 9, 150), draw.choice([*"abc"], 150)
    risk = debt + (home == "a") + draw.normal(0, 0.6, 150)
    frame = pd.DataFrame(
        {"debt": debt.round(2), "years": years, "home": home, "large": years + risk > 5}
        | {"late": risk > 0.5}
    )
    frame.loc[::15, "debt"] = np.nan
    first = {
        "preparation.target": "late",
        "preparation.derived": {"strain": "debt * years"},
        "folds": 2,
        "growth.max_depth": 3,
    }
    source = Source.from_bytes("loans.csv", frame.to_csv(index=False).encode())
    return Study(source, Settings().set(first))


def revisions(study, draw, word):
    """Each kind of change by its name, with its arguments drawn at random."""
    settings, tree = study.settings, study.model().tree
    column = draw.choice(list(study.table().frame.columns))
    node, leaf = (tree.path(draw.choice(among)) for among in (range(len(tree)), list(tree.leaves)))
    tree_id = draw.choice(list(settings.tree_names))
    role = draw.choice(["predictor", "predictor", "unused", "target"])
    task = draw.choice(["classification", "regression"])
    request = draw.choice([Request("leaf", node), Request("grow", node), Request("round")])
    found = {
        "size": lambda _: {"leaves": draw.randint(2, 8)},
        "growth": lambda _: {"growth.criterion": draw.choice(["gini", "entropy"])},
        "notes": lambda _: {draw.choice(["notes", "title"]): word},
        "mark": lambda _: {"sharing.unchangeable": [column]},
        "name a segment": lambda now: segments.name_segment(now, leaf, word),
        "rename a column": lambda now: update_settings.rename(now, {column: word}),
        "rename a tree": lambda _: trees.renamed(settings, tree_id, word),
        "copy": lambda _: trees.copied(settings),
        "switch": lambda _: trees.switched(settings, tree_id),
        "delete": lambda _: trees.deleted(settings, tree_id),
        "target": lambda _: update_settings.with_target(settings, column),
        "task": lambda now: update_settings.redefine_target(now, task=task),
        "role": lambda now: update_settings.set_role(now, column, role),
        "kind": lambda now: update_settings.set_kind(
            now, column, draw.choice(["category", "number"])
        ),
        "monotone": lambda now: update_settings.set_monotone_effect(
            now, column, draw.choice(["increasing", ""])
        ),
        "edit": lambda now: editing.apply_edit(now, request),
        "accept": editing.accept_stale_edits,
    }
    if classes := study.model().schema.target.classes:
        found["positive"] = lambda now: update_settings.redefine_target(
            now, positive=draw.choice(classes)
        )
    if settings.edits:
        edit_id = draw.choice(editing.edit_ids(settings.edits))
        found["reason"] = lambda now: editing.with_reason(now, edit_id, word)
    return found


def on_show(study):
    """For each tree, by its id: its nodes' rows and names, and its edits' ids and reasons."""
    shown = {}
    for tree_id, name in study.settings.tree_names.items():
        one = study.switched(name)
        model, edits = one.model(), one.settings.edits
        shown[tree_id] = (
            model.tree.rows.tolist(),
            [model.name(node) for node in range(len(model.tree))],
            dict(zip(editing.edit_ids(edits), (edit.reason for edit in edits), strict=True)),
        )
    return shown


def test_every_change_of_a_random_walk_is_undone_and_redone_exactly():
    draw, workspace, made = random.Random(SEED), Workspace(loans()), set()

    def after(request, *arguments):
        request(*arguments)
        workspace.apply_requests()
        return workspace.study.settings, on_show(workspace.study)

    states = [(workspace.study.settings, on_show(workspace.study))]
    for step in range(STEPS):
        choices = revisions(workspace.study, draw, f"word{step}")
        kind = draw.choice([*choices, "name a segment", "rename a column", "edit"])
        print(step, kind)
        before, now = states[-1], after(workspace.change, choices[kind], kind)
        if workspace.refusal or now[0] == before[0]:
            assert now == before
            continue
        made.add(kind)
        if kind in ("rename a column", "rename a tree", "switch", "notes", "mark"):
            assert now[1] == before[1]
        assert after(workspace.undo) == before
        assert after(workspace.redo) == now
        states.append(now)
        if len(states) > 25:  # Far from the start, little is left that can be changed.
            saved = loads(dumps(to_project(workspace.study)))
            assert saved.settings.tree_names == now[0].tree_names
            for _ in range(draw.randint(10, 25)):
                states.pop()
                assert after(workspace.undo) == states[-1]
    assert len(made) >= 15
