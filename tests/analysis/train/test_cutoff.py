import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from core.analysis.cutoff import TradeOff
from core.data.schema import Column, Target
from core.objective.costs import Costs
from core.objective.scores import Scores
from core.present.scores import catches_in_words
from core.settings import Settings
from core.tree.vocabulary import Terms, Vocabulary
from tests.fitted_trees import probabilities


def every_choice(model, X):
    shares = probabilities(model, X)[:, 1]
    return [shares >= cutoff for cutoff in [*np.unique(shares), 2]]


@settings(max_examples=20)
@given(st.floats(0.05, 50), st.sampled_from([None, "balanced"]))
def test_costs_give_the_cheapest_errors_on_real_rows(simulated, fitted, miss, weight):
    train = simulated(2)
    model = fitted(train, class_weight=weight).model(Settings(alpha=0))

    def cost(called):
        return miss * (train.y > called).sum() + 2 * (train.y < called).sum()

    model = model.with_decision_rule(None, Costs(miss=miss, false_alarm=2))
    assert cost(model.predict(train.X)) == pytest.approx(
        min(map(cost, every_choice(model, train.X)))
    )


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_the_suggestion_has_the_highest_f1(simulated, fitted, weight):
    train = simulated(2)
    fit = fitted(train, class_weight=weight)
    best = max(
        f1_score(train.y, called) for called in every_choice(fit.model(Settings(alpha=0)), train.X)
    )
    cutoff = TradeOff.of(fit.model(Settings(alpha=0)).tree, 1).best_f1()
    assert f1_score(
        train.y, fit.model(Settings(alpha=0, cutoff=cutoff)).predict(train.X)
    ) == pytest.approx(best)


@pytest.mark.parametrize(
    ("caught", "alarms", "words"),
    [
        (81, 243, "It catches 81 of 100 cards that paid (81%), with 3 false alarms for each."),
        (
            80,
            20,
            "It catches 80 of 100 cards that paid (80%), with one false alarm for every 4 caught.",
        ),
        (0, 1, "It catches none of the 100 cards that paid, and raises 1 false alarm."),
    ],
)
def test_in_peoples_terms(caught, alarms, words):
    confusion = [[caught, 100 - caught], [alarms, 900 - alarms]]
    scores = Scores(rows=1_000, classes=("fraud", "ok"), positive=0, confusion=confusion)
    column = Column(name="y", kind="category")
    target = Target(column=column, task="classification", classes=scores.classes, positive=0)
    vocabulary = Vocabulary(target, Terms(unit="cards", outcome="paid"))
    assert catches_in_words(scores, vocabulary) == words
