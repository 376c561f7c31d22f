"""The sentences on a tree that was searched harder, and on a readable size."""

from ..analysis.harder import Gain, Readable
from ..objective import METRICS
from ..tree.harder import BORROWED_ROWS
from ..wording import count, percent, rounded, signed
from .scores import before_the_cutoff

WHY_SMOOTHED = (
    "Few rows can mislead, so each estimate blends its own rows with a boosted model's answer, "
    f"which counts as {BORROWED_ROWS} more rows."
)
METHOD = (
    "This tree was searched harder: its splits were chosen together, to follow a boosted model of "
    "the training rows, and not one at a time by their gain."
)


def gain_in_words(gain: Gain) -> str:
    """The change in the loss with its interval, and then that in the headline measure."""
    loss, (own, other) = gain.loss, gain.leaves
    greedy = "the greedy tree" + (" of its size" if own == other else f" of {count(other, 'leaf')}")
    rows = count(gain.rows, "test row" if gain.on_test else "cross-validated row")
    name = gain.loss_name
    if not loss.lead:
        return f"Searching harder changed nothing: on {rows}, it errs as much as {greedy}."
    opening = {
        "better": "Searching harder found a better tree",
        "worse": "Searching harder found a worse tree, so keep the greedy one",
        "too close to call": "Searching harder made no clear difference",
    }[loss.outcome]
    if not loss.second:
        return f"{opening}: on {rows}, its {name} is {rounded(loss.first)}, and {greedy} has 0."
    change = f"{percent(abs(loss.lead) / loss.second, 0)} {'lower' if loss.lead > 0 else 'higher'}"
    ends = [signed(percent(-end / loss.second, 0)) for end in reversed(loss.interval or ())]
    sentence = (
        f"{opening}: on {rows}, its {name} is {change} than that of {greedy}{_interval(ends)}."
    )
    headline, metric = gain.headline, METRICS[gain.headline.metric]
    sign = -1 if metric.lower_is_better else 1
    ends = [signed(metric.spell(sign * end)) for end in (headline.interval or ())[::sign]]
    measure = metric.label + before_the_cutoff(metric.name, gain.has_rule)
    return (
        f"{sentence} {measure} is {metric.spell(headline.first)} against "
        f"{metric.spell(headline.second)}{_interval(ends)}."
    )


def _interval(ends: list[str]) -> str:
    return f" (95% interval of the change: {' to '.join(ends)})" if ends else ""


def readable_in_words(readable: Readable) -> str:
    (small, best), metric = readable.leaves, METRICS[readable.metric]
    own, other = (metric.spell(figure) for figure in readable.figures)
    return (
        f"{count(best, 'leaf')} are too many to read. With {small}, the cross-validated "
        f"{metric.in_sentence} is {own} instead of {other}."
    )
