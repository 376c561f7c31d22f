"""The measures' names and formats, and the sentences that scores open with."""

from collections.abc import Sequence

from ..analysis.importance import Importance
from ..analysis.scores import Scores
from ..wording import DASH, count, fixed, percent, ratio, rounded

LABELS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_auc": "ROC-AUC",
    "average_precision": "Average precision",
    "ks": "KS",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
MEANINGS = {
    "accuracy": "Rows that get the right class",
    "balanced_accuracy": "Accuracy if classes were even",
    "precision": "Share of its calls that are right",
    "recall": "Share of the class that it catches",
    "f1": "Precision and recall in one figure",
    "roc_auc": "Ranking: 0.5 is chance, 1 is best",
    "average_precision": "Area under precision and recall",
    "ks": "Separation of the classes: 0 to 1",
    "rmse": "Typical error; large ones count more",
    "mae": "Average size of the error",
    "r2": "Variation explained: 1 is all",
}
SHARE_FIGURES = ("accuracy", "balanced_accuracy", "precision", "recall", "rate")


def spell(name: str, value: float | None) -> str:
    """A figure as people read it: shares as percentages, areas to three places.

    `name` is one of the `LABELS`, or an objective's `measure`.
    """
    if name in SHARE_FIGURES:
        return percent(value, 1)
    return rounded(value) if name in ("rmse", "mae", "mean") else fixed(value)


def axis_format(name: str, digits: int = 4) -> str:
    """The d3 format of a figure on a chart, with so many digits unless it is a share."""
    return ".1~%" if name in SHARE_FIGURES else f",.{digits}~r"


def every_figure(scores: Scores) -> str:
    """`Accuracy 81.3%, Balanced accuracy 80.9%, …`"""
    return ", ".join(f"{LABELS[n]} {spell(n, value)}" for n, value in scores.figures.items())


def spell_range(name: str, ends: Sequence[float] | None) -> str:
    spelled = [spell(name, end) for end in ends or ()]
    return DASH if not spelled or DASH in spelled else " to ".join(spelled)


def scores_in_words(scores: Scores, baseline: Scores, side: str, headline: str) -> str:
    """The headline beside guessing, and what that means. `side` is training or test."""
    rows = count(scores.rows, f"{'weighted ' * scores.weighted}{side} row")
    if scores.figures[headline] is None:
        return f"{LABELS[headline]} is undefined on {rows}, as they all have the same target."
    ends = scores.intervals.get(headline)
    lead = (
        f"On {rows}, the tree's {in_sentence(headline)} is "
        f"{spell(headline, scores.figures[headline])}"
        f"{f' ({spell_range(headline, ends)})' if ends else ''}, "
        f"against {spell(headline, baseline.figures[headline])} for guessing."
    )
    if scores.positive is not None:
        return f"{lead} {catches_in_words(scores)}"
    if scores.classes or headline == "mae":
        return lead
    return f"{lead} It is off by {spell('mae', scores.mae)} on average."


def before_the_cutoff(name: str, has_rule: bool) -> str:
    """What follows a measure's name, where its figure is not that of the user's decision rule."""
    return ", before your cut-off," * (has_rule and name in SHARE_FIGURES)


def in_sentence(name: str) -> str:
    """A measure's name where it does not begin the sentence."""
    label = LABELS[name]
    return label.lower() if label[1:].islower() else label


def catches_in_words(scores: Scores) -> str:
    """What a two-class model does to the positive class, in real rows."""
    positive = scores.positive
    assert positive is not None
    name, actual = f"“{scores.classes[positive]}”", sum(scores.confusion[positive])
    caught, alarms = (scores.confusion[k][positive] for k in (positive, 1 - positive))
    raised = count(alarms, "false alarm") if alarms else "no false alarms"
    if not actual:
        return f"There is no {name} row to catch; it raises {raised}."
    if not caught:
        return f"It catches none of the {actual:,} {name} rows, and raises {raised}."
    catches = f"It catches {caught:,} of {actual:,} {name} rows"
    if scores.weighted:
        return (
            f"{catches}, and raises {raised}. By weight it catches {percent(scores.recall, 0)}, "
            f"and {percent(scores.precision, 0)} of its alarms are right."
        )
    catches += f" ({percent(caught / actual, 0)})"
    if not alarms:
        return f"{catches}, with no false alarms."
    if alarms >= caught:
        each = ratio(alarms / caught)
        return f"{catches}, with {each} false alarm{'' if each == '1' else 's'} for each."
    return f"{catches}, with one false alarm for every {ratio(caught / alarms)} caught."


def importance_in_words(by_impurity: Sequence[Importance], offered: int) -> str:
    if not by_impurity:
        return "A single leaf uses no column."
    first = by_impurity[0]
    return (
        f"The tree uses {len(by_impurity):,} of {count(offered, 'column')}. It leans most on "
        f"{first.column}, which does {percent(first.value, 0)} of the work."
    )
