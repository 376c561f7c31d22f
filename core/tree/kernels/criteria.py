"""Impurity, the gain of a split, and a bound on the gains that a run of rows can hide.

Rows are summed into a tally: their count, their weight, then slots. For classes a slot is one
class's weight. For regression the two slots are the weighted sums of the positive and of the
negative residuals from the node's mean. Several targets have their slots side by side.

Gains here are multiplied by the node's weight. Each is a sum of terms, one a class, and a term
is convex in the left side's (slot, weight). So over a region it is largest at a corner.
"""

import numpy as np

from ...types import Floats
from .jit import inline

GINI, ENTROPY, SQUARED_ERROR = range(3)
CODES = {"gini": GINI, "entropy": ENTROPY, "squared_error": SQUARED_ERROR}
COUNT, WEIGHT, SLOTS = range(3)
BITS = 1 / np.log(2)


def class_impurity(criterion: str, weights: Floats) -> Floats:
    """Gini impurity, or entropy in bits, of class weights along the last axis."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    if criterion == "gini":
        return (shares * (1 - shares)).sum(axis=-1)
    return (shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=-1)


@inline
def add_row(tallies: Floats, at: int, y: float, weight: float, mean: float) -> None:
    """Add one row to a tally. `mean` is NaN for classes."""
    tallies[at, COUNT] += 1.0
    tallies[at, WEIGHT] += weight
    add_target(tallies, at, y, weight, mean, 0)


@inline
def add_target(tallies: Floats, at: int, y: float, weight: float, mean: float, target: int) -> None:
    if np.isnan(mean):
        tallies[at, np.uint64(SLOTS + np.int64(y))] += weight
    else:
        tallies[at, np.uint64(SLOTS + 2 * target + (y < mean))] += weight * (y - mean)


@inline
def _divergence(found: float, expected: float) -> float:
    return found * np.log(found / expected) - found + expected if found > 0 else expected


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


@inline
def gain(criterion: int, left: Floats, total: Floats) -> float:
    """The gain of parting the rows of `left` from the rest of `total`."""
    weight, all_weight = left[WEIGHT], total[WEIGHT]
    result = 0.0
    if criterion == SQUARED_ERROR:
        for slot in range(SLOTS, len(total), 2):
            residual, all_residual = left[slot] + left[slot + 1], total[slot] + total[slot + 1]
            result += term(criterion, residual, weight, all_residual, all_weight)
        return result
    if criterion == GINI and len(total) == SLOTS + 2:
        return 2 * term(criterion, left[SLOTS], weight, total[SLOTS], all_weight)
    for slot in range(SLOTS, len(total)):
        if total[slot] > 0:
            result += term(criterion, left[slot], weight, total[slot], all_weight)
    return result


@inline
def branch_gain(criterion: int, branch: Floats, total: Floats) -> float:
    """One branch's part of the gain of a split into any number of branches."""
    share = branch[WEIGHT] / total[WEIGHT]
    if criterion != ENTROPY:
        return gain(criterion, branch, total) * (1 - share)
    result = 0.0
    for slot in range(SLOTS, len(total)):
        result += BITS * _divergence(branch[slot], total[slot] * share)
    return result


@inline
def split_information(weight: float, all_weight: float) -> float:
    """One branch's part of the entropy of the branch sizes, by which gain ratio divides."""
    return BITS * weight / all_weight * np.log(all_weight / weight) if weight > 0 else 0.0


@inline
def _corners(
    criterion: int,
    start: tuple[float, float],
    steps: tuple[float, float, float, float, float],
    end: tuple[float, float],
) -> float:
    """The largest term on the way from `start`, as rows of two extreme kinds join in any order.

    `steps` is the slot and weight of each kind, and the weight of all the rows.
    """
    slot, weight = start
    up, up_weight, down, down_weight, joined = steps
    most = max(
        term(criterion, slot, weight, *end),
        term(criterion, slot + up + down, weight + joined, *end),
        term(criterion, slot + up, weight + up_weight, *end),
        term(criterion, slot + down, weight + down_weight, *end),
    )
    if criterion != SQUARED_ERROR:
        return most
    return max(
        most,
        term(criterion, slot + up, weight + joined - down_weight, *end),
        term(criterion, slot + down, weight + joined - up_weight, *end),
    )


@inline
def gain_bound(criterion: int, left: Floats, run: Floats, total: Floats, reach: float) -> float:
    """No cut that adds some of the rows of `run` to `left` gains more than this.

    `reach` is the size of the node's largest residual, in regression.
    """
    weight, joined = left[WEIGHT], run[WEIGHT]
    result = 0.0
    if criterion == SQUARED_ERROR:
        for slot in range(SLOTS, len(total), 2):
            up, down = run[slot], run[slot + 1]
            result += _corners(
                criterion,
                (left[slot] + left[slot + 1], weight),
                (up, up / reach, down, -down / reach, joined),
                (total[slot] + total[slot + 1], total[WEIGHT]),
            )
        return result
    mirrored = criterion == GINI and len(total) == SLOTS + 2
    for slot in range(SLOTS, len(total) - mirrored):
        if total[slot] > 0:
            steps = (run[slot], run[slot], 0.0, joined - run[slot], joined)
            result += _corners(criterion, (left[slot], weight), steps, (total[slot], total[WEIGHT]))
    return 2 * result if mirrored else result


@inline
def _most_residual(left: Floats, run: Floats, shares: Floats, slot: int) -> float:
    surplus = left[slot] + left[slot + 1] - (shares[slot] + shares[slot + 1]) * left[WEIGHT]
    return max(surplus + run[slot], -surplus - run[slot + 1])


@inline
def is_hopeless(criterion: int, left: Floats, run: Floats, shares: Floats, needed: float) -> bool:
    """A looser `gain_bound` with no logarithm and hardly a division, which dismisses most runs.

    `shares` is the node's tally over its weight, but for the weight itself. A term is at most its
    slot's greatest surplus, squared, over the least product of the two sides' weights. For
    entropy that is the chi-squared distance, which is never less than the divergence.
    """
    weight, joined, all_weight = left[WEIGHT], run[WEIGHT], shares[WEIGHT]
    squares = 0.0
    if criterion == SQUARED_ERROR:
        squares = _most_residual(left, run, shares, SLOTS) ** 2
        for slot in range(SLOTS + 2, len(shares), 2):
            squares += _most_residual(left, run, shares, slot) ** 2
    else:
        for slot in range(SLOTS, len(shares)):
            share = shares[slot]
            surplus = left[slot] - share * weight
            most = max(surplus + run[slot] * (1 - share), share * (joined - run[slot]) - surplus)
            squares += most**2 * (BITS / max(share, 1e-300) if criterion == ENTROPY else 1.0)
    after = weight + joined
    least = min(weight * (all_weight - weight), after * (all_weight - after))
    return squares * all_weight < needed * least
