import io
import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from core.cli import main
from core.errors import UserError
from core.reading import encoding as encoding_module


def table_of(cells):
    return "".join(f"{cell},1\n" for cell in ["x", *cells])


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        ("gbk", ["北京", "上海", "是", "否", "中国"]),
        ("gbk", ["青绿", "乌黑", "浅白"]),
        ("cp949", ["서울", "부산", "대구"]),
        ("cp1251", ["Москва", "Минск", "Казань"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "Πάτρα"]),
        ("cp932", ["東京", "はい", "いいえ"]),
        ("big5", ["臺北", "高雄", "臺中"]),
        ("cp1252", ["café", "thé", "crème"]),
        ("cp1252", ["20°C or so", "½ cup"]),
        *(("cp1252", [word]) for word in ("£5 note", "°C", "Málaga", "naïve", "18–24")),
    ],
)
def test_a_legacy_encoding_is_detected_and_named(read, values, encoding, cells):
    table = read(table_of(cells).encode(encoding), header=True)
    assert values(table.frame)["x"] == cells
    assert "not Unicode" in table.notes[0]


@given(st.text(st.characters(min_codepoint=128, codec="utf-8"), min_size=1, max_size=3))
def test_valid_utf8_is_utf8(read, sign):
    assert read(f"band,n\n{sign}65,1\nb,2\n".encode()).assumed.encoding == "utf-8"


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig"])
def test_ascii_and_a_byte_order_mark_are_utf8(read, encoding):
    table = read("size,kind\n1,a\n2,b\n".encode(encoding))
    assert (table.assumed.encoding, list(table.frame)) == ("utf-8", ["size", "kind"])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16"])
def test_utf16_needs_no_byte_order_mark(read, values, encoding):
    table = read(table_of(["Zürich", "Lyon"]).encode(encoding), header=True)
    assert values(table.frame)["x"] == ["Zürich", "Lyon"]


def test_utf16_needs_no_latin_letters(read):
    chinese = "色泽色泽色泽色泽,好瓜好瓜好瓜好瓜\n" + "青绿青绿青绿青绿,是是是是是是是是\n" * 3
    assert read(chinese.encode("utf-16")).frame.shape[1] == 2


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        ("cp1250", ["Łódź", "Plzeň", "Győr"]),
        ("cp1254", ["İstanbul", "Muğla", "Şanlıurfa"]),
        ("cp932", ["東京", "はい"]),
        ("big5", ["臺北", "高雄"]),
        ("cp1252", ["µg/m³"]),
    ],
)
def test_the_encoding_can_be_set(read, values, encoding, cells):
    table = read(table_of(cells).encode(encoding), header=True, encoding=encoding)
    assert values(table.frame)["x"] == cells
    assert table.assumed.encoding == encoding


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_wrong_choice_of_encoding_is_named_as_the_cause(read, encoding):
    with pytest.raises(UserError, match=rf"not all {encoding}\. Choose another encoding"):
        read("city,n\nPlzeň,3\nBrno,4\n".encode("cp1250"), encoding=encoding)


def test_an_accent_far_down_the_file_decides_the_encoding(read):
    table = read(("city,n\n" + "Lyon,1\n" * 40_000 + "Zürich,2\n").encode("cp1252"))
    assert table.columns[0].levels == ("Lyon", "Zürich")


@pytest.mark.parametrize("end", ["Zürich\n", "Orlé"])
def test_an_accent_is_found_past_what_the_detector_examines(read, monkeypatch, end):
    monkeypatch.setattr(encoding_module, "_MAX_BYTES", 100)
    table = read(("n,city\n" + "1,Lyon\n" * 40 + f"2,{end}").encode("cp1252"))
    assert table.columns[1].levels == ("Lyon", end.strip())


@pytest.mark.parametrize("names", ["Variété,NG/m²", "Année,Durée", "Price (£),Cost", "T (°C),€"])
def test_a_western_header_over_numbers_is_western(read, names):
    rows = "".join(f"{n * 37 % 101}.{n % 7},{n * 13 % 89}\n" for n in range(300))
    table = read(f"{names}\n{rows}".encode("cp1252"))
    assert list(table.frame) == names.split(",")


@pytest.mark.parametrize("block", [8, 9, 10, 11])
def test_utf8_may_be_cut_inside_a_character(monkeypatch, block):
    monkeypatch.setattr("core.reading.unpacking.BLOCK", block)
    stream = io.BytesIO(("city,n\n" + "東京,1\n" * 40).encode())
    assert encoding_module.detect_encoding(stream) == "utf-8"


def test_inspect_shows_the_encoding(tmp_path):
    path = tmp_path / "cities.csv"
    path.write_bytes(("city,late\n" + "Zürich,yes\nLyon,no\n" * 10).encode("cp1252"))

    def inspect(*options):
        return CliRunner().invoke(main, ["inspect", str(path), *options]).stdout

    assert "Encoding: cp1252." in inspect()
    assert json.loads(inspect("--json", "--encoding", "cp1250"))["encoding"] == "cp1250"
