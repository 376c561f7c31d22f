import numpy as np
import pytest
from sklearn.inspection import permutation_importance as shuffle_by_scikit_learn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core.analysis.importance import impurity_importance, permutation_importance
from core.settings import Settings


@pytest.mark.parametrize(
    ("n_classes", "scoring"), [(0, "r2"), (2, "roc_auc"), (3, "balanced_accuracy")]
)
def test_both_kinds_agree_with_scikit_learn(simulated, fitted, n_classes, scoring):
    train, test = simulated(n_classes), simulated(n_classes, seed=1, rows=4_000)
    limits = {"max_depth": 3, "min_samples_leaf": 25}
    model, before = (
        fitted(train, criterion="gini", **limits).model(Settings(alpha=0, metric=scoring)),
        test.X.copy(),
    )
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    peer = kind(random_state=0, **limits).fit(train.X, train.y)

    def by_position(found):
        values = {one.column: one.value for one in found}
        return [values.get(name, 0) for name in train.schema.names]

    assert by_position(impurity_importance(model)) == pytest.approx(peer.feature_importances_)
    shuffled = permutation_importance(model, test)
    expected = shuffle_by_scikit_learn(peer, test.X, test.y, scoring=scoring, random_state=0)
    assert shuffled.figure == scoring
    assert by_position(shuffled.columns) == pytest.approx(expected.importances_mean, abs=0.04)
    assert np.array_equal(test.X, before)


def test_a_single_leaf_uses_no_column(simulated, fitted):
    model = fitted(simulated(2)).model(Settings(alpha=1.0))
    assert impurity_importance(model) == permutation_importance(model, simulated(2)).columns == ()
