import duckdb

from core.library.model import fit


def test_a_sample_says_so_and_its_tab_counts_all_the_rows(open_page):
    rows = "SELECT i // 100 AS x, i < 1000 AND i % 2 = 0 AS y FROM RANGE(20000) AS t(i)"
    study = fit(duckdb.connect().sql(rows), "y", sample=2_000, leaves=2).study
    page = open_page("segments", study)
    assert any("of 20\\,000 rows\\, weighted back" in one.value for one in page.caption)
    page.session_state["segments.tab"] = "All rows"
    table = page.run().dataframe[0].value
    assert table["All rows"].tolist() == ["1,000", "19,000"]
    assert table["Rate, all rows"].tolist() == ["50.0%", "0.0%"]
