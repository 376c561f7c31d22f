import gc
import os
import secrets
import stat

import pytest

from core.data.source import Source
from core.runtime import limits
from core.study import autosave, visit
from core.study.results import directly
from core.study.study import Study
from core.study.visit import Visit

KEY, STRANGER = "a" * 43, "b" * 43


def table(name):
    rows = "".join(f"{n},{'ab'[n % 7 > 3]}\n" for n in range(40))
    return Source.from_bytes(f"{name}.csv", f"{name}_size,kind\n{rows}".encode())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(autosave.FOLDER_VARIABLE, str(tmp_path / "work"))
    monkeypatch.setattr(visit, "_visits", type(visit._visits)())
    return tmp_path / "work"


def tab(params=None, key=KEY, remembered=""):
    opened = Visit(params or {}, directly, key, remembered)
    opened.settle()
    return opened


def working_on(source, opened=None, **changes):
    opened = opened or tab()
    opened.workspace.open(Study(source))
    opened.settle()
    opened.workspace.change(changes)
    opened.settle()
    return opened


def restart():
    visit._visits.clear()


def test_a_reload_keeps_the_history_and_a_restart_the_work():
    first = working_on(table("north"), leaves=2)
    assert tab(first.params).workspace.past == first.workspace.past != []
    restart()
    for params in (first.params, {}):
        back = tab(params)
        assert back.workspace.study.settings.leaves == 2
        assert back.workspace.study.table().frame.columns[0] == "north_size"
        assert (back.params, back.keeping) == (first.params, "disk")


@pytest.mark.parametrize("key", [STRANGER, "", "../" * 14 + "a"])
def test_another_browser_finds_nothing(key):
    first = working_on(table("north"))
    stranger = tab(first.params, key)
    assert (stranger.is_lost, stranger.workspace.study.source.example) == (True, "heart")
    assert tab({}, key).workspace.study.source.example == "heart"


def test_two_tabs_never_overwrite_each_other():
    north = working_on(table("north"), leaves=2)
    south, twin = working_on(table("south"), leaves=3), tab(north.params)
    for opened, leaves in ((north, 4), (twin, 5)):
        opened.workspace.change({"leaves": leaves})
        opened.settle()
    restart()
    found = [tab(one.params).workspace.study for one in (north, south, twin)]
    assert [(study.data.name, study.settings.leaves) for study in found] == [
        ("north.csv", 4),
        ("south.csv", 3),
        ("north.csv", 5),
    ]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_files_are_private_and_forgetting_removes_them(folder):
    opened = working_on(table("north"))
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, *sorted(folder.rglob("*")))]
    assert modes == [0o700, 0o700, 0o600, 0o600]
    opened.forget(*opened.shelf.recent())
    opened.settle()
    assert not [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_on_disk_is_kept_by_its_path_and_a_change_to_it_is_told(tmp_path, folder):
    (path := tmp_path / "north.csv").write_bytes(table("north").content)
    params = working_on(Source.from_path(path), leaves=2).params
    assert [file.suffix for file in folder.glob("*/*")] == [".json"]
    restart()
    path.write_bytes(path.read_bytes() + b"40,a\n")
    assert tab(params).workspace.notice.startswith("north.csv has changed")
    path.unlink()
    restart()
    assert "Cannot open" in tab(params).workspace.refusal.message


def test_the_oldest_work_goes_past_the_limit(monkeypatch):
    monkeypatch.setattr(autosave, "MOST_WORKS", 2)
    opened = tab()
    for name in ("first", "second", "third"):
        working_on(table(name), opened)
    assert [work.data.name for work in opened.shelf.recent()] == ["third.csv", "second.csv"]
    assert len(list(opened.shelf.folder.iterdir())) == 4


def test_work_that_cannot_be_kept_says_so_and_is_not_replaced_unasked(folder):
    folder.write_text("a file, where the folder should be")
    opened = working_on(table("north"))
    assert (opened.keeping, "Cannot make" in str(opened.failure)) == ("failed", True)
    opened.workspace.open(Study(table("south")))
    opened.settle()
    assert (opened.workspace.study.data.name, bool(opened.workspace.offer)) == ("north.csv", True)


def test_a_public_server_writes_nothing_and_the_browser_gives_the_settings_back(
    folder, monkeypatch
):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    first = working_on(table("north"), leaves=2)
    params, cookie = first.params, first.remembered
    assert tab(params).workspace.study.settings.leaves == 2
    del first
    gc.collect()
    later = tab(params, remembered=cookie)
    assert later.is_lost
    assert working_on(table("north"), later).workspace.study.settings.leaves == 2
    later.workspace.undo()
    later.settle()
    assert later.workspace.study.settings.leaves is None
    assert not folder.exists()


def test_settings_too_long_for_the_browser_are_not_claimed_to_be_there(monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    assert working_on(table("north"), notes="Short").keeping == "browser"
    assert working_on(table("north"), notes=secrets.token_hex(5_000)).keeping == "visit"
    damaged = table("north").digest[:16] + "not-packed"
    assert working_on(table("north"), tab(remembered=damaged)).workspace.study.settings.notes == ""
