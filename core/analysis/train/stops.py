"""Which of a pruning path's steps to offer, where there are too many for a slider or a chart."""

import numpy as np

from core.analysis.fitting import Fit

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
