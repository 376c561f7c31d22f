"""The verdict on one size of a tree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..objective.base import Objective
from ..objective.intervals import critical
from ..tree.model import TreeModel
from .fitting import Fit
from .inspection.suspects import Suspicion
from .scores import headline_and_baseline
from .size_curves import ScoreCurve
from .tally import Tally

Conclusion = Literal[
    "unsound", "suspect", "guessing", "falls", "overfits", "underfits", "unchecked", "bounded",
    "good",
]  # fmt: skip

NEARLY_PERFECT = 0.01
"""As a share of the loss of guessing."""
KEPT_ON_TEST = 0.5
"""How much of its lead over guessing a good tree keeps on the test rows, chance aside."""


class Flip(NamedTuple):
    """A segment whose decision a monotone bound reverses."""

    segment: int
    rows: int
    observed: float
    bounded: float
    """Its rate as the training rows show it, and as it is predicted."""


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    leaves: int
    best: int
    """The leaves of this tree, and of the best."""
    objective: Objective
    held_out: float | None = None
    trained: float | None = None
    guess: float | None = None
    beats_guessing: bool = False
    tested: tuple[float, float] | None = None
    """What the tree and guessing score on the test rows."""
    suspects: Mapping[str, Suspicion] = field(default_factory=dict)
    """The columns that the user has yet to answer for, and what each looks like."""
    guessed_target: str | None = None
    """The target's name, if the user has not chosen it."""
    flips: tuple[Flip, ...] = ()
    """The largest first."""
    nearly_perfect: bool = False
    ranks: bool = False
    """Whether a tree that only equals guessing on this measure beats it on ROC-AUC."""
    is_fixed: bool = False
    """Whether edits hold all of its splits, so that the folds had none of their own to choose."""


def judge(
    fit: Fit,
    model: TreeModel,
    step: int,
    sizes: ScoreCurve | None,
    test: Tally | None = None,
    suspects: Mapping[str, Suspicion] | None = None,
) -> Verdict:
    """`sizes` holds the step and the best. `test` is the pruned tree's, and can only warn."""
    objective, metric = model.objective, model.objective.headline_metric
    leaves, best = fit.path.leaves[[step, fit.best]].tolist()
    flips = _flips(model)
    if objective.target.objection:
        return Verdict("unsound", leaves, best, objective, suspects=suspects or {})
    if sizes is None or fit.loss is None:
        conclusion: Conclusion = "suspect" if suspects else "unchecked"
        return Verdict(conclusion, leaves, best, objective, suspects=suspects or {}, flips=flips)
    at, at_best = np.searchsorted(sizes.steps, [step, fit.best])
    beats = sizes.beats_guessing & (fit.path.leaves[sizes.steps] > 1)
    tested, falls = None, False
    if test is not None:
        tested = headline_and_baseline(model, test)
        promised = metric.lead(float(sizes.held_out[at]), sizes.guess)
        kept = metric.lead(*tested)
        chance = critical() * sizes.lead_error[at] * (1 + len(fit.train) / test.rows[0]) ** 0.5
        falls = kept <= 0 or kept < min(KEPT_ON_TEST * promised, promised - chance)
    if suspects:
        conclusion = "suspect"
    elif not beats[at] and not beats[at_best]:
        conclusion = "guessing"
    elif not beats[at] or not _is_near_best(fit, step):
        conclusion = "overfits" if step < fit.best else "underfits"
    elif falls:
        conclusion = "falls"
    else:
        conclusion = "bounded" if flips else "good"
    return Verdict(
        conclusion,
        leaves,
        best,
        objective,
        held_out=float(sizes.held_out[at]),
        trained=float(sizes.trained[at]),
        guess=sizes.guess,
        beats_guessing=bool(beats[at]),
        tested=tested,
        suspects=suspects or {},
        flips=flips,
        nearly_perfect=_is_nearly_perfect(fit, step),
    )


def _flips(model: TreeModel) -> tuple[Flip, ...]:
    tree, flipped = model.tree, model.flipped_by_bounds
    return tuple(
        Flip(
            int(model.numbers[leaf]),
            int(tree.rows[leaf]),
            model.objective.node_summary(tree, leaf).rate,
            float(model.expected_rates[leaf]),
        )
        for leaf in flipped[np.argsort(-tree.rows[flipped], kind="stable")].tolist()
    )


def _is_nearly_perfect(fit: Fit, step: int) -> bool:
    """Whether the held-out rows' loss is a tiny share of what the folds' roots have on them."""
    assert fit.target_loss
    return bool(fit.target_loss.mean[step] < NEARLY_PERFECT * fit.target_loss.root)


def _is_near_best(fit: Fit, step: int) -> bool:
    assert fit.loss
    loss, error = fit.loss.mean, fit.loss.error
    return bool(loss[step] <= loss[fit.best] + error[fit.best] + 1e-12 * loss.max())
