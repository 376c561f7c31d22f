"""A boosted model that answers for real and made-up rows, so that a small tree has more to go on.

Its answers are far less noisy than the rows' own, and made-up rows fill the gaps between real ones.
It starts from a straight line, and boosts sketches with random cuts: they give smooth answers, and
any number of them in one tree.
"""

from typing import Any

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Bools, Floats, Ints
from ..kernels.jit import in_place
from .binned_tree import COUNT, MISSING, RANDOM, SUMS, WEIGHT, Codes, Limits, Pool, Sketcher

NEIGHBOURS, MOST_RIVALS = 12, 400
"""A neighbour is the nearest of some rows drawn by lot: about a row's 12th nearest of all."""
WAY, BLUR = 0.7, 0.6
"""A made-up row lies up to so much of the way to a neighbour, and each cell strays by so much."""
MEMBERS = 6
"""Each leaves out its own part of the rows, which tells it when to stop."""
ROUNDS, PATIENCE, PROGRESS = 150, 6, 0.9995
RATE, RIDGE = 0.25, 2.0
LINE_RATE, LINE_RIDGES = 0.6, (1, 10, 100)
SHARE_OF_COLUMNS = 0.6
LIMITS = Limits(depth=6, min_leaf=4.0, min_split=8.0, one_hot=False, mode=RANDOM)


def made_up(
    codes: Codes, ordered: Bools, count: int, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each made-up row's real parent, and for each of its cells a real row that has that value.

    A row's cells move towards a neighbour together, so that columns which go together still do.
    """
    n_rows = len(codes)
    parents, order = np.resize(random.permutation(n_rows), count), random.permutation(n_rows)
    scaled = (codes * (255 / np.maximum(codes.max(axis=0), 1))).astype(np.uint8)
    rivals = int(np.clip(n_rows // NEIGHBOURS, 1, MOST_RIVALS))
    near = random.integers(n_rows - rivals + 1, size=count)
    _nearest(scaled[parents], scaled[order], rivals, near)
    own, other = codes[parents], codes[order[near]]
    way = random.uniform(0, WAY, (count, 1)) + random.normal(0, BLUR, own.shape)
    way = way.clip(-BLUR, 1 + BLUR)
    cells = np.where(random.random(own.shape) < way, order[near][:, None], parents[:, None])
    between = np.rint(own + way * (other - own.astype(np.float64))).clip(MISSING + 1)
    for column in np.flatnonzero(ordered):
        known = (own[:, column] != MISSING) & (other[:, column] != MISSING)
        bins, rows = np.unique(codes[:, column], return_index=True)
        cells[known, column] = rows.take(bins.searchsorted(between[known, column]), mode="clip")
    return parents, cells


@in_place
def _nearest(own: Codes, others: Codes, rivals: int, near: Ints) -> None:
    """Of so many of the `others` from `near` on, put the nearest to each of `own` in `near`."""
    for row in range(len(own)):
        least = np.int64(2**62)
        for other in range(near[row], near[row] + rivals):
            distance, one, two = np.int64(0), own[row], others[other]
            for column in range(len(one)):
                distance += abs(np.int64(one[column]) - np.int64(two[column]))
            if 0 < distance < least:
                least, near[row] = distance, other


def taught(
    pool: Pool, numbers: Floats, answers: Floats, units: Ints, random: np.random.Generator
) -> Floats:
    """The teacher's answers for a whole pool. Its first rows are real, and have these `answers`.

    `numbers` are the pool's cells on a common scale. `units` numbers the real rows' groups from 0,
    and there are at least as many as `MEMBERS`.
    """
    part = random.permutation(units.max() + 1)[units] % MEMBERS
    weights = pool.tally[: len(answers), WEIGHT]
    said = sum(
        _boosted(pool, _line(numbers, answers, weights, is_held), answers, is_held, random)
        for is_held in part == np.arange(MEMBERS)[:, None]
    )
    return np.clip(said / MEMBERS, answers.min(axis=0), answers.max(axis=0))


def _line(numbers: Floats, answers: Floats, weights: Floats, is_held: Bools) -> Floats:
    """Part of the way from the mean to the ridge regression that best fits the held rows."""
    own, real = weights * ~is_held, slice(len(answers))
    mean = np.average(answers, axis=0, weights=own)
    numbers = numbers - np.average(numbers[real], axis=0, weights=own)
    weighted = numbers[real].T * own
    gram, pull = weighted @ numbers[real], weighted @ (answers - mean)
    tried: list[Any] = [
        np.linalg.solve(gram + ridge * np.eye(len(gram)), pull) for ridge in LINE_RIDGES
    ]

    def loss(slopes: Floats) -> float:
        errors = (mean + numbers[real] @ slopes - answers)[is_held]
        return float(weights[is_held] @ (errors**2).sum(axis=1))

    return mean + LINE_RATE * numbers @ min([0 * pull, *tried], key=loss)


def _boosted(
    pool: Pool, said: Floats, answers: Floats, is_held: Bools, random: np.random.Generator
) -> Floats:
    (n_rows, n_columns), n_real = pool.codes.shape, len(answers)
    every, learned = np.arange(n_rows), np.flatnonzero(~is_held)
    tally = np.column_stack([pool.tally[:n_real, :SUMS], answers])
    weights = tally[:, WEIGHT].copy()
    sketcher = Sketcher(pool._replace(tally=tally), 2**LIMITS.depth, int(random.integers(2**31)))
    drawn = max(3, round(SHARE_OF_COLUMNS * n_columns))
    best, least, idle = said, np.inf, 0
    for _ in range(ROUNDS):
        checkpoint()
        errors = answers - said[:n_real]
        tally[:, SUMS:] = errors * weights[:, None]
        if (loss := (tally[:, SUMS:] * errors * is_held[:, None]).sum()) < PROGRESS * least:
            best, least, idle = said, loss, 0
        elif (idle := idle + 1) > PATIENCE:
            break
        columns = random.permutation(n_columns)[:drawn]
        sketch = sketcher.complete(sketcher.leaf, learned, LIMITS, columns)
        rows = sketch.total[:, [COUNT]]
        steps = RATE * sketch.means * rows / (rows + RIDGE)
        said = said + steps.take(sketch.reached(pool.codes, every), axis=0)
    return best
