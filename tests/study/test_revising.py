import pytest

from core.data.options import ReadOptions
from core.data.preparation import Preparation
from core.data.prepare import prepare
from core.data.source import Source
from core.errors import UserError
from core.reading.reader import read_table
from core.settings import Settings
from core.study.revising import pasted_names, remark, rename, reread, retype, two_classes
from core.tree.edits import Edit, NamedSplit

SOURCE = Source.from_bytes("t.csv", b"a,b,grade\n" + b"1,NA,0\n2,x,1\n-999,y,2\n" * 4)


def read(options):
    return read_table(SOURCE, options)


@pytest.fixture
def settings():
    split = NamedSplit(column="a", kind="number", threshold=1.5)
    return Settings(
        reading=ReadOptions().with_column("a", add_markers=["-999"]),
        preparation=Preparation(target="grade", positive_above=0, used={"b": False}),
        edits=[Edit(action="split", path=(), route=(), split=split, target="grade", summary="")],
    )


def test_settings_follow_renamed_columns(settings):
    renamed = rename(settings, read(settings.reading), "grade", {"a": "b", "b": "a", "grade": "g"})
    schema = prepare(read(renamed.reading), renamed.preparation).schema
    assert (schema.names, schema.target.name, schema.target.above) == (["b"], "g", 0)
    assert schema.columns[0].markers == ("-999",)
    assert (renamed.edits[0].split.column, renamed.edits[0].target) == ("b", "g")


def test_two_columns_cannot_share_a_name(settings):
    with pytest.raises(UserError, match="2 columns would be named b"):
        rename(settings, read(settings.reading), "grade", {"a": "b"})


def test_rereading_forgets_only_the_columns_that_are_gone(settings):
    same = reread(settings, settings.reading.replace(encoding="cp1252"), read)
    assert (same.preparation, same.reading.columns) == (
        settings.preparation,
        settings.reading.columns,
    )
    other = reread(settings, settings.reading.replace(header=False), read)
    assert (other.preparation, other.reading.columns) == (Preparation(), {})


def test_retyping_the_target_forgets_its_cut(settings):
    retyped = retype(settings, "grade", "grade", "category")
    target = prepare(read(retyped.reading), retyped.preparation).schema.target
    assert (target.column.kind, target.classes) == ("category", ("0", "1", "2"))


def test_a_marker_can_be_removed_and_put_back():
    removed = remark(ReadOptions(), "b", ["NA"], [])
    assert "NA" in read(removed).columns[1].levels
    assert read(remark(removed, "b", [], ["NA"])).frame["b"].isna().sum() == 4


@pytest.mark.parametrize(
    "text", ["p, q r, s", "p\r\nq r\r\n\r\ns\n", "p\tq r\ts", "['p', 'q r',\n 's']", "p;q r;s"]
)
def test_names_can_be_pasted_in_any_usual_form(text):
    assert pasted_names(text, read(None)) == {"a": "p", "b": "q r", "grade": "s"}


@pytest.mark.parametrize("text", ["p, q", "p, q r", ""])
def test_the_wrong_number_of_names_is_refused(text):
    with pytest.raises(UserError, match="not 3 names"):
        pasted_names(text, read(None))


@pytest.mark.parametrize(
    ("choices", "classes"),
    [
        ({}, ("0 or below", "above 0")),
        ({"task": "regression"}, ("1 or below", "above 1")),
        ({"target": "b"}, ("x", "y")),
    ],
)
def test_any_target_has_a_first_grouping_into_two(choices, classes):
    start = Settings(preparation=Preparation(test_size=0, **choices))
    grouped = start.set(two_classes(prepare(read(None), start.preparation).train))
    assert prepare(read(None), grouped.preparation).schema.target.classes == classes
