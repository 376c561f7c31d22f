"""tests/projects/version_1.json was written by `python -m tests.projects.make`. Never remake it."""

import copy
import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.counterfactual import smallest_changes
from core.data.source import Source
from core.errors import UserError
from core.export.python import to_python
from core.export.rules import rules_text
from core.export.scored_file import score_file
from core.export.sql import to_sql
from core.present.reasons import reason_codes
from core.study import link
from core.study.migrations import FORMAT_VERSION
from core.study.project import dumps, loads
from core.study.saving import from_project, gives_saved_tree, to_project, with_table
from core.tree.edits import Edit, NamedSplit

FOLDER = Path(__file__).parent.parent / "projects"
SAVED = (FOLDER / "version_1.json").read_text("utf-8")
LOANS = Source.from_path(FOLDER / "loans.csv")


def places(value, path=()):
    """Each value that is no container, by the keys that lead to it. A null is no value."""
    if value is None:
        return {}
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in items for at, leaf in places(part, (*path, key)).items()}


def altered(path, value):
    content = holder = copy.deepcopy(json.loads(SAVED))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return json.dumps(content)


def under_new_names(saved):
    return saved.replace('"contest":', '"comparison":').replace('"in_view":', '"active_target":')


def test_a_version_1_file_opens_whole():
    again = places(json.loads(dumps(loads(SAVED))))
    before = places(json.loads(under_new_names(SAVED))) | {("version",): FORMAT_VERSION}
    reworded = {at for at in before if at[-1] == "summary"}  # Edits are worded from the tree.
    assert {at for at in before if again.get(at, "gone") != before[at]} <= reworded


def test_a_version_2_file_opens_whole_and_regrows_its_tree():
    saved = (FOLDER / "version_2.json").read_text("utf-8")
    project = loads(saved)
    before = places(json.loads(under_new_names(saved))) | {("version",): FORMAT_VERSION}
    assert before.items() <= places(json.loads(dumps(project))).items()
    assert [tree.name for tree in project.settings.alternatives] == ["Plain"]
    assert gives_saved_tree(with_table(project, LOANS))


def test_alone_it_predicts_as_its_rules_say():
    project = loads(SAVED)
    model = from_project(project).model()
    rows = "income,home,opened\n20,rents,30/11/2024\n90,OWNS,13/01/2023\n"
    scored = score_file(
        model, Source.from_bytes("new.csv", rows.encode()), project.settings.reading
    )
    assert scored.frame["prediction"].tolist() == ["late", "paid"]
    assert (model.cutoff, model.tree.by_hand[0], model.tree.split(0).threshold) == (0.4, True, 45)


def test_with_its_table_it_gives_the_saved_tree():
    project = loads(SAVED)
    workspace = with_table(project, LOANS)
    assert workspace.source is LOANS
    assert gives_saved_tree(workspace)
    assert to_project(workspace).evidence.comparison == project.evidence.comparison
    other = workspace.with_settings(workspace.settings.set({"growth.max_depth": 1}))
    assert not gives_saved_tree(other)
    assert to_project(other).evidence.comparison is None


@pytest.mark.parametrize(
    ("name", "stem"), [("Telco-Churn (2).csv", "Telco_Churn_2"), ("2024.xlsx", "table_2024")]
)
def test_downloads_are_named_so_that_python_can_import_them(name, stem):
    assert loads(SAVED).data.replace(name=name).stem == stem


def test_a_different_table_is_noticed():
    other = Source.from_bytes("loans.csv", (FOLDER / "loans.csv").read_bytes()[:-5] + b"x\n")
    with pytest.raises(UserError, match="not the table"):
        with_table(loads(SAVED), other)


