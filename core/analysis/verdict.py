"""The headline measure at every size of a tree, and the verdict on one size.

Each measure is a function of sums over leaves. So the folds' held-out rows are tallied once, a
size is a choice of leaves, and leaving one fold out of the sums gives a standard error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..runtime.threads import checkpoint
from ..tree.objective import Metric, Objective
from ..tree.pruning import SAME_ALPHA, PruningPath
from ..types import Bools, Floats, Ints
from .cross_validation import typical_alphas
from .fitting import Fit
from .intervals import critical
from .scores import lead_over
from .tally import Tally, node_sums

Conclusion = Literal["suspect", "guessing", "falls", "overfits", "underfits", "unchecked", "good"]

SMALLEST, SPREAD = 40, 60
PARTS = 10
NEARLY_PERFECT = 0.01
"""As a share of the loss of guessing."""
KEPT_ON_TEST = 0.5
"""How much of its lead over guessing a good tree keeps on the test rows, chance aside."""


@dataclass(frozen=True, eq=False)
class Sizes:
    """One measure at some steps of a pruning path, before any cut-off."""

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
        lead = lead_over(self.metric, self.held_out, self.guess)
        return lead > critical(self.parts - 1) * self.lead_error + 1e-12 * abs(self.guess)


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    leaves: int
    best: int
    """The leaves of this tree, and of the best."""
    metric: Metric
    held_out: float | None = None
    trained: float | None = None
    guess: float | None = None
    beats_guessing: bool = False
    tested: tuple[float, float] | None = None
    """What the tree and guessing score on the test rows."""
    suspects: tuple[str, ...] = ()
    nearly_perfect: bool = False
    ranks: bool = False
    """Whether a tree that only equals guessing on this measure beats it on ROC-AUC."""
    is_fixed: bool = False
    """Whether edits hold all of its splits, so that the folds had none of their own to choose."""


class FoldSums:
    """The sums of each fold's held-out rows at each node of its tree, and of the training rows.

    A few folds would give a poor standard error, so their rows are dealt into `PARTS` in all.
    """

    def __init__(self, fit: Fit, training: Tally) -> None:
        train, pieces = fit.train, math.ceil(PARTS / len(fit.folds))
        self.fit, self.training = fit, training
        self.parts: list[tuple[PruningPath, Floats]] = []
        for fold in fit.folds:
            piece = train.units[fold.held_out] % pieces
            for inside in (piece == one for one in np.unique(piece)):
                rows = fold.held_out[inside]
                weights = None if train.weights is None else train.weights[rows]
                sums = node_sums(fold.path.tree, fold.leaves[inside], train.y[rows], weights)
                self.parts.append((fold.path, sums))

    def sizes(self, objective: Objective, steps: Sequence[int]) -> Sizes:
        fit, metric, ascending = self.fit, objective.headline, np.sort(steps)
        alphas = typical_alphas(fit.path)[ascending]
        parts: list[Floats] = []
        for path, sums in self.parts:
            checkpoint(len(parts) / len(self.parts))
            parts.append(_along(objective, path, sums, alphas))
        guesses = [
            [_terms(objective, path.tree.rates[:1], sums[:1], sums[0])] for path, sums in self.parts
        ]
        own = _along(objective, fit.path, self.training.sums, fit.path.alphas[ascending])
        held_out, guessed = (_jackknifed(metric, np.array(one)) for one in (parts, guesses))
        return Sizes(
            metric=metric,
            steps=ascending,
            held_out=held_out[0],
            error=_standard_error(held_out[1:]),
            trained=_figure(metric, own),
            guess=float(guessed[0, 0]),
            lead_error=_standard_error(held_out[1:] - guessed[1:]),
            parts=len(parts),
        )


def figures_of(objective: Objective, tally: Tally) -> tuple[float, float]:
    """The headline measure of a tally's tree before any cut-off, and of guessing. May be NaN."""
    tree, leaves, root = tally.tree, tally.tree.leaves, tally.sums[0].copy()
    if objective.headline == "r2":  # As in `Scores`, against these rows' own mean.
        root[3] -= root[1] ** 2 / root[0]
    own = _terms(objective, tree.value[leaves], tally.sums[leaves], root)
    guessed = _terms(objective, tree.rates[:1], tally.sums[:1], root)
    return float(_figure(objective.headline, own)), float(_figure(objective.headline, guessed))


