"""The engine, the SQL on three real databases and the Python must give one answer."""

import csv
import math
import random
import sqlite3
from datetime import datetime, timedelta

import numpy as np
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.predict import answers
from core.data.source import Source
from core.errors import UserError
from core.export.python import to_python
from core.export.self_check import run_python, run_sqlite
from core.export.sql import to_sql
from core.settings.sharing import DIALECTS
from core.tree.split import Split
from tests.engines import balanced, engine, grown, ladder, source_of


def thresholds(model, name):
    splits = model.tree.splits
    found = splits.threshold[splits.column == model.schema.names.index(name)]
    return found[np.isfinite(found)].tolist()


NUMBER_STYLES = {
    "plain": repr,
    "padded": lambda x: f"  {x!r} ",
    "money": lambda x: f"{'-' * (x < 0)}${abs(x):,}",
    "accounts": lambda x: f"({-x:,})" if x < 0 else f"{x:,}",
    "percent": lambda x: f"{x!r}%",
    "comma": lambda x: f"{x:,} €".translate(str.maketrans(",.", ".,")),
    "spaced": lambda x: f"{x:,}".replace(",", "\u00a0").replace(".", ","),
}
DATE_STYLES = [
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%B %d, %Y", "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S+02:00", "%m/%d/%Y %I:%M %p", "%m/%Y",
]  # fmt: skip
AWKWARD = [
    "it's", 'say "hi"', "a\\", "x -- y", "100%", "{0}", "naïve 好", "a;b", "?x", "$1", "row",
    "class", "tl_x", "data", "1st", "a`b", "*/", '"""', "t", "%s", "${x}",
]  # fmt: skip
GAPS = ["", " ", "?", "NA", "N/A"]


@settings(max_examples=12)
@given(
    names=st.lists(st.sampled_from(AWKWARD), min_size=5, max_size=5, unique=True),
    labels=st.lists(st.sampled_from(AWKWARD), min_size=4, max_size=4, unique=True),
    style=st.sampled_from(sorted(NUMBER_STYLES)),
    missing=st.sampled_from(["keep", "impute"]),
    categories=st.sampled_from(["subset", "one_hot", "multiway"]),
    classes=st.sampled_from([0, 2, 3]),
    seed=st.integers(0, 1_000),
)
def test_a_messy_table_as_text(run, names, labels, style, missing, categories, classes, seed):
    draw, spell = random.Random(seed), NUMBER_STYLES[style]

    def row(numbers, words, codes):
        cells = [
            draw.choice([spell(draw.choice(numbers))] * 9 + ["-999"]),
            draw.choice(words),
            draw.choice(["Yes", "Yes", "yes ", "No", " NO"]),
            draw.choice(codes),
        ]
        return [draw.choice(GAPS) if draw.random() < 0.12 else cell for cell in cells]

    numbers = [round(draw.uniform(-3_000, 3_000), 2) for _ in range(30)]
    outcomes = labels[:classes] or [0.1, 7, -1 / 3, 1e-9]
    train = [
        [*row(numbers, labels, ["1", "2", "2", "7"]), draw.choice(outcomes)] for _ in range(70)
    ]
    kinds = {names[0]: {"kind": "number", "add_markers": ["-999"]}, names[3]: {"kind": "category"}}
    model, reading = grown(
        source_of(names, train),
        **{
            "reading.columns": kinds,
            "reading.header": True,
            "preparation.target": names[4],
            "preparation.task": "classification" if classes else "regression",
            "preparation.missing": missing,
            "growth.categories": categories,
            "growth.max_depth": 6,
            "cutoff": 0.3,
        },
    )
    cuts = [*numbers, *thresholds(model, names[0]) * 3]
    fresh = [row(cuts, [*labels, "new", "CLASS"], ["1.0", "2", "7", "8"]) for _ in range(120)]
    rows = [cells[:4] for cells in train] + fresh + [["-", "", "YES", "null"]]
    assert model.tree.n_leaves > 3
    assert run(model, names[:4], rows) == engine(model, names[:4], rows, reading)


