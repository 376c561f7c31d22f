"""The sentence that each kind of evidence opens with."""

import math
from collections.abc import Sequence

from ..analysis.importance import Importance
from ..analysis.scores import Scores
from ..analysis.segments import LeafTable
from ..tree.objective import is_imbalanced
from ..wording import count, listing, rounded
from .cutoff import in_words


def scores_in_words(scores: Scores, baseline: Scores, side: str) -> str:
    """`side` names the rows: training or test."""
    rows = count(scores.rows, f"{side} row")

    def figure(name: str) -> str:
        ends = " to ".join(spell(name, end) for end in scores.intervals.get(name, ()))
        return spell(name, scores.figures[name]) + f" ({ends})" * bool(ends)

    if not scores.classes:
        return (
            f"On {rows}, the tree is off by {figure('mae')} on average. Always answering with "
            f"the mean is off by {spell('mae', baseline.mae)}."
        )
    guess = f"Always answering with the commonest class gets {spell('accuracy', baseline.accuracy)}"
    if not is_imbalanced(map(sum, scores.confusion)):
        return f"On {rows}, the tree gets {figure('accuracy')} right. {guess}."
    if scores.positive is not None:
        return f"On {rows}: {in_words(scores)} {guess} right, so accuracy says little here."
    return (
        f"On {rows}, the tree catches {figure('balanced_accuracy')} of a class on average. "
        f"{guess} right, as the classes are uneven."
    )


def leaves_in_brief(table: LeafTable, tested: bool) -> str:
    leaves = count(table.total, "leaf")
    if not tested:
        return f"The tree has {leaves}, and there are no test rows to check them on."
    verbs = {
        "holds": ("holds", "hold"),
        "weaker": ("is weaker", "are weaker"),
        "fails": ("fails", "fail"),
        "untested": ("has too few rows to tell", "have too few rows to tell"),
    }
    parts = [
        f"{number:,} {verbs[flag][number > 1]}"
        for flag, number in sorted(table.flags.items(), key=lambda pair: list(verbs).index(pair[0]))
        if number
    ]
    return f"The tree has {leaves}. On the test rows, {listing(parts)}."


def importance_in_words(by_impurity: Sequence[Importance], offered: int) -> str:
    if not by_impurity:
        return "A single leaf uses no column."
    first = by_impurity[0]
    return (
        f"The tree uses {len(by_impurity):,} of {count(offered, 'column')}. It leans most on "
        f"{first.column}, which does {first.value:.0%} of the work."
    )


LABELS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "average_precision": "Average precision",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


def spell(name: str, value: float | None) -> str:
    """A figure as people read it: shares as percentages, areas to three places."""
    if value is None or math.isnan(value):
        return "–"
    if name in ("accuracy", "balanced_accuracy", "precision", "recall"):
        return f"{value:.2%}" if 0.99 < value < 1 or 0 < value < 0.01 else f"{value:.1%}"
    if name in ("rmse", "mae"):
        return rounded(value)
    return f"{round(value, 3) + 0.0:.3f}"
