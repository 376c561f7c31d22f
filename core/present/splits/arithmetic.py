"""A split's gain worked out line by line, with the real counts.

It is HTML, which repaints sooner than a table or a chart.
"""

import math
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import Literal, NamedTuple

from ...analysis.splits.node import Bands, Division, Group, NodeRows
from ...tree.conditions import Condition, branch_condition
from ...tree.criteria import POISSON, Criterion
from ...tree.split import Split
from ...wording import adding_up, count, fixed, places_for, rounded
from ..conditions import describe, question
from ..drawing.scale import class_name
from ..style import ACCENT

Base = Literal["2", "e", "10"]

MAX_TERMS = 6
MAX_BRANCHES = 8
LOGARITHMS: dict[Base, str] = {"2": "log₂", "e": "ln", "10": "log₁₀"}
_UNITS = {"2": (1.0, " bits"), "e": (math.log(2), " nats"), "10": (math.log10(2), " hartleys")}
_STYLE = f"""<style>
.working > div {{ padding: .2rem 0; border-top: 1px solid #8884; overflow-wrap: anywhere }}
.working > div:last-child {{ border: 0; padding: .3rem .5rem; border-radius: .4rem }}
.working > div:last-child {{ background: {ACCENT}22 }}
.working p {{ margin: 0; font-size: .875rem; line-height: 1.4 }}
.working span {{ opacity: .75 }}
.working output {{ font-weight: 600; white-space: nowrap }}
</style>"""


class Terms(NamedTuple):
    """The words for one kind of impurity."""

    name: str
    response: str
    """What each row has, and what all rows share in a pure node."""
    meaning: str


_TERMS = {
    "gini": Terms("Gini impurity", "class", "The chance that two rows differ in their class."),
    "entropy": Terms("entropy", "class", "The information needed to tell a row's class."),
    "squared_error": Terms("variance", "value", "The mean squared distance from the mean."),
    "poisson": Terms(
        "half Poisson deviance",
        "rate",
        "How far the rows' events lie from those expected at the node's rate, for one unit of "
        "exposure.",
    ),
}


class Impurity(NamedTuple):
    """How impurity is shown. The engine's entropies are in bits, which another base rescales."""

    criterion: str
    """The name of one of the engine's criteria."""
    base: Base = "2"

    @staticmethod
    def at(here: NodeRows, base: Base = "2") -> "Impurity":
        return Impurity(here.search.criterion.name, base)

    @property
    def for_classes(self) -> bool:
        return Criterion.named(self.criterion).for_classes

    @property
    def terms(self) -> Terms:
        return _TERMS[Criterion.named(self.criterion).impurity.name]

    @property
    def is_entropy(self) -> bool:
        return self.criterion in ("entropy", "gain_ratio")

    @property
    def scale(self) -> float:
        return _UNITS[self.base][0] if self.is_entropy else 1.0

    @property
    def unit(self) -> str:
        return _UNITS[self.base][1] if self.is_entropy else ""

    @property
    def name(self) -> str:
        return self.terms.name

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    def spell(self, impurity: float, unit: bool = False) -> str:
        return number(impurity * self.scale) + (self.unit if unit else "")

    def lowered(self, before: float, gain: float) -> tuple[float, float, int]:
        """The impurity before and after a gain, as they are shown, and their decimal places.

        The gain is shown elsewhere too, so any rounding error goes to the impurity after it.
        """
        places = _places((gain or before) * self.scale)
        before, gain = (round(float(part) * self.scale, places) for part in (before, gain))
        return before, before - gain, places


class Line(NamedTuple):
    title: str
    facts: str
    formula: str
    result: str


def number(value: float) -> str:
    return fixed(value, _places(value))


def quoted(here: NodeRows, split: Split) -> str:
    """The question within a sentence, where “Humidity is High” would run into the words."""
    asked = question(split, here.schema, here.above)
    return asked if asked == here.schema.names[split.column] else f"“{asked}”"