@pytest.mark.parametrize("style", DATE_STYLES)
def test_dates_as_the_file_spells_them_and_typed(run, style):
    draw = random.Random(1)
    moments = [datetime(1995, 1, 1) + timedelta(minutes=draw.randrange(9**7)) for _ in range(24)]
    rows = [[moment.strftime(style)] for moment in moments] + [["?"], [""]]
    table = [[*cells, 1, draw.choice("abc")] for cells in rows]
    model, reading = grown(source_of(["day", "one", "kind"], table))
    expected = engine(model, ["day", "one"], [[*cells, 1] for cells in rows], reading)
    assert model.schema.columns[0].kind == "date"
    assert len(set(expected)) == 3
    assert run(model, ["day"], rows) == expected

    read = [datetime.strptime(cell, style) for (cell,) in rows[:-2]]
    typed = [m - timedelta(hours=2 * ("+" in style)) if ":" in style else m.date() for m in read]
    assert run(model, ["day"], [[value] for value in (*typed, None, None)]) == expected


@pytest.mark.parametrize("style", ["%d/%m/%y", "%d-%b-%y %H:%M"])
def test_two_digit_years_run_from_1950_to_2049(run, style):
    years = range(1950, 2050)
    rows = [[datetime(year, 3, 15, 9, 30).strftime(style)] for year in years]
    eras = ["early" if year < 1985 else "late" for year in years]
    table = [[*cells, 1, era] for cells, era in zip(rows, eras, strict=True)]
    model, _ = grown(
        source_of(["day", "one", "era"], table), **{"reading.columns": {"day": {"kind": "date"}}}
    )
    assert model.tree.n_leaves == 2
    assert run(model, ["day"], rows) == eras


def test_typed_numbers_booleans_and_codes(run):
    draw, names = random.Random(2), ["size", "count", "flag", "answer", "code", "grade"]
    sizes = [0.1, 6.3, 1e-7, 1234.567, -2.5, math.inf, -math.inf, math.nan, None]
    typed = [
        [
            draw.choice(sizes),
            draw.choice([20240315, 20240316, -999, None]),
            draw.choice([True, False, None]),
            draw.choice([True, False]),
            draw.choice([3.0, 6.0, 7.0, None]),
            draw.choice([1.5, 2.25]),
        ]
        for _ in range(150)
    ]
    text = [[*row[:3], "yes" if row[3] else "no", row[4], f"{row[5]:.2f}"] for row in typed]
    kinds = {name: {"kind": "category"} for name in ("code", "grade")}
    model, reading = grown(
        source_of([*names, "kind"], [[*row, draw.choice("ab")] for row in text]),
        **{"reading.columns": kinds, "reading.markers": ["-999"]},
    )
    assert set(model.tree.splits.column) == {-1, *range(6)}
    assert run(model, names, typed) == engine(model, names, text, reading)


def agrees(run, model, values):
    leaves = model.tree.apply(np.array(values, float).reshape(-1, 1))
    return (
        run(model, ["x"], [[value] for value in values]) == np.take(answers(model), leaves).tolist()
    )


def test_each_engine_reads_every_bit_of_a_threshold(run):
    draw = random.Random(3)
    cuts = [draw.random() * 10.0 ** draw.randint(-300, 300) for _ in range(150)]
    cuts += [round(draw.uniform(-99, 99), draw.randint(1, 15)) for _ in range(150)]
    cuts += [6.3, 0.0, 5e-324, 2.0**53 + 2, 1e15 + 0.5, -math.inf]
    near = [math.nextafter(cut, side) for cut in cuts for side in (-math.inf, math.inf)]
    assert agrees(run, balanced(set(cuts)), cuts + near)


def test_a_tree_300_deep(run):
    splits = [Split(0, 0.0)]
    for level in range(1, 300):
        splits += [None, Split(0, float(level), missing=1)]
    assert agrees(run, ladder([*splits, None, None]), [None, *np.arange(-1, 301, 0.5).tolist()])


def test_a_tree_of_10_000_leaves(run):
    values = [None, *np.linspace(-1, 10_001, 200).tolist()]
    assert agrees(run, balanced(np.arange(9_999.0).tolist()), values)


def test_a_tree_of_one_leaf(run):
    assert run(ladder([None]), ["x"], [[1.0], [None]]) == [0.0, 0.0]


@pytest.mark.parametrize(
    "case",
    ["on_the_threshold", "special_characters", "large_integers", "missing_predicts", "infinite"],
)
def test_the_hard_cases_get_their_own_labels(run, cases, case):
    header, *rows = csv.reader((cases / f"{case}.csv").read_text("utf-8").splitlines())
    model, reading = grown(Source.from_path(cases / f"{case}.csv"))
    found = run(model, header[:-1], [row[:-1] for row in rows])
    assert found == engine(model, header, rows, reading) == [row[-1] for row in rows]