def judge(
    fit: Fit,
    objective: Objective,
    step: int,
    sizes: Sizes | None,
    test: Tally | None = None,
    suspects: Sequence[str] = (),
) -> Verdict:
    """`sizes` holds the step and the best. `test` is the pruned tree's, and can only warn."""
    metric, scores = objective.headline, fit.validation
    leaves, best = fit.path.leaves[[step, fit.best]].tolist()
    if sizes is None or scores is None:
        conclusion: Conclusion = "suspect" if suspects else "unchecked"
        return Verdict(conclusion, leaves, best, metric, suspects=tuple(suspects))
    at, at_best = np.searchsorted(sizes.steps, [step, fit.best])
    beats = sizes.beats_guessing & (fit.path.leaves[sizes.steps] > 1)
    tested, falls = None, False
    if test is not None:
        tested = figures_of(objective, test)
        promised = lead_over(metric, float(sizes.held_out[at]), sizes.guess)
        kept = lead_over(metric, *tested)
        chance = critical() * sizes.lead_error[at] * (1 + len(fit.train) / test.rows[0]) ** 0.5
        falls = kept <= 0 or kept < min(KEPT_ON_TEST * promised, promised - chance)
    if suspects:
        conclusion = "suspect"
    elif not beats[at] and not beats[at_best]:
        conclusion = "guessing"
    elif not beats[at] or not _is_near_best(fit, step):
        conclusion = "overfits" if step < fit.best else "underfits"
    else:
        conclusion = "falls" if falls else "good"
    root = fit.full.value[0]
    root_loss = (1 - root @ root) / 2 if fit.train.n_classes else fit.full.impurity[0]
    return Verdict(
        conclusion,
        leaves,
        best,
        metric,
        held_out=float(sizes.held_out[at]),
        trained=float(sizes.trained[at]),
        guess=sizes.guess,
        beats_guessing=bool(beats[at]),
        tested=tested,
        suspects=tuple(suspects),
        nearly_perfect=bool(scores.loss[step] < NEARLY_PERFECT * root_loss),
    )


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


def _is_near_best(fit: Fit, step: int) -> bool:
    assert fit.loss
    loss, error = fit.loss
    return bool(loss[step] <= loss[fit.best] + error[fit.best] + 1e-12 * loss.max())


def _along(objective: Objective, path: PruningPath, sums: Floats, alphas: Floats) -> Floats:
    """`_terms` at each of some ascending alphas. Nodes that are gone are not looked at again."""
    tree, alive, found = path.tree, np.arange(len(path.tree)), []
    for alpha in alphas * (1 + SAME_ALPHA):
        alive = alive[path.vanishing_alpha[alive] > alpha]
        leaves = alive[path.collapse_alpha[alive] <= alpha]
        found.append(_terms(objective, tree.value[leaves], sums[leaves], sums[0]))
    return np.array(found)


def _terms(objective: Objective, values: Floats, sums: Floats, root: Floats) -> Floats:
    """Numerators, and below them their denominators, which can be added up over folds."""
    metric = objective.headline
    if not objective.target.classes:
        loss = sums[:, 2 if metric == "mae" else 3].sum()
        # A fold's own mean would flatter guessing, so R² is against its tree's root.
        return np.array([[loss], [root[3] if metric == "r2" else root[0]]])
    if metric != "roc_auc":
        called = values.argmax(axis=1)
        return np.array([np.bincount(called, sums[np.arange(len(sums)), called], len(root)), root])
    positive, weight, pairs = objective.target.positive, sums.sum(axis=1), []
    for k in range(len(root)) if positive is None else [positive]:
        rank = np.unique(values[:, k], return_inverse=True)[1]
        members, others = np.bincount(rank, sums[:, k]), np.bincount(rank, weight - sums[:, k])
        pairs.append((members @ (others.cumsum() - others / 2), members.sum() * others.sum()))
    return np.array(pairs).T


def _figure(metric: Metric, parts: Floats) -> Floats:
    top, bottom = parts[..., 0, :], parts[..., 1, :]
    with np.errstate(invalid="ignore", divide="ignore"):
        if metric in ("balanced_accuracy", "roc_auc"):
            return np.where(bottom > 0, top / bottom, 0).sum(axis=-1) / (bottom > 0).sum(axis=-1)
        ratio = top.sum(axis=-1) / bottom.sum(axis=-1)
    return np.sqrt(ratio) if metric == "rmse" else 1 - ratio if metric == "r2" else ratio


def _jackknifed(metric: Metric, parts: Floats) -> Floats:
    """The figure over all folds, and below it the figure without each."""
    total = parts.sum(axis=0)
    return _figure(metric, np.concatenate([total[None], np.maximum(total - parts, 0)]))


def _standard_error(without_each: Floats) -> Floats:
    return np.sqrt((len(without_each) - 1) * without_each.var(axis=0))
