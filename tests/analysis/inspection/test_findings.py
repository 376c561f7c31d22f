import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main
from core.data.examples import EXAMPLES
from core.data.source import Source
from core.settings.examples import example_settings
from core.study import inspection
from core.study.study import Study
from core.study.update_settings import with_target

ROWS = 400
RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
CLEAN["target"] = np.where(CLEAN.a + CLEAN.b / 2 + RANDOM.normal(size=ROWS) > 0, "yes", "no")
FIRST = np.arange(ROWS)
VISITS = pd.concat([CLEAN] * 3, ignore_index=True).assign(spend=RANDOM.random(3 * ROWS))
TINY = CLEAN.assign(target=CLEAN.target.where(FIRST > 2, "odd"))


def pressing(study):
    return {f.kind: f for f in inspection.findings(study).found if f.level != "handled"}


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def test_a_clean_table_has_no_findings(opened):
    findings = inspection.findings(opened(CLEAN))
    assert (findings.found, findings.headline) == ((), "No trouble found.")
    assert "giveaway columns" in findings.passed


def test_a_check_that_was_skipped_is_not_listed_as_passed(opened):
    findings = inspection.findings(opened(CLEAN.assign(refund=CLEAN.target)[:50]))
    assert "giveaway columns" not in findings.passed
    assert "Not checked: giveaway columns" in findings.coverage
    assert findings.headline == "No trouble found in the checks that could be made."


@pytest.mark.parametrize(
    ("kind", "frame", "choices"),
    [
        ("leak", CLEAN.assign(refund=(CLEAN.target == "yes") + CLEAN.c / 100), {}),
        ("leak", CLEAN.assign(closed=CLEAN.c.where(CLEAN.target == "yes")), {}),
        ("leak", CLEAN.assign(target=np.exp(3 * CLEAN.c)), {}),
        ("copies", pd.concat([CLEAN] * 2), {"group_copies": False}),
        ("groups", VISITS.assign(user_id=VISITS.index % ROWS), {"auto_group": False}),
        ("groups", VISITS[["spend", "target"]].assign(store=VISITS.index % ROWS), {}),
        ("imbalance", CLEAN.assign(target=np.where(FIRST < 30, "yes", "no")), {}),
        ("tiny_classes", TINY, {}),
        ("gaps", CLEAN.assign(c=CLEAN.c.where(FIRST % 2 == 0)), {"missing": "drop"}),
        ("codes", CLEAN.assign(region=FIRST % 4, visit_count=FIRST % 5), {}),
        ("codes", CLEAN.assign(icd=["345.1", "345.10", "250.0", "250.00"] * 100), {}),
        ("sentinel", CLEAN.assign(c=CLEAN.c.where(FIRST > 9, -200)), {}),
        ("sentinel", CLEAN.assign(c=CLEAN.c.where(FIRST > 0, 9999), d=FIRST + 9800), {}),
        (
            "extremes",
            CLEAN.assign(target=CLEAN.a + CLEAN.b + 1e4 * (FIRST == 7) - 1e4 * (FIRST == 9)),
            {},
        ),
        ("partition", CLEAN.assign(part=np.where(FIRST % 4, "Train", "Test")), {}),
        ("partition", CLEAN.assign(is_test=(FIRST % 4 == 0) * 1), {}),
        ("weight", CLEAN.assign(sample_weight=np.exp(CLEAN.c)), {}),
        ("time", CLEAN.assign(opened=pd.date_range("2020-01-01", periods=ROWS)), {}),
    ],
)
def test_a_trouble_is_found_and_its_remedy_settles_it(opened, tmp_path, kind, frame, choices):
    study = opened(frame, **choices)
    remedy = pressing(study)[kind].remedies[0]
    assert "visit_count" not in json.dumps(remedy.changes)
    settled = study.set(remedy.changes)
    assert kind not in pressing(settled)
    if not choices:
        (file := tmp_path / "table.csv").write_bytes(study.source.content)
        flags = shlex.split(remedy.command.removeprefix("pass "))
        report = json.loads(inspect(file, "--json", *flags).stdout)
        assert set(settled.prepared().notes) <= set(report["notes"])
        assert kind not in [f["kind"] for f in report["findings"] if f["level"] != "handled"]


def test_ordinary_columns_raise_no_alarm(opened):
    frame = CLEAN.assign(
        shop=[f"shop {n}" for n in FIRST],
        weight=FIRST % 60 + 40.5,
        age=FIRST % 80 + 20,
        change=FIRST % 30 - 10,
        birth_date=pd.date_range("1970-01-01", periods=ROWS),
    )
    assert not pressing(opened(frame, used={"shop": True}))


@pytest.mark.parametrize("name", ["heart", "iris", "penguins", "drug"])
def test_honest_strong_columns_are_no_leaks(name):
    assert "leak" not in pressing(Study(EXAMPLES[name].source(), example_settings(name)))


def test_suspects_are_the_troubled_columns_that_the_tree_asks_about(opened):
    leaky = CLEAN.assign(refund=CLEAN.target, again=CLEAN.target)
    assert inspection.suspects(opened(leaky)) == {"refund": "leak"}
    assert inspection.suspects(opened(CLEAN)) == {}
    visits = VISITS.assign(user_id=VISITS.index % ROWS)
    assert inspection.suspects(opened(visits)) == {}
    assert "a" in inspection.suspects(opened(visits, auto_group=False, used={"user_id": False}))


def test_rows_set_aside_for_one_target_are_back_for_another(opened):
    study = opened(TINY)
    study = study.set(pressing(study)["tiny_classes"].remedies[0].changes)
    assert len(study.prepared().rows) == ROWS - 3
    study = study.with_settings(with_target(study.settings, "a"))
    assert (len(study.prepared().rows), inspection.missing_values(study).cells) == (ROWS, {})


def test_without_two_huge_targets_the_tree_finds_the_step(cases):
    study = Study(Source.from_path(cases / "skew.csv"))
    finding = pressing(study)["extremes"]
    assert "900,000 in row 8 and 400,000 in row 41" in finding.detail
    tree = study.set(finding.remedies[0].changes).model().tree
    assert sorted(tree.value[1:3, 0]) == pytest.approx([100, 500], rel=0.02)


def test_the_air_quality_tables_sentinel(shared_data):
    study = Study(Source.from_path(shared_data / "AirQualityUCI.csv"))
    finding = pressing(study)["sentinel"]
    assert (finding.title, finding.level) == ("-200 may mean missing", "problem")
    assert inspection.suspects(study)
    assert sum(inspection.missing_cells(study.set(finding.remedies[0].changes)).values()) == 16_701


def test_the_command_lists_columns_notes_and_findings(cases):
    report = json.loads(inspect(cases / "identifiers.csv", "--json").stdout)
    assert report["rows"] == 60
    assert [(c["name"], c["used"]) for c in report["columns"]] == [
        *(("row_id", False), ("ticket", False), ("depot", True), ("late", True))
    ]
    assert any("row_id" in note for note in report["notes"])
    text = inspect(cases / "class_weights.csv", "--target", "label").stdout
    assert "10% of the rows have label = fraud" in text
    assert "--class-weight balanced" in text


def test_the_command_needs_a_target_only_if_one_is_named(tmp_path):
    file = tmp_path / "flat.csv"
    file.write_text("size,label\n1,same\n,same\n4,same\n")
    report = json.loads(inspect(file, "--json").stdout)
    assert (report["target"], report["columns"][0]["missing"]) == (None, 1)
    refused = inspect(file, "--target", "label")
    assert refused.exit_code != 0
    assert "only one value" in refused.stderr
