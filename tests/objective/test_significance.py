"""The tests of a split, against SciPy's, and on noise with weights and groups."""

import math

import numpy as np
import pytest
from scipy import stats

from core.objective.significance import (
    CHI_SQUARED,
    POISSON,
    F,
    Observations,
    log_p_value,
    outcome_of,
)

N = 300


def outcome(kind, y, part, **by_row):
    n_classes = int(y.max()) + 1 if kind == CHI_SQUARED else 0
    observations = Observations.of(kind, y.astype(float), n_classes, **by_row)
    return outcome_of(kind, observations.table(part, part.max() + 1))


def sample(kind):
    random = np.random.default_rng(kind)
    part = random.integers(4, size=N)
    if kind == F:
        return 1e6 + random.normal(part / 5), part
    return random.binomial(2, 0.3 + part / 20), part


def test_chi_squared_and_f_are_scipys():
    y, part = sample(CHI_SQUARED)
    expected = stats.chi2_contingency(stats.contingency.crosstab(part, y).count)
    assert outcome(CHI_SQUARED, y, part)[1:4] == pytest.approx((expected[0], 6, expected[1]))
    y, part = sample(F)
    value, p = stats.f_oneway(*(y[part == k] for k in range(4)))
    assert outcome(F, y, part)[1:] == pytest.approx((value, 3, p, N - 4))


def test_counts_that_vary_no_more_than_poissons_have_the_likelihood_ratio_test():
    events, part = sample(POISSON)
    exposure = np.linspace(0.9, 1.1, N)
    expected = np.bincount(part, exposure) * events.sum() / exposure.sum()
    value, p = stats.power_divergence(np.bincount(part, events), expected, lambda_=0)
    found = outcome(POISSON, events / exposure, part, weights=exposure, exposure=exposure)
    assert found[1:4] == pytest.approx((value, 3, p))


@pytest.mark.parametrize("kind", [CHI_SQUARED, F, POISSON])
def test_large_weights_and_copies_add_no_evidence_and_frequencies_do(kind):
    y, part = sample(kind)
    plain, copies = outcome(kind, y, part)[1:4], np.repeat(np.arange(N), 5)
    assert outcome(kind, y, part, weights=np.full(N, 1e3))[1:4] == pytest.approx(plain)
    assert outcome(kind, y, part, groups=np.arange(N))[1:4] == pytest.approx(plain)
    assert outcome(kind, y[copies], part[copies], groups=copies)[1:4] == pytest.approx(plain)
    times = 1.0 + np.arange(N) % 3
    repeated = np.repeat(np.arange(N), times.astype(int))
    assert outcome(kind, y, part, weights=times, frequencies=times)[1:4] == pytest.approx(
        outcome(kind, y[repeated], part[repeated])[1:4]
    )


@pytest.mark.parametrize("kind", [CHI_SQUARED, F, POISSON])
@pytest.mark.parametrize("design", ["weights", "groups"])
def test_noise_is_significant_about_one_time_in_twenty(kind, design):
    random, significant = np.random.default_rng(0), 0
    for _ in range(300):
        units = np.arange(N) if design == "weights" else np.repeat(np.arange(N // 5), 5)
        part, luck = random.integers(3, size=N)[units], random.normal(size=N)[units]
        y = luck + random.normal(size=N) / 2
        y = {CHI_SQUARED: y > 0, F: y, POISSON: random.poisson(np.exp(y / 2))}[kind]
        weights = random.lognormal(part, 0.7) if design == "weights" else None
        significant += outcome(kind, y, part, weights=weights, groups=units).p_value <= 0.05
    assert 3 <= significant <= 27  # 15 are expected, with a standard deviation of 4.


def test_p_values_are_scipys_and_go_on_where_those_underflow():
    for df in (1, 2, 3, 8, 41):
        for value in (1e-3, 0.7, 5, 40, 1_250):
            ours = log_p_value(CHI_SQUARED, value, df, 0)
            assert ours == pytest.approx(stats.chi2.logsf(value, df), 1e-8, 1e-12)
            for error_df in (1, 7.5, 1e6) if value * df < 1e3 else ():
                ours = log_p_value(F, value, df, error_df)
                assert ours == pytest.approx(stats.f.logsf(value, df, error_df), 1e-6, 1e-9)
    far = math.log(2) + stats.norm.logcdf(-100)
    assert log_p_value(CHI_SQUARED, 100**2, 1, 0) == pytest.approx(far)
    assert log_p_value(F, 100**2, 1, 1e9) == pytest.approx(far, 1e-4)


def test_parts_that_cannot_differ_have_a_p_value_of_one():
    part = np.arange(6) % 2
    for kind in (CHI_SQUARED, F, POISSON):
        assert outcome(kind, np.zeros(6), part, weights=1.5 + part).p_value == 1
    assert outcome(F, part * 0.1, part).p_value < 1e-20
