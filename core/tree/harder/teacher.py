"""A boosted model that answers for real and made-up rows, so that a small tree has more to go on.

Its answers are far less noisy than the rows' own, and made-up rows fill the gaps between real ones.
It boosts sketches with random cuts: they give smooth answers, and any number of them in one tree.
"""

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Bools, Floats, Ints
from ..kernels.jit import in_place
from .sketch import COUNT, RANDOM, SUMS, WEIGHT, Codes, Limits, Pool, Sketcher

NEIGHBOURS, MOST_RIVALS = 20, 150
"""A neighbour is the nearest of some rows drawn by lot: about a row's 20th nearest of all."""
MEMBERS = 3
"""Each leaves out its own part of the rows, which tells it when to stop."""
ROUNDS, PATIENCE, PROGRESS = 150, 10, 0.9995
RATE, RIDGE = 0.15, 2.0
SHARE_OF_COLUMNS = 0.6
LIMITS = Limits(depth=6, min_leaf=4.0, min_split=8.0, one_hot=False, mode=RANDOM)


def made_up(codes: Codes, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Each made-up row's real parent, and for each cell that parent or one neighbour of it."""
    n_rows, n_columns = codes.shape
    parents, order = np.resize(random.permutation(n_rows), count), random.permutation(n_rows)
    scaled = (codes * (255 / np.maximum(codes.max(axis=0), 1))).astype(np.uint8)
    rivals = int(np.clip(n_rows // NEIGHBOURS, 1, MOST_RIVALS))
    near = random.integers(n_rows - rivals + 1, size=count)
    _nearest(scaled[parents], scaled[order], rivals, near)
    mixed = random.random((count, n_columns), np.float32) < 0.5
    return parents, np.where(mixed, order[near][:, None], parents[:, None])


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


def taught(pool: Pool, answers: Floats, units: Ints, random: np.random.Generator) -> Floats:
    """The teacher's answers for a whole pool. Its first rows are real, and have these `answers`.

    `units` numbers their groups from 0, and there are at least as many as `MEMBERS`.
    """
    part = random.permutation(units.max() + 1)[units] % MEMBERS
    said = sum(_boosted(pool, answers, part == member, random) for member in range(MEMBERS))
    return np.clip(said / MEMBERS, answers.min(axis=0), answers.max(axis=0))


def _boosted(pool: Pool, answers: Floats, is_held: Bools, random: np.random.Generator) -> Floats:
    (n_rows, n_columns), n_real = pool.codes.shape, len(answers)
    every, learned = np.arange(n_rows), np.flatnonzero(~is_held)
    tally = np.column_stack([pool.tally[:n_real, :SUMS], answers])
    weights = tally[:, WEIGHT].copy()
    sketcher = Sketcher(pool._replace(tally=tally), 2**LIMITS.depth, int(random.integers(2**31)))
    drawn = max(3, round(SHARE_OF_COLUMNS * n_columns))
    said = np.tile(np.average(answers[learned], axis=0, weights=weights[learned]), (n_rows, 1))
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
