import pytest

from core.analysis.verdict import short_alpha, stops, verdict


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_too_large_right_and_too_small(simulated, fitted, n_classes):
    fit = fitted(simulated(n_classes, rows=1_500), min_samples_leaf=1)
    root = len(fit.path.alphas) - 1
    found = [verdict(fit, step) for step in (0, fit.best, fit.one_se, root - 1, root)]
    assert [one.finding for one in found] == ["overfits", "good", "good", "underfits", "underfits"]
    assert f"{fit.path.leaves[fit.best]} leaves" in found[0].headline
    assert "no better than guessing" in found[-1].headline


@pytest.mark.parametrize("n_classes", [0, 2])
def test_noise_is_no_better_than_guessing_at_any_size(simulated, fitted, n_classes):
    fit = fitted(simulated(n_classes, signal=0), min_samples_leaf=1)
    assert {verdict(fit, step).finding for step in range(len(fit.path.alphas))} == {"guessing"}
    assert "overfits" in verdict(fit, 0).headline


def test_too_few_rows_are_not_judged(rows_of, fitted):
    assert verdict(fitted(rows_of([1, 2, 3], [0, 1, 1], 2)), 0).finding == "unchecked"


def test_a_long_path_is_thinned_and_each_shown_alpha_gives_its_own_tree(simulated, fitted):
    fit = fitted(simulated(0, rows=1_500), min_samples_leaf=1)
    count, offered = len(fit.path.alphas), stops(fit, 17)
    assert len(offered) < 110 < 1_000 < count
    assert {0, 17, fit.best, fit.one_se, *range(count - 40, count)} <= set(offered)
    assert [fit.path.step(short_alpha(fit, step)) for step in range(count)] == list(range(count))


def test_a_nearly_perfect_tree_is_doubted(rows_of, simulated, fitted):
    giveaway = fitted(rows_of([0, 1] * 50, [0, 1] * 50, 2))
    ordinary = fitted(simulated(2))
    assert "gives the answer away" in verdict(giveaway, giveaway.best).text
    assert "gives the answer away" not in verdict(ordinary, ordinary.best).text