@pytest.fixture(scope="module")
def of_every_kind():
    draw = random.Random(4)
    rows = [
        [
            draw.random(),
            draw.choice(AWKWARD[:4]),
            f"2024-03-{draw.randint(10, 28)}",
            draw.choice(AWKWARD[1:3]),
        ]
        for _ in range(40)
    ]
    return grown(source_of(["it's", 'a "b"', "day", "kind"], rows))[0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_as_one_select_with_the_text_intact(of_every_kind, dialect):
    (query,) = sqlglot.parse(to_sql(of_every_kind, dialect), dialect)
    assert query.named_selects == ["*", "segment", "prediction", "probability"]
    quoted = "a _b_" if dialect == "bigquery" else 'a "b"'
    names = {"it's", quoted, "DAY" if dialect == "snowflake" else "day"}
    assert names <= {c.name for c in query.find_all(sqlglot.exp.Column)}
    assert set(AWKWARD[1:3]) <= {text.name for text in query.find_all(sqlglot.exp.Literal)}


def test_the_probability_is_the_positive_class_share_of_the_leaf():
    rows = [[1, "no"]] * 3 + [[1, "yes"], [2, "no"]] + [[2, "yes"]] * 4
    model, _ = grown(source_of(["x", "bought"], rows))
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE data (x); INSERT INTO data VALUES (1), (2)")
    assert [row[-2:] for row in database.execute(to_sql(model))] == [("no", 0.25), ("yes", 0.8)]


def test_an_absent_column_is_an_error_and_not_a_gap():
    model = balanced([1.0])
    with pytest.raises(sqlite3.Error, match="x"):
        run_sqlite(to_sql(model), ["z"], [[1]])
    with pytest.raises(KeyError):
        run_python(to_python(model), ["z"], [[1]])
    with pytest.raises(UserError, match="Choose from sqlite"):
        to_sql(model, "oracle")


def test_computed_columns_and_the_row_filter(run):
    names, sizes = ["debt", "income", "day", "plan"], [(d, i) for d in (1, 5, 9) for i in (2, 8, 0)]
    rows, right = [], []
    for debt, income in sizes:
        for day, plan in (("13/01/2024", "${a}"), ("25/12/2024", "${a}"), ("13/01/2024", "old")):
            rows.append([f"{debt} EUR", str(income), day, plan])
            risky = "unknown" if not income else "high" if debt > income else "low"
            right.append(None if plan == "old" else f"{risky} in {day[3:5]}")
    derived = {"ratio": "debt / income", "double": "ratio * 2", "next": "day + 1"}
    model, _ = grown(
        source_of(
            [*names, "y"], [[*row, y or "other"] for row, y in zip(rows, right, strict=True)]
        ),
        **{
            "preparation.target": "y",
            "preparation.derived": derived,
            "preparation.where": "plan <> 'old'",
            "preparation.used": dict.fromkeys([*names, "ratio"], False),
        },
    )
    assert model.narrowed.schema.names == ["double", "next"]
    assert run(model, names, rows) == right


def test_each_row_gets_its_segments_number_and_name():
    model = balanced([1.0])
    model = model.with_names(model.naming(2, "It's high"))
    database, module = sqlite3.connect(":memory:"), {}
    database.executescript("CREATE TABLE data (x); INSERT INTO data VALUES (1), (2)")
    found = database.execute(f"SELECT segment, segment_name FROM ({to_sql(model)})").fetchall()
    exec(to_python(model), module)
    assert found == [module["segment"]({"x": x}) for x in (1, 2)] == [(2, None), (3, "It's high")]


@pytest.mark.parametrize("missing", range(5))
def test_bands_with_missing_values_in_any_or_apart(run, missing):
    split = Split.into_bands(0, [1, 2, 3], missing)
    # The largest branch is written last, so the others must each be bounded on both sides.
    model = ladder([split, *[None] * (split.n_branches - 1), Split(0, 9), None, None])
    values = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 10.0, None]
    expected = model.tree.apply(np.array(values, float)[:, None]).tolist()
    assert run(model, ["x"], [[value] for value in values]) == expected
