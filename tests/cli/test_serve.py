import os
import runpy
import sys

import pytest

from core import cli
from core.data.source import Source
from core.study import visit
from core.study.results import run_directly


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Runs the command up to where Streamlit would start, and gives Streamlit's arguments."""
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: None)
    monkeypatch.setattr(sys, "argv", ["treelens"])
    monkeypatch.setattr(os, "environ", dict(os.environ, TREELENS_WORK=str(tmp_path / "work")))
    monkeypatch.setattr(visit, "_start_study", None)

    def run(*arguments):
        cli.main(["serve", *map(str, arguments)])
        return sys.argv

    return run


def opened(params, is_owner=True):
    tab = visit.Visit(params, run_directly, is_owner=is_owner)
    tab.apply_requests()
    return tab.workspace.study


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text("paid,income\n" + "".join(f"{'ny'[n % 2]},{n}\n" for n in range(30)))
    return path


def test_it_listens_on_loopback_and_opens_on_the_example(serve):
    assert "--server.address=127.0.0.1" in serve()
    assert opened({}).source.example == "heart"


def test_a_file_is_read_once_with_its_options_for_every_tab(serve, table, monkeypatch):
    serve(table, "--target", "paid", "--missing-marker", "7")
    assert opened({"example": "golf"}).source.example == "golf"
    monkeypatch.setattr(Source, "open", lambda _: pytest.fail("the file was read again"))
    for _ in range(2):
        tab = opened({})
        assert tab.prepared().schema.target.name == "paid"
        assert tab.table().frame["income"].isna().sum() == 1


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, [], "Cannot open"),
        (b"", [], "empty"),
        (b"a,b\n1,x\n2,y\n", ["--target", "c"], "no column"),
        (b"a,b\n1,x\n2,y\n", ["--public"], "every visitor"),
    ],
    ids=["absent", "empty", "target", "public"],
)
def test_a_file_that_cannot_be_served_is_one_line(serve, tmp_path, capsys, content, flags, message):
    if content is not None:
        (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        serve(tmp_path / "table.csv", *flags)
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert sys.argv == ["treelens"]


def test_a_file_is_its_owners_alone_under_a_base_path_too(serve, table):
    serve(table, "--base-path", "/trees")
    assert opened({}).data.name == "loans.csv"
    assert opened({}, is_owner=False).source.example == "heart"
    assert os.environ["STREAMLIT_SERVER_ALLOWED_HOSTS"] == "localhost 127.0.0.1"


def test_options_for_a_file_need_one(serve, capsys):
    with pytest.raises(SystemExit, match="2"):
        serve("--sheet", "Loans")
    assert "need a FILE" in capsys.readouterr().err


def test_work_on_a_models_passing_file_keeps_a_copy(serve, table):
    serve(table, "--copy")
    content = table.read_bytes()
    table.unlink()
    assert opened({}).source.content == content
