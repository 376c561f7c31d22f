import numpy as np
import pytest

from core.analysis.metrics import evaluate, evaluate_baseline, evaluate_tally
from core.analysis.tally import Routed, Tally
from core.settings import Settings


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_every_subtree_scores_as_if_the_rows_were_sent_again(simulated, fitted, n_classes, weight):
    fit = fitted(simulated(n_classes), class_weight=weight, min_samples_leaf=15)
    test = simulated(n_classes, seed=1)
    routed = Routed.of(fit.path, test)
    for step, alpha in enumerate(fit.path.alphas):
        model = fit.model(Settings(alpha=alpha, cutoff=0.3))
        looked_up = evaluate_tally(model, routed.tally(step, model.tree))
        predicted, shares = model.predict(test.X), model.probabilities(test.X)
        direct = evaluate(test.schema.target, test.y, predicted, shares)
        assert looked_up.figures == pytest.approx(direct.figures)
        assert looked_up.confusion == direct.confusion
        for name, ends in direct.intervals.items():
            assert looked_up.intervals[name] == pytest.approx(ends)


def test_the_baseline_is_learned_from_training_rows_and_ignores_weights(rows_of, fitted):
    model = fitted(rows_of(range(4), [1, 1, 1, 0], 2), class_weight="balanced").model(
        Settings(alpha=0)
    )
    baseline = evaluate_baseline(model, Tally.of(model.tree, rows_of(range(4), [0, 0, 0, 1], 2)))
    assert (baseline.accuracy, baseline.roc_auc) == (0.25, 0.5)
    model = fitted(rows_of(range(4), [1, 2, 3, 6], 0)).model(Settings(alpha=0))
    assert evaluate_baseline(model, Tally.of(model.tree, rows_of([0, 1], [4, 10], 0))).mae == 4


def test_the_leaves_mistakes_are_all_of_the_trees(simulated, fitted):
    fit, test = fitted(simulated(2)), simulated(2, seed=1)
    model, routed = fit.model(Settings(alpha="best")), Routed.of(fit.path, test)
    for leaf in model.tree.leaves:
        expected = (model.tree.apply(test.X) == leaf) & (model.predict(test.X) != test.y)
        wrong = routed.mistakes(fit.best, leaf, model.outcomes[leaf])
        assert wrong.tolist() == np.flatnonzero(expected).tolist()


def test_plotted_points_are_the_pruned_trees_predictions(simulated, fitted):
    fit, test = fitted(simulated(0)), simulated(0, seed=1, rows=3_000)
    routed = Routed.of(fit.path, test)
    actual, predicted = routed.points(fit.one_se)
    assert len(actual) == 1_000
    assert np.array_equal(
        predicted, fit.model(Settings(alpha="1se")).predict(test.X[routed.sample])
    )
