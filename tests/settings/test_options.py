"""Settings by their flat names, from the command line and from Python."""

import inspect
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import core
from core.cli import main
from core.data.source import Source
from core.errors import UserError
from core.settings import Settings
from core.settings.catalog import SETTINGS
from core.study.options import settings_from
from core.study.study import Study

HEART = "core/data/examples/heart.csv"


def refusal(command: str, flags: str) -> str:
    result = CliRunner().invoke(main, [command, HEART, *shlex.split(flags)])
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    return result.stderr.removeprefix("Error: ").strip()


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("--one-hot --multiway", "--one-hot and --multiway contradict each other."),
        ("--use age --ignore sex,age", "--use and --ignore contradict each other for age."),
        ("--use sex --group sex", "--use and --group contradict each other for sex."),
        ("--ignore age --increasing age", "--ignore and --increasing contradict each other for a"),
        ("--target age --decreasing age", "--target and --decreasing contradict each other for a"),
        ("--number age --category age", "--number and --category contradict each other for age."),
        ("--number age --order age=1,2", "--number and --order contradict each other for age."),
        ("--leaves 3 --alpha 0.1", "--alpha has no effect with --leaves."),
        ("--positive-above 3 --positive-labels a", "--positive-labels has no effect with --pos"),
        ("--positive a --positive-above 3", "--positive has no effect with --positive-above."),
        ("--task regression --positive-above 3", "--positive-above has no effect without --task c"),
        (f"--test-size 0.2 --test-file {HEART}", "--test-size has no effect with --test-file."),
        ("--test-size 0.3 --partition sex", "--test-size has no effect with --partition."),
        (f"--partition sex --test-file {HEART}", "--partition has no effect with --test-file."),
        ("--no-group --group sex", "--no-group has no effect with --group."),
        ("--group-by age --group sex", "--group-by has no effect with --group."),
        ("--no-stratify --time age", "--no-stratify has no effect with --time."),
        ("--no-header --header-rows 2", "--header-rows has no effect without --header."),
        ("--derive a=age --derive a=1", "--derive is given twice for a."),
        ("--order low,high", "--order low,high names no column."),
        ("--max-depth 0", "Bad value for --max-depth: give a whole number of at least 1."),
        ("--folds many", "Bad value for --folds: give a whole number from 2 to 20."),
        ("--true-rate 1", "Bad value for --true-rate: give a number above 0 and below 1."),
        ("--alpha -1", "Bad value for --alpha: give a number of at least 0, best or 1se."),
        ("--missing guess", "Bad value for --missing: give keep, drop or impute."),
    ],
)
def test_fit_refuses_in_one_line_that_names_the_flags(flags, start):
    assert refusal("fit", flags).startswith(start)


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("--degree 2", "--degree has no effect without --kernel poly."),
        ("--tune -C 2", "--C has no effect with --tune."),
        ("--tune-seconds 5", "--tune-seconds has no effect without --tune."),
        ("--rivals forest --gamma 1", "--gamma has no effect without --rivals kernel_svm."),
    ],
)
def test_compare_refuses_a_setting_that_no_rival_reads(flags, start):
    assert refusal("compare", flags).startswith(start)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"one_hot": True, "multiway": True}, "one_hot and multiway contradict"),
        ({"categories": "subset", "one_hot": True}, "categories and one_hot contradict"),
        ({"cutoff": 0.2, "costs": {"miss": 2}}, "cutoff has no effect with costs"),
        ({"costs": {"miss": -2}}, "Bad value for costs: "),
        ({"missing_marker": "x", "derive": "a=1"}, "derive takes a dict"),
    ],
)
def test_python_refuses_by_the_keywords(given, message):
    with pytest.raises(UserError, match=message):
        settings_from(given)


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("--target age --cutoff 0.2", "--cutoff is for two classes, and the task for age is regr"),
        ("--target age --class-weight balanced", "--class-weight is for classes, and the task"),
        ("--target age --criterion entropy", "--criterion is for classes"),
        ("--target age --positive 50", "--positive is for two classes"),
        ("--target age --no-stratify", "--no-stratify is for classes"),
        ("--target age --task counts --criterion gini", "--criterion is for classes"),
        ("--target age --metric roc_auc", "--metric cannot be roc_auc, as the task for age is"),
        ("--metric rmse", "--metric cannot be rmse, as diagnosis has 2 classes. Choose accuracy,"),
        ("--target chest_pain --cutoff 0.2", "--cutoff is for two classes, and chest_pain has 4"),
        ("--target chest_pain --increasing age", "--increasing is for two classes, or a number"),
    ],
)
def test_fit_refuses_a_setting_that_is_useless_for_the_task(flags, start):
    assert refusal("fit", flags).startswith(start)


