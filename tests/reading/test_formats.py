"""Archives, workbooks and Parquet, and the files that are refused."""

import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest
import xlwt

from core.data.read_options import AmbiguousFileError, ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.reading.layout import ModelHints
from core.reading.loading import load_grid
from core.runtime import limits

TABLE = {
    "size": [1.125, None, 3.5],
    "zip": ["01234", "90210", "01234"],
    "day": [pd.Timestamp("2024-01-02"), pd.Timestamp("2024-03-04"), None],
}
FRAME = pd.DataFrame(TABLE)
CSV = FRAME.to_csv(index=False).encode()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return file.getvalue()


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def workbook(engine="openpyxl"):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        pd.DataFrame({"About": ["a remark"] * 20}).to_excel(writer, sheet_name="About", index=False)
        FRAME.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
    return file.getvalue()


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for column, (name, cells) in enumerate(TABLE.items()):
        style = xlwt.easyxf(num_format_str="DD/MM/YYYY" if name == "day" else "General")
        for row, cell in enumerate([name, *cells]):
            sheet.write(row, column, cell, style)
    return saved(book)


FORMATS = {
    "gzip": lambda: gzip.compress(CSV),
    "bzip2": lambda: bz2.compress(CSV, 1),
    "xz": lambda: lzma.compress(CSV),
    "zip": lambda: zipped(readme_txt="About", table_csv=CSV),
    "xlsx": workbook,
    "zipped xlsx": lambda: zipped(table_xlsx=workbook()),
    "ods": lambda: workbook("odf"),
    "xls": xls,
    "parquet": FRAME.to_parquet,
}


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_table(read, values, make):
    assert values(read(make()).frame) == TABLE


@pytest.mark.parametrize("make", FORMATS.values(), ids=FORMATS)
def test_a_file_cut_short_is_refused(read, make):
    data = make()
    with pytest.raises(UserError, match="damaged"):
        read(data[: len(data) // 2])


def test_sheets(read):
    table = read(workbook())
    assert (table.sheets, table.assumed.sheet) == (("About", "Data"), "Data")
    assert list(read(workbook(), sheet="About").frame.columns) == ["About"]
    with pytest.raises(AmbiguousFileError, match="no sheet named Date"):
        read(workbook(), sheet="Date")


def test_a_chosen_sheet_is_scored_though_another_has_more_of_the_columns():
    book = openpyxl.Workbook()
    for name, rows in {"old": [["x", "z", "y"], [1, 1, "a"]], "new": [["x", "z"], [2, 2]]}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    source, expected = (
        Source.from_bytes("a", saved(book)),
        ModelHints(frozenset("xyz"), frozenset()),
    )
    for chosen, found in {"new": "new", None: "old", "the training file's": "old"}.items():
        assert load_grid(source, ReadOptions(sheet=chosen), expected).assumed.sheet == found


def test_a_sheet_names_its_rows_and_keeps_its_own_numbers(read, values):
    book = openpyxl.Workbook()
    for row in [
        ["Report"],
        [],
        ["a", "b", "c"],
        *([2.125, b, datetime.time(9)] for b in ("1,5", 2, "oops", 4)),
    ]:
        book.active.append(row)
    book.create_sheet("Empty")
    table = read(saved(book), decimal=",")
    assert values(table.frame)["a"] == [2.125] * 4
    assert values(table.frame)["b"] == [1.5, 2, None, 4]
    assert any("“oops” on row 6" in note for note in table.notes)


def test_an_archive_of_several_tables_asks_which(read, values):
    archive = zipped(test_csv="a,b\n1,2\n", train_csv=CSV)
    with pytest.raises(AmbiguousFileError) as raised:
        read(archive)
    assert list(raised.value.question.choices) == ["test.csv", "train.csv"]
    assert values(read(archive, sheet="train.csv").frame) == TABLE


def test_parquet_types(read, values):
    frame = pd.DataFrame(
        {
            "key": [2**60 + 1, 2**60 + 2],
            "flag": [True, None],
            "kind": pd.Categorical(["a", "b"]),
            "at": pd.to_datetime(["2024-01-01 12:00+02:00"] * 2),
            "tags": [[1], [2, 3]],
        }
    )
    assert values(read(frame.to_parquet()).frame) == {
        "key": [str(2**60 + 1), str(2**60 + 2)],
        "flag": ["True", None],
        "kind": ["a", "b"],
        "at": [pd.Timestamp("2024-01-01 10:00")] * 2,
        "tags": ["[1]", "[2, 3]"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b,c\n", "header and no rows"),
        (b"a,b,c", "header and no rows"),
        (FRAME[:0].to_parquet(), "header and no rows"),
        (bytes(range(256)) * 4, "binary"),
        (b"%PDF-1.7\n", "binary"),
        (b"<?xml version='1.0'?><a/>", "XML"),
    ],
    ids=range(8),
)
def test_what_holds_no_table_says_so(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(UserError, match="Cannot open"):
            Source.from_path(path)


@pytest.mark.parametrize(
    ("limit", "make", "message"),
    [
        ({"file_bytes": 10}, lambda: CSV, "over the limit"),
        ({"unpacked_bytes": 10**6}, lambda: gzip.compress(b"1,2\n" * 10**6), "unpacks"),
        ({"unpacked_bytes": 10**6}, lambda: zipped(a_csv=b"1,2\n" * 10**6), "unpacks"),
        ({"unpacked_bytes": 1000}, workbook, "unpacks"),
        *(({"rows": 2}, make, "2 rows") for make in (lambda: CSV, xls, FRAME.to_parquet)),
        *(({"columns": 2}, make, "3 columns") for make in (lambda: CSV, xls, FRAME.to_parquet)),
        ({"cells": 8}, lambda: CSV, "8 cells"),
    ],
)
def test_limits(read, monkeypatch, limit, make, message):
    monkeypatch.setattr(limits, "LOCAL", replace(limits.LOCAL, **limit))
    with pytest.raises(UserError, match=message):
        read(make())


def test_a_table_at_the_limits_is_read(read, monkeypatch):
    monkeypatch.setattr(limits, "LOCAL", replace(limits.LOCAL, rows=3, columns=3, cells=9))
    assert read(CSV).frame.shape == (3, 3)


def test_a_stray_cell_in_the_far_corner_does_not_end_the_process(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "b"
    with pytest.raises(UserError, match="stray cells"):
        read(saved(book))