def branch_names(here: NodeRows, cut: Split | Bands | None) -> list[str]:
    if isinstance(cut, Bands):
        spans = enumerate(pairwise([None, *cut.thresholds, None]))
        conditions = [Condition(cut.column, at == cut.missing, *span) for at, span in spans]
    elif cut:
        ways = range(cut.n_branches)
        conditions = [branch_condition(cut, way, here.schema, here.above) for way in ways]
    else:
        return []
    return [describe(condition, here.schema, most=3) for condition in conditions]


def empty_branch(here: NodeRows, cut: Split | Bands, branch: int) -> str:
    problem = f"No row here would take the branch “{branch_names(here, cut)[branch]}”."
    if isinstance(cut, Split) and cut.branches and branch not in (*cut.branches, cut.missing):
        problem = "One branch has no level."
    return f"{problem} Every branch of a split needs at least one row."


def work_out(division: Division, impurity: Impurity, names: Sequence[str]) -> list[Line]:
    """`names` are those of the node and then of its branches. Every sum adds up as it is shown."""
    parent, children, scale = division.parent, division.children, impurity.scale
    before, after, places = impurity.lowered(parent.impurity, division.gain)
    groups = list(zip((parent, *children), names, strict=True))[: 1 + MAX_BRANCHES]
    lines = [_impurity_line(group, name, division, impurity, places) for group, name in groups]
    if not children:
        return lines
    left, removed = fixed(after, places), fixed(before - after, places)
    shares = [_share(child.weight, parent.weight, division, places) for child in children]
    terms = [
        f"{s} × {fixed(c.impurity * scale, places)}" for s, c in zip(shares, children, strict=True)
    ]
    products = [child.weight / parent.weight * child.impurity * scale for child in children]
    formula = _joined(terms, " + ")
    if len(terms) <= MAX_TERMS and sum(map(bool, products)) > 1:
        formula += " = " + _sum(products, places, after)
    hidden = len(children) - MAX_BRANCHES
    facts = "each branch by its share"
    if hidden > 0:
        facts = f"with {count(hidden, 'more branch')}"
    elif division.has_exposure:
        facts += f" of the {division.weight_name}"
    difference = f"{fixed(before, places)} − {left}"
    lines += [
        Line("Weighted sum", facts, formula, left),
        Line("Gain", f"the {impurity.name} removed", difference, removed + impurity.unit),
    ]
    joint = division.joint_gain * scale
    if division.by_target:
        parts = [part * scale for part in division.by_target.values()]
        facts = f"each one's part: {', '.join(division.by_target)}"
        formula, removed = _sum(parts, _places(joint), joint), number(joint)
        lines.append(Line("Gain of all targets", facts, formula, removed + impurity.unit))
    if impurity.criterion == "gain_ratio" and len(children) > 1:
        information = impurity.spell(division.split_information)
        ratio = number(division.joint_gain / division.split_information)
        lines += [
            Line(
                "Split information",
                "entropy of the shares",
                _entropy(shares, impurity),
                information,
            ),
            Line("Gain ratio", "", f"{removed} / {information}", ratio),
        ]
    return lines


def working_html(division: Division, impurity: Impurity, names: Sequence[str]) -> str:
    lines = "".join(
        f"<div><p><b>{escape(line.title)}</b> <span>{escape(line.facts)}</span></p>"
        f"<p>{escape(line.formula)} <output>= {escape(line.result)}</output></p></div>"
        for line in work_out(division, impurity, names)
    )
    return f'{_STYLE}<div class="working">{lines}</div>'


def working_notes(division: Division, impurity: Impurity) -> list[str]:
    """What a reader needs to follow the lines of `work_out`."""
    notes = []
    if impurity.criterion == POISSON.name:
        notes.append(
            "y is a row's events, and μ is its exposure times the rate on that line. The deviance "
            "and the gain are for one unit of exposure."
        )
        if any(group.mean == 0 for group in (division.parent, *division.children)):
            notes.append(
                "With no events, the observed rate is 0, and the gain goes by that. Such a leaf "
                "predicts an estimate above zero."
            )
    if division.is_weighted:
        notes.append("The numbers of rows are real. The figures in the formulas are weighted.")
    return notes