def test_it_holds_no_values_of_unused_columns_even_in_a_void_edit():
    workspace = with_table(loads(SAVED), LOANS)
    split = NamedSplit(column="branch", kind="category", branches={"Northgate": 0, "Southbank": 1})
    edit = Edit(action="split", path=(), route=(), split=split, target="outcome", summary="")
    text = dumps(to_project(workspace.with_settings(workspace.settings.replace(edits=[edit]))))
    table = pd.read_csv(FOLDER / "loans.csv")
    assert not [cell for cell in (*table["loan_id"], *table["branch"]) if cell in text]


@pytest.mark.parametrize("example", ["heart", "golf", "quadratic", "penguins"])
def test_every_array_of_the_tree_survives_and_an_example_finds_its_table(example):
    workspace = link.from_params({"example": example, "alpha": "0", "folds": "2"})
    project = loads(dumps(to_project(workspace)))
    before, after = workspace.model().narrowed.tree, project.model().tree
    for name in {field.name for field in fields(before)} - {"splits"}:
        assert np.array_equal(getattr(before, name), getattr(after, name)), name
    assert rules_text(project.model()) == rules_text(workspace.model())
    assert from_project(project).source.digest == workspace.source.digest


def test_without_its_table_it_can_be_retitled_and_saved_again():
    workspace = from_project(loads(SAVED))
    retitled = workspace.with_settings(workspace.settings.replace(title="New"))
    assert dumps(to_project(retitled)) == dumps(loads(altered(("settings", "title"), "New")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAVED[:900], "not complete JSON"),
        (b"\x80\x04\x95", "not complete JSON"),
        ("[" * 100_000, "not complete JSON"),
        ("[1]", "not a Treelens project"),
        (altered(("version",), FORMAT_VERSION + 1), "newer Treelens"),
        (altered(("tree", "nodes", 0, "split", "column"), 99), "does not suit its column"),
        (altered(("tree", "nodes", 0, "split", "missing"), 2), "not those of its children"),
        (altered(("tree", "nodes", 0, "split", "missing"), 3), "does not suit its column"),
        (altered(("tree", "nodes", 0, "split"), None), "has no parent"),
        (altered(("tree", "nodes"), json.loads(SAVED)["tree"]["nodes"][:2]), "lacks a child"),
        (altered(("tree", "nodes", 1, "value"), [1.0]), "do not suit the target"),
        (altered(("encoding", "target", "positive"), 7), "do not suit its task"),
        (altered(("evidence", "test", "confusion", 0), [1]), "not those of this tree"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "file",
)
def test_a_damaged_or_newer_file_gets_one_clear_line(content, message):
    with pytest.raises(UserError, match=message) as caught:
        loads(content)
    assert "\n" not in str(caught.value)


@settings(max_examples=250)
@given(
    st.sampled_from(
        [at for at in places(json.loads(SAVED)) if at[0] in ("tree", "encoding", "typical")]
    ),
    st.sampled_from(
        [None, -2, -1, 0, 1, 2, 7, 10**30, 1e308, float("nan"), "date", "text", [], [0]]
    ),
)
def test_whatever_opens_is_safe_to_use(place, value):
    try:
        project = loads(altered(place, value))
    except UserError:
        return
    model = project.model()
    case = np.array([project.typical[name].value for name in model.schema.names])
    rows = np.array([case, case * np.nan, case * 0 - 1, case + 1e9])
    assert model.tree.is_leaf[model.tree.apply(rows)].all()
    assert all([reason_codes(model, 3), rules_text(model), to_sql(model), to_python(model)])
    smallest_changes(model, case, project.typical)


def test_a_comparison_outlives_new_wording_but_not_another_tree():
    project = loads(SAVED)
    workspace = with_table(project, LOANS)
    edits = [edit.replace(reason="Reworded.") for edit in project.settings.edits]
    reworded = workspace.with_settings(project.settings.replace(edits=edits))
    assert to_project(reworded).evidence.comparison == project.evidence.comparison
    altered = project.model_copy(update={"settings": project.settings.set({"growth.max_depth": 1})})
    assert to_project(with_table(altered, LOANS)).evidence.comparison is None
