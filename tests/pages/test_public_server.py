"""A real server, made public by the environment variable alone, and started from elsewhere."""

import json
import sys
import time
from pathlib import Path

import pytest
import requests

from benchmarks.browser import serving
from benchmarks.visitor import visiting

EMPTY = {"tables": [], "uploads": 0, "spilled": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("public")


@pytest.fixture(scope="module")
def url(folder):
    command = (sys.executable, str(Path(__file__).with_name("watched_server.py")))
    with serving(*command, "{port}", "held", env={"TREELENS_PUBLIC": "1"}, cwd=folder) as server:
        yield server.url


@pytest.fixture
def held(url, folder):
    """What the server holds after its next sweep. After a test, all must be let go."""

    def ask():
        (asked := folder / "held.asked").touch()
        for _ in range(1_200):
            time.sleep(0.05)
            if not asked.exists():
                return json.loads((folder / "held").read_text())
        pytest.fail("the server has stopped sweeping")

    yield ask
    time.sleep(0.5)
    assert any(ask() == EMPTY for _ in range(20)), ask()


def table(owner, rows=40):
    lines = (f"{n % 7},{owner}_{'ab'[n % 7 > 3]}\n" for n in range(rows))
    return (f"{owner}_size,{owner}_kind\n" + "".join(lines)).encode()


def test_visitors_see_only_their_own_table_which_goes_when_they_do(url, held):
    with visiting(url) as first, visiting(url) as second:
        for visitor, owner in ((first, "north"), (second, "south")):
            visitor.open("data")
            visitor.upload("table.csv", table(owner))
        for page in ("inspect", "explore", "train", "predict", "share"):
            for visitor, own, other in ((first, b"north", b"south"), (second, b"south", b"north")):
                visitor.open(page)
                assert not visitor.errors
                assert own + b"_" in visitor.seen
                assert other + b"_" not in visitor.seen
        assert held()["tables"] == ["table.csv"] * 2

        with visiting(url) as third:
            third.open("")
            assert b"is full" in third.seen
            assert not third.widgets("file_uploader")


def test_uploads_stay_off_the_disk_and_do_not_pile_up(url, held):
    with visiting(url) as visitor:
        visitor.open("data")
        for number in range(4):
            visitor.upload(f"{number}.csv", table("x" * 40, rows=30_000))
        now = held()
        assert (now["spilled"], now["uploads"]) == (0, 2)


def test_the_server_itself_refuses_a_large_upload_whatever_its_config_becomes(url, held, folder):
    (folder / ".streamlit").mkdir()
    (folder / ".streamlit" / "config.toml").write_text("[server]\nmaxUploadSize = 2000\n")
    time.sleep(1.5)  # Streamlit polls for that file.
    with visiting(url) as visitor:
        visitor.open("")
        with pytest.raises(requests.HTTPError, match="413"):
            visitor.upload("large.csv", bytes(22_000_000))
        assert held() == EMPTY


def test_a_bug_gives_the_visitor_a_sentence_and_no_traceback(url):
    with visiting(url) as visitor:
        visitor.open("", "fail=1")
        [error] = visitor.errors
        assert error.startswith("Treelens could not draw")
        assert b"detail" not in visitor.seen
