import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks.drift import churn
from core.cli import main

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"
LOANS = PROJECT.with_name("loans.csv")
CASES = PROJECT.parent.parent / "cases"


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *map(str, arguments)])


def test_the_file_comes_back_whole_with_its_score_on_standard_error():
    result = predict(PROJECT, LOANS)
    given, scored = (pd.read_csv(f, dtype=str) for f in (LOANS, io.StringIO(result.stdout)))
    assert scored.iloc[:, :6].equals(given)
    assert list(scored)[6:] == [
        "prediction",
        "probability_late",
        "probability_paid",
        "rule",
        "segment",
    ]
    assert (scored["prediction"] == "late").equals(scored["probability_late"].astype(float) >= 0.4)
    assert f"Accuracy {(scored['prediction'] == given['outcome']).mean():.1%}" in result.stderr
    assert "the score flatters it" in result.stderr


def test_no_cell_becomes_a_formula(tmp_path):
    (tmp_path / "new.csv").write_text("note,opened,home,income\n=1+1,30/11/2024,rents,-5\n")
    lines = predict(PROJECT, tmp_path / "new.csv").stdout.splitlines()
    assert lines[1].startswith("'=1+1,30/11/2024,rents,-5,late,")


@pytest.mark.parametrize(
    ("project", "file", "message"),
    [
        (LOANS, LOANS, "not a Treelens project"),
        (PROJECT, "absent.csv", "Cannot open"),
        (PROJECT, "short.csv", "no column named opened"),
    ],
)
def test_a_users_error_is_one_line(tmp_path, project, file, message):
    (tmp_path / "short.csv").write_text("home,income\nrents,5\n")
    result = predict(project, tmp_path / file)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def fitted(table, tmp_path, *options):
    project = tmp_path / "project.json"
    result = CliRunner().invoke(main, ["fit", str(table), "--out", str(project), *options])
    assert result.exit_code == 0, result.stderr
    return project


@pytest.mark.parametrize("new", sorted(CASES.glob("*_new.*")), ids=lambda file: file.stem)
def test_a_new_file_gets_the_answers_in_its_last_column(new, tmp_path):
    name = new.stem.removesuffix("_new")
    (table,) = CASES.glob(f"{name}.*")
    options = ["--category", "icd"] * (name == "diagnosis_codes")
    result = predict(fitted(table, tmp_path, *options), new)
    assert result.exit_code == 0, result.stderr
    scored = pd.read_csv(io.StringIO(result.stdout), dtype=str)
    answers = scored.iloc[:, scored.columns.get_loc("prediction") - 1]
    assert scored["prediction"].tolist() == answers.tolist()


def test_a_column_in_another_unit_stops_scoring_unless_it_is_forced(tmp_path):
    pd.read_csv(LOANS).eval("income = income * 1000").to_csv(new := tmp_path / "new.csv")
    project = fitted(LOANS, tmp_path)
    for command in ("predict", "check"):
        stopped = CliRunner().invoke(main, [command, str(project), str(new)])
        assert (stopped.exit_code, stopped.stdout) == (2, "")
        assert "income is about 1,000 times larger" in stopped.stderr
        assert "add --force" in stopped.stderr
    forced = predict(project, new, "--force")
    assert (forced.exit_code, forced.stdout.count("\n")) == (0, 121)
    assert forced.stderr.startswith("income is about")


def test_a_sheet_is_chosen_and_the_output_never_replaces_an_input(tmp_path):
    loans, book, out = pd.read_csv(LOANS), tmp_path / "new.xlsx", tmp_path / "out.csv"
    with pd.ExcelWriter(book) as writer:
        loans.to_excel(writer, sheet_name="May", index=False)
        loans.head(7).to_excel(writer, sheet_name="June", index=False)
    assert predict(PROJECT, book, "--sheet", "June", "--out", out).stdout == ""
    assert len(pd.read_csv(out)) == 7
    assert "no sheet named July" in predict(PROJECT, book, "--sheet", "July").stderr
    before = book.read_bytes()
    assert predict(PROJECT, book, "--out", book).exit_code == 2
    assert book.read_bytes() == before


def test_check_needs_only_the_project_and_can_fail_a_script(tmp_path):
    random = np.random.default_rng(0)
    churn(random, 3000).to_csv(old := tmp_path / "old.csv", index=False)
    churn(random, 900, rates=(0.4, 0.35, 0.1)).to_csv(new := tmp_path / "new.csv", index=False)
    command = ["check", str(fitted(old, tmp_path, "--leaves", "3")), str(new)]
    old.unlink()
    found = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert (found["holds"], found["rows"], found["test"]["rows"]) == (False, 900, 900)
    # The second segment's 35% is too near the overall rate for 300 rows to tell the two apart.
    assert [one["status"] for one in found["segments"]] == ["lower", "unclear", "holds"]
    plain, strict = (CliRunner().invoke(main, command + more) for more in ([], ["--strict"]))
    assert (plain.exit_code, strict.exit_code) == (0, 1)
    assert plain.stdout.startswith(found["verdict"])


def test_check_works_on_a_version_1_project():
    result = CliRunner().invoke(main, ["check", str(PROJECT), str(LOANS), "--json"])
    found = json.loads(result.stdout)
    assert (found["holds"], found["psi_by_column"]) == (True, {})
    assert found["verdict"].startswith("These are the rows that the tree was made from")
