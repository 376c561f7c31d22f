"""Explore's arithmetic for counts, against scikit-learn's deviance and the digits as shown."""

import re

import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance

from core.analysis.splits.editing import Request
from core.analysis.splits.node import NodeRows
from core.analysis.splits.regions import pooled_rates
from core.analysis.splits.trial import trial
from core.data.examples import EXAMPLES
from core.data.source import Source
from core.present.splits.arithmetic import Impurity, work_out, working_notes
from core.settings import Settings
from core.study import editing
from core.study.study import Study
from core.tree.split import Split

FRAME = EXAMPLES["claims"].generate().head(1_500).assign(policies=[1, 2, 3] * 500)
YOUNG = Split(0, 25.5)


def study_of(frame=FRAME, **preparation):
    choices = {"target": "claims", "exposure": "years_insured", "test_size": 0} | preparation
    changes = {f"preparation.{name}": value for name, value in choices.items()}
    return Study(Source.from_frame(frame), Settings().set(changes))


def half_deviance(frame, exposure, weight):
    rates, weights = frame.claims / exposure[frame.index], (exposure * weight)[frame.index]
    mean = np.full(len(frame), np.average(rates, weights=weights))
    return mean_poisson_deviance(rates, mean, sample_weight=weights) / 2, weights.sum()


def expected_gain(frame, low, exposure, weight=1):
    (whole, total), *sides = (
        half_deviance(part, exposure, weight) for part in (frame, frame[low], frame[~low])
    )
    return whole - sum(impurity * share / total for impurity, share in sides)


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"\d[\d,]*\.?\d*", text)]


@pytest.mark.parametrize(
    "choices", [{}, {"weight": "policies"}, {"exposure": None, "task": "counts"}]
)
def test_every_line_is_right_as_written(choices):
    here = NodeRows.at(study_of(**choices).fit(), ())
    division = here.divide(YOUNG)
    *groups, summed, gain = lines = work_out(division, Impurity.at(here), ["", "", ""])
    exposure = FRAME.years_insured ** (0 if "exposure" in choices else 1)
    weight = FRAME.policies if "weight" in choices else 1
    young = FRAME.driver_age <= 25
    digit = 10.0 ** -len(gain.result.split(".")[1])
    for line, part in zip(groups, (FRAME, FRAME[young], FRAME[~young]), strict=True):
        impurity, total = half_deviance(part, exposure, weight)
        events = (FRAME.claims * weight)[part.index].sum()
        assert numbers(line.facts) == pytest.approx(
            [len(part), events, total, events / total], 1e-3
        )
        assert float(line.result) == pytest.approx(impurity, abs=digit / 2)
        assert np.divide(*numbers(line.formula)) == pytest.approx(impurity, abs=digit / 10)
    a, whole, first, b, _, second, *products = numbers(summed.formula)
    assert [a / whole * first, b / whole * second] == pytest.approx(products, abs=digit / 2)
    assert sum(products) == pytest.approx(float(summed.result), abs=digit / 2)
    assert -np.diff(numbers(gain.formula)) == pytest.approx(float(gain.result), abs=digit / 2)
    expected = expected_gain(FRAME, young, exposure, weight)
    assert float(gain.result) == pytest.approx(expected, abs=digit / 2)
    said = " ".join([*map(" ".join, lines), *working_notes(division, Impurity.at(here))])
    assert ("weighted" in said) == ("weight" in choices)
    assert not re.search("mean|ariance|%", said)


def test_the_gain_curve_and_the_rates_of_the_bars():
    study = study_of()
    found = trial(NodeRows.at(study.fit(), ()), 0)
    expected = [
        expected_gain(FRAME, FRAME.driver_age <= cut, FRAME.years_insured)
        for cut in found.thresholds[::10]
    ]
    assert found.gains[::10] == pytest.approx(expected)
    sums = FRAME.groupby(np.searchsorted(found.edges[1:-1], FRAME.driver_age)).sum(
        numeric_only=True
    )
    assert found.bar_means[sums.index] == pytest.approx(sums.claims / sums.years_insured)
    sums = FRAME.groupby("car_age").sum(numeric_only=True)
    ages, rates = pooled_rates(study.prepared().train, 1)
    assert ages == pytest.approx(sums.index)
    assert rates == pytest.approx(sums.claims / sums.years_insured)


def test_a_branch_with_no_events_has_its_observed_zero_and_a_note():
    frame = FRAME.assign(claims=FRAME.claims.where(FRAME.driver_age > 25, 0))
    here = NodeRows.at(study_of(frame).fit(), ())
    division, impurity = here.divide(YOUNG), Impurity.at(here)
    line = work_out(division, impurity, ["", "", ""])[1]
    assert (numbers(line.facts)[1::2], float(line.result)) == ([0, 0], 0)
    assert "estimate" in working_notes(division, impurity)[-1]


def test_an_edit_is_priced_by_the_deviance():
    price = editing.preview_price(study_of(), Request("split", (), Split(1, 9.5)))
    expected = expected_gain(FRAME, FRAME.car_age <= 9.5, FRAME.years_insured)
    assert price.gain == pytest.approx(expected)
    assert np.isfinite(price.score).all()
