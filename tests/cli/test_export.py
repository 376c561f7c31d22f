import codecs
import sqlite3
from importlib import import_module

import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main
from core.study import trees
from core.study.project import dumps
from core.study.saving import to_project
from core.study.study import Study
from tests.fitted_trees import exported, grown


@pytest.fixture
def workspace(cases):
    return grown(cases / "class_order.csv", title="Sizes")


@pytest.fixture
def export(workspace, tmp_path):
    project = tmp_path / "project.json"
    project.write_text(dumps(to_project(workspace)), encoding="utf-8")
    return lambda *options: CliRunner().invoke(main, ["export", str(project), *map(str, options)])


@pytest.mark.parametrize("name", ["rules", "csv", "python", "dot", "svg", "html", "xlsx"])
def test_a_project_alone_gives_what_its_table_gives(export, workspace, name):
    assert export("--format", name).stdout_bytes == exported(workspace, name).removeprefix(
        codecs.BOM_UTF8
    )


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


@pytest.mark.parametrize("command", ["fit", "export"])
@pytest.mark.parametrize("out", ["input", "table.csv", "link", "absent/out.json", "."])
def test_a_bad_output_is_refused_before_the_work(
    export, workspace, tmp_path, monkeypatch, command, out
):
    (tmp_path / "table.csv").write_bytes(workspace.source.content)
    given = tmp_path / ("table.csv" if command == "fit" else "project.json")
    (tmp_path / "link").symlink_to(given)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    import_module(f"core.cli.{command}")  # Its results are declared by the real `Study.model`.
    monkeypatch.setattr(Study, "model", lambda _: pytest.fail("The work was begun."))
    target = given if out == "input" else tmp_path / out
    result = CliRunner().invoke(main, [command, str(given), "--out", str(target)])
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_project_keeps_its_choices_and_its_other_trees(workspace, tmp_path):
    two = workspace.with_settings(trees.copied(workspace.settings))
    two = two.set({"leaves": 1, "sharing.smallest_group": 50, "sharing.shows": "counts"})
    (project := tmp_path / "two.json").write_text(dumps(to_project(two)), encoding="utf-8")

    def export(*options):
        return CliRunner().invoke(main, ["export", str(project), *options])

    assert export().stdout.count("IF ") == 1
    assert export("--tree", "Tree 1").stdout.count("IF ") == workspace.model().tree.n_leaves > 1
    assert "It has Tree 1 and Tree 2." in export("--tree", "Oak").stderr
    assert "fewer than 50 rows are withheld" in export("--format", "html").stdout
    first = ["--format", "svg", "--tree", "Tree 1"]
    assert export(*first).stdout_bytes == exported(workspace, "svg", shows="counts")
    slide = export(*first, "--shows", "impurity", "--slide").stdout_bytes
    assert (
        slide
        == exported(workspace, "svg", shows="impurity", slide=True)
        != export(*first).stdout_bytes
    )


def test_the_ending_of_the_file_chooses_the_format(export, workspace, tmp_path):
    export("--out", tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == exported(workspace, "html")
    export("--out", tmp_path / "report.html", "--format", "dot")
    assert (tmp_path / "report.html").read_bytes() == exported(workspace, "dot")
