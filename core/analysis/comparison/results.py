"""The contest as it stands, and its summary for the report and for the command line."""

from dataclasses import dataclass
from typing import Any

from ...present.scores import LABELS
from .entry import Arena, Entry, Failure
from .summary import ComparisonSummary, ModelSummary
from .verdict import Duel, headline

HEADLINE_FIGURES = ("accuracy", "balanced_accuracy", "roc_auc", "rmse", "mae", "r2")


@dataclass(frozen=True, eq=False)
class Results:
    arena: Arena
    entries: tuple[Entry, ...]
    """The tree first, then the rivals, and the baseline last."""
    duels: tuple[Duel, ...]
    """The tree against each entry after it."""
    failures: tuple[Failure, ...] = ()
    pending: tuple[str, ...] = ()
    """The names of the models that have not ended yet."""

    @property
    def tree(self) -> Entry:
        return self.entries[0]

    @property
    def rivals(self) -> tuple[Entry, ...]:
        return self.entries[1:-1]

    @property
    def headline(self) -> Duel:
        return headline(list(self.duels))

    def find(self, kind: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.kind == kind), None)

    def summary(self) -> ComparisonSummary:
        models = [
            ModelSummary(
                name=entry.name,
                metrics={
                    LABELS[name]: value
                    for name, value in entry.scores.figures.items()
                    if name in HEADLINE_FIGURES
                },
                fit_seconds=entry.fit_seconds,
                size=entry.size,
                tuned=entry.tuned,
                notes=entry.notes,
            )
            for entry in self.entries
        ]
        models += [ModelSummary(name=one.name, notes=(one.reason,)) for one in self.failures]
        return ComparisonSummary(
            verdict=self.headline.sentence,
            details=tuple(duel.sentence for duel in self.duels if duel is not self.headline),
            basis=self.arena.basis,
            models=tuple(models),
        )

    def as_json(self) -> dict[str, Any]:
        """`test` is null without test rows, and `cross_validated` then holds the figures."""
        judged = "test" if len(self.arena.test) else "cross_validated"
        models = [
            {
                "name": entry.name,
                "kind": entry.kind,
                "test": None,
                judged: entry.scores.as_json(),
                "hinge_loss": hinge_loss(entry),
                "fit_seconds": entry.fit_seconds,
                "predict_seconds": entry.predict_seconds,
                "size": entry.size,
                "fitted_rows": entry.fitted_rows,
                "tuned": entry.tuned,
                "converged": entry.converged,
                "notes": list(entry.notes),
                "tree_against_it": duel
                and {"outcome": duel.outcome, **duel.difference.model_dump(mode="json")},
            }
            for entry, duel in zip(self.entries, (None, *self.duels), strict=True)
        ]
        return {
            "verdict": self.headline.sentence,
            "measure": self.arena.measure,
            "basis": self.arena.basis,
            "models": models,
            "failures": [{"name": one.name, "reason": one.reason} for one in self.failures],
        }


def hinge_loss(entry: Entry) -> float | None:
    margins = entry.margins
    return margins.loss if margins and not margins.regression else None
