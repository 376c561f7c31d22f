import json
import pickle
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris

import core
from core import TreeClassifier, TreeRegressor, UserError
from core.cli.fit import fit as fit_command

ROOT = Path(__file__).parents[2]
PENGUINS = ROOT / "core" / "data" / "examples" / "penguins.csv"


@pytest.fixture(scope="module")
def loans():
    """Simulated: a loan is late exactly where it is small and rented."""
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"size": draw.integers(1, 100, 200), "home": draw.choice(["rents", "owns"], 200)}
    )
    return frame.assign(late=((frame["size"] < 50) & (frame["home"] == "rents")).astype(int))


@pytest.fixture(scope="module")
def model(loans):
    return core.fit(loans, "late", folds=3)


def test_it_is_the_command_lines_tree():
    printed = CliRunner().invoke(
        fit_command, [str(PENGUINS), "--target=sex", "--max-depth=3", "--json"]
    )
    segments = core.fit(pd.read_csv(PENGUINS), "sex", max_depth=3).segments()
    fields = ["id", "rule", "rows", "test_rows", "status"]
    assert segments[fields].equals(pd.DataFrame(json.loads(printed.stdout)["segments"])[fields])


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.table])
def test_it_answers_in_order_and_in_the_targets_own_type(model, convert):
    new = convert({"home": ["rents", "owns", "rents"], "size": [10, 10, 90]})
    assert model.predict(new).tolist() == [1, 0, 0]
    assert (model.classes_.tolist(), model.predict_proba(new)[:, 1].tolist()) == ([0, 1], [1, 0, 0])


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(["9", "10"]),
        pd.Series(["-1", "+1"]),
        pd.Series(["0.0", "1.50"]),
        pd.Series(["false", "true"]),
        pd.Series([9, 10], dtype="category"),
        pd.Series([2**60, 2**60 + 1]),
    ],
)
def test_its_classes_are_the_frames_own_values(loans, labels, tmp_path):
    frame = loans.assign(late=labels.array.take(loans["late"]))
    model = core.fit(frame, "late", folds=3)
    model.save(tmp_path / "loans.json")
    for one in (model, core.load(tmp_path / "loans.json")):
        assert one.predict(frame).tolist() == frame["late"].tolist()
        assert one.classes_.tolist() == labels.tolist()
    assert set(core.training_rows(frame, "late")[1]) == set(labels)


def test_digits_are_numbers_in_a_text_file_or_where_the_user_says_so(loans, tmp_path):
    loans.to_csv(path := tmp_path / "loans.csv", index=False)
    assert core.fit(path, "late", folds=2).classes_.tolist() == [0, 1]
    assert core.fit(loans.astype(str), "late", number="late", folds=2).classes_.tolist() == [0, 1]


def test_a_row_outside_the_filter_keeps_its_place(loans):
    filtered = core.fit(loans, "late", where="size < 80", folds=3)
    new = pd.DataFrame({"home": "rents", "size": [90, 10, 70]})
    assert filtered.predict(new).tolist() == [None, 1, 0]


def test_it_is_the_same_once_saved_or_pickled(model, loans, tmp_path):
    model.save(tmp_path / "loans.json")
    for again in (core.load(tmp_path / "loans.json"), pickle.loads(pickle.dumps(model))):
        assert again.export("rules") == model.export("rules")
        assert again.predict(loans).tolist() == loans["late"].tolist()
        assert again.check(loans)["holds"]
    assert len(core.load(tmp_path / "loans.json", loans).study.table().frame) == 200


def test_its_sql_gives_its_answers(model, loans):
    with sqlite3.connect(":memory:") as database:
        loans.to_sql("data", database, index=False)
        scored = pd.read_sql(model.export("sql"), database)
    assert scored["prediction"].astype(int).tolist() == loans["late"].tolist()


def test_several_targets_each_get_a_column(loans):
    both = core.fit(
        loans.assign(big=loans["size"] > 70), ["late", "big"], folds=3, min_samples_leaf=1
    )
    new = pd.DataFrame({"home": "rents", "size": [10, 90]})
    assert both.predict(new).tolist() == [[1, False], [0, True]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_dept": 2}, "Did you mean max_depth"),
        ({"increasing": "sise"}, "no column named sise"),
        ({"max_depth": 0}, "Bad value for max_depth:"),
        ({"alpha": -1}, "Bad value for alpha:"),
    ],
)
def test_a_bad_setting_is_named(loans, settings, message):
    with pytest.raises(UserError, match=message):
        core.fit(loans, "late", **settings)


def test_an_output_never_replaces_its_table(loans, tmp_path):
    loans.to_csv(table := tmp_path / "loans.csv", index=False)
    with pytest.raises(UserError, match="would be lost"):
        core.fit(table, "late", folds=2).export("csv", table)


@pytest.mark.parametrize("as_frame", [True, False])
@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_an_estimators_model_predicts_as_it_does(kind, as_frame):
    X, y = load_iris(return_X_y=True, as_frame=as_frame)
    estimator = kind(max_depth=3).fit(X, y)
    assert np.array_equal(estimator.model_.predict(X), estimator.predict(X))
    assert ("petal" if as_frame else "x2") in estimator.model_.export("python")
    assert not hasattr(kind(), "model_")


def test_importing_it_changes_nothing_of_the_users(tmp_path):
    (tmp_path / "treelens").symlink_to(ROOT)
    (tmp_path / "core.py").write_text("MINE = True")
    script = """
import importlib.util, sys
path = list(sys.path)
import treelens, treelens.core, core
from treelens import Model, TreeClassifier, UserError, from_sklearn
assert core.MINE and sys.path == path and UserError is treelens.core.errors.UserError
assert not any(map(importlib.util.find_spec, ["app", "run", "pages"]))
assert "streamlit" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_project_with_a_test_file_is_loaded_with_it(loans, tmp_path):
    train, test, path = loans[:150], loans[150:], tmp_path / "loans.json"
    core.fit(train, "late", test_file=test, folds=3).save(path)
    assert core.load(path, train, test_file=test).segments()["test_rows"].sum() == 50
    with pytest.raises(UserError, match="Give that as the test file"):
        core.load(path, train)


def test_a_project_whose_settings_now_grow_another_tree_keeps_its_own(model, loans, tmp_path):
    model.save(path := tmp_path / "loans.json")
    project = json.loads(path.read_text())
    project["settings"]["growth"]["max_depth"] = 1
    path.write_text(json.dumps(project))
    assert core.load(path, loans).predict(loans).tolist() == loans["late"].tolist()


def test_an_explanation_keeps_the_frames_index(model, loans):
    some = loans.sort_values("size")[::7]
    assert (model.explain(some)["prediction"].astype(int) == some["late"]).all()


@pytest.mark.parametrize("positive", [0, False])
def test_the_positive_class_is_given_in_its_own_type(loans, positive):
    found = core.fit(loans.astype({"late": type(positive)}), "late", positive=positive, folds=3)
    assert set(found.segments()["class"]) == {str(positive)}
