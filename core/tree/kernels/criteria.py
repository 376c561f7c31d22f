"""Impurity, the gain of a split, and a bound on the gains that a run of rows can hide.

Rows are summed into a tally: their count, their weight, then slots. For classes a slot is one
class's weight. For a number or a rate the two slots are the weighted sums of the positive and of
the negative residuals from the node's mean. Several targets have their slots side by side.

Gains here are multiplied by the node's weight. Each is a sum of terms, one for each class or
target, and a term is convex in the left side's (slot, weight). So over a convex region it is
largest at a corner.

A *run* is the tally of the rows in one bin, any of which a cut inside the bin may send left.
`means` is the node's mean of each target. Only the Poisson deviance depends on it.
"""

import numpy as np

from ...runtime.jit import helper, inline
from ...types import Floats

GINI, ENTROPY, SQUARED_ERROR, POISSON = range(4)
"""Those for classes come first."""
COUNT, WEIGHT, SLOTS = range(3)
BITS = 1 / np.log(2)
"""Turns natural logarithms into those of base 2."""


def class_impurity(criterion: int, weights: Floats) -> Floats:
    """Gini impurity, or entropy in bits, of class weights along the last axis."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    if criterion == GINI:
        return (shares * (1 - shares)).sum(axis=-1)
    if criterion == ENTROPY:
        return (shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=-1)
    raise ValueError("Only Gini impurity and entropy are measured on classes.")


@inline
def tallies_residuals(criterion: int) -> bool:
    return criterion >= SQUARED_ERROR


@inline
def residual_sum(tally: Floats, target: int) -> float:
    return tally[SLOTS + 2 * target] + tally[SLOTS + 2 * target + 1]


@inline
def add_row(tallies: Floats, at: int, y: float, weight: float, mean: float) -> None:
    """Add one row to a tally. `mean` is NaN for classes."""
    tallies[at, COUNT] += 1.0
    tallies[at, WEIGHT] += weight
    add_target(tallies, at, y, weight, mean, 0)


@inline
def add_target(tallies: Floats, at: int, y: float, weight: float, mean: float, target: int) -> None:
    slot, amount = slot_and_amount(y, weight, mean, target)
    tallies[at, slot] += amount


@inline
def slot_and_amount(y: float, weight: float, mean: float, target: int) -> tuple[np.uint64, float]:
    """Where in a tally one row's value of a target goes, and what it adds there."""
    if np.isnan(mean):
        return np.uint64(SLOTS + np.int64(y)), weight
    return np.uint64(SLOTS + 2 * target + (y < mean)), weight * (y - mean)


@inline
def _divergence(observed: float, expected: float) -> float:
    if observed > 0:
        return observed * np.log(observed / expected) - observed + expected
    return expected


@helper
def half_deviance(excess: float, expected: float) -> float:
    """Half the Poisson deviance of a count that is `excess` above what was expected."""
    if expected <= 0:
        return 0.0
    ratio = excess / expected
    if ratio <= -1:
        return expected
    if abs(ratio) < 1e-4:  # The formula below would lose digits, so this is its Taylor series.
        return excess * ratio * (1 / 2 - ratio * (1 / 6 - ratio / 12))
    return (expected + excess) * np.log1p(ratio) - excess


@inline
def term(criterion: int, slot: float, weight: float, all_slot: float, all_weight: float) -> float:
    """One slot's part of the gain, given the left side's and the node's slot and weight."""
    rest = all_weight - weight
    if weight <= 0 or rest <= 0:
        return 0.0
    share = all_slot / all_weight
    if criterion == ENTROPY:
        return BITS * (
            _divergence(slot, share * weight) + _divergence(all_slot - slot, share * rest)
        )
    return (slot - share * weight) ** 2 * all_weight / (weight * rest)


@helper
def _poisson_term(
    residual: float, weight: float, all_residual: float, all_weight: float, mean: float
) -> float:
    """Like `term`, for one target's rate."""
    rest = all_weight - weight
    if weight <= 0 or rest <= 0:
        return 0.0
    shift = all_residual / all_weight
    excess, rate = residual - shift * weight, mean + shift
    return half_deviance(excess, rate * weight) + half_deviance(-excess, rate * rest)


@inline
def gain(criterion: int, left: Floats, total: Floats, means: Floats) -> float:
    """The gain of parting the rows of `left` from the rest of `total`."""
    weight, all_weight = left[WEIGHT], total[WEIGHT]
    result = 0.0
    if tallies_residuals(criterion):
        for target in range(len(means)):
            residual, all_residual = residual_sum(left, target), residual_sum(total, target)
            if criterion == POISSON:
                result += _poisson_term(residual, weight, all_residual, all_weight, means[target])
            else:
                result += term(SQUARED_ERROR, residual, weight, all_residual, all_weight)
        return result
    if criterion == GINI and len(total) == SLOTS + 2:
        return 2 * term(criterion, left[SLOTS], weight, total[SLOTS], all_weight)
    for slot in range(SLOTS, len(total)):
        if total[slot] > 0:
            result += term(criterion, left[slot], weight, total[slot], all_weight)
    return result


