"""Further header rows, totals and merged cells. Each gets a note, and can be overruled."""

import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.reading.layout import ModelHints
from core.reading.loading import load_grid

BODY = "".join(
    f"{n + 20},{n % 7}.5,{n % 3},{n % 5},{'yes' if n % 2 else 'no'}\n" for n in range(20)
)
HEADERS = {
    "units": ("age,a,b,c,y\nyears,kg,kg,cm,\n", "age,a,b,c,y"),
    "questions and import codes": (
        'Q1,Q2,Q3,Q4,Q5\nAge?,Size?,Cars?,Pets?,Again?\n"{""Id"":""1""}",{2},{3},{4},{5}\n',
        "Q1,Q2,Q3,Q4,Q5",
    ),
    "types and roles": ("age,a,b,c,y\nc,c,d,d,d\n,,,,class\n", "age,a,b,c,y"),
    "a survey's options": (
        "Age,Rank these,,,Again\nResponse,Tea,Milk,Juice,Response\n",
        "Age,Tea,Milk,Juice,Again",
    ),
    "titles over repeated names": (
        "Before,,After,,\nmin,max,min,max,y\n",
        "Before: min,Before: max,After: min,After: max,y",
    ),
    "repeated titles": ("A,A,B,B,y\nu,v,u,v,\n", "A: u,A: v,B: u,B: v,y"),
    "names merged downwards": ("age,Body,,,y\n,w,h,d,\n", "age,w,h,d,y"),
}


@pytest.mark.parametrize(("header", "names"), HEADERS.values(), ids=HEADERS)
def test_a_header_of_several_rows(read, values, header, names):
    table, clean = read(header + BODY), read(f"{names}\n{BODY}")
    assert values(table.frame) == values(clean.frame)
    assert "part of the header, not as data: line" in table.notes[0]
    assert table.assumed.header_rows == header.count("\n")
    again = read(header + BODY, **table.assumed.model_dump(exclude_defaults=True))
    assert values(again.frame) == values(clean.frame)

    expected = ModelHints(frozenset(names.casefold().split(",")), frozenset({"yes", "no"}))
    few = "".join(BODY.splitlines(keepends=True)[:2])
    for body, rows in ((BODY, 20), (few, 2)):
        grid = load_grid(
            Source.from_bytes("new", (header + body).encode()), ReadOptions(), expected
        )
        assert (grid.header, len(grid)) == (names.split(","), rows)


def test_the_header_rows_can_be_set(read):
    assert len(read(HEADERS["units"][0] + BODY, header_rows=1).frame) == 21
    assert len(read("age,a,b,c,y\n" + BODY, header_rows=3).frame) == 18


def test_a_survey_with_no_numbers(read):
    rows = [f"{'ab'[n % 2]},{'cde'[n % 3]},{'fg'[n % 5 > 1]}\n" for n in range(30)]
    assert len(read("Q1,Q2,Q3\nWho?,Where?,Why?\n" + "".join(rows)).frame) == 30


@pytest.mark.parametrize(
    "first",
    ["unknown,,,,yes", ",,,,maybe", ">90,<0.5,,,", "NA,NA,NA,NA,maybe", "old,1.5,1,1,maybe"],
)
def test_an_odd_first_row_is_still_a_row(read, first):
    assert len(read(f"age,a,b,c,y\n{first}\n{BODY}").frame) == 21


GROUPS = st.lists(
    st.lists(st.tuples(st.integers(1, 900), st.integers(1, 900)), min_size=3, max_size=6),
    min_size=2,
    max_size=4,
)


@given(GROUPS, st.sampled_from(["{} Total", "Total {}", "Subtotal", "Summe", "All"]), st.booleans())
def test_subtotals_above_or_below_their_groups(read, values, groups, label, above):
    def total(name, rows):
        return [f"{name},{sum(a for a, _ in rows)},{sum(b for _, b in rows) / 4}"]

    lines, clean = [], []
    for name, rows in zip(["North", "South", "East", "West"], groups, strict=False):
        clean += (own := [f"{name},{a},{b / 4}" for a, b in rows])
        subtotal = total(label.format(name), rows)
        lines += subtotal + own if above else own + subtotal
    grand = total("Total", [row for rows in groups for row in rows])
    text = "\n".join(["region,staff,sales", *(grand + lines if above else lines + grand)])
    table = read(text)
    assert values(table.frame) == values(read("\n".join(["region,staff,sales", *clean])).frame)
    assert any("totals of other rows" in note for note in table.notes)
    assert len(read(text, keep_totals=True).frame) == len(lines) + 1


def test_a_last_row_of_sums_needs_no_label(read):
    assert len(read("shop,a,b\nx,1,10\ny,2,20\nz,4,40\n,7,70\n").frame) == 3
    assert len(read("shop,a,b\nx,1,10\ny,2,20\nz,4,40\n,7,71\n").frame) == 4


@pytest.mark.parametrize("label", ["Total loss", "Total", "Average", "All Saints", "Sub total"])
def test_a_label_that_only_sounds_like_a_total_is_kept(read, label):
    rows = [f"{label if n % 4 == 2 else 'other'},{n % 3 + 1},{n * n % 11}" for n in range(40)]
    assert len(read("\n".join(["kind,a,b", *rows])).frame) == 40


def test_merged_cells_fill_their_rows(read, values):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([])
    sheet.append([None, "region", "size"])
    for n in range(6):
        sheet.append([None, {0: "North", 3: "South"}.get(n), n + 0.5])
    sheet.merge_cells("B3:B5")
    sheet.merge_cells("B6:B7")
    book.save(file := io.BytesIO())
    table = read(file.getvalue())
    assert values(table.frame)["region"] == ["North"] * 3 + ["South"] * 2 + [None]
    assert "3 cells, from row 4" in table.notes[0]
    assert read(file.getvalue(), fill_merged=False).frame["region"].isna().sum() == 4


def test_merged_cells_fill_their_rows_in_an_ods_file(read, values):
    def row(*cells, **options):
        sheet.addElement(added := TableRow(**options))
        added.addElement(TableCell(numbercolumnsrepeated=2))
        for cell in cells:
            added.addElement(cell)

    def text(words, **options):
        (cell := TableCell(valuetype="string", **options)).addElement(P(text=words))
        return cell

    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet := Table(name="Other"))
    row(text("A remark", numberrowsspanned=9))
    book.spreadsheet.addElement(sheet := Table(name="Sales"))
    row(numberrowsrepeated=2)
    row(text("region"), text("team"), text("size"))
    row(text("North", numberrowsspanned=3), text("red"), text("1.5"))
    row(CoveredTableCell(), text("blue", numberrowsspanned=2), text("2.5"))
    row(CoveredTableCell(numbercolumnsrepeated=2), text("3.5"))
    row(TableCell(), text("red"), text("4.5"))
    book.write(file := io.BytesIO())
    found = values(read(file.getvalue()).frame)
    assert found["region"] == ["North"] * 3 + [None]
    assert found["team"] == ["red", "blue", "blue", "red"]
    for options in ({"fill_merged": False}, {"as_version_2": True}):
        assert read(file.getvalue(), **options).frame["region"].isna().sum() == 3
