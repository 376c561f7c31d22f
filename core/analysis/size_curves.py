"""A metric at each size of a tree, in cross-validation and in training.

A metric is a function of sums over leaves. So the folds' held-out rows are tallied once, a size is
a choice of leaves, and leaving one fold out of the sums gives a standard error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset
from ..objective import objective_for
from ..objective.intervals import critical
from ..objective.metrics import Metric
from ..runtime.threads import checkpoint
from ..tree.kernels.routing import accumulate_down
from ..tree.pruning import SAME_ALPHA, PruningPath
from ..types import Bools, Floats, Ints
from .cross_validation import FoldTree, typical_alphas
from .fitting import Fit
from .sampling import without_columns
from .tally import Tally

SMALLEST, SPREAD = 40, 60
"""The slider stops at so many of the smallest trees, and at so many of the others."""
PARTS = 10


@dataclass(frozen=True, eq=False)
class ScoreCurve:
    """One metric at some steps of a pruning path, before any cut-off."""

    metric: Metric
    steps: Ints
    held_out: Floats
    error: Floats
    """The standard error of `held_out`."""
    trained: Floats
    guess: float
    """What guessing scores in cross-validation."""
    lead_error: Floats
    """The standard error of the lead over that."""
    parts: int

    @property
    def beats_guessing(self) -> Bools:
        lead = self.metric.lead(self.held_out, self.guess)
        return lead > critical(self.parts - 1) * self.lead_error + 1e-12 * abs(self.guess)


def part_of(train: Dataset, held_out: Ints, n_folds: int) -> Ints:
    """Which part of its fold each held-out row is scored in. With many folds there is only one."""
    return train.units[held_out] % math.ceil(PARTS / n_folds)


class _Part(NamedTuple):
    """Some rows in one unpruned tree."""

    path: PruningPath
    sums: Floats
    rows: Dataset
    leaves: Ints

    def rows_at(self, leaves: Ints) -> tuple[Dataset, Ints]:
        """The rows, and the position of each among the `leaves` of a pruned tree."""
        marks = np.zeros(len(self.path.tree))
        marks[leaves] = np.arange(len(leaves))
        position = accumulate_down(self.path.tree.parent, marks).astype(np.int64)
        return self.rows, position[self.leaves]


class FoldSums:
    """The sums of each fold's held-out rows at each node of its tree, and of the training rows.

    A few folds would give a poor standard error, so their rows are divided into `PARTS` in all.
    """

    def __init__(
        self, path: PruningPath, folds: list[FoldTree], train: Dataset, training: Tally
    ) -> None:
        self.path, self.training = path, _Part(path, training.sums, train, training.routed)
        self.objective = objective_for(train.schema.target)
        self.parts: list[_Part] = []
        for fold in folds:
            piece = part_of(train, fold.held_out, len(folds))
            for inside in (piece == one for one in np.unique(piece)):
                rows = without_columns(train).take(fold.held_out[inside])
                leaves = fold.leaves[inside]
                sums = self.objective.node_sums(fold.path.tree, leaves, rows.y, rows.weights)
                self.parts.append(_Part(fold.path, sums, rows, leaves))

    @staticmethod
    def of(fit: Fit, training: Tally) -> "FoldSums":
        """Those of a fit, given the tally of its training rows in its unpruned tree."""
        return FoldSums(fit.path, fit.folds, fit.train, training)

    @np.errstate(invalid="ignore", divide="ignore")
    def curve(self, metric: Metric, steps: Sequence[int]) -> ScoreCurve:
        """A metric at those steps of the pruning path, in ascending order."""
        ascending = np.sort(steps)
        alphas = typical_alphas(self.path)[ascending]
        own: list[Floats] = []
        guesses: list[list[Floats]] = []
        for part in self.parts:
            checkpoint(len(own) / len(self.parts))
            own.append(self._terms(metric, part, alphas))
            root = self.objective.cells(part.path.tree.rates[:1], part.sums[:1], part.sums[0])
            guesses.append([metric.terms(root)])
        trained = self._terms(metric, self.training, self.path.alphas[ascending])
        held_out, guessed = (_jackknife(metric, np.array(terms)) for terms in (own, guesses))
        return ScoreCurve(
            metric=metric,
            steps=ascending,
            held_out=held_out[0],
            error=_standard_error(held_out[1:]),
            trained=metric.from_terms(trained),
            guess=float(guessed[0, 0]),
            lead_error=_standard_error(held_out[1:] - guessed[1:]),
            parts=len(own),
        )

    def _terms(self, metric: Metric, part: _Part, alphas: Floats) -> Floats:
        """At each of some ascending alphas. Nodes that are gone are not looked at again."""
        path, sums, values = part.path, part.sums, self.objective.as_grown(part.path.tree).value
        alive, terms = np.arange(len(path.tree)), []
        for alpha in alphas * (1 + SAME_ALPHA):
            alive = alive[path.vanishing_alpha[alive] > alpha]
            leaves = alive[path.collapse_alpha[alive] <= alpha]
            rows = partial(part.rows_at, leaves)
            cells = self.objective.cells(values[leaves], sums[leaves], sums[0], rows)
            terms.append(metric.terms(cells))
        return np.array(terms)


def stops(fit: Fit) -> list[int]:
    """Steps from the smallest tree up: all the small ones, then ever wider apart.

    The best, and the simplest within one standard error of it, are always there.
    """
    count = len(fit.path.alphas)
    ranks = np.arange(1, count + 1)
    if count > SMALLEST + SPREAD:
        ranks = np.append(ranks[:SMALLEST], np.geomspace(SMALLEST, count, SPREAD).round())
    return sorted({count - int(rank) for rank in ranks} | {fit.best, fit.one_se}, reverse=True)


def short_alpha(path: PruningPath, step: int) -> float:
    """The shortest decimal, of three digits or more, that is at or just above a step's alpha.

    Rounding to the nearest could fall below it, and typing that would give the previous tree.
    """
    alpha = float(path.alphas[step])
    for digits in range(2, 16):
        near = float(f"{alpha:.{digits}e}")
        unit = 10.0 ** (np.floor(np.log10(alpha or 1)) - digits)
        for short in (near, float(f"{near + unit:.{digits}e}")):
            if path.step(short) == step:
                return short
    return alpha


def _jackknife(metric: Metric, parts: Floats) -> Floats:
    """The metric over all the parts, and below it the metric without each."""
    total = parts.sum(axis=0)
    return metric.from_terms(np.concatenate([total[None], np.maximum(total - parts, 0)]))


def _standard_error(without_each: Floats) -> Floats:
    return np.sqrt((len(without_each) - 1) * without_each.var(axis=0))
