import gc
import io
import json
import os
import secrets
import stat
import zipfile

import pytest

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.runtime import limits, owner
from core.study import autosave, migrations, visit
from core.study.results import run_directly
from core.study.study import Study
from core.study.visit import Visit

KEY, STRANGER = "a" * 43, "b" * 43


def table(name):
    rows = "".join(f"{n},{'ab'[n % 7 > 3]}\n" for n in range(40))
    return Source.from_bytes(f"{name}.csv", f"{name}_size,kind\n{rows}".encode())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(owner.FOLDER_VARIABLE, str(tmp_path / "work"))
    monkeypatch.setattr(visit, "_visits", type(visit._visits)())
    return tmp_path / "work"


def tab(params=None, key=KEY, settings_cookie="", is_owner=False):
    opened = Visit(params or {}, run_directly, key, settings_cookie, is_owner=is_owner)
    opened.apply_requests()
    return opened


def working_on(source, opened=None, **changes):
    opened = opened or tab()
    opened.workspace.open(Study(source))
    opened.apply_requests()
    opened.workspace.change(changes)
    opened.apply_requests()
    return opened


def restart():
    visit._visits.clear()


def test_a_reload_keeps_the_history_and_a_restart_the_work():
    first = working_on(table("north"), leaves=2)
    assert tab(first.params).workspace.undo_stack == first.workspace.undo_stack != []
    restart()
    for params in (first.params, {}):
        back = tab(params)
        assert back.workspace.study.settings.leaves == 2
        assert back.workspace.study.table().frame.columns[0] == "north_size"
        assert (back.params, back.storage) == (first.params, "disk")


@pytest.mark.parametrize("key", [STRANGER, "", "../" * 14 + "a"])
def test_another_browser_finds_nothing(key):
    first = working_on(table("north"))
    stranger = tab(first.params, key)
    assert (stranger.is_work_missing, stranger.workspace.study.source.example) == (True, "heart")
    assert tab({}, key).workspace.study.source.example == "heart"


def test_the_owners_work_is_in_every_browser_with_the_token_and_in_none_without():
    mine = working_on(table("north"), tab(is_owner=True))
    working_on(table("south"), tab(key="c" * 43))
    assert tab(mine.params).is_work_missing
    restart()
    elsewhere = tab(mine.params, STRANGER, is_owner=True)
    assert elsewhere.workspace.study.data.name == "north.csv"
    assert [work.data.name for work in elsewhere.store.recent()] == ["north.csv"]


def test_a_tab_that_goes_on_without_the_token_overwrites_nothing_of_the_owners():
    guest = working_on(table("north"), leaves=2)
    tab(is_owner=True)
    guest.workspace.change({"leaves": 3})
    guest.apply_requests()
    store = tab(is_owner=True).store
    assert {work.settings.leaves for work in store.recent() if store.has_copies(work)} == {2, 3}


def test_others_cannot_fill_the_owners_room(monkeypatch):
    monkeypatch.setattr(autosave, "MAX_BYTES", len(table("north").content) + 1)
    working_on(table("north"), tab(key=STRANGER))
    assert working_on(table("south"), tab(is_owner=True)).storage == "disk"


def test_two_tabs_never_overwrite_each_other():
    north = working_on(table("north"), leaves=2)
    south, twin = working_on(table("south"), leaves=3), tab(north.params)
    for opened, leaves in ((north, 4), (twin, 5)):
        opened.workspace.change({"leaves": leaves})
        opened.apply_requests()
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
    opened.forget(*opened.store.recent())
    opened.apply_requests()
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


def done(opened, request, *arguments):
    getattr(opened.workspace, request)(*arguments)
    opened.apply_requests()
    return opened.workspace.study.settings


@pytest.mark.parametrize("is_hasty", [False, True])
def test_starting_afresh_leaves_the_kept_work_as_it_was(is_hasty):
    first = working_on(table("north"), leaves=2, notes="Mine")
    again = working_on(table("north"), tab({"example": "golf"}))
    assert again.id == first.id
    again.workspace.undo()
    if not is_hasty:
        again.apply_requests()
    assert done(again, "change", {"leaves": 3}).notes == ""
    kept = [(work.settings.leaves, work.settings.notes) for work in again.store.recent()]
    assert kept == [(3, ""), (2, "Mine")]


