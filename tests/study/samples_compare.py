"""Arguments for the Compare page's stored results."""

from core.analysis.comparison.rival_settings import RivalSettings
from core.study import comparison as results


def tree(study):
    return results.tree_settings(study.settings)


def stump(study):
    return tree(study).replace(name="Stump", leaves=2)


def svm(study):
    return RivalSettings.of("linear_svm", study.settings)


def metric(study):
    return study.model().objective.headline


folds = results.shared_folds
SAMPLES = {
    results.scored_rows: lambda s: [(folds(s),)],
    results.tuning: lambda s: [(svm(s), folds(s), metric(s))],
    results.evaluation: lambda s: [(tree(s), folds(s)), (svm(s), folds(s))],
    results.cross_validation: lambda s: [(tree(s), folds(s)), (svm(s), folds(s))],
    results.difference: lambda s: [(svm(s), tree(s), folds(s), metric(s))],
    results.disagreement: lambda s: [(svm(s), tree(s), folds(s))],
    results.moves: lambda s: [(stump(s), tree(s))],
    results.plane: lambda s: [((0, 1),)],
    results.boundary: lambda s: [(svm(s), (0, 1))],
}
