import json

import pytest
from click.testing import CliRunner

from core.cli import main

WHOLE = "--test-size 0 --alpha 0 --min-samples-leaf 1"


def fit(file, flags):
    result = CliRunner().invoke(main, ["fit", str(file), *flags.split(), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def rules(result):
    return {rule["rule"]: rule["prediction"] for rule in result["rules"]}


def test_the_drug_recipe(shared_data):
    result = fit(
        shared_data / "drug200.csv",
        "--target Drug --test-size 0.3 --seed 3 --no-stratify --criterion entropy --max-depth 4 "
        "--min-samples-leaf 1 --alpha 0",
    )
    # Exactly midway from 14.589 to 14.642. scikit-learn prints three decimals, so 14.615.
    assert rules(result)["Na_to_K > 14.6155"] == "drugY"
    assert result["test"]["accuracy"] == pytest.approx(0.9833, abs=5e-5)


def test_the_cleveland_recipe(shared_data):
    recipe = (
        "--target column_14 --positive-above 0 --missing drop --one-hot --test-size 0.25 --seed 42 "
        "--category column_3,column_7,column_11,column_13 --no-stratify --min-samples-leaf 1"
    )
    file = shared_data / "processed.cleveland.data"
    result = fit(file, f"{recipe} --alpha 0.014")
    assert (result["leaves"], result["test"]["confusion"]) == (9, [[34, 8], [6, 27]])
    assert result["rules"][0]["rule"].startswith("column_12 is 0")
    for alpha in (0.13046, 0.03935, 0.03680, 0.02103):
        below, above = (fit(file, f"{recipe} --alpha {alpha + d}") for d in (-1e-5, 1e-5))
        assert below["leaves"] > above["leaves"]


@pytest.mark.parametrize(("criterion", "accuracy"), [("gini", 0.7340), ("entropy", 0.7074)])
def test_the_balance_recipe(shared_data, criterion, accuracy):
    result = fit(
        shared_data / "balance-scale.data",
        f"--target column_1 --seed 100 --no-stratify --max-depth 3 --min-samples-leaf 5 --alpha 0 "
        f"--criterion {criterion}",
    )
    assert result["test"]["accuracy"] == pytest.approx(accuracy, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "class_order",
            {
                "weight_g up to 33": "small",
                "weight_g is 34 to 73": "medium",
                "weight_g is 74 or more": "large",
            },
        ),
        ("on_the_threshold", {"ph ≤ 6.3": "keep", "ph > 6.3": "reject"}),
        ("missing_predicts", {"income is not missing": "approve", "income is missing": "refer"}),
        ("infinite", {"debt_ratio ≤ 1.45": "low", "debt_ratio > 1.45": "high"}),
    ],
)
def test_small_tables_that_break_other_tools(cases, name, expected):
    assert rules(fit(cases / f"{name}.csv", WHOLE)) == expected


@pytest.mark.parametrize("name", ["large_integers", "identifiers"])
@pytest.mark.parametrize("flags", [WHOLE, "--test-size 0"])
def test_one_split_gets_every_row_right(cases, name, flags):
    result = fit(cases / f"{name}.csv", flags)
    assert (result["leaves"], result["train"]["accuracy"], result["test"]) == (2, 1, None)


def test_the_alpha_that_is_printed_gives_the_same_tree(cases):
    flags = "--test-size 0 --class-weight balanced --min-samples-leaf 1"
    first = fit(cases / "negative_alpha.csv", flags)
    assert fit(cases / "negative_alpha.csv", f"{flags} --alpha {first['alpha']}") == first


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--target nope", "nope"),
        ("--ignore nope", "nope"),
        ("--alpha -1", "alpha"),
        ("--alpha much", "best or 1se"),
        ("--test-size 2", "test-size"),
        ("--max-depth 0", "max-depth"),
        ("--out no/such/folder.json", "folder.json"),
    ],
)
def test_a_users_error_is_one_line(cases, flags, cause):
    result = CliRunner().invoke(main, ["fit", str(cases / "class_order.csv"), *flags.split()])
    assert result.exit_code == 2
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr


def test_the_table_is_never_overwritten(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\n1,a\n2,b\n3,a\n4,b\n")
    result = CliRunner().invoke(main, ["fit", str(table), "--out", str(table)])
    assert "would be lost" in result.stderr
    assert table.read_text().startswith("x,y")


def test_rules_are_printed_as_utf_8_whatever_the_code_page(cases):
    arguments = ["fit", str(cases / "class_order.csv"), *WHOLE.split()]
    result = CliRunner(charset="cp1252").invoke(main, arguments)
    assert "→ small".encode() in result.stdout_bytes


def test_long_lists_of_levels_are_shortened_on_screen_and_whole_in_json(tmp_path):
    file = tmp_path / "levels.csv"
    file.write_text("level,y\n" + "".join(f"L{n % 400},{n % 2}\n" for n in range(4_000)))
    flags = f"--target y --use level --no-group --no-group-copies --no-level-penalty {WHOLE}"
    printed = CliRunner().invoke(main, ["fit", str(file), *flags.split()]).stdout
    assert "others" in printed
    assert len(printed) < 2_000
    result = fit(file, flags)
    assert [one["rule"].count("L") for one in result["segments"]] == [200, 200]
    assert [(one["rate"], one["captured"]) for one in result["segments"]] == [(1, 1), (0, 0)]


def test_each_of_several_targets_is_scored(tmp_path):
    file = tmp_path / "two.csv"
    file.write_text(
        "x,a,b\n" + "".join(f"{n % 50},{n % 50 // 25},{n % 4 // 3}\n" for n in range(200))
    )
    result = fit(file, "--target a --target b --test-size 0 --max-depth 1 --alpha 0")
    assert {one["target"]: one["train"]["accuracy"] for one in result["targets"]} == {
        "a": 1,
        "b": 0.75,
    }
