import io
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main

PROJECT = Path(__file__).parent.parent / "projects" / "version_1.json"
LOANS = PROJECT.with_name("loans.csv")


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *map(str, arguments)])


def test_the_file_comes_back_whole_with_its_score_on_standard_error():
    result = predict(PROJECT, LOANS)
    given, scored = (pd.read_csv(f, dtype=str) for f in (LOANS, io.StringIO(result.stdout)))
    assert scored.iloc[:, :6].equals(given)
    assert list(scored)[6:] == ["prediction", "probability_late", "probability_paid", "rule"]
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
