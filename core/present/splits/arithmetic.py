"""A split's gain worked out line by line, with the real counts.

It is HTML, which repaints sooner than a table or a chart.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from html import escape
from operator import truediv
from typing import Any, Literal, NamedTuple

import numpy as np

from ...analysis.splits.node import Division, Group, NodeRows
from ...tree.conditions import branch_condition
from ...tree.criteria import POISSON, Criterion
from ...tree.model import TreeModel
from ...tree.split import Split
from ...types import Floats, Ints
from ...wording import capitalised, count, fixed, places_for, rounded
from ..conditions import describe, question
from ..drawing.scale import class_name
from ..node_summary import totals_in_words
from ..style import ACCENT

Base = Literal["2", "e", "10"]
RowsInWords = Callable[[int], str]

MAX_TERMS = 6
MAX_BRANCHES = 8
MOST_EXTRA_DIGITS = 12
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
        return capitalised(self.name)

    def spell(self, impurity: float, unit: bool = False) -> str:
        return number(impurity * self.scale) + (self.unit if unit else "")

    def places(self, before: float, gain: float) -> int:
        """The decimal places at which an impurity is shown beside a gain."""
        return _places((gain or before) * self.scale)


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


def branch_names(here: NodeRows, cut: Split | None) -> list[str]:
    ways = range(cut.n_branches if cut else 0)
    conditions = [branch_condition(cut, way, here.schema, here.above) for way in ways if cut]
    return [describe(condition, here.schema, most=3) for condition in conditions]


def empty_branch(here: NodeRows, cut: Split, branch: int) -> str:
    problem = f"No row here would take the branch “{branch_names(here, cut)[branch]}”."
    if cut.branches and branch not in (*cut.branches, cut.missing):
        problem = "One branch has no level."
    return f"{problem} Every branch of a split needs at least one row."


def _rows(number: int) -> str:
    return count(number, "row")


def work_out(
    division: Division, impurity: Impurity, names: Sequence[str], rows: RowsInWords = _rows
) -> list[Line]:
    """The lines that lead to a split's gain. `names` are those of the node, then of its branches.

    Every result is the true one, rounded. Operands have as many digits as it takes to give it.
    """
    parent, children, scale = division.parent, division.children, impurity.scale
    places = impurity.places(parent.impurity, division.gain)
    groups = list(zip((parent, *children), names, strict=True))[: 1 + MAX_BRANCHES]
    lines = [
        _impurity_line(group, name, rows(group.rows), division, impurity, places)
        for group, name in groups
    ]
    if not children:
        return lines
    before, gain = parent.impurity * scale, division.gain * scale
    difference = " − ".join(_operands([before, before - gain], lambda x: x[0] - x[1], places))
    removed = fixed(gain, places) + impurity.unit
    lines += [
        _weighted_sum_line(division, scale, places),
        Line("Gain", f"the {impurity.name} removed", difference, removed),
    ]
    joint = division.joint_gain * scale
    if division.by_target:
        parts = [part * scale for part in division.by_target.values()]
        facts = f"each one's part: {', '.join(division.by_target)}"
        formula = " + ".join(_operands(parts, sum, _places(joint)))
        lines.append(Line("Gain of all targets", facts, formula, number(joint) + impurity.unit))
    if impurity.criterion == "gain_ratio" and len(children) > 1:
        information = division.split_information * scale
        weights = [child.weight for child in children]
        entropy = _class_formula(weights, division, impurity, _places(information))
        ratio = joint / information
        quotient = _operands([joint, information], _quotient, _places(ratio), places)
        lines += [
            Line("Split information", "entropy of the shares", entropy, number(information)),
            Line("Gain ratio", "", " / ".join(quotient), number(ratio)),
        ]
    return lines


def working_html(
    division: Division, impurity: Impurity, names: Sequence[str], rows: RowsInWords = _rows
) -> str:
    return _html(work_out(division, impurity, names, rows))


def effects_html(model: TreeModel, node: int, branches: Sequence[str]) -> str:
    """The effect at a node and in each of its branches, from the two arms."""
    objective, tree, lines = model.objective, model.tree, []
    named = [*zip(tree.children(node), branches, strict=True)][:MAX_BRANCHES]
    for at, name in (*named, (node, "This node")):
        summary = objective.node_summary(tree, at)
        formula = " − ".join(totals_in_words(summary.totals, objective))
        if "adjusted" in objective.target.learned:
            formula += ", adjusted for the other columns"
        lines.append(Line(name, objective.measure, formula, objective.spell(summary.rate)))
    return _html(lines)


def _html(working: list[Line]) -> str:
    lines = "".join(
        f"<div><p><b>{escape(line.title)}</b> <span>{escape(line.facts)}</span></p>"
        f"<p>{escape(line.formula)} <output>= {escape(line.result)}</output></p></div>"
        for line in working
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


def _operands(
    values: Sequence[float], formula: Callable[[Floats], Any], places: int | Ints, least: int = 0
) -> list[str]:
    """Values with the fewest decimals at which a formula still gives its results as they are shown.

    The results have `places` decimals. The values have at least `least`, or else as many as those.
    """
    unit = 10.0 ** -np.asarray(places)
    shown = np.round(formula(np.array(values)) / unit) * unit
    first = least or int(np.min(places))
    for digits in range(first, first + MOST_EXTRA_DIGITS):
        with np.errstate(all="ignore"):
            errors = np.abs(formula(np.round(values, digits)) - shown)
        if np.all(errors <= 0.500001 * unit):
            break
    return [fixed(value, digits) for value in np.round(values, digits).tolist()]


def _quotient(operands: Floats) -> Any:
    return operands[0] / operands[1]


def _as_written(texts: Sequence[str]) -> Floats:
    """The values of numbers and fractions as they are shown."""
    parts = ([float(part.replace(",", "")) for part in text.split("/")] for text in texts)
    return np.array([reduce(truediv, own) for own in parts])


def _weighted_sum_line(division: Division, scale: float, places: int) -> Line:
    children, whole = division.children, division.parent.weight
    weights = [child.weight for child in children]
    impurities = np.array([child.impurity * scale for child in children])
    products = (np.array(weights) / whole * impurities).tolist()
    parts = _operands(products, sum, places)
    digits = len(parts[0].partition(".")[2])
    shown_to = np.array([*[digits] * len(parts), places])

    def times(factors: Floats) -> Callable[[Floats], Floats]:
        return lambda others: np.append(factors * others, factors @ others)

    if division.is_weighted and not division.has_exposure:
        shares = _operands(np.divide(weights, whole).tolist(), times(impurities), shown_to, 4)
    else:
        shares = [_fraction(weight, whole, division, digits) for weight in weights]
    factors = _operands(impurities.tolist(), times(_as_written(shares)), shown_to, places)
    formula = _joined([f"{a} × {b}" for a, b in zip(shares, factors, strict=True)], " + ")
    if len(children) <= MAX_TERMS and np.count_nonzero(products) > 1:
        pairs = zip(parts, products, strict=True)
        formula += " = " + " + ".join(part if product else "0" for part, product in pairs)
    facts = "each branch by its share"
    if (hidden := len(children) - MAX_BRANCHES) > 0:
        facts = f"with {count(hidden, 'more branch')}"
    elif division.has_exposure:
        facts += f" of the {division.weight_name}"
    return Line("Weighted sum", facts, formula, fixed(sum(products), places))


def _impurity_line(
    group: Group, name: str, size: str, division: Division, impurity: Impurity, places: int
) -> Line:
    if impurity.for_classes:
        facts, formula = _class_working(group, division, impurity, places)
    elif impurity.criterion == POISSON.name:
        facts, formula = _deviance_working(group, division, places)
    else:
        facts, formula = _variance_working(group, division, places)
    if group is division.parent:
        formula = f"{impurity.title} = {formula}"
    result = fixed(group.impurity * impurity.scale, places) + impurity.unit
    return Line(name, size + facts, formula, result)


def _variance_working(group: Group, division: Division, places: int) -> tuple[str, str]:
    squares, weight = _operands([group.impurity * group.weight, group.weight], _quotient, places)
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


def _class_working(
    group: Group, division: Division, impurity: Impurity, places: int
) -> tuple[str, str]:
    present = group.counts.nonzero()[0]
    counts = [f"{group.counts[k]:,.0f} × {class_name(division.classes[k])}" for k in present]
    weights = group.class_weights[present].tolist()
    return f": {_joined(counts, ', ')}", _class_formula(weights, division, impurity, places)


def _class_formula(
    weights: Sequence[float], division: Division, impurity: Impurity, places: int
) -> str:
    """The Gini impurity or the entropy of the shares that some weights have of their sum."""

    def value(shares: Floats) -> Any:
        if impurity.is_entropy:
            return -(shares * np.log2(shares)).sum() * impurity.scale
        return 1 - (shares**2).sum()

    whole = sum(weights)
    if division.is_weighted:
        shares = _operands([weight / whole for weight in weights], value, places, 4)
    else:
        shares = [_fraction(weight, whole, division, places) for weight in weights]
    if not impurity.is_entropy:
        return "1 − " + _joined([f"({share})²" for share in shares], " − ")
    log = LOGARITHMS[impurity.base]
    return "−" + _joined([f"{share}·{log}({share})" for share in shares], " − ")


def _fraction(part: float, whole: float, division: Division, places: int) -> str:
    if division.has_exposure:
        return f"{_operand(part, division, places)}/{_operand(whole, division, places)}"
    return f"{part:.0f}/{whole:.0f}"


def _joined(terms: list[str], sign: str) -> str:
    return sign.join(terms if len(terms) <= MAX_TERMS else [*terms[:MAX_TERMS], "…"])
