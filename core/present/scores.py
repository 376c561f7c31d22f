"""The metrics' formats, and the sentences that scores open with."""

import math
from collections.abc import Callable, Sequence

from ..analysis.importance import Importance
from ..objective import METRICS
from ..objective.class_metrics import GINI
from ..objective.metrics import NumberFormat
from ..objective.scores import Scores
from ..tree.vocabulary import Vocabulary
from ..wording import DASH, count, fixed, percent, ratio
from .style import SHARE_FORMAT


def axis_format(form: NumberFormat, digits: int = 4) -> str:
    """The d3 format of a figure on a chart, with so many digits unless it is a share."""
    return SHARE_FORMAT if form == "percent" else f",.{digits}~r"


def every_figure(scores: Scores) -> str:
    """`Accuracy 81.3%, Balanced accuracy 80.9%, …`"""
    return ", ".join(
        f"{METRICS[n].label} {METRICS[n].spell(value)}" for n, value in scores.figures.items()
    )


def spell_range(spell_end: Callable[[float], str], ends: Sequence[float] | None) -> str:
    """An interval as `0.81 to 0.87`, or a dash where an end is missing."""
    spelled = [spell_end(end) for end in ends or ()]
    return DASH if not spelled or DASH in spelled else " to ".join(spelled)


def interval_in_words(spell_end: Callable[[float], str], low: float, high: float) -> str:
    """What follows a figure: ` (95% interval 0.81 to 0.87)`, or nothing if an end is missing."""
    if not math.isfinite(low + high):
        return ""
    return f" (95% interval {spell_end(low)} to {spell_end(high)})"


def scores_in_words(
    scores: Scores, baseline: Scores, side: str, headline: str, words: Vocabulary
) -> str:
    """The headline beside guessing, and what that means. `side` is training or test."""
    metric = METRICS[headline]
    rows = words.rows(scores.rows, f"weighted {side}" if scores.weighted else side)
    if scores.figures[headline] is None:
        return f"{metric.label} is undefined on {rows}, as they all have the same target."
    ends = scores.intervals.get(headline)
    lead = (
        f"On {rows}, the tree's {metric.in_sentence} is "
        f"{metric.spell(scores.figures[headline])}"
        f"{f' ({spell_range(metric.spell, ends)})' if ends else ''}, "
        f"against {metric.spell(baseline.figures[headline])} for guessing."
    )
    if scores.positive is not None:
        area = scores.figures.get("roc_auc")
        gini = f" Its {GINI.label} ({GINI.formula}) is {fixed(GINI.of(area))}." if area else ""
        return f"{lead} {catches_in_words(scores, words)}{gini}"
    if "mae" not in scores.figures or headline == "mae":
        return lead
    return f"{lead} It is off by {METRICS['mae'].spell(scores.figures['mae'])} on average."


def before_the_cutoff(name: str, has_rule: bool) -> str:
    """What follows a metric's name, where its figure is not that of the user's decision rule."""
    return ", before your cut-off," if has_rule and METRICS[name].follows_cutoff else ""


def catches_in_words(scores: Scores, words: Vocabulary) -> str:
    """What a two-class model does to the positive class, in real rows."""
    positive = scores.positive
    assert positive is not None
    name, actual = words.members(), sum(scores.confusion[positive])
    caught, alarms = (scores.confusion[k][positive] for k in (positive, 1 - positive))
    raised = count(alarms, "false alarm") if alarms else "no false alarms"
    if not actual:
        return f"There are no {name} to catch; it raises {raised}."
    if not caught:
        return f"It catches none of the {actual:,} {name}, and raises {raised}."
    catches = f"It catches {caught:,} of {actual:,} {name}"
    if scores.weighted:
        recall, precision = scores.figures["recall"], scores.figures["precision"]
        return (
            f"{catches}, and raises {raised}. By weight it catches {percent(recall, 0)}, "
            f"and {percent(precision, 0)} of its alarms are right."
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