@helper
def branch_gain(criterion: int, branch: Floats, total: Floats, means: Floats) -> float:
    """One branch's part of the gain of a split into any number of branches."""
    share, result = branch[WEIGHT] / total[WEIGHT], 0.0
    if criterion == ENTROPY:
        for slot in range(SLOTS, len(total)):
            result += BITS * _divergence(branch[slot], total[slot] * share)
    elif criterion == POISSON:
        for target in range(len(means)):
            shift = residual_sum(total, target) * share
            expected = means[target] * branch[WEIGHT] + shift
            result += half_deviance(residual_sum(branch, target) - shift, expected)
    else:
        result = gain(criterion, branch, total, means) * (1 - share)
    return result


@inline
def split_information(weight: float, all_weight: float) -> float:
    """One branch's part of the entropy of the branch sizes, by which gain ratio divides."""
    return BITS * weight / all_weight * np.log(all_weight / weight) if weight > 0 else 0.0


@inline
def gain_bound(
    criterion: int, left: Floats, run: Floats, total: Floats, means: Floats, max_residual: float
) -> float:
    """No cut that adds some of the rows of `run` to `left` gains more than this."""
    if tallies_residuals(criterion):
        return _residual_bound(criterion, left, run, total, means, max_residual)
    weight, joined, all_weight = left[WEIGHT], run[WEIGHT], total[WEIGHT]
    # With two classes, the two Gini terms are equal.
    mirrored = criterion == GINI and len(total) == SLOTS + 2
    result = 0.0
    for slot in range(SLOTS, SLOTS + 1 if mirrored else len(total)):
        if total[slot] > 0:
            # The corners: none of the run joins, all of it, only this class, or only the others.
            own, added, whole = left[slot], run[slot], total[slot]
            result += max(
                term(criterion, own, weight, whole, all_weight),
                term(criterion, own + added, weight + joined, whole, all_weight),
                term(criterion, own + added, weight + added, whole, all_weight),
                term(criterion, own, weight + (joined - added), whole, all_weight),
            )
    return 2 * result if mirrored else result


@inline
def _residual_bound(
    criterion: int, left: Floats, run: Floats, total: Floats, means: Floats, max_residual: float
) -> float:
    """`gain_bound` for numbers and rates.

    Each row is a mixture of three kinds: the largest residual, the most negative, and none. So what
    joins lies in a hexagon, whose corners take all or none of each kind. A rate is never below 0,
    which also keeps every corner at a count of events that is possible.
    """
    weight, joined, all_weight = left[WEIGHT], run[WEIGHT], total[WEIGHT]
    result = 0.0
    for target in range(len(means)):
        mean = means[target]
        if criterion == POISSON and mean <= 0:
            continue
        own, whole = residual_sum(left, target), residual_sum(total, target)
        up, down = run[SLOTS + 2 * target], run[SLOTS + 2 * target + 1]
        up_weight = up / max_residual
        down_weight = -down / (min(max_residual, mean) if criterion == POISSON else max_residual)
        corners = (
            (own, weight),
            (own + up + down, weight + joined),
            (own + up, weight + up_weight),
            (own + down, weight + down_weight),
            (own + up, weight + joined - down_weight),
            (own + down, weight + joined - up_weight),
        )
        most = 0.0
        for residual, left_weight in corners:
            if criterion == POISSON:
                most = max(most, _poisson_term(residual, left_weight, whole, all_weight, mean))
            else:
                most = max(most, term(SQUARED_ERROR, residual, left_weight, whole, all_weight))
        result += most
    return result


@inline
def _most_excess(left: Floats, run: Floats, shares: Floats, target: int) -> float:
    """The largest size that the left side's sum of residuals can have as a run joins it."""
    excess = residual_sum(left, target) - residual_sum(shares, target) * left[WEIGHT]
    return max(excess + run[SLOTS + 2 * target], -excess - run[SLOTS + 2 * target + 1])


@inline
def cannot_beat_best(
    criterion: int, left: Floats, run: Floats, shares: Floats, means: Floats, needed: float
) -> bool:
    """Whether a looser `gain_bound` is below `needed`. With no logarithm, it rules out most runs.

    `shares` is `Parent.shares`. A term is at most its slot's greatest excess, squared, over the
    least product of the two sides' weights. For entropy and the Poisson deviance this uses
    Pearson's (observed - expected)² / expected, which is never less than the divergence.
    """
    weight, joined, all_weight = left[WEIGHT], run[WEIGHT], shares[WEIGHT]
    squares = 0.0
    if criterion == SQUARED_ERROR:
        squares = _most_excess(left, run, shares, 0) ** 2
        for target in range(1, len(means)):
            squares += _most_excess(left, run, shares, target) ** 2
    elif criterion == POISSON:
        for target in range(len(means)):
            squares += _most_excess(left, run, shares, target) ** 2 / max(means[target], 1e-300)
    else:
        for slot in range(SLOTS, len(shares)):
            share = shares[slot]
            excess = left[slot] - share * weight
            most = max(excess + run[slot] * (1 - share), share * (joined - run[slot]) - excess)
            squares += most**2 * (BITS / max(share, 1e-300) if criterion == ENTROPY else 1.0)
    after = weight + joined
    least = min(weight * (all_weight - weight), after * (all_weight - after))
    return squares * all_weight < needed * least
