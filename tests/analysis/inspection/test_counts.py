"""Inspecting a table of counts with an exposure."""

import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance

from core.data.examples import EXAMPLES
from core.present.inspection import sentences as words
from core.study import inspection

POLICIES = EXAMPLES["claims"].generate().head(3_000)
ROLES = {"target": "claims", "exposure": "years_insured"}


def rate(frame):
    return frame.claims.sum() / frame.years_insured.sum()


def findings(study, kind):
    return [found for found in inspection.findings(study).found if found.kind == kind]


def test_the_baseline_is_the_overall_rate_and_its_deviance(opened):
    study = opened(POLICIES, **ROLES)
    in_use, exposure = inspection.in_use(study), POLICIES.years_insured
    guess = np.full(len(POLICIES), rate(POLICIES))
    deviance = mean_poisson_deviance(POLICIES.claims / exposure, guess, sample_weight=exposure)
    assert words.baseline(in_use, study.words).startswith(
        f"Always guessing the rate of claims per unit of exposure, {guess[0]:.4g}, "
        f"has an error (deviance) of {deviance:.4g}."
    )
    assert words.target_figures(in_use, inspection.summary(study, "claims")) == {
        "Events": f"{POLICIES.claims.sum():,}",
        "Exposure": f"{exposure.sum():,.6g}",
    }
    assert "weighted" not in words.ranking_basis(study.prepared().train, study.settings.growth)


def test_each_bin_has_its_rate(opened):
    study = opened(POLICIES, **ROLES)
    train, bins = study.prepared().train, inspection.bins(study, "area", 12, False)
    levels, rows = study.table().find_column("area").levels, POLICIES.iloc[train.row_ids]
    expected = [rate(rows[rows.area == levels[min(one.levels)]]) for one in bins.conditions]
    assert bins.rates.rate == pytest.approx(expected)


def test_columns_that_follow_from_the_events_give_them_away(opened):
    cost = POLICIES.claims * np.random.default_rng(0).gamma(2, 500, len(POLICIES))
    frame = POLICIES.assign(claimed=np.minimum(POLICIES.claims, 1), cost=cost.round(2))
    assert {leak.column for leak in inspection.leaks(opened(frame, **ROLES))} == {"claimed", "cost"}
    assert inspection.leaks(opened(POLICIES, **ROLES)) == []


def test_one_event_in_a_tiny_exposure_is_not_extreme_but_a_huge_count_is(opened):
    frame = POLICIES.copy()
    frame.loc[4, ["claims", "years_insured"]] = 1, 0.001
    assert not findings(opened(frame, **ROLES), "extremes")
    frame.loc[6, "claims"] = 800
    (found,) = findings(opened(frame, **ROLES), "extremes")
    assert "800 in row 7" in found.detail
    assert "of the Poisson deviance" in found.detail
    assert found.remedies[0].changes["preparation.target_max"] == POLICIES.claims.max()


def test_missing_values_are_compared_by_their_rates(opened):
    is_young = POLICIES.driver_age <= 25
    study = opened(POLICIES.assign(car_age=POLICIES.car_age.mask(is_young)), **ROLES)
    (effect,) = inspection.missing_values(study).predictive
    assert effect.missing == pytest.approx(rate(POLICIES[is_young]))
    assert effect.present == pytest.approx(rate(POLICIES[~is_young]))
