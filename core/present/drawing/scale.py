"""The figure that a node leads with, and its colour."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...data.schema import Target
from ...objective import objective_for
from ...objective.base import Objective
from ...tree.vocabulary import Terms, Vocabulary
from ...types import Bools, Floats
from ...wording import compact, percent
from ..style import HIGH, LOW, class_colour

EASING = 0.7
"""Below 1, so that one extreme leaf does not wash out the rest."""
ODDS_POWER = 0.6
"""Three times the overall odds, or a third of them, then gets about half the full colour."""


class Tint(NamedTuple):
    colour: str
    strength: float
    """From 0, which is the colour of the page, to 1."""


class Figure(NamedTuple):
    text: str
    tint: Tint | None = None


def class_name(name: str) -> str:
    """In quotation marks where, beside a figure, it could be taken for a part of it."""
    return name if name[:1].isalpha() else f"“{name}”"


@dataclass(frozen=True, eq=False)
class Scale:
    """The objective's rate, in one colour above the root's and another below it.

    Of more than two classes, the largest, in its own colour.
    """

    target: Target
    rates: Floats
    """Nodes × classes, or one column of means."""
    shown: Bools
    """The nodes that may set the ends of a scale of means."""
    terms: Terms = field(default_factory=Terms)

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary(self.target, self.terms)

    @cached_property
    def _objective(self) -> Objective:
        return objective_for(self.target)

    @property
    def has_centre(self) -> bool:
        """Whether the colours run both ways from the root's figure."""
        return self._objective.has_one_scale

    @property
    def is_share(self) -> bool:
        """Whether the figure is a class's share, and so lies between 0 and 1."""
        return self._objective.predicts_classes

    @property
    def name(self) -> str:
        """What the figure is, such as `share churned` or `mean`."""
        if not self.has_centre:
            return "largest class"
        return self.words.figure("share") if self.is_share else self._objective.measure

    def figure(self, rates: Floats) -> Figure:
        """Of one row of rates, which need not be the training rows'."""
        subject = int(self._objective.subjects(rates[None])[0])
        value = float(rates[subject])
        if self.has_centre:
            return Figure(self._spell(value), self._tint(value))
        text = self.words.brief.figure(percent(value, 0), subject)
        return Figure(text, Tint(class_colour(self.target, subject), round(value**2, 2)))

    def marks(self) -> list[Figure]:
        """For a legend: the low end, the centre and the high end, if there is a range."""
        low, centre, high = self._range
        if not self.has_centre or not self.shown[0] or low == high:
            return []
        ends = [percent(end) if self.is_share else compact(end) for end in (low, high)]
        if self._objective.measure_format == "percent" and not self.is_share:
            ends = [self._spell(end) for end in (low, high)]
        words = [ends[0], f"{self._spell(centre)} overall", ends[1]]
        tints = [Tint(LOW, 1.0), None, Tint(HIGH, 1.0)]
        return list(map(Figure, words, tints))

    @cached_property
    def _range(self) -> tuple[float, float, float]:
        values = self._objective.rate(self.rates)
        centre = float(values[0])
        if self.is_share:
            return 0.0, centre, 1.0
        known = values[self.shown]
        return float(known.min(initial=centre)), centre, float(known.max(initial=centre))

    def _spell(self, value: float) -> str:
        if self.is_share:
            return percent(value, 1 if 0.01 <= value <= 0.99 else None)
        if self._objective.measure_format == "percent":
            return self._objective.spell(value)
        low, _, high = self._range
        # Means that lie close together, such as years, need more digits to be told apart.
        closeness = max(abs(low), abs(high)) / (high - low) if high > low else 1.0
        return compact(value, 3 + min(6, max(0, int(np.log10(closeness)))))

    def _tint(self, value: float) -> Tint:
        low, centre, high = self._range
        if self.is_share:
            # By the ratio of the odds, so that 10% stands out where the overall rate is 0.2%.
            less, more = sorted([value * (1 - centre), centre * (1 - value)])
            distance = 1 - (less / more) ** ODDS_POWER if more else 0.0
        else:
            reach = high - centre if value > centre else centre - low
            distance = (min(1.0, abs(value - centre) / reach) if reach else 0.0) ** EASING
        return Tint(HIGH if value > centre else LOW, round(distance, 2))
