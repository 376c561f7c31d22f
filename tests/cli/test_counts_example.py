"""The simulated claims, from the command line."""

import json

import pytest
from click.testing import CliRunner

from core.cli import main
from core.data.examples import EXAMPLES


def test_the_rates_are_events_over_exposure(tmp_path):
    frame = EXAMPLES["claims"].generate()
    frame.to_csv(file := tmp_path / "claims.csv", index=False)
    flags = "--target claims --exposure years_insured --test-size 0 --max-depth 1 --json"
    result = CliRunner().invoke(main, ["fit", str(file), *flags.split()])
    assert result.exit_code == 0, result.output
    sums = frame.groupby(frame.driver_age > 25)[["claims", "years_insured"]].sum()
    predictions = [float(rule["prediction"]) for rule in json.loads(result.stdout)["rules"]]
    assert predictions == pytest.approx((sums.claims / sums.years_insured).tolist(), rel=1e-3)
