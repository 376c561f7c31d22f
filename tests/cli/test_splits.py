"""Each split's test in `fit --json`, and CHAID from the command line."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from core.cli import main
from tests.cli.test_fit import fit


def test_chaid_on_the_titanic(shared_data, tmp_path):
    table = pd.read_csv(shared_data / "titanic3.csv")[["sex", "pclass", "embarked", "survived"]]
    table.to_csv(file := tmp_path / "titanic.csv", index=False)
    flags = "--target survived --method chaid --max-depth 2 --test-size 0 --alpha 0 --folds 2"
    splits = pd.DataFrame(fit(file, flags)["splits"])
    shapes = splits[["column", "branches", "df"]].to_numpy().tolist()
    assert shapes == [["sex", 2, 1], ["pclass", 3, 2], ["pclass", 2, 1]]
    assert splits["statistic"].tolist() == pytest.approx([365.887, 115.703, 33.004], abs=5e-4)
    assert splits["p_value"][2] == pytest.approx(9.2e-9, 1e-3)
    assert (splits["adjusted_p"] / splits["p_value"]).tolist() == pytest.approx([1, 1, 2])


def test_any_split_is_tested_on_the_rows_of_each_side_that_reach_it(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.integers(2, size=400), "b": random.integers(6, size=400)})
    table["y"] = 3 * table["a"] + (table["b"] > 2) + random.normal(size=400)
    table["part"] = np.tile(["train", "test"], 200)
    table.to_csv(file := tmp_path / "simulated.csv", index=False)
    last = fit(file, "--target y --partition part --max-depth 2 --alpha 0 --folds 2")["splits"][-1]
    for side, found in (("train", last), ("test", last["test"])):
        rows = table[(table["part"] == side) & (table["a"] == 1)]
        expected = stats.f_oneway(rows["y"][rows["b"] <= 2], rows["y"][rows["b"] > 2])
        assert (found["statistic"], found["p_value"]) == pytest.approx(
            tuple(expected), rel=1e-6, abs=0
        )
    assert last["adjusted_p"] / last["p_value"] == pytest.approx(5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--method chaid --increasing a", "--increasing has no effect with --method chaid."),
        ("--significance 0.01", "--significance has no effect without --method chaid."),
    ],
)
def test_settings_of_the_other_method_are_refused(tmp_path, flags, message):
    (file := tmp_path / "table.csv").write_text("a,y\n1,2\n")
    assert message in CliRunner().invoke(main, ["fit", str(file), *flags.split()]).output
