import re

import duckdb

from core.library.model import fit


def test_a_sample_says_so_and_a_button_counts_all_the_rows(open_page):
    rows = "SELECT i // 100 AS x, i < 1000 AND i % 2 = 0 AS y FROM RANGE(20000) AS t(i)"
    study = fit(duckdb.connect().sql(rows), "y", sample=2_000, leaves=2).study.set(
        {"growth.max_depth": 1}
    )
    page = open_page("segments", study)
    assert any("of 20,000 rows, weighted back" in one.value for one in page.caption)
    next(one for one in page.button if one.label.startswith("Count")).click()
    (table,) = (one.proto.body for one in page.run().get("html") if "All rows" in one.proto.body)
    cells = re.findall("<td[^>]*>(.*?)</td>", table)
    assert (cells[2:5], cells[8:11]) == (["1,000", "5.0%", "50.0%"], ["19,000", "95.0%", "0.0%"])