def test_python_refuses_costs_for_many_classes():
    with pytest.raises(UserError, match="costs is for two classes or a number, and chest_pain"):
        core.fit(HEART, "chest_pain", costs={"miss": 5})


def test_a_project_with_leftover_settings_opens_with_its_table(tmp_path):
    leftover = {"cutoff": 0.2, "metric": "roc_auc", "growth.criterion": "entropy", "alpha": 0.5}
    plain = core.fit(HEART, "age", leaves=3, folds=2)
    settings = settings_from({"target": "age", "folds": 2}).set(leftover).set({"leaves": 3})
    core.Model(Study(Source.from_path(Path(HEART)), settings)).save(tmp_path / "age.json")
    assert core.load(tmp_path / "age.json", HEART).export() == plain.export()


def test_the_script_of_a_project_with_leftover_settings_runs(monkeypatch):
    changes = {
        "preparation.used": {"resting_bp": True, "age": False},
        "preparation.derived": {"ratio": "cholesterol / resting_bp"},
        "preparation.group": "resting_bp",
        "preparation.auto_group": False,
        "preparation.target": "cholesterol",
        "preparation.stratify": False,
        "reading.markers": ["-9"],
        "folds": 2,
    }
    study = Study(Source.from_path(Path(HEART)), Settings().set(changes))
    script, ran = core.Model(study).export("sklearn"), {}
    monkeypatch.setitem(sys.modules, "treelens", core)
    monkeypatch.chdir(Path(HEART).parent)
    exec(script, ran)
    assert ran["X"].shape == study.prepared().train.X.shape


def test_python_refuses_a_test_share_beside_a_test_file():
    with pytest.raises(UserError, match="test_size has no effect with test_file"):
        core.fit(HEART, test_file=HEART, test_size=0.2)


def test_an_export_refuses_a_choice_that_its_format_ignores():
    model = core.fit(HEART, max_depth=1, folds=2)
    with pytest.raises(UserError, match=r"smallest_group has no effect on .* csv.* html, xlsx"):
        model.export("csv", smallest_group=20)
    with pytest.raises(UserError, match="Bad value for dialect: give sqlite, duckdb"):
        model.export("sql", dialect="oracle")


@pytest.mark.parametrize("flags", [["--target", "age"], ["--skip-rows", "1"]])
def test_serve_refuses_settings_beside_a_project(flags):
    result = CliRunner().invoke(main, ["serve", "tests/projects/version_2.json", *flags])
    assert result.exit_code == 2
    assert "have no effect on a project" in result.stderr


def test_help_and_dir_show_the_python_interface():
    keywords = inspect.signature(core.fit).parameters
    for name in ("max_depth", "no_group", "derive", "missing_marker", "costs", "query"):
        assert name in keywords
        assert f"{name} : " in core.fit.__doc__
    assert {"fit", "load", "Model", "TreeClassifier"} <= set(dir(core))
    assert "import_module" not in dir(core)


def test_a_switch_that_is_off_conflicts_with_nothing():
    given = {"one_hot": False, "multiway": True, "no_group": False, "group": "id"}
    given |= {"alpha": None, "group_by": []}
    expected = {"growth.categories": "multiway", "preparation.group": "id"}
    assert settings_from(given) == Settings().set(expected)


def test_options_reach_the_fields_that_they_stand_for():
    given = {
        "target": ["a", "b"],
        "positive": 1,
        "ignore": "c",
        "use": iter(["d"]),
        "separator": "tab",
        "month_first": True,
        "time_of_day": "e",
        "order": {"f": ["low", "high"]},
        "missing_in": {"f": -9},
        "derive": {"g": "a + 1"},
    }
    ordered = {"kind": "category", "order": ["low", "high"], "add_markers": ["-9"]}
    assert settings_from(given) == Settings.model_validate(
        {
            "preparation": {
                "target": "a",
                "more_targets": ["b"],
                "positive": "1",
                "used": {"c": False, "d": True},
                "derived": {"g": "a + 1"},
            },
            "reading": {
                "separator": "\t",
                "day_first": False,
                "columns": {"e": {"kind": "time"}, "f": ordered},
            },
        }
    )


@pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)
def test_a_declaration_refers_only_to_what_exists(setting):
    fields = {other.field for other in SETTINGS.values()}
    assert {*setting.overruled_by, *setting.needs} <= fields | {"test_file"}
    assert setting.meanings.keys() <= setting.labels().keys()
