import sqlite3

import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main
from core.study.project import dumps
from core.study.saving import to_project
from tests.handovers import exported, grown


@pytest.fixture
def workspace(cases):
    return grown(cases / "class_order.csv", title="Sizes")


@pytest.fixture
def export(workspace, tmp_path):
    project = tmp_path / "project.json"
    project.write_text(dumps(to_project(workspace)), encoding="utf-8")
    return lambda *options: CliRunner().invoke(main, ["export", str(project), *map(str, options)])


@pytest.mark.parametrize("name", ["rules", "csv", "python", "dot", "svg", "html"])
def test_a_project_alone_gives_what_its_table_gives(export, workspace, name):
    assert export("--format", name).stdout_bytes == exported(workspace, name)


def test_sql_runs_in_sqlite_unless_a_dialect_is_named(export, cases):
    table, database = pd.read_csv(cases / "class_order.csv"), sqlite3.connect(":memory:")
    table.to_sql("data", database, index=False)
    scored = pd.read_sql(export("--format", "sql").stdout, database)
    database.close()
    assert scored["prediction"].tolist() == table.iloc[:, -1].tolist()
    assert "`" in export("--format", "sql", "--dialect", "bigquery").stdout


def test_a_picture_goes_to_a_file(export, tmp_path):
    assert export("--format", "pdf", "--out", tmp_path / "tree.pdf").stdout == ""
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")


def test_the_project_is_never_overwritten(export, tmp_path):
    result = export("--out", tmp_path / "project.json")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert export().exit_code == 0


def test_the_ending_of_the_file_chooses_the_format(export, workspace, tmp_path):
    export("--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == exported(workspace, "html")
    export("--out", tmp_path / "report.html", "--format", "dot")
    assert (tmp_path / "report.html").read_bytes() == exported(workspace, "dot")
