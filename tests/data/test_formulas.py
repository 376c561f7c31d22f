import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.data import formulas
from core.data.expressions import conjuncts, renamed
from core.data.formulas import with_derived
from core.data.source import Source
from core.errors import UserError
from core.prepare.preparation import Preparation
from core.prepare.prepare import prepare
from core.reading.reader import read_table

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "a": RANDOM.choice([-7.5, -2, 0, 1, 2.5, 40, np.nan], 60),
        "b": RANDOM.choice([-3, 0, 0.5, 2, np.nan], 60),
        "town": RANDOM.choice(["Ayr", "Ely", "O'Hare", None], 60),
        "seen": pd.to_datetime(RANDOM.integers(-4e9, 5e9, 60), unit="s"),
        "y": RANDOM.choice(["yes", "no"], 60),
    }
)
FRAME.loc[:2, "seen"] = pd.to_datetime(["2000-02-29", "1900-03-01", "2023-12-31"])


def read(frame):
    return read_table(Source.from_bytes("t.csv", frame.to_csv(index=False).encode()))


TABLE = read(FRAME)


def plainly(values):
    """Numbers to nine places, labels as they are, and None where missing."""
    return [None if pd.isna(v) else v if isinstance(v, str) else round(float(v), 9) for v in values]


def computed(text, table=TABLE):
    found = with_derived(table, {"new": text})
    return found.frame["new"], found.columns[-1].formula


AS_IN_DUCKDB = [
    ("A / b - -2 * (a + 1) / 4", "a / NULLIF(b, 0) + 2 * (a + 1) / 4"),
    ("a % b", "a % NULLIF(b, 0)"),
    ("ABS(a) + FLOOR(b) + CEIL(a) + ROUND(a) + ROUND(a / 7, 2)", None),
    ("SQRT(a) + LN(b)", "CASE WHEN a >= 0 AND b > 0 THEN SQRT(a) + LN(b) END"),
    ("POWER(a, b)", "CASE WHEN isfinite(pow(a, b)) AND (a <> 0 OR b > 0) THEN pow(a, b) END"),
    ("LEAST(a, b, 1) + GREATEST(a, b)", "LEAST(a, b, 1) + GREATEST(a, b) + 0 * (a + b)"),
    ("COALESCE(a, NULLIF(b, 2), 9)", None),
    ("a > 0 AND b <> 2 OR NOT town = 'Ely'", None),
    ("a NOT BETWEEN -2 AND 1 OR b IS NULL", None),
    ("town NOT IN ('Ayr', 'O''Hare') AND a IS NOT NULL", None),
    ("CASE WHEN a >= 1 THEN 'high' WHEN b < 0 THEN town END", None),
    ("CASE town WHEN 'Ayr' THEN 1 ELSE IF(a = b, 2, 3) END", None),
    ("YEAR(seen) * 100 + MONTH(seen)", None),
    ("WEEKDAY(seen) * 100 + HOUR(seen)", "isodow(seen) * 100 + hour(seen)"),
    ("seen >= DATE '1999-01-01'", None),
    ("'2024-01-01' - (seen + 2)", "(1704067200 - epoch(seen)) / 86400 - 2"),
    ("CEIL(MONTH(seen) / 3)", None),
    ("MONTH(seen) IN (11, 12, 1, 2)", None),
    ("YEAR(seen + 4000000)", "YEAR(CAST(seen AS DATE) + 4000000)"),
    (
        "GREATEST(a, b, -a, -b, a * b, 1, a - b)",
        "GREATEST(ABS(a), ABS(b), a * b, 1, a - b) + 0 * a * b",
    ),
    ("YEAR(LEAST(seen, '2000-01-01', seen + 400))", "LEAST(YEAR(seen), 2000)"),
    ("NULLIF(town, 'Ayr')", None),
    ("IF(a > 0, NULL, 'low')", None),
    (f"CASE MONTH(seen) {' '.join(f'WHEN {n} THEN {n * n}' for n in range(1, 13))} END", None),
    ("ROUND(SQRT(ABS(ROUND(a / (b + 1), 1) % 7)), 2)", None),
]


