import csv
import io
import subprocess
import sys

import pandas as pd
import pytest

from core.data.source import Source
from core.export import self_check
from core.export.python import to_python
from core.export.sql import to_sql
from core.settings import Settings
from core.study import link
from core.study.study import Study
from tests.fitted_trees import WHOLE


def checked(workspace):
    options, rows = workspace.settings.reading, len(workspace.table().frame)
    return self_check.check_exports(workspace.model(), workspace.source, options, rows)


@pytest.fixture(scope="module")
def heart():
    return link.from_params({"example": "heart", "alpha": "0", "folds": "2"})


def test_the_heart_example_matches_on_every_row(heart):
    checks = checked(heart)
    assert checks.sql.sentence == checks.python.sentence == "303 of 303 match"


def test_a_wrong_or_broken_export_is_caught(heart, monkeypatch):
    monkeypatch.setattr(self_check, "to_python", lambda model: "def predict(row): return 'disease'")
    monkeypatch.setattr(self_check, "to_sql", lambda model: "SELECT nonsense FROM data")
    checks, model = checked(heart), heart.model()
    outcomes = model.predict(model.schema.encode(heart.table().frame))
    assert checks.python.matching == (outcomes == model.schema.target.positive).sum() < 303
    assert "gets disease and should get no disease" in checks.python.sentence
    assert (checks.sql.passed, checks.sql.matching) == (False, 0)


def test_it_runs_on_the_files_own_spellings(monkeypatch):
    rows = [f"{amount} EUR,{'high' if amount > 40 else 'low'}" for amount in range(3, 80, 7)]
    source = Source.from_bytes("prices.csv", "\n".join(["price,band", *rows]).encode())
    study = Study(source, Settings().set(WHOLE))
    assert checked(study).sql.sentence == checked(study).python.sentence == "11 of 11 match"
    monkeypatch.setattr(self_check, "to_sql", lambda model: to_sql(model).replace("EUR", "USD"))
    assert not checked(study).sql.passed
    assert "EUR”" in checked(study).sql.sentence


def test_a_sample_says_so(heart, monkeypatch):
    monkeypatch.setattr(self_check, "MOST_ROWS", 50)
    assert (
        checked(heart).sql.sentence == "44 of 44 match, in an even sample of the table's 303 rows"
    )


def test_the_python_runs_with_no_packages():
    code = to_python(link.from_params({"example": "iris"}).model())
    call = "print(predict({'petal_length': 5, 'petal_width': 2}))"
    ran = subprocess.run([sys.executable, "-IS", "-c", code + call], capture_output=True, text=True)
    assert ran.stdout == "virginica\n"


@pytest.mark.parametrize("header", [["b,a,kind"], []])
def test_renamed_columns_are_found_in_the_file(header):
    rows = [f"{n % 5},{n % 7},{'up' if n % 5 > 2 or n % 7 > 4 else 'down'}" for n in range(70)]
    source = Source.from_bytes("renamed.csv", "\n".join([*header, *rows]).encode())
    workspace = Study(source, Settings().set({"reading.names": ["a", "b"], "alpha": 0}))
    assert workspace.model().tree.n_leaves > 2
    assert checked(workspace).sql.sentence == checked(workspace).python.sentence == "70 of 70 match"


def test_the_python_takes_rows_as_csv_readers_give_them():
    text = "\ufeffstr, size ,kind\n" + "".join(
        f"{n % 5},{n % 7},{'up' if n % 5 > 2 or n % 7 > 4 else 'down'}\n" for n in range(70)
    )
    workspace = Study(Source.from_bytes("padded.csv", text.encode()), Settings().set(WHOLE))
    module, frame = {}, pd.read_csv(io.StringIO(text))
    exec(to_python(workspace.model()), module)
    assert list(map(module["predict"], csv.DictReader(io.StringIO(text)))) == list(frame["kind"])
    assert list(frame.apply(module["predict"], axis=1)) == list(frame["kind"])


def test_each_of_several_targets_has_its_column():
    rows = [f"{n},{'ab'[n > 4]},{'cd'[n > 7]}" for n in range(10)] * 2
    source = Source.from_bytes("two.csv", "\n".join(["x,First,next one", *rows]).encode())
    targets = {"preparation.target": "First", "preparation.more_targets": ["next one"]}
    study = Study(source, Settings().set(WHOLE | targets))
    model, right = study.model(), [{"First": "b", "next one": "c"}]
    assert self_check.run_sqlite(to_sql(model), ["x"], [[6]]) == right
    assert self_check.run_python(to_python(model), ["x"], [[6]]) == right
    assert checked(study).sql.sentence == checked(study).python.sentence == "20 of 20 match"


@pytest.mark.parametrize("cell", ["forty", "4o.1.2"])
def test_a_training_row_with_a_rare_unreadable_cell_matches(cell):
    rows = [f"{age},{'old' if age > 40 else 'young'}" for age in range(99)]
    source = Source.from_bytes("ages.csv", "\n".join(["age,band", *rows, f"{cell},old"]).encode())
    checks = checked(Study(source, Settings().set(WHOLE)))
    for check in (checks.sql, checks.python):
        assert check.passed
        assert check.sentence == "100 of 100 match"
