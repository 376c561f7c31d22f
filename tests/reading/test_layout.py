"""However a text file is laid out, the same table comes of it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data.read_options import ReadOptions
from core.data.source import Source
from core.errors import UserError
from core.reading import delimited
from core.reading.loading import load_grid

PLAIN = "weight,city,late\n1.5,Zürich,yes\n20.25,Lyon,no\n,Lyon,yes\n3,Zürich,no\n4.5,Lyon,no\n"
TABLE = {
    "weight": [1.5, 20.25, None, 3, 4.5],
    "city": ["Zürich", "Lyon", "Lyon", "Zürich", "Lyon"],
    "late": ["yes", "no", "yes", "no", "no"],
}
HEADER, BODY = PLAIN.split("\n", 1)

SAME = {
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "runs of spaces": PLAIN.replace("\n,", "\n?,").replace(",", "   "),
    "spaces around cells": PLAIN.replace(",", " , "),
    "spaces before quotes": PLAIN.replace(",Lyon", ', "Lyon"'),
    "Windows line ends": PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "doubled returns": PLAIN.replace("\n", "\r\r\n"),
    "no final line end": PLAIN.rstrip(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "Windows-1252": PLAIN.encode("cp1252"),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators on rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator on the header": HEADER + ",\n" + BODY,
    "blank lines": "\n" + PLAIN.replace("\n", "\n\n"),
    "empty rows": PLAIN.replace("no\n", "no\n,,\n"),
    "a title": "Deliveries\n" + PLAIN,
    "a title with commas": "Deliveries, by van, in May\n\n" + PLAIN,
    "a padded title": "Deliveries,,\nSource:,depot,\n,,\n" + PLAIN,
    "comments": "# made today\n# weight, in kg\n" + PLAIN,
    "Excel's sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "a repeated header": PLAIN.replace("\n3,", f"\n{HEADER}\n3,"),
    "units": f"{HEADER}\nkg,-,\n{BODY}",
    "a total and a remark": PLAIN + "Total,,\n\nSource: depot\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_table(read, values, content):
    assert values(read(content).frame) == TABLE


def test_what_was_assumed_reads_the_same_when_it_is_set(read, values):
    content = ("Deliveries\n\n" + SAME["semicolons and decimal commas"]).encode("cp1252")
    table = read(content)
    assumed = table.assumed.model_dump(exclude_defaults=True)
    assert assumed == {
        "encoding": "cp1252", "separator": ";", "decimal": ",", "header": True, "skip_rows": 2,
        "header_rows": 1,
    }  # fmt: skip
    assert table.preview[:3] == ("Deliveries", "", "weight;city;late")
    assert "line 1, starting “Deliveries”" in table.notes[1]
    assert values(read(content, **assumed).frame) == TABLE


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (BODY, ["column_1", "column_2", "column_3"]),
        ("a,x\nb,y\na,y\nb,x\n", ["column_1", "column_2"]),
        ("1,2\n3,4\n5,6\n", ["column_1", "column_2"]),
        ("colour,size\nred,big\nblue,small\n", ["colour", "size"]),
        ("colour,size\n\n" + "red,big\n" * 3 + "blue,small\n" * 4, ["colour", "size"]),
        ("x,y\n1,y\n2,n\n3,y\n", ["x", "y"]),
        ("17:05,50 kg\n09:30,61 kg\n12:00,72 kg\n", ["column_1", "column_2"]),
        ("6 months,12 months\n1,2\n3,4\n", ["6 months", "12 months"]),
        ("0,1,2\n5.1,3.5,0\n4.9,3.0,1\n", ["0", "1", "2"]),
        (
            "land,2019,2020,2021\nFR,5,6,7\nDE,8,9,9\nFR,1,1,1\nDE,2,2,2\n",
            ["land", "2019", "2020", "2021"],
        ),
        ("400,410,420,y\n.1,.2,.3,a\n.2,.3,.4,b\n.5,.3,.4,a\n", ["400", "410", "420", "y"]),
        ("0,1,2\n1,0,2\n2,1,0\n", ["column_1", "column_2", "column_3"]),
        ("x,,\ny,1,2\nx,3,4\ny,5,6\n", ["column_1", "column_2", "column_3"]),
        ("Body,,Result\nh,w,y\n1,2,a\n3,4,b\n5,6,a\n7,8,b\n", ["h", "w", "y"]),
        ("a,a,,a_2\n1,2,3,4\n5,6,7,8\n", ["a", "a_3", "column_3", "a_2"]),
        ("size kind\nr1 1.5 a\nr2 2.5 b\n", ["column_1", "size", "kind"]),
    ],
)
def test_names(read, content, names):
    assert list(read(content).frame.columns) == names


def test_header_and_names_can_be_set(read):
    assert len(read(PLAIN, header=False).frame) == 6
    assert list(read(BODY, header=True).frame.columns) == ["1.5", "Zürich", "yes"]
    table = read(BODY, names=("kg", "", "late"))
    assert list(table.frame.columns) == ["kg", "column_2", "late"]
    assert [column.header for column in table.columns] == ["column_1", None, "column_3"]
    with pytest.raises(UserError, match="4 names for 3 columns"):
        read(BODY, names=tuple("abcd"))
    with pytest.raises(UserError, match="no column named wieght"):
        read(PLAIN, columns={"wieght": {"kind": "category"}})


def test_ragged_rows_are_named_by_line(read, values):
    table = read(f"{HEADER}\n\n1,Lyon\n2,Lyon, France,no\n{BODY}")
    assert values(table.frame)["weight"] == [1, *TABLE["weight"]]
    assert values(table.frame)["late"] == [None, *TABLE["late"]]
    assert "Fewer than 3 cells on line 3" in table.notes[0]
    assert "More than 3 cells on line 4: left out" in table.notes[1]


def test_many_long_rows_are_refused(read):
    with pytest.raises(UserError, match="More than 3 cells on lines 7, 8 and 9"):
        read(PLAIN + "2,Lyon, France,no\n" * 3)


def test_unquoted_decimal_commas_do_not_shift_the_columns(read):
    with pytest.raises(UserError, match="More than 2 cells on lines 2, 3 and 4"):
        read("weight,late\n1,5,yes\n2,5,no\n3,25,no\n")


def test_a_quote_may_not_swallow_rows(read):
    assert "from line 2" in read('a,b,y\n1,"x,p\n2,z,q\n3,"x,p\n4,z,q\n').notes[0]
    with pytest.raises(UserError, match="quote on line 2"):
        read(PLAIN.replace("yes", '"yes', 1))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_troubles_in_late_blocks_keep_their_lines(read, values, monkeypatch, ending):
    monkeypatch.setattr(delimited, "BLOCK", 500)
    monkeypatch.setattr("core.reading.rows.BLOCK", 500)
    lines = ["x,code,note", *(f"{n}.5,{n + 10},a" for n in range(1000))]
    lines[400] = '399.5,409,"two\nlines"'
    lines[500] = "NA,00509,a"
    lines[600] = ""
    lines[700] = "oops,709,a"
    lines[800] = "799.5,809"
    table = read(ending.join(lines))
    found = values(table.frame)
    assert found["x"] == [None if n in (499, 699) else n + 0.5 for n in range(1000) if n != 599]
    assert found["code"][499] == "00509"
    assert found["note"][399] == "two\nlines"
    assert any("“oops” on line 702" in note for note in table.notes)
    assert any("cells on line 802" in note for note in table.notes)


@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False), st.text('xyz é,;|\t"\n', max_size=6), st.integers(-99, 99)
        ),
        min_size=3,
        max_size=20,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_is_read_back(read, values, rows, separator, quoting):
    rows = [(1.5, "<>", 1), *((size, f"<{word}>", n) for size, word, n in rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([("size", "word", "n"), *rows])
    found = values(read(file.getvalue(), columns={"word": {"kind": "text"}}).frame)
    assert list(zip(*found.values(), strict=True)) == rows


@given(st.text('a1 ,;."\n\r\t-#\0é', max_size=40) | st.binary(max_size=40))
def test_any_bytes_give_a_table_or_one_plain_line(read, content):
    try:
        table = read(content)
    except UserError as error:
        message = str(error)
    else:
        message = ""
        assert len(table.frame) > 0
    assert "\n" not in message


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(["", "a,b\n1,", "a b\n1 ", "a,b\n1,2\n3,4\n5,6\n", '{"a":', "%"]),
    st.lists(st.sampled_from([*' ,"-.1%/\t', '""', "total ", ', "']), min_size=1, max_size=3),
)
def test_no_run_of_signs_makes_a_pattern_backtrack(start, unit):
    """A pattern that took even quadratic time would need many minutes here."""
    data = f"{start}{''.join(unit) * 100_000}x\n".encode()
    try:
        grid = load_grid(Source.from_bytes("table", data), ReadOptions())
    except UserError:
        return
    assert len(grid) > 0


def test_a_file_of_many_blocks_keeps_its_rows_in_order(read, values, monkeypatch):
    """Long decimals are parsed as floats, until a word far down shows that they cannot be."""
    monkeypatch.setattr(delimited, "BLOCK", 500)
    monkeypatch.setattr("core.reading.rows.BLOCK", 500)
    lines = ["x¦note", *(f'{n}.03125¦"a¦b"' for n in range(1000))]
    assert values(read("\n".join(lines), separator="¦").frame) == {
        "x": [n + 0.03125 for n in range(1000)],
        "note": ["a¦b"] * 1000,
    }
    lines[900] = "oops¦c"
    assert "“oops” on line 901" in read("\n".join(lines), separator="¦").notes[0]
    lines = ["x,note", *(f"{n},a" for n in range(1000))]
    lines[500] = '499,"a'
    with pytest.raises(UserError, match="quote on line 501"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        (",,,1,2,3,,4", "start AC column_3 LB AC_2 FM column_7 NSP"),
        ("Raw,,,1,2,3,,4", "start AC column_3 LB AC_2 FM column_7 NSP"),
        ("2019,,,2020,,,,2021", "start 2019:_AC column_3 LB 2020:_AC FM column_7 NSP"),
        ("Raw,,,Rates,,,,Class", "start Raw:_AC column_3 LB Rates:_AC FM column_7 NSP"),
    ],
)
def test_titles_above_names_with_spacers_between_the_groups(read, titles, names):
    rows = [f"{n * 7},{n % 5},,{120 + n},{n % 4},{n % 9},,{n % 3 + 1}" for n in range(40)]
    table = read("\n".join([titles, "start,AC,,LB,AC,FM,,NSP", *rows]))
    assert [name.replace(" ", "_") for name in table.frame] == names.split()
    assert len(table.frame) == 40


@pytest.mark.parametrize("flags", ["\t\tclass", "meta\t\tc", "\t\t"])
@pytest.mark.parametrize("first_type", ["c", "1 2 3 4"])
def test_oranges_types_may_list_their_levels(read, first_type, flags):
    rows = [f"{n % 3 + 1}\t{n % 2}\t{['no', 'of course'][n // 5]}" for n in range(10)]
    table = read("\n".join(["a\tb\ty", f"{first_type}\t0 1\tno of\\ course", flags, *rows]))
    assert table.frame.a.tolist() == [n % 3 + 1 for n in range(10)]
    assert table.find_column("y").levels == ("no", "of course")