def _places(value: float) -> int:
    """Four decimals, as textbooks have it, unless that would hide or drown the digits."""
    if abs(value) >= 10_000:
        return 0
    return 4 if abs(value) >= 0.01 or not value else min(places_for([value], 3), 20)


def _sum(parts: list[float], places: int, total: float) -> str:
    filled = iter(adding_up([part for part in parts if part], places, total))
    return " + ".join(fixed(next(filled), places) if part else "0" for part in parts)


def _impurity_line(
    group: Group, name: str, division: Division, impurity: Impurity, places: int
) -> Line:
    if impurity.for_classes:
        facts, formula = _class_working(group, division, impurity)
    elif impurity.criterion == POISSON.name:
        facts, formula = _deviance_working(group, division, places)
    else:
        facts, formula = _variance_working(group, division, places)
    if group is division.parent:
        formula = f"{impurity.title} = {formula}"
    result = fixed(group.impurity * impurity.scale, places) + impurity.unit
    return Line(name, f"{count(group.rows, 'row')}{facts}", formula, result)


def _variance_working(group: Group, division: Division, places: int) -> tuple[str, str]:
    # With as many decimals as their quotient has, or it would not follow from them.
    parts = [group.impurity * group.weight, group.weight]
    squares, weight = (fixed(part, max(places, _places(part))) for part in parts)
    if division.weight_name == "rows":
        formula = f"Σ(y − mean)² / n = {squares} / {group.rows:,}"
    else:
        formula = f"Σw(y − mean)² / Σw = {squares} / {weight}"
    mean = "weighted mean" if division.is_weighted else "mean"
    return f", {mean} {number(group.mean)}", formula


def _deviance_working(group: Group, division: Division, places: int) -> tuple[str, str]:
    """The deviance's other term, Σ(y − μ), is zero at the group's own rate."""
    events, loss, exposure = (
        _operand(each * group.weight, division, places) for each in (group.mean, group.impurity, 1)
    )
    noun = "event" if events == "1" else "events"
    facts = f"{events} {noun} / {exposure} exposure = observed rate {number(group.mean)}"
    facts = f", weighted: {facts}" if division.is_weighted else f": {facts}"
    summed = "Σ w·y·ln(y / μ)" if division.is_weighted else "Σ y·ln(y / μ)"
    return facts, f"{summed} / exposure = {loss} / {exposure}"


def _operand(value: float, division: Division, places: int) -> str:
    """With two more significant digits than the division's results, so that they follow from it."""
    largest = max(group.impurity for group in (division.parent, *division.children))
    return rounded(value, max(6, places + 3 + math.floor(math.log10(largest or 1))), beside=0)


def _class_working(group: Group, division: Division, impurity: Impurity) -> tuple[str, str]:
    present = group.counts.nonzero()[0]
    counts = [f"{group.counts[k]:,.0f} × {class_name(division.classes[k])}" for k in present]
    if division.is_weighted:
        parts = adding_up((group.class_weights[present] / group.weight).tolist(), 4)
        shares = [fixed(part, 4) for part in parts]
    else:
        shares = [_share(group.counts[k], group.rows, division) for k in present]
    if impurity.is_entropy:
        formula = _entropy(shares, impurity)
    else:
        formula = "1 − " + _joined([f"({share})²" for share in shares], " − ")
    return f": {_joined(counts, ', ')}", formula


def _share(part: float, whole: float, division: Division, places: int = 4) -> str:
    if division.has_exposure:
        return f"{_operand(part, division, places)}/{_operand(whole, division, places)}"
    return number(part / whole) if division.is_weighted else f"{part:.0f}/{whole:.0f}"


def _entropy(shares: list[str], impurity: Impurity) -> str:
    log = LOGARITHMS[impurity.base]
    return "−" + _joined([f"{share}·{log}({share})" for share in shares], " − ")


def _joined(terms: list[str], sign: str) -> str:
    return sign.join(terms if len(terms) <= MAX_TERMS else [*terms[:MAX_TERMS], "…"])
