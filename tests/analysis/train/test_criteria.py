import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from core.analysis.depth_curves import try_criteria
from core.prepare.resampling import Resampling
from core.settings import Settings


def test_score_against_depth_agrees_with_refitting_scikit_learn(simulated):
    train = simulated(2)
    settings = Settings(folds=4).set({"growth.min_samples_leaf": 20, "growth.max_depth": 1})
    folds = PredefinedSplit(Resampling.of(train, 4, 0).fold_of)
    trials = try_criteria(train, settings)
    for trial, criterion in zip(trials, ("gini", "entropy"), strict=True):
        for depth in (1, 2, 3):
            peer = DecisionTreeClassifier(criterion=criterion, max_depth=depth, min_samples_leaf=20)
            peer.set_params(random_state=0)
            shares = cross_val_predict(peer, train.X, train.y, cv=folds, method="predict_proba")
            (loss,) = trial.by_depth.loss.mean[trial.depths == depth]
            assert loss == pytest.approx(np.mean((shares[:, 1] - train.y) ** 2))
