"""The tree against each other model, in plain words."""

from dataclasses import dataclass
from typing import Literal

from ...present.scores import LABELS, spell
from .entry import Arena, Entry
from .paired import Difference, Measure, paired_difference

Outcome = Literal["better", "worse", "too close to call"]


@dataclass(frozen=True)
class Duel:
    rival: str
    kind: str
    measure: Measure
    ours: float
    theirs: float
    difference: Difference

    @staticmethod
    def of(tree: Entry, other: Entry, arena: Arena) -> "Duel":
        measure, judged = arena.measure, arena.judged
        ours, theirs = (getattr(entry.scores, measure) for entry in (tree, other))
        gap = paired_difference(measure, judged.y, tree.credits, other.credits, judged.groups)
        return Duel(other.name, other.kind, measure, ours, theirs, gap)

    @property
    def outcome(self) -> Outcome:
        low, high = self.difference.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "too close to call"

    @property
    def sentence(self) -> str:
        lead, interval = self.difference.lead, self.difference.interval
        rival, measure = in_sentence(self.rival), self.measure
        scores = f"{spell(measure, self.ours)} against {spell(measure, self.theirs)}"
        figure = measure_name(measure)
        if interval and self.outcome != "too close to call":
            near, far = sorted(abs(end) for end in interval)
            return (
                f"Your tree is {self.outcome} than {rival}, by {self._amount(lead)} in {figure}: "
                f"{scores} (95% interval {self._number(near)} to {self._amount(far)})."
            )
        start = f"Too close to call between your tree and {rival}: {figure} {scores}."
        if interval is None:
            return f"{start} These rows are too few to tell."
        low, high = interval
        if low == high:
            return f"{start} They do equally well on every row."
        return (
            f"{start} The tree may be anywhere from {self._amount(low)} behind to "
            f"{self._amount(high)} ahead (95% interval)."
        )

    def _number(self, gap: float) -> str:
        if self.measure in ("accuracy", "balanced_accuracy"):
            points = 100 * abs(gap)
            return f"{points:.1f}" if points >= 0.1 or not points else f"{points:.1g}"
        tiny = self.measure == "roc_auc" and 0 < abs(gap) < 0.001
        return f"{abs(gap):.1g}" if tiny else spell(self.measure, abs(gap))

    def _amount(self, gap: float) -> str:
        return self._number(gap) + (" points" if self.measure.endswith("accuracy") else "")


def measure_name(measure: Measure) -> str:
    label = LABELS[measure]
    return label if label.isupper() else label.lower()


def in_sentence(name: str) -> str:
    """A model's name with its article."""
    lowered = name if name.startswith("Snap") else name[0].lower() + name[1:]
    return lowered if name.startswith("Your") else f"the {lowered}"


def headline(duels: list[Duel]) -> Duel:
    """The strongest model that clearly beats the tree or, if none does, the strongest rival."""
    beaten = [duel for duel in duels if duel.outcome == "worse"]
    rivals = [duel for duel in duels if duel.kind != "baseline"]
    return min(beaten or rivals or duels, key=lambda duel: duel.difference.lead)
