"""A split's gain worked out line by line, with the real counts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ...types import Floats
from ...wording import count

Base = Literal["2", "e", "10"]
Name = Literal["entropy", "gini", "gain_ratio", "variance"]

MOST_TERMS = 6
MOST_BRANCHES = 8
_BASES = {"2": (1.0, "log₂", "bits"), "e": (math.log(2), "ln", "nats")}
_BASES["10"] = (math.log10(2), "log₁₀", "hartleys")


class Measure(NamedTuple):
    """How impurity is shown. The engine's entropies are in bits, which another base rescales."""

    name: Name
    base: Base = "2"

    @property
    def is_entropy(self) -> bool:
        return self.name in ("entropy", "gain_ratio")

    @property
    def scale(self) -> float:
        return _BASES[self.base][0] if self.is_entropy else 1.0

    @property
    def impurity(self) -> str:
        return (
            "entropy" if self.is_entropy else "Gini impurity" if self.name == "gini" else self.name
        )

    @property
    def unit(self) -> str:
        return f" {_BASES[self.base][2]}" if self.is_entropy else ""

    def spell(self, impurity: float) -> str:
        return number(impurity * self.scale)


@dataclass(frozen=True, eq=False)
class Group:
    """A node, or one branch of a split."""

    name: str
    rows: int
    weight: float
    impurity: float
    counts: Floats
    class_weights: Floats
    """Both by class, and empty for regression."""
    mean: float = math.nan


@dataclass(frozen=True, eq=False)
class Division:
    classes: tuple[str, ...]
    parent: Group
    children: tuple[Group, ...] = ()

    @property
    def remaining(self) -> float:
        """The children's impurity, each weighted by its share."""
        return sum(child.weight * child.impurity for child in self.children) / self.parent.weight

    @property
    def gain(self) -> float:
        return max(0.0, self.parent.impurity - self.remaining)

    @property
    def split_information(self) -> float:
        shares = [child.weight / self.parent.weight for child in self.children]
        return -sum(share * math.log2(share) for share in shares)

    @cached_property
    def is_weighted(self) -> bool:
        groups = (self.parent, *self.children)
        return any(abs(group.class_weights - group.counts).sum() > 1e-9 for group in groups)


class Line(NamedTuple):
    title: str
    facts: str
    formula: str
    result: str


def number(value: float) -> str:
    """Four decimals, as textbooks have it, unless that would hide or drown the digits."""
    if abs(value) >= 10_000:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.4g}"
    return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"


def work_out(division: Division, measure: Measure) -> list[Line]:
    parent, children = division.parent, division.children
    lines = [_impurity_line(group, division, measure) for group in (parent, *children)]
    if not children:
        return lines
    del lines[1 + MOST_BRANCHES :]
    hidden = len(children) - MOST_BRANCHES
    shares = [_share(child.weight, parent.weight, division) for child in children]
    terms = [f"{s} × {measure.spell(c.impurity)}" for s, c in zip(shares, children, strict=True)]
    remaining, gain = measure.spell(division.remaining), measure.spell(division.gain)
    facts = f"with {hidden:,} more branches" if hidden > 0 else "each branch by its share"
    difference = f"{measure.spell(parent.impurity)} − {remaining}"
    lines += [
        Line("Weighted sum", facts, _joined(terms, " + "), remaining),
        Line("Gain", f"the {measure.impurity} removed", difference, gain + measure.unit),
    ]
    if measure.name == "gain_ratio" and len(children) > 1:
        information = measure.spell(division.split_information)
        ratio = number(division.gain / division.split_information)
        lines += [
            Line(
                "Split information", "entropy of the shares", _entropy(shares, measure), information
            ),
            Line("Gain ratio", "", f"{gain} / {information}", ratio),
        ]
    return lines


def _impurity_line(group: Group, division: Division, measure: Measure) -> Line:
    result = measure.spell(group.impurity)
    rows = count(group.rows, "row")
    if not division.classes:
        formula = f"Σ(y − mean)² / n = {number(group.impurity * group.rows)} / {group.rows:,}"
        return Line(group.name, f"{rows}, mean {number(group.mean)}", formula, result)
    present = group.counts.nonzero()[0]
    counts = [f"{group.counts[k]:,.0f} × {division.classes[k]}" for k in present]
    shares = [_share(group.class_weights[k], group.weight, division) for k in present]
    if measure.is_entropy:
        formula = _entropy(shares, measure)
    else:
        formula = "1 − " + _joined([f"({share})²" for share in shares], " − ")
    return Line(group.name, f"{rows}: {_joined(counts, ', ')}", formula, result)


def _share(part: float, whole: float, division: Division) -> str:
    return number(part / whole) if division.is_weighted else f"{part:.0f}/{whole:.0f}"


def _entropy(shares: list[str], measure: Measure) -> str:
    log = _BASES[measure.base][1]
    return "−" + _joined([f"{share}·{log}({share})" for share in shares], " − ")


def _joined(terms: list[str], sign: str) -> str:
    return sign.join(terms if len(terms) <= MOST_TERMS else [*terms[:MOST_TERMS], "…"])