@pytest.mark.parametrize("public", ["0", "1"])
def test_an_unused_fresh_start_does_not_hide_the_last_settings(public, monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, public)
    cookie = working_on(table("north"), leaves=2).settings_cookie
    again = working_on(table("north"), tab({"example": "golf"}, settings_cookie=cookie))
    assert done(again, "undo").leaves is None
    later = tab({"example": "golf"}, settings_cookie=again.settings_cookie)
    assert done(later, "open", Study(table("north"))).leaves == 2


@pytest.mark.parametrize("public", ["0", "1"])
def test_another_upload_gives_every_sheet_its_settings_back(public, monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, public)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in ("north", "south"):
            archive.writestr(f"{name}.csv", table(name).content)
    book, first = Source.from_bytes("book.zip", file.getvalue()), tab()
    done(first, "open", Study(book), ReadOptions(sheet="north.csv"))
    done(first, "change", {"notes": "North"})
    done(first, "reread", ReadOptions(sheet="south.csv"))
    done(first, "change", {"notes": "South"})
    again = tab({"example": "golf"}, settings_cookie=first.settings_cookie)
    assert done(again, "open", Study(book)).notes == "South"
    assert done(again, "reread", ReadOptions(sheet="north.csv")).notes == "North"
    assert again.store is None or len(again.store.recent()) == 1


def test_a_change_is_kept_when_another_table_follows_at_once():
    opened = working_on(table("north"))
    opened.workspace.change({"notes": "Typed"})
    done(opened, "open", Study(table("south")))
    assert [work.settings.notes for work in opened.store.recent()] == ["", "Typed"]


@pytest.mark.parametrize("pattern", ["*.json", table("north").digest], ids=["file", "copy"])
def test_an_open_tab_keeps_its_work_again_after_damage(pattern):
    opened = working_on(table("north"), leaves=2)
    (path,) = opened.store.folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:-40])
    params = tab(opened.params).params
    restart()
    study = tab(params).workspace.study
    assert (len(study.table().frame), study.settings.leaves) == (40, 2)


def test_a_tab_does_not_claim_to_keep_what_another_has_forgotten():
    opened = working_on(table("north"))
    tab({"example": "golf"}).forget(*opened.store.recent())
    opened.apply_requests()
    assert (opened.storage, opened.store.recent()) == ("removed", [])
    done(opened, "change", {"leaves": 2})
    assert opened.storage == "disk"


def test_links_that_are_only_looked_at_are_not_kept():
    working_on(table("north"), leaves=2)
    for seed in range(3):
        linked = tab({"example": "golf", "preparation.seed": str(seed + 1)})
    assert [work.data.name for work in linked.store.recent()] == ["north.csv"]
    assert linked.storage == "untouched"
    linked.workspace.change({"leaves": 2})
    linked.apply_requests()
    assert (len(linked.store.recent()), tab(linked.params).storage) == (2, "disk")


def test_no_amount_of_other_work_deletes_any():
    first = working_on(table("north"), leaves=2)
    (work,) = first.store.recent()
    for _ in range(60):
        first.store.save(work.model_copy(update={"id": autosave.new_id()}))
    assert first.store.find(work.id) == work


def test_a_table_that_there_is_no_room_for_is_kept_once_room_is_made(monkeypatch):
    monkeypatch.setattr(autosave, "MAX_BYTES", len(table("north").content) + 1)
    working_on(table("north"))
    second = working_on(table("south"))
    (first,) = second.store.recent()
    assert (first.data.name, second.storage) == ("north.csv", "failed")
    assert "no room" in str(second.save_error)
    second.forget(first)
    second.apply_requests()
    assert [work.data.name for work in second.store.recent()] == ["south.csv"]


def test_a_file_that_is_overwritten_is_not_read_under_its_old_digest(tmp_path):
    (path := tmp_path / "north.csv").write_bytes(table("north").content)
    opened = working_on(Source.from_path(path), leaves=2)
    path.write_bytes(path.read_bytes().replace(b"39,", b"99,"))
    opened.workspace.change({"reading.markers": ("7",)})
    opened.apply_requests()
    assert "north.csv has changed" in opened.workspace.refusal.message
    opened.resume(*opened.store.recent())
    opened.apply_requests()
    assert opened.workspace.study.table().frame["north_size"].max() == 99


def test_a_copy_that_is_cut_short_is_refused_and_mended_by_another_upload():
    first = working_on(table("north"), leaves=2)
    copy = first.store.folder / table("north").digest
    copy.write_bytes(copy.read_bytes()[:-50])
    restart()
    later = tab(first.params)
    assert "north.csv is damaged" in later.workspace.refusal.message
    working_on(table("north"), later)
    restart()
    study = tab(first.params).workspace.study
    assert (len(study.table().frame), study.settings.leaves) == (40, 2)


