from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from core.analysis.fitting import fit_tree
from core.analysis.size_curves import FoldSums, short_alpha, stops
from core.analysis.tally import Tally
from core.analysis.verdict import judge
from core.data.source import Source
from core.present.pruning import headline_figure, loss_figure, size_marks, verdict_in_words
from core.settings import Settings
from core.study import scores
from core.study.study import Study
from core.tree.edits import frozen_as


def sizes_of(fit, steps, metric=None):
    objective = fit.model(Settings(metric=metric)).objective
    return FoldSums.of(fit, Tally.of(fit.full, fit.train)).curve(
        objective.headline_metric, sorted({*steps, fit.best})
    )


def judged(fit, step, test=None, **more):
    model = fit.model(Settings(alpha=fit.path.alphas[step]))
    tally = test and Tally.of(model.tree, test)
    return judge(fit, model, step, sizes_of(fit, [step]), tally, **more)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_too_large_right_and_too_small(simulated, fitted, n_classes):
    fit = fitted(simulated(n_classes, rows=1_500), min_samples_leaf=1)
    root = len(fit.path.alphas) - 1
    found = [judged(fit, step) for step in (0, fit.best, fit.one_se, root - 1, root)]
    assert [one.conclusion for one in found] == [
        "overfits",
        "good",
        "good",
        "underfits",
        "underfits",
    ]
    assert f"cut to {fit.path.leaves[fit.best]} leaves" in verdict_in_words(found[0])
    merit = "predict probabilities best" if n_classes else "give the least squared error"
    assert f"leaves {merit}." in verdict_in_words(found[1])
    assert "no better than guessing" in verdict_in_words(found[-1])


@pytest.mark.parametrize("n_classes", [0, 2])
def test_noise_is_seldom_called_good(simulated, fitted, n_classes):
    fits = [fitted(simulated(n_classes, seed, signal=0)) for seed in range(20)]
    test = simulated(n_classes, 99, signal=0)
    assert sum(judged(fit, fit.best, test).conclusion == "good" for fit in fits) <= 2
    assert judged(fits[0], 0).conclusion == "guessing"


def test_two_folds_are_enough_to_see_a_good_tree(simulated):
    fit = fit_tree(simulated(2), Settings(folds=2))
    assert judged(fit, fit.best).conclusion == "good"


def test_test_rows_and_suspects_take_the_green_away(simulated, fitted):
    fit = fitted(simulated(2))
    assert judged(fit, fit.best, simulated(2, seed=1)).conclusion == "good"
    assert judged(fit, fit.best, simulated(2, seed=1, signal=0)).conclusion == "falls"
    assert verdict_in_words(judged(fit, fit.best, suspects={"x0": "leak"})).startswith(
        "Check x0 first"
    )


def test_coin_tosses_of_repeated_customers_are_guessing():
    random = np.random.default_rng(0)
    customers = pd.DataFrame(
        {
            "customer_id": np.arange(200),
            "income": random.normal(50_000, 9_000, 200).round(),
            "late": random.choice(["yes", "no"], 200),
        }
    )
    visits = customers.loc[customers.index.repeat(10)].assign(amount=random.random(2_000))
    study = Study(Source.from_bytes("visits.csv", visits.to_csv(index=False).encode()))
    study = study.set({"preparation.target": "late"})
    assert scores.verdict(study).conclusion == "guessing"


