"""The boosted ensemble that the harder search distils into one tree.

Its predictions are far less noisy than the rows' own responses. Each member starts from a ridge
regression, and boosts trees with random cuts, which together give a smooth surface.
"""

from typing import Any

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Bools, Floats, Ints
from .binned_tree import COUNT, RANDOM, SUMS, WEIGHT, BinnedGrower, Limits, RowPool

MEMBERS = 6
"""Each holds out its own part of the rows, for early stopping."""
ROUNDS, PATIENCE, PROGRESS = 150, 6, 0.9995
"""Boosting stops after `PATIENCE` rounds that fail to cut the held-out loss to `PROGRESS` of it."""
LEARNING_RATE, LEAF_PENALTY = 0.25, 2.0
LINEAR_SHRINKAGE, RIDGE_PENALTIES = 0.6, (1, 10, 100)
SHARE_OF_COLUMNS = 0.6
LIMITS = Limits(depth=6, min_leaf=4.0, min_split=8.0, one_hot=False, mode=RANDOM)


def ensemble_predictions(
    pool: RowPool, numbers: Floats, responses: Floats, units: Ints, random: np.random.Generator
) -> Floats:
    """The ensemble's predictions for all of `pool`, whose first rows are real and have `responses`.

    `numbers` are the pool's values on a common scale. `units` numbers the real rows' groups from 0,
    and there are at least as many as `MEMBERS`.
    """
    part = random.permutation(units.max() + 1)[units] % MEMBERS
    weights = pool.tally[: len(responses), WEIGHT]
    predicted = sum(
        _boosted(
            pool,
            _ridge_start(numbers, responses, weights, is_held_out),
            responses,
            is_held_out,
            random,
        )
        for is_held_out in part == np.arange(MEMBERS)[:, None]
    )
    return np.clip(predicted / MEMBERS, responses.min(axis=0), responses.max(axis=0))


def _ridge_start(numbers: Floats, responses: Floats, weights: Floats, is_held_out: Bools) -> Floats:
    """Part of the way from the mean to the ridge regression that best fits the held-out rows."""
    own, real = np.where(is_held_out, 0.0, weights), slice(len(responses))
    mean = np.average(responses, axis=0, weights=own)
    numbers = numbers - np.average(numbers[real], axis=0, weights=own)
    weighted = numbers[real].T * own
    gram, moments = weighted @ numbers[real], weighted @ (responses - mean)
    tried: list[Any] = [
        np.linalg.solve(gram + ridge * np.eye(len(gram)), moments) for ridge in RIDGE_PENALTIES
    ]

    def loss(slopes: Floats) -> float:
        errors = (mean + numbers[real] @ slopes - responses)[is_held_out]
        return float(weights[is_held_out] @ (errors**2).sum(axis=1))

    return mean + LINEAR_SHRINKAGE * numbers @ min([np.zeros_like(moments), *tried], key=loss)


def _boosted(
    pool: RowPool,
    predicted: Floats,
    responses: Floats,
    is_held_out: Bools,
    random: np.random.Generator,
) -> Floats:
    (n_rows, n_columns), n_real = pool.codes.shape, len(responses)
    every, learned = np.arange(n_rows), np.flatnonzero(~is_held_out)
    tally = np.column_stack([pool.tally[:n_real, :SUMS], responses])
    weights = tally[:, WEIGHT].copy()
    grower = BinnedGrower(pool._replace(tally=tally), 2**LIMITS.depth, int(random.integers(2**31)))
    drawn = max(3, round(SHARE_OF_COLUMNS * n_columns))
    best, least, idle = predicted, np.inf, 0
    for _ in range(ROUNDS):
        checkpoint()
        errors = responses - predicted[:n_real]
        tally[:, SUMS:] = errors * weights[:, None]
        if (loss := (tally[:, SUMS:] * errors)[is_held_out].sum()) < PROGRESS * least:
            best, least, idle = predicted, loss, 0
        elif (idle := idle + 1) > PATIENCE:
            break
        columns = random.permutation(n_columns)[:drawn]
        tree = grower.regrow(grower.leaf, learned, LIMITS, columns)
        rows = tree.total[:, [COUNT]]
        steps = LEARNING_RATE * tree.means * rows / (rows + LEAF_PENALTY)
        predicted = predicted + steps.take(tree.apply(pool.codes, every), axis=0)
    return best
