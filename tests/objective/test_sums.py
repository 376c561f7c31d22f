"""The sums and the metrics of each objective, against the rows themselves and scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from core.analysis.scores import evaluate, evaluate_tally
from core.analysis.tally import Tally
from core.data.source import Source
from core.objective.intervals import Design
from core.settings import Settings
from core.study import scores
from core.study.study import Study
from tests.fitted_trees import probabilities

ORACLES = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
    "deviance": sk.mean_poisson_deviance,
    "deviance_explained": lambda *rows, **weights: sk.d2_tweedie_score(*rows, power=1, **weights),
}
QUESTIONS = {
    "two classes": {"target": "high"},
    "three classes": {"target": "band"},
    "numbers": {"target": "amount"},
    "weighted numbers": {"target": "amount", "weight": "years"},
    "counts": {"target": "claims", "task": "counts"},
    "rates": {"target": "claims", "exposure": "years"},
    "a trend": {"target": "trend", "time": "day"},
}


def study_of(question, seed=0, **changes):
    """Simulated."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, 400))
    years, amount = random.uniform(0.2, 2, 400), a + b * (a > 0) + noise
    columns = {
        "high": amount > 0.5,
        "band": np.array(["low", "middle", "top"])[np.digitize(amount, [-0.5, 1])],
        "amount": amount,
        "trend": amount + np.arange(400) / 50,
        "claims": random.poisson(years * np.exp(a - 1)),
        "years": years,
        "day": np.arange(400) // 4,
    }
    roles = QUESTIONS[question]
    named = {name: columns[name] for name in roles.values() if name in columns}
    chosen = {f"preparation.{role}": name for role, name in roles.items()}
    source = Source.from_frame(pd.DataFrame({"a": a, "b": b, **named}))
    return Study(source, Settings().set(chosen | changes))


@settings(max_examples=15)
@given(st.sampled_from(list(QUESTIONS)), st.integers(0, 1000))
def test_a_nodes_sums_are_those_of_its_rows(question, seed):
    study = study_of(question, seed, folds=2)
    tree, rows, objective = study.fit().full, study.rows("test"), study.model().objective
    leaves = tree.apply(rows.X)
    sums = objective.node_sums(tree, leaves, rows.y, rows.weights)
    for node in range(len(tree)):
        inside = (leaves == node) | tree.below(node)[leaves]
        values = tree.value[np.full(inside.sum(), node)]
        y, weights = rows.y[inside], rows.row_weights[inside]
        expected = objective.row_sums(y, objective.decide(values), weights).sum(axis=0)
        np.testing.assert_allclose(sums[node], expected, atol=1e-8)
        losses = objective.losses(values, y)
        found = objective.loss_sums(tree.value, sums)[:, node]
        np.testing.assert_allclose(found, [weights @ losses, weights @ losses**2], atol=1e-8)


@pytest.mark.parametrize("question", QUESTIONS)
def test_leaves_and_rows_give_scikit_learns_scores_and_the_same_intervals(question):
    study = study_of(question)
    model, rows = study.model(), study.rows("test")
    predicted = model.predict(rows.X)
    by_leaf = evaluate_tally(model, Tally.of(model.tree, rows))
    shares = probabilities(model, rows.X)
    by_row = evaluate(rows.schema.target, rows.y, predicted, shares, weights=rows.weights)
    assert by_leaf.figures == pytest.approx(by_row.figures)
    for name, ends in by_row.intervals.items():
        assert by_leaf.intervals[name] == pytest.approx(ends)
    for name in by_leaf.figures.keys() & ORACLES.keys():
        expected = ORACLES[name](rows.y, predicted, sample_weight=rows.weights)
        assert by_leaf.figures[name] == pytest.approx(expected)


@pytest.mark.parametrize("question", QUESTIONS)
def test_an_influence_is_the_slope_of_its_metric(question):
    study = study_of(question)
    model, rows = study.model(), study.rows("test")
    answers = rows.y, model.predict(rows.X), probabilities(model, rows.X)

    def sample(weights):
        return model.objective.sample_of_rows(*answers, Design.of(len(rows), weights))

    for metric in (metric for metric in model.objective.metrics if metric.name != "ks"):
        influence, before = metric.influence(sample(rows.row_weights)), sample(rows.row_weights)
        for row in range(5):
            after = sample(rows.row_weights + 1e-6 * (np.arange(len(rows)) == row))
            slope = (metric.value(after.cells) - metric.value(before.cells)) / 1e-6
            assert influence[row] == pytest.approx(slope, abs=1e-6), metric.name


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_view_of_a_metric_agrees(question):
    for name in study_of(question).model().objective.headline_choices:
        study = study_of(question, metric=name)
        verdict, metric = scores.verdict(study), study.model().objective.headline_metric
        size = study.model().tree.n_leaves
        table = scores.subtrees(study).set_index("Leaves").loc[size]
        _, held_out, trained, _ = scores.curve(study).data
        at = list(held_out.x).index(size)
        assert [table[metric.label], held_out.y[at]] == pytest.approx([verdict.held_out] * 2)
        in_training = scores.scores(study, "training").figures[name]
        views = [table[f"{metric.label}: training"], trained.y[at], verdict.trained]
        assert views == pytest.approx([in_training] * 3)
        on_test = [score(study, "test").figures[name] for score in (scores.scores, scores.baseline)]
        assert verdict.tested == pytest.approx(on_test)
        trial = scores.criteria(study)[0]
        assert (trial.leaves, trial.score) == (size, pytest.approx(verdict.held_out))


def test_a_perfect_tree_has_no_error_at_all():
    frame = pd.DataFrame({"a": np.arange(200) % 7, "b": np.arange(200)})
    source = Source.from_frame(frame.assign(y=1e6 + 0.1 * frame.a))
    study = Study(source, Settings().set({"preparation.target": "y"}))
    rows = replace(study.rows("test"), groups=None)
    found = evaluate_tally(study.model(), Tally.of(study.model().tree, rows))
    assert found.figures == {"rmse": 0, "mae": 0, "r2": 1}
