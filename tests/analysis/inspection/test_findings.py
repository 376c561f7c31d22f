import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

from core.analysis.inspection.findings import examine
from core.analysis.inspection.separation import rank_columns, scatter_sample
from core.cli import main
from core.data.examples import EXAMPLES
from core.data.source import Source
from core.settings import Settings
from core.settings.examples import example_settings
from core.study.study import Study

ROWS = 400
RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
CLEAN["target"] = np.where(CLEAN.a + CLEAN.b / 2 + RANDOM.normal(size=ROWS) > 0, "yes", "no")
FIRST = np.arange(ROWS)


def workspace(frame, changes=None):
    source = Source.from_bytes("table.csv", frame.to_csv(index=False).encode())
    return Study(source, Settings().set(changes or {}))


def findings(work):
    return examine(work.table(), work.prepared(), work.settings).findings


def pressing(work):
    return {found.kind: found for found in findings(work) if found.level != "handled"}


def test_a_clean_table_has_no_findings():
    assert findings(workspace(CLEAN)) == []


@pytest.mark.parametrize(
    ("kind", "frame", "changes"),
    [
        ("leak", CLEAN.assign(refund=(CLEAN.target == "yes") + CLEAN.c / 100), {}),
        ("leak", CLEAN.assign(closed=CLEAN.c.where(CLEAN.target == "yes")), {}),
        ("leak", CLEAN.assign(target=np.exp(3 * CLEAN.c)), {}),
        ("copies", pd.concat([CLEAN] * 2), {"preparation.group_copies": False}),
        ("imbalance", CLEAN.assign(target=np.where(FIRST < 30, "yes", "no")), {}),
        ("tiny_classes", CLEAN.assign(target=CLEAN.target.where(FIRST > 2, "odd")), {}),
        ("gaps", CLEAN.assign(c=CLEAN.c.where(FIRST % 2 == 0)), {"preparation.missing": "drop"}),
        ("codes", CLEAN.assign(region=FIRST % 4, visit_count=FIRST % 5), {}),
    ],
)
def test_a_trouble_is_found_and_its_first_remedy_settles_it(kind, frame, changes):
    work = workspace(frame, changes)
    remedy = pressing(work)[kind].remedies[0]
    assert "visit_count" not in json.dumps(remedy.changes)
    assert kind not in pressing(work.with_settings(work.settings.set(remedy.changes)))


def test_a_category_of_many_levels_is_no_leak():
    frame = CLEAN.assign(shop=[f"shop {n}" for n in FIRST])
    assert "leak" not in pressing(workspace(frame, {"preparation.used": {"shop": True}}))


@pytest.mark.parametrize("name", ["heart", "iris", "penguins", "drug"])
def test_honest_strong_columns_are_no_leaks(name):
    assert "leak" not in pressing(Study(EXAMPLES[name].source(), example_settings(name)))


def test_the_ranking_is_that_of_scikit_learns_stumps_on_the_training_rows():
    work = workspace(CLEAN, {"growth.min_samples_leaf": 1})
    train, expected = CLEAN.iloc[work.prepared().train.row_ids], {}
    for name in "abc":
        stump = DecisionTreeClassifier(max_depth=1).fit(train[[name]], train.target).tree_
        risk = stump.impurity * stump.n_node_samples
        expected[name] = 1 - risk[1:].sum() / risk[0]
    ranking = rank_columns(work.prepared().train, work.settings)
    assert [ranked.name for ranked in ranking] == sorted(expected, key=expected.get, reverse=True)
    assert {ranked.name: ranked.share for ranked in ranking} == pytest.approx(expected)


def test_the_scatter_sample_is_small_and_keeps_a_rare_class():
    frame = pd.DataFrame({"x": RANDOM.random(20_000), "target": np.arange(20_000) < 20})
    sample = scatter_sample(workspace(frame, {"preparation.test_size": 0}).prepared().train)
    assert (len(sample), sample.y.sum()) == (1_000, 20)


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_the_command_lists_columns_notes_and_findings(cases):
    report = json.loads(inspect(cases / "identifiers.csv", "--json").stdout)
    assert report["rows"] == 60
    assert [(c["name"], c["used"]) for c in report["columns"]] == [
        *(("row_id", False), ("ticket", False), ("depot", True), ("late", True))
    ]
    assert any("row_id" in note for note in report["notes"])
    text = inspect(cases / "class_weights.csv", "--target", "label").stdout
    assert "“fraud” is 10% of the rows" in text
    assert "--class-weight balanced" in text


def test_the_command_needs_a_target_only_if_one_is_named(tmp_path):
    file = tmp_path / "flat.csv"
    file.write_text("size,label\n1,same\n,same\n4,same\n")
    report = json.loads(inspect(file, "--json").stdout)
    assert (report["target"], report["columns"][0]["missing"]) == (None, 1)
    refused = inspect(file, "--target", "label")
    assert refused.exit_code != 0
    assert "only one value" in refused.stderr