@pytest.mark.parametrize(("text", "duckdbs"), AS_IN_DUCKDB)
def test_the_dashboard_computes_what_duckdb_does(text, duckdbs):
    expected = plainly(
        row[0] for row in duckdb.sql(f"SELECT {duckdbs or text} FROM FRAME").fetchall()
    )
    assert plainly(computed(text)[0]) == expected


def test_columns_named_like_sql_words_need_no_quotes():
    table = read(
        pd.DataFrame({"limit": [2, 4], "select": [1, 3], "per cent": [5, 6], "ok": [True, False]})
    )
    assert computed('select / limit + "per cent" + (ok = TRUE)', table)[0].tolist() == [6.5, 6.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("read_csv('x.csv')", "read_csv is not among the functions"),
        ("(SELECT a FROM t)", "no column named SELECT"),
        ("a; b", "“;” cannot be used"),
        ("a.b", "“.” cannot be used"),
        ("a b", "not one plain"),
        ("a +", "not a whole"),
        ("", "not a whole"),
        ("town = 'Ayr", "not closed"),
        ("town = Ayr", "label in single quotes"),
        ("town = 'Air'", "no label 'Air'"),
        ("town > 'Ayr'", "Labels have no size"),
        ("town * 2", "town is a label"),
        ("town NOT LIKE 'A%'", "LIKE cannot be used.*with IN"),
        ("a = NULL", "IS NULL"),
        ("seen > 2020", "mixes a"),
        ("seen > '1/2/2020'", "cannot be read"),
        ("YEAR(a)", "date is needed"),
        ("a / 0", "no value in any row"),
        ("1e999", "not a number"),
        ("(" * 9 + "a" + ")" * 9, "too long"),
        ("- " * 300 + "a", "too long"),
        ("ROUND(" * 8 + "a" + ")" * 8, "too long"),
    ],
)
def test_anything_else_gets_a_plain_refusal(text, message):
    with pytest.raises(UserError, match=f"new cannot be computed.*{message}"):
        computed(text)


WORDS = "a b town seen 1 'Ayr' NULL TRUE ( ) ( ) , + - / % = < AND NOT IN IS CASE WHEN THEN END"


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*WORDS.split(), "IF(", "ROUND(", "YEAR(", "LEAST("]), max_size=7))
def test_any_words_give_a_column_or_a_users_error(words):
    try:
        values = computed(" ".join(words))[0]
    except UserError:
        return
    assert len(values) == len(FRAME)


def test_columns_that_build_on_each_other_cannot_grow_without_bound():
    doubling = {"d0": "a"} | {f"d{n + 1}": f"d{n} + d{n}" for n in range(25)}
    with pytest.raises(UserError, match="too long"):
        with_derived(TABLE, doubling)


def test_a_model_computes_and_filters_new_rows_but_never_by_their_target():
    derived = {"ratio": "a / b", "twice": "2 * ratio", "leak": "y = 'yes'"}
    where = "b BETWEEN 0.5 AND 2 AND (y = 'yes' OR a > 0)"
    choices = Preparation(derived=derived, where=where, used={"ratio": False}, test_size=0)
    result = prepare(with_derived(TABLE, derived), choices)
    kept = FRAME.query("0.5 <= b <= 2 and (y == 'yes' or a > 0)")
    assert result.train.row_ids.tolist() == kept.index.tolist()
    assert result.schema.names == ["a", "b", "town", "seen", "twice"]
    new = TABLE.frame.drop(columns="y")
    assert formulas.covered_rows(new, result.schema).tolist() == FRAME.b.between(0.5, 2).tolist()
    encoded = result.schema.encode(formulas.add_computed_columns(new, result.schema))
    np.testing.assert_array_equal(encoded[kept.index, -1], 2 * kept.a / kept.b)


def test_a_condition_is_parted_only_where_every_part_must_hold():
    assert conjuncts("a BETWEEN 1 AND 2 and t = 'and' AND (b OR c)") == [
        *("a BETWEEN 1 AND 2", "t = 'and'", "(b OR c)")
    ]
    assert conjuncts("a AND b OR c") == ["a AND b OR c"]


def test_renaming_touches_only_the_names():
    names = {"a": "b", "b": 'the "end"', "c": "c"}
    assert renamed("A/ \"b\" > c  or c='a'", names) == 'b/ "the ""end""" > c  or c=\'a\''
