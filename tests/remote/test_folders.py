"""A folder of simulated Parquet files gives what each file gives alone."""

import gzip
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.data.read_options import ReadOptions
from core.errors import UserError
from core.library.model import fit, source_of
from core.reading.reader import read_table

N = np.arange(900) % 12
SIZES = ["tiny", "big", "huge", "awful"]


def write(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_parquet(path, index=False, row_group_size=200)


def rows_of(table):
    return read_table(source_of(table), ReadOptions()).frame


def test_files_are_known_by_their_content(tmp_path):
    names = ["000000_0", "_day=1/a.snappy.parquet", "b.parquet.gzip"]
    for number, name in enumerate([*names, "_temporary/0", ".hidden"]):
        write(tmp_path / name, x=[number, number])
    (tmp_path / "README.md").write_text("About these files")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert rows_of(tmp_path)["x"].tolist() == [0, 0, 1, 1, 2, 2]
    (tmp_path / "c.parquet.gz").write_bytes(gzip.compress((tmp_path / names[0]).read_bytes()))
    with pytest.raises(UserError, match=r"c\.parquet\.gz is damaged, packed"):
        rows_of(tmp_path)


@pytest.mark.parametrize("other", ["x", "file_index", "file_row_number"])
def test_a_path_gives_only_the_columns_that_a_file_lacks(tmp_path, other):
    folder = tmp_path / "region=north" / "shop=7"
    write(folder / "city=New%20York/Region=all/0", region=["east", "west"], **{other: [5, 6]})
    write(folder / "city=__HIVE_DEFAULT_PARTITION__/region=south/0", **{other: [7]})
    found = rows_of(folder).astype(object).fillna("none").to_dict("list")
    assert found == {
        "region": ["east", "west", "south"],
        other: [5, 6, 7],
        "city": ["New York", "New York", "none"],
    }


@pytest.mark.parametrize(
    ("name", "marker"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/a"),
        ("Iceberg", "metadata/1.metadata.json"),
    ],
)
def test_a_table_that_keeps_old_rows_is_refused_from_above_and_below(tmp_path, name, marker):
    write(tmp_path / "orders/year=2024/a.parquet", x=[1])
    write(tmp_path / "orders" / marker, x=[1])
    for folder in ("", "orders", "orders/year=2024"):
        with pytest.raises(UserError, match=f"orders is a table in {name} format"):
            rows_of(tmp_path / folder)


TYPED = {
    "seconds": pd.to_timedelta(N * 7 - 9, "h").as_unit("s"),
    "nanoseconds": pd.to_timedelta(N * 0.5, "s").as_unit("ns").where(N > 0),
    "size": pd.Categorical.from_codes(N % 5 - 1, SIZES, ordered=True),
    "grade": pd.Categorical.from_codes(N % 4, list("DACB")),
    "bytes": np.array(["café".encode(), b"it's", None])[N % 3],
    "instant": pd.to_datetime(N * 5, unit="h", utc=True).tz_convert("Asia/Tokyo"),
    **{f"period {f}": pd.period_range("1968", periods=12, freq=f)[N] for f in "YQMWDh"},
}


def test_a_file_is_read_alike_alone_and_in_a_folder(tmp_path):
    write(tmp_path / "a.parquet", **TYPED)
    alone, within = (
        read_table(source_of(path), ReadOptions()) for path in (tmp_path / "a.parquet", tmp_path)
    )
    pd.testing.assert_frame_equal(within.frame, alone.frame)
    assert within.columns == alone.columns
    assert (within.find_column("size").levels, within.find_column("size").ordered) == (
        tuple(SIZES),
        True,
    )


def test_columns_that_duckdb_would_confuse_are_refused(tmp_path):
    write(tmp_path / "a.parquet", wait=N, Wait=TYPED["seconds"])
    with pytest.raises(UserError, match="equal but for their case"):
        rows_of(tmp_path)


def test_files_may_differ_in_their_units_and_levels(tmp_path):
    for unit, levels in (("s", SIZES[1:]), ("ns", SIZES[:2])):
        size = pd.Categorical(levels, levels, ordered=True)
        write(tmp_path / unit, size=size, wait=pd.to_timedelta(["90min"] * len(size)).as_unit(unit))
    found = rows_of(tmp_path)
    assert list(found["size"].cat.categories) == SIZES
    assert set(found["wait"]) == {pd.Timedelta("90min")}
    write(tmp_path / "plain", wait=[90])
    with pytest.raises(UserError, match="wait is of different types"):
        rows_of(tmp_path)


@pytest.mark.parametrize("name", ["seconds", "size", "period Q"])
def test_a_tree_from_one_file_is_counted_in_its_folder(tmp_path, name):
    write(file := tmp_path / "a.parquet", x=TYPED[name], y=N % 5 > 2)
    model = fit(file, "y", folds=2, no_group=True, no_group_copies=True)
    rows = model.explain(file)["segment"].astype(int).value_counts().to_dict()
    assert len(rows) > 1
    assert model.count(tmp_path).set_index("segment")["rows"].to_dict() == rows


NESTED = {
    "words": [["a", "b c"], [" d", "e,f", "it's", "\\", "", "Null", None, "a:b", "(é"], [], None],
    "numbers": [[1.0, 1e20], [1e-7, np.nan], [], [0.1]],
    "singles": pa.array([[0.1], [2.5], [], None], pa.list_(pa.float32())),
    "flags": [[[True], []], [[False, None]], [], None],
    "moments": [[datetime(2024, 1, 2, 3, 4, 5, 120_000)], [datetime(2024, 1, 2)], [], None],
    "records": [{"it's": [n], "on": date(2024, 1, 2), "at": Decimal("1.50")} for n in range(4)],
    "maps": pa.array([[("k", 1), ("l,m", 2)], [("k", None)], [], None], pa.map_("str", "int64")),
}


def test_lists_and_records_are_spelled_alike_alone_and_in_a_folder(tmp_path):
    pq.write_table(pa.table(NESTED).take(N % 4), tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(rows_of(tmp_path / "a.parquet"), rows_of(tmp_path))


def test_a_tree_on_lists_scores_them_from_any_source(tmp_path):
    tags, y = [[["new", "sale"], ["old"], ["new", "old"]][n % 3] for n in N], N % 3 == 0
    write(file := tmp_path / "a.parquet", tags=tags, y=y)
    tables = (file, tmp_path, pd.read_parquet(file), pd.DataFrame({"tags": tags, "y": y}))
    for trained_on in tables:
        model = fit(trained_on, "y", folds=2, no_group=True, no_group_copies=True)
        assert all(model.predict(table).tolist() == y.tolist() for table in tables)
        if trained_on is file:
            assert sorted(model.count(tmp_path)["rows"]) == [300, 600]
