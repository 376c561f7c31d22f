import errno
import os

import pytest

from core.errors import UserError
from core.runtime.files import check_output, write_atomically


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), UserError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch, failure, raised):
    def fail(_):
        raise failure

    (path := tmp_path / "tree.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_atomically(path, b"new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("tree.json", "old")]


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [("link", "also being read"), ("absent/out", "no such folder"), (".", "folder")],
)
def test_a_bad_output_is_refused(tmp_path, name, cause):
    (given := tmp_path / "table.csv").touch()
    (tmp_path / "link").symlink_to(given)
    with pytest.raises(UserError, match=cause):
        check_output(tmp_path / name, [given])