@pytest.mark.parametrize(
    ("n_classes", "metric", "oracle"),
    [
        (2, "accuracy", sk.accuracy_score),
        (3, "balanced_accuracy", sk.balanced_accuracy_score),
        (0, "rmse", sk.root_mean_squared_error),
        (0, "mae", sk.mean_absolute_error),
    ],
)
def test_the_curve_is_the_score_of_the_held_out_answers(
    simulated, fitted, n_classes, metric, oracle
):
    train = simulated(n_classes)
    train = replace(train, weights=np.random.default_rng(0).lognormal(size=len(train)))
    fit, weights = fitted(train), {"sample_weight": train.weights}
    steps, decide = sorted(stops(fit)), fit.model(Settings()).objective.decide
    chart = headline_figure(fit, sizes_of(fit, steps, metric))
    _, held_out, trained, _ = chart.data
    assert list(held_out.x) == fit.path.leaves[steps].tolist()
    expected = [oracle(train.y, decide(fit.held_out(step)), **weights) for step in steps]
    assert list(held_out.y) == pytest.approx(expected)
    models = [fit.model(Settings(alpha=fit.path.alphas[step])) for step in steps]
    assert list(trained.y) == pytest.approx(
        [oracle(train.y, m.predict(train.X), **weights) for m in models]
    )
    (line,), axis = size_marks(fit, fit.best), chart.layout.xaxis
    place = np.interp(line.across[0], (0, 1), axis.range)
    assert (10**place if axis.type == "log" else place) == pytest.approx(fit.path.leaves[fit.best])


def test_the_area_is_that_of_each_fold_by_its_pairs(simulated):
    fit = fit_tree(simulated(2), Settings(folds=10))
    y, shares = fit.train.y, fit.held_out(fit.best)[:, 1]
    folds = [fold.held_out for fold in fit.folds]
    areas = [sk.roc_auc_score(y[rows], shares[rows]) for rows in folds]
    pairs = [y[rows].sum() * (1 - y[rows]).sum() for rows in folds]
    found = sizes_of(fit, [], "roc_auc")
    assert (found.held_out[0], found.guess) == pytest.approx(
        (np.average(areas, weights=pairs), 0.5)
    )
    loss = loss_figure(fit, fit.loss.mean, [fit.best], fit.best).data[1].y[0]
    assert loss == pytest.approx(sk.brier_score_loss(y, shares))


def test_too_few_rows_are_not_judged(rows_of, fitted):
    fit = fitted(rows_of([1, 2, 3], [0, 1, 1], 2))
    assert judge(fit, fit.model(Settings()), 0, None).conclusion == "unchecked"


def test_a_long_path_is_thinned_and_each_shown_alpha_gives_its_own_tree(simulated, fitted):
    fit = fitted(simulated(0, rows=1_500), min_samples_leaf=1)
    count, offered, path = len(fit.path.alphas), stops(fit), fit.path
    assert len(offered) < 110 < 1_000 < count
    assert {0, fit.best, fit.one_se, *range(count - 40, count)} <= set(offered)
    assert [path.step(short_alpha(path, step)) for step in range(count)] == list(range(count))


def test_a_nearly_perfect_tree_is_doubted(rows_of, simulated, fitted):
    giveaway, ordinary = fitted(rows_of([0, 1] * 50, [0, 1] * 50, 2)), fitted(simulated(2))
    assert "gives the answer away" in verdict_in_words(judged(giveaway, giveaway.best))
    assert not judged(ordinary, ordinary.best).nearly_perfect


def two_segments(rates, rows=3_000):
    """Simulated."""
    side = np.arange(rows) % 2
    hit = np.random.default_rng(0).random(rows) < np.array(rates)[side]
    source = Source.from_frame(pd.DataFrame({"side": side, "hit": hit}))
    return Study(source, Settings(folds=2).set({"preparation.target": "hit"}))


def test_real_segments_that_all_give_one_answer_are_not_dismissed():
    verdict = scores.verdict(two_segments([0.38, 0.47]))
    assert (verdict.objective.headline, verdict.conclusion) == ("accuracy", "guessing")
    assert "rates do differ" in verdict_in_words(verdict)


def test_a_frozen_tree_is_judged_by_the_test_rows():
    study = two_segments([0.2, 0.8])
    words = verdict_in_words(scores.verdict(study.set(frozen_as(study.model()))))
    assert f"accuracy is {scores.scores(study, 'test').accuracy:.1%} there" in words
    assert "cross-validation" not in words
