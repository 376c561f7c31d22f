"""Whether a subtree is the right size, in words. Only cross-validation speaks: no test rows."""

from typing import Literal

import numpy as np

from ..present.scores import spell
from ..tree.objective import is_imbalanced
from ..types import Bools, Frozen
from ..wording import count
from .fitting import Fit
from .validation import Validation

Finding = Literal["good", "overfits", "underfits", "guessing", "unchecked"]

NEARLY_PERFECT = 0.01
"""As a share of the error of guessing."""


class Verdict(Frozen):
    finding: Finding
    headline: str
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.headline} {self.evidence}"


def accuracy_name(fit: Fit) -> str:
    """The figure that `Validation.accuracy` holds, by its name in `Scores`."""
    if not fit.train.n_classes:
        return "r2"
    return "balanced_accuracy" if fit.search.growth.class_weight else "accuracy"


def verdict(fit: Fit, step: int, cutoff: float | None = None) -> Verdict:
    """`cutoff` changes no finding, but the words say that the figures come before it."""
    size, best, simplest = (
        count(fit.path.leaves[one], "leaf") for one in (step, fit.best, fit.one_se)
    )
    if (scores := fit.validation) is None:
        return Verdict(
            finding="unchecked",
            headline=f"This tree has {size}, and there are too few rows to check it.",
            evidence="Read it as a description of these rows, not as a prediction for others.",
        )

    def conclude(finding: Finding, headline: str) -> Verdict:
        evidence = _evidence(fit, scores, step, cutoff is not None and fit.train.n_classes == 2)
        if scores.loss[step] < NEARLY_PERFECT * _guessing(fit)[0]:
            evidence += " That is nearly perfect, so check that no column gives the answer away."
        return Verdict(finding=finding, headline=headline, evidence=evidence)

    worse = scores.loss[step] > scores.loss[fit.best] + scores.loss_se[fit.best] + _noise(scores)
    beats = _beats_guessing(fit, scores)
    useful = beats[step]
    if not useful and not beats[fit.best]:
        others = "" if beats.any() else " No other size clearly beats a guess either."
        overfits = " overfits and" if worse and step < fit.best else ""
        return conclude(
            "guessing",
            f"With {size}, this tree{overfits} is no better than guessing, as far as "
            f"cross-validation can tell.{others}",
        )
    if worse or not useful:
        guessing = "" if useful else " and is no better than guessing"
        if step < fit.best:
            return conclude(
                "overfits", f"With {size}, this tree overfits{guessing}: cut to {best}."
            )
        return conclude("underfits", f"With {size}, this tree is too simple{guessing}: try {best}.")
    if step != fit.best:
        close = (
            f"With {size}, this tree is within one standard error of the best, which has {best}."
        )
        return conclude("good", close)
    also = "" if fit.one_se == step else f" One with {simplest} is simpler and nearly as good."
    return conclude("good", f"Keep this tree: {size} is the size that does best.{also}")


def _noise(scores: Validation) -> float:
    return 1e-12 * float(scores.loss.max())


def _guessing(fit: Fit) -> tuple[float, float]:
    """The loss and the accuracy of the root alone, in the terms of `Validation`."""
    if not fit.train.n_classes:
        return float(fit.full.impurity[0]), 0.0
    shares = fit.full.value[0]
    return float(1 - shares @ shares) / 2, float(shares.max())


def _beats_guessing(fit: Fit, scores: Validation) -> Bools:
    """By over one standard error, in either score: overconfident shares may still be right."""
    loss, accuracy = _guessing(fit)
    by_loss = scores.loss + scores.loss_se < loss - _noise(scores)
    by_accuracy = scores.accuracy - scores.accuracy_se > accuracy + 1e-12
    return (fit.path.leaves > 1) & (by_loss | by_accuracy)


def _evidence(fit: Fit, scores: Validation, step: int, has_cutoff: bool) -> str:
    name, (loss, accuracy) = accuracy_name(fit), _guessing(fit)
    if name == "accuracy" and is_imbalanced(fit.full.counts[0]):
        return (
            "Accuracy flatters a tree where a class is rare, so see the error (Brier score): "
            f"{scores.loss[step]:.3g} in cross-validation and {scores.train_loss[step]:.3g} on "
            f"its training rows, against {loss:.3g} for guessing."
        )
    label = {"r2": "R²", "accuracy": "Accuracy"}.get(name, "Accuracy with classes weighted equally")
    held_out, trained, guessed = (
        spell(name, value)
        for value in (scores.accuracy[step], scores.train_accuracy[step], accuracy)
    )
    return (
        f"{label}{', before your cut-off,' * has_cutoff} is {held_out} in cross-validation and "
        f"{trained} on its training rows, against {guessed} for guessing."
    )


SMALLEST = 40
SPREAD = 60


def stops(fit: Fit, current: int) -> list[int]:
    """Steps from the smallest tree up: all the small ones, then ever wider apart.

    The best, the simplest within one standard error and the current step are always there.
    """
    count = len(fit.path.alphas)
    ranks = np.arange(1, count + 1)
    if count > SMALLEST + SPREAD:
        ranks = np.append(ranks[:SMALLEST], np.geomspace(SMALLEST, count, SPREAD).round())
    steps = {count - int(rank) for rank in ranks} | {fit.best, fit.one_se, current}
    return sorted(steps, reverse=True)


def short_alpha(fit: Fit, step: int) -> float:
    """The shortest decimal, of three digits or more, that is at or just above a step's alpha.

    Rounding to the nearest could fall below it, and typing that would give the previous tree.
    """
    alpha = float(fit.path.alphas[step])
    for digits in range(2, 16):
        near = float(f"{alpha:.{digits}e}")
        unit = 10.0 ** (np.floor(np.log10(alpha or 1)) - digits)
        for short in (near, float(f"{near + unit:.{digits}e}")):
            if fit.path.step(short) == step:
                return short
    return alpha
