"""The subtree that the slider is on, with its rows' tallies: one look-up for every section."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal, TypeVar

from core.analysis.fitting import Fit
from core.analysis.metrics import evaluate_tally
from core.analysis.scores import Scores
from core.analysis.tally import Routed, Tally
from core.data.prepare import Prepared
from core.settings import Settings
from core.tree.model import TreeModel
from pages.widgets import state, work

T = TypeVar("T")
Side = Literal["Training", "Test"]


@dataclass(frozen=True, eq=False)
class Current:
    settings: Settings
    prepared: Prepared
    fit: Fit
    step: int
    model: TreeModel

    @staticmethod
    def get() -> "Current":
        settings, fit = state.study().settings, state.fit()
        return Current(settings, state.prepared(), fit, fit.step(settings), state.model())

    @property
    def sides(self) -> list[Side]:
        """The sets of rows that there are. The last is the fairest judge."""
        return ["Training", "Test"] if len(self.prepared.test) else ["Training"]

    @property
    def key(self) -> Hashable:
        """Equal for equal trees, by whichever alpha they were reached."""
        return state.study().fit_key, self.step, self.model.cutoff

    def compute(self, label: str, slot: str, function: Callable[[], T], *more: Hashable) -> T:
        """`work.compute` for a result that depends on this tree, and on `more`."""
        return work.compute(label, f"train.{slot}", (self.key, more), function)

    def routed(self, side: Side) -> Routed:
        rows = self.prepared.test if side == "Test" else self.prepared.train
        return work.compute(
            f"Sending the {side.lower()} rows through the tree",
            f"train.routed.{side}",
            state.study().fit_key,
            lambda: Routed.of(self.fit.path, rows),
        )

    def tally(self, side: Side) -> Tally:
        if side == "Training" and self.fit.train.n_classes and self.fit.train.groups is None:
            return Tally(self.model.tree, self.model.tree.counts.astype(float))
        return self.routed(side).tally(self.step, self.model.tree)

    def scores(self, side: Side) -> Scores:
        tally = self.tally(side)
        return self.compute("Scoring", f"scores.{side}", lambda: evaluate_tally(self.model, tally))
