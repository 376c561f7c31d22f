"""However a file is cut into batches, it gives the answers and notes that it gives whole."""

import errno
import io
import tempfile
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import main
from core.data.read_options import ReadOptions
from core.data.source import Source
from core.reading import delimited, rows
from core.reading.reader import read_table
from core.runtime import spill, threads

ROWS = 60
CUT = pd.Timestamp("2024-07-01")


def orders(random, size):
    """Every price fits both decimal marks, and every day but the last both orders of a date."""
    days = pd.to_datetime({"year": 2024, "month": random.integers(1, 13, size), "day": 1})
    days += pd.to_timedelta([*random.choice([1, 10], size - 1), 12], "D")
    price = random.choice([1.125, 2.375, 7.625, 8.875], size)
    town = random.choice(["Lyon", "Orléans", "Paris"], size)
    late = np.where(town == "Lyon", price > 5, days >= CUT)
    return pd.DataFrame(
        {"note": [f"order {n}" for n in range(size)], "price": price, "day": days, "town": town}
    ).assign(late=np.where(late, "yes", "no"))


def untidy(random):
    """A file whose conventions show only in its last rows, its separator, and what it means."""
    table = orders(random, ROWS)
    mark, separator = random.choice([".,", ",;", ".\t", ",¦"])
    cells = table.astype(str).assign(
        price=table["price"].astype(str).str.replace(".", mark),
        day=table["day"].dt.strftime(str(random.choice(["%d/%m/%Y", "%m/%d/%Y"]))),
    )
    cells.loc[ROWS - 1, "price"] += "0"
    oddities = {
        "note": ["=1+1", '"two\nlines"', f' "a{separator}b"', "\ufeffmarked", '6" nail', ""],
        "price": ["NA", "-", "oops", "", "inf"],
        "day": ["?", "soon"],
        "town": ["Nice", " LYON ", "NULL"],
        "late": ["", "maybe"],
    }
    for name, spellings in oddities.items():
        for spelling in random.choice(spellings, random.integers(3)):
            cells.loc[(row := random.integers(5, ROWS - 1)), name] = spelling
            if name != "note":
                table.loc[row, "late"] = None
    header = separator.join(cells)
    lines = [separator.join(row) for row in cells.to_numpy()]
    short, total = f"short{separator}2{mark}375", f"Total{separator * 4}"
    for line in random.choice(["", header, short, separator * 4, total], random.integers(4)):
        lines.insert(random.integers(5, len(lines) + 1), line)
    text = random.choice(["\n", "\r\n"]).join([header, *lines, ""])
    return text.encode(), separator, table


@contextmanager
def small_batches(random):
    with pytest.MonkeyPatch.context() as patch:
        for module in (delimited, rows):
            patch.setattr(module, "BLOCK", int(random.integers(80, 400)))
        patch.setattr(spill, "ROWS_A_BATCH", int(random.integers(3, 30)))
        patch.setattr(spill, "BYTES_IN_MEMORY", int(random.choice([0, 2_000])))
        patch.setattr(spill, "BYTES_A_FILE", 8_192)
        patch.setattr(threads, "CORES", int(random.integers(1, 3)))
        yield


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    table, project = str(folder / "orders.csv"), str(folder / "project.json")
    orders(np.random.default_rng(0), 600).to_csv(table, index=False)
    fit = CliRunner().invoke(main, ["fit", table, "--target", "late", "--out", project])
    assert fit.exit_code == 0, fit.stderr

    def predict(*arguments):
        done = CliRunner().invoke(main, ["predict", project, *map(str, arguments)])
        return done.exit_code, done.stdout, done.stderr

    return predict


@pytest.mark.parametrize("seed", range(24))
def test_scoring_in_batches_changes_no_answer_and_no_note(predict, tmp_path, seed):
    random, file = np.random.default_rng(seed), tmp_path / "new.csv"
    content, separator, table = untidy(random)
    file.write_bytes(content)
    options = [[], ["--reasons", 2], ["--top", 20, "--holdout", 0.2]][seed % 3]
    options += ["--separator", separator]
    status, written, notes = whole = predict(file, *options)
    assert status == 0, notes
    with small_batches(random):
        assert predict(file, *options) == whole

    known = table.dropna().merge(pd.read_csv(io.StringIO(written)), on="note")
    assert len(known) >= 10
    assert known["prediction"].tolist() == known["late_x"].tolist()


@pytest.mark.parametrize("seed", range(24))
def test_a_table_to_learn_from_is_read_alike_in_batches(seed):
    random = np.random.default_rng(seed)
    content, separator, _ = untidy(random)
    source, options = Source.from_bytes("orders.csv", content), ReadOptions(separator=separator)
    whole = read_table(source, options)
    with small_batches(random):
        found = read_table(source, options)
    pd.testing.assert_frame_equal(found.frame, whole.frame)
    for part in ("columns", "unused", "notes", "questions"):
        assert getattr(found, part) == getattr(whole, part)


@pytest.mark.parametrize("options", [[], ["--top", 20]])
def test_stored_types_are_scored_alike_in_batches(predict, tmp_path, options):
    random, file = np.random.default_rng(1), tmp_path / "new.parquet"
    table = orders(random, ROWS).astype({"price": "float32", "town": "category"})
    table.mask(random.random(table.shape) < 0.05).to_parquet(file, row_group_size=7)
    whole = predict(file, *options)
    with small_batches(random):
        assert predict(file, *options) == whole
    assert whole[0] == 0


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize(
    ("last_lines", "message"),
    [
        ("a,1.125,2024-01-02,Lyon,no,extra\n", "Too many cells on line 62"),
        ('"a,1.125,2024-01-02,Lyon,no\n', "A quote on line 62 is not closed"),
        ("a,1125,2024-01-02,Lyon,no\n" * 2 * ROWS, "times larger than in training"),
    ],
    ids=["cells", "quote", "scale"],
)
def test_a_fault_in_the_last_batch_leaves_the_output_as_it_was(
    predict, tmp_path, last_lines, message, is_there
):
    random, file, out = np.random.default_rng(2), tmp_path / "new.csv", tmp_path / "out.csv"
    file.write_text(orders(random, ROWS).to_csv(index=False) + last_lines, "utf-8")
    if is_there:
        out.write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with small_batches(random):
        status, _, notes = predict(file, "--out", out)
        assert predict(file)[1] == ""
    assert status == 2
    assert message in notes
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_is_not_taken_for_a_damaged_file(predict, tmp_path, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    random, file = np.random.default_rng(3), tmp_path / "new.csv"
    orders(random, ROWS).to_csv(file, index=False)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with small_batches(random):
        status, written, notes = predict(file)
    assert (status, written) == (2, "")
    assert "No space left on device. Make room there, or set TMPDIR" in notes
