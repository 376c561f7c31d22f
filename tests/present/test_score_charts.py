import numpy as np
import pytest
from sklearn import metrics as sk

from core.analysis.cutoff import TradeOff
from core.analysis.importance import impurity_importance
from core.present import score_charts
from core.present.cutoff import cutoff_figure
from core.present.pruning import alpha_figure
from core.study import link, scores
from core.study.scores import subtrees
from tests.fitted_trees import probabilities


@pytest.fixture(scope="module")
def heart():
    return link.from_params({"example": "heart"})


def answers(study, side):
    model, rows = study.model(), study.rows(side)
    positive = model.schema.target.positive
    return rows.y == positive, probabilities(model, rows.X)[:, positive]


def test_each_sides_curves_and_confusion_are_its_own(heart):
    found = {side: scores.scores(heart, side) for side in heart.sides}
    rocs, precisions = score_charts.roc_figure(found), score_charts.precision_recall_figure(found)
    for side, roc, curve in zip(found, rocs.data, precisions.data, strict=False):
        assert roc.name.startswith(side)
        expected = sk.roc_curve(*answers(heart, side), drop_intermediate=False)[:2]
        np.testing.assert_allclose([roc.x, roc.y], expected, atol=1e-6)
        precision, recall, _ = sk.precision_recall_curve(*answers(heart, side))
        np.testing.assert_allclose(
            [curve.x[1:], curve.y[1:]], [recall[-2::-1], precision[-2::-1]], atol=1e-6
        )
        rows = heart.rows(side)
        cells = score_charts.confusion_figure(side, found[side]).data[0]
        assert np.array_equal(
            cells.text, sk.confusion_matrix(rows.y, heart.model().predict(rows.X))
        )


def test_recall_and_precision_at_each_cutoff(heart):
    model, (actual, shares) = heart.model(), answers(heart, "training")
    recall, precision = cutoff_figure(
        TradeOff.of(model.tree, model.schema.target.positive), 0.4
    ).data
    for curve, oracle in ((recall, sk.recall_score), (precision, sk.precision_score)):
        assert oracle.__name__.removesuffix("_score") in curve.name
        assert list(curve.y[1:]) == pytest.approx(
            [oracle(actual, shares >= x) for x in curve.x[1:]]
        )


def test_errors_are_actual_less_predicted():
    study = link.from_params({"example": "quadratic", "preparation.test_size": "0.3"})
    test = study.rows("test")
    predicted, points = study.model().predict(test.X), scores.points(study, "test")
    dots = score_charts.predicted_figure(*points, "y").data[0]
    assert sorted(zip(dots.x, dots.y, strict=True)) == sorted(zip(predicted, test.y, strict=True))
    assert sorted(score_charts.residual_figure(*points).data[0].y) == sorted(test.y - predicted)


def test_bars_stand_beside_their_own_columns(heart):
    model = heart.model()
    bars = score_charts.importance_figure(impurity_importance(model)).data[0]
    shares = dict(
        zip(model.schema.names, model.tree.importances(len(model.schema.names)), strict=True)
    )
    assert list(bars.x) == [shares[name] for name in bars.hovertext]


def test_every_listed_alpha_gives_its_tree(heart):
    table = subtrees(heart)
    _, leaves, _ = alpha_figure(heart.fit(), list(range(len(table))), 0).data
    for alpha, size in [
        *zip(table.Alpha, table.Leaves, strict=True),
        *zip(leaves.customdata, leaves.y, strict=True),
    ]:
        assert heart.set({"alpha": float(alpha)}).model().tree.n_leaves == size