def test_the_start_page_keeps_its_table_and_stays_after_a_reload():
    opened = working_on(table("north"))
    working_on(table("south"))
    again = tab(opened.params | {visit.STAY: "1"})
    assert (again.workspace.study.data.name, again.has_destination) == ("north.csv", False)


def edited(**changes):
    return lambda content: json.dumps(json.loads(content) | changes).encode()


SPOILERS = {
    "cut short": (lambda content: content[:-40], "damaged (not a JSON object)"),
    "a list": (lambda content: b"[" + content + b"]", "damaged (not a JSON object)"),
    "not text": (lambda content: b"\x80" + content, "damaged (not a JSON object)"),
    "a bad setting": (edited(settings={"leaves": 0}), "damaged (settings.leaves"),
    "a bad version": (edited(version="two"), "damaged (version"),
    "no time zone": (edited(changed="2020-01-01T00:00:00"), "damaged (changed"),
    "newer": (edited(version=migrations.FORMAT_VERSION + 1), "newer Treelens"),
}


def spoil(opened, spoiler):
    path = opened.store.folder / f"{opened.id}.json"
    path.write_bytes(spoiler(path.read_bytes()))
    return path, path.read_bytes()


@pytest.mark.parametrize(("spoiler", "problem"), SPOILERS.values(), ids=SPOILERS)
def test_unreadable_work_is_reported_and_stays_with_its_table(spoiler, problem):
    first = working_on(table("north"), leaves=2)
    path, content = spoil(first, spoiler)
    restart()
    assert tab(first.params).is_work_unreadable
    later = tab()
    (unreadable,) = later.unreadable
    assert unreadable.path == path
    assert problem in unreadable.problem

    working_on(table("north"), later)
    later.forget(*later.store.recent())
    copy = path.with_name(table("north").digest)
    assert (path.read_bytes(), copy.exists()) == (content, True)
    later.forget(unreadable)
    assert (later.unreadable, path.exists(), copy.exists()) == ([], False, False)


def test_an_open_tab_does_not_overwrite_what_a_newer_release_has_kept():
    opened = working_on(table("north"), leaves=2)
    path, content = spoil(opened, SPOILERS["newer"][0])
    opened.workspace.change({"leaves": 3})
    opened.apply_requests()
    assert path.read_bytes() == content
    assert [work.path for work in opened.unreadable] == [path]
    assert [work.settings.leaves for work in opened.store.recent()] == [3]


def test_older_work_is_migrated_in_every_sheet():
    opened = working_on(table("north"))
    old = {"preparation": {}, "reading": {}}
    spoil(opened, edited(version=1, settings=old, sheets={"Other": old}))
    (work,) = opened.store.recent()
    assert work.version == migrations.FORMAT_VERSION
    assert (work.settings.folds, work.sheets["Other"].folds) == (10, 10)


def test_work_that_cannot_be_kept_says_so_and_is_not_replaced_unasked(folder):
    folder.write_text("a file, where the folder should be")
    opened = working_on(table("north"))
    assert (opened.storage, "Cannot make" in str(opened.save_error)) == ("failed", True)
    opened.workspace.open(Study(table("south")))
    opened.apply_requests()
    assert (opened.workspace.study.data.name, bool(opened.workspace.offer)) == ("north.csv", True)


def test_a_public_server_writes_nothing_and_the_browser_gives_the_settings_back(
    folder, monkeypatch
):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    first = working_on(table("north"), leaves=2)
    params, cookie = first.params, first.settings_cookie
    assert tab(params).workspace.study.settings.leaves == 2
    del first
    gc.collect()
    later = tab(params, settings_cookie=cookie)
    assert later.is_work_missing
    assert working_on(table("north"), later).workspace.study.settings.leaves == 2
    later.workspace.undo()
    later.apply_requests()
    assert later.workspace.study.settings.leaves is None
    assert not folder.exists()


def test_settings_too_long_for_the_browser_are_not_claimed_to_be_there(monkeypatch):
    monkeypatch.setenv(limits.PUBLIC_VARIABLE, "1")
    assert working_on(table("north"), notes="Short").storage == "browser"
    assert working_on(table("north"), notes=secrets.token_hex(5_000)).storage == "visit"
    damaged = table("north").digest[:16] + "not-packed"
    assert (
        working_on(table("north"), tab(settings_cookie=damaged)).workspace.study.settings.notes
        == ""
    )
