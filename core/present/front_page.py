"""What the report and the slides open on: three findings and a picture."""

from typing import NamedTuple

import numpy as np

from ..analysis.disclosure import TOGETHER, Disclosure
from ..objective import METRICS
from ..objective.metrics import NumberFormat
from ..wording import count, percent
from . import report
from .conditions import rule
from .segments import figure_in_words, harm_in_words, profit_in_words
from .style import ACCENT, HIGH, LOW, NEUTRAL, class_colour

MOST_BARS, MOST_LETTERS, LEVELS_NAMED = 6, 900, 4
"""The picture's limits, so that it fits one page or slide."""


class Finding(NamedTuple):
    headline: str
    detail: str


class Bar(NamedTuple):
    name: str
    rule: str
    value: float
    figure: str
    colour: str
    subject: str = ""
    """The class that the figure names, where the bars are about different ones."""


class Bars(NamedTuple):
    title: str
    format: NumberFormat
    bars: list[Bar]


def findings(shown: Disclosure) -> list[Finding]:
    """Who stands out, what follows from it, and how well the tree does. Any may be lacking."""
    found = []
    if _has_findings(shown):
        leader, *_ = _notable(shown)
        found += [_segment(shown, leader, "stands out")] if leader == _leader(shown) else []
        found += _consequences(shown)[: 2 - len(found)]
    if results := report.summary(shown).results:
        found.append(Finding(report.verdict(shown), results))
    return found


def picture(shown: Disclosure) -> Bars | None:
    """The notable segments or, where they may be noise, the tree's score beside guessing."""
    if not _has_findings(shown):
        return score_bars(shown)
    segments, model, objective = shown.segments, shown.model, shown.model.objective
    target = model.schema.target
    rules = {at: _rule(shown, at) for at in _notable(shown)[:MOST_BARS]}
    while len(rules) > 1 and sum(map(len, rules.values())) > MOST_LETTERS:
        rules.popitem()

    def bar(at: int) -> Bar:
        rate, subject = float(segments.observed[at]), segments.subjects[at]
        figure, colour = objective.spell(rate), HIGH if rate > segments.overall[at] else LOW
        name = f"{model.title(segments.nodes[at])} ({model.words.rows(segments.rows[at])})"
        if objective.has_one_scale:
            return Bar(name, rules[at], rate, figure, colour)
        figure, colour = model.words.figure(figure, subject), class_colour(target, subject)
        return Bar(name, rules[at], rate, figure, colour, target.classes[subject])

    bars, measured = list(map(bar, rules)), "share of the commonest class"
    if objective.has_one_scale:
        overall, measured = float(segments.overall[0]), model.words.measured
        everyone = f"All {model.words.rows(model.tree.rows[0])}"
        bars.append(Bar(everyone, "", overall, objective.spell(overall), NEUTRAL))
    which = f"{len(rules)} of the " if len(rules) < len(segments) else "each of the "
    title = f"The {measured} in {which}{count(len(segments), 'segment')}, on the training rows"
    return Bars(title, objective.measure_format, sorted(bars, key=lambda one: -one.value))


def score_bars(shown: Disclosure) -> Bars | None:
    """The tree and guessing, by the headline measure."""
    if not shown.tested:
        return None
    metric = METRICS[shown.figures[0]]
    values = [shown.rounded_score(metric.name, one.figures[metric.name]) for one in shown.tested]
    bars = [
        Bar(who, "", value or 0.0, report.score(shown, metric.name, value), colour)
        for who, value, colour in zip(
            ("The tree", "Guessing"), values, (ACCENT, NEUTRAL), strict=True
        )
    ]
    return Bars(f"{metric.label} on the test rows", metric.format, bars)


def _has_findings(shown: Disclosure) -> bool:
    is_doubted = report.is_guessing(shown) or shown.model.schema.target.objection
    return not is_doubted and bool(_notable(shown))


def _leader(shown: Disclosure) -> int:
    return int(shown.segments.ranked()[0])


def _notable(shown: Disclosure) -> list[int]:
    """The segments with a figure to show: the leader, then the surely lowest, then the others."""
    segments = shown.segments
    order = shown.order[~(shown.hidden | np.isnan(segments.observed))[shown.order]].tolist()
    if len(order) > 2 and shown.model.objective.has_one_scale:
        lowest = min(order[1:], key=np.nan_to_num(segments.trained.high, nan=np.inf).__getitem__)
        return list(dict.fromkeys([order[0], lowest, *order]))
    return order


def _rule(shown: Disclosure, at: int) -> str:
    return rule(shown.model.tree, int(shown.segments.nodes[at]), shown.model.schema, LEVELS_NAMED)


def _segment(shown: Disclosure, at: int, verb: str) -> Finding:
    """A segment's figure, who is in it, and whether the test rows bear it out."""
    segments, model, words = shown.segments, shown.model, shown.model.words
    node = segments.nodes[at]
    name, figure = model.name(node), figure_in_words(segments, at, these=False)
    overall = model.objective.spell(segments.overall[at])
    detail = (
        f"Segment {model.numbers[node]}{name and f', “{name}”,'} {verb}: the {words.unit} where "
        f"{_rule(shown, at)}. It holds {percent(segments.share[at])} of the {words.weight_name}."
    )
    if shown.side == "test" and not shown.hidden_tests[at] and segments.test_rows[at]:
        tested = model.objective.spell(segments.tested.rate[at])
        detail += f" In {words.rows(segments.test_rows[at], 'test')}, the figure is {tested}."
    return Finding(f"{figure[0].upper()}{figure[1:]}, against {overall} overall.", detail)


def _consequences(shown: Disclosure) -> list[Finding]:
    """The most useful first: what to do, how far the best segments go, and a contrast."""
    segments, found = shown.segments, []
    gains, harm = report.gains_in_words(shown), harm_in_words(segments, ~shown.pooled)
    if shown.gains and TOGETHER in shown.gains.steps:
        rough = " That is rough, as segments with a withheld figure count as one."
    else:
        rough = ""
    if shown.shows_profit and (profit := profit_in_words(segments)):
        action, _, detail = profit.partition(". ")
        found.append(Finding(f"{action}.", " ".join(filter(None, [detail, gains + rough, harm]))))
    elif gains:
        how = "The top is found by taking the segments with the highest figures first."
        found.append(Finding(gains, how + rough))
    for at in _notable(shown)[1:2]:
        contrast = _segment(shown, at, "is another")
        if shown.model.objective.has_one_scale:
            contrast = _segment(shown, at, "is at the other end")
        found.append(contrast._replace(detail=f"{contrast.detail} {harm}".strip()))
    return found
