"""What the report and the slides open on: three findings and a picture."""

from typing import NamedTuple

import numpy as np

from ..analysis.disclosure import TOGETHER, Disclosure
from ..objective import METRICS
from ..objective.metrics import NumberFormat
from ..types import Ints
from ..wording import capitalised, count, listing, percent
from . import report
from .conditions import rule
from .segments import figure_in_words, harm_in_words, profit_in_words, top_share
from .style import ACCENT, HIGH, LOW, NEUTRAL, class_colour

MOST_FINDINGS = 3
MOST_BARS, MOST_LETTERS, LEVELS_NAMED = 6, 700, 4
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
    """Up to three, each with who it is about. There are none where the segments may be noise."""
    if not _has_findings(shown):
        return []
    leader, *others = _notable(shown)
    is_leader_shown = leader == shown.segments.ranked()[0]
    found = [_segment(shown, leader, "stands out" if is_leader_shown else "is one")]
    found += filter(None, [_best_together(shown)])
    for at in others[: MOST_FINDINGS - len(found)]:
        is_lowest = shown.model.objective.has_one_scale and at == _lowest(shown, [leader, *others])
        found.append(_segment(shown, at, "is at the low end" if is_lowest else "is another"))
    harm = harm_in_words(shown.segments, ~shown.pooled)
    return [*found[:-1], found[-1]._replace(detail=f"{found[-1].detail} {harm}".strip())]


def verdict(shown: Disclosure) -> Finding | None:
    """How far the findings can be trusted. None without test results."""
    results = report.summary(shown).results
    return Finding(report.verdict(shown), results) if results else None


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


def _notable(shown: Disclosure) -> list[int]:
    """The segments with a figure to show: the leader, then the lowest, then the others."""
    segments = shown.segments
    order = shown.order[~(shown.hidden | np.isnan(segments.observed))[shown.order]].tolist()
    if order and shown.model.objective.has_one_scale:
        return list(dict.fromkeys([order[0], _lowest(shown, order), *order]))
    return order


def _lowest(shown: Disclosure, among: list[int]) -> int:
    """By the upper end of its interval, so that a few rows do not win by luck."""
    return min(among, key=np.nan_to_num(shown.segments.trained.high, nan=np.inf).__getitem__)


def _rule(shown: Disclosure, at: int) -> str:
    return rule(shown.model.tree, int(shown.segments.nodes[at]), shown.model.schema, LEVELS_NAMED)


def _who(shown: Disclosure, at: int) -> str:
    return f"the {shown.model.words.unit} where {_rule(shown, at)}"


def _segment(shown: Disclosure, at: int, verb: str) -> Finding:
    """A segment's figure, who is in it, and whether the test rows bear it out."""
    segments, model, words = shown.segments, shown.model, shown.model.words
    node = segments.nodes[at]
    name, figure = model.name(node), figure_in_words(segments, at, these=False)
    overall = model.objective.spell(segments.overall[at])
    detail = (
        f"Segment {model.numbers[node]}{name and f', “{name}”,'} {verb}: {_who(shown, at)}. "
        f"It holds {percent(segments.share[at])} of the {words.weight_name}."
    )
    if shown.side == "test" and not shown.hidden_tests[at] and segments.test_rows[at]:
        detail += f" In the test: {report.result_in_test(shown, at, ('higher', 'lower'))}"
    return Finding(f"{capitalised(figure)}, against {overall} overall.", detail)


def _best_together(shown: Disclosure) -> Finding | None:
    """What acting earns or, without money, how much the best segments hold between them."""
    segments, acts, gains = shown.segments, shown.model.acts, shown.gains
    if shown.shows_profit and acts is not None and (profit := profit_in_words(segments)):
        action, _, detail = profit.partition(". ")
        largest = _largest(shown, np.flatnonzero(acts[segments.nodes]))
        return Finding(f"{action}.", f"{largest} {detail}".strip())
    if not gains:
        return None
    top = gains.steps[: np.searchsorted(gains.share, top_share(segments)) + 1]
    numbers = [str(shown.model.numbers[segments.nodes[at]]) for at in top if at != TOGETHER]
    said = [_largest(shown, top[top != TOGETHER])]
    if len(numbers) > 1:
        said.insert(0, f"They come from segments {listing(numbers, MOST_BARS)}.")
    if TOGETHER in gains.steps:
        said.append("That is rough, as segments with a withheld figure count as one.")
    return Finding(report.gains_in_words(shown), " ".join(filter(None, said)))


def _largest(shown: Disclosure, among: Ints) -> str:
    """Who is in the largest of some segments. Empty if all their sizes are withheld."""
    if not len(known := among[~shown.hidden[among]]):
        return ""
    at = int(known[shown.segments.share[known].argmax()])
    title = shown.model.title(shown.segments.nodes[at])
    which = "The largest is" if len(among) > 1 else "They are from"
    return f"{which} {title}: {_who(shown, at)}."
