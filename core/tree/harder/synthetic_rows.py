"""Synthetic rows, which fill the space between the training rows."""

import numpy as np

from ...runtime.jit import in_place
from ...types import Bools, Ints
from .binned_tree import MISSING, Codes

NEIGHBOURS, MOST_CANDIDATES = 12, 400
"""A neighbour is the nearest of a random sample of rows: about a row's 12th nearest of all."""
MOST_STEP, JITTER = 0.7, 0.6
"""A synthetic row lies up to this share of the way to a neighbour, and each of its values gets
noise with this standard deviation, in the same unit."""


def synthetic_rows(
    codes: Codes, ordered: Bools, count: int, random: np.random.Generator
) -> tuple[Ints, Ints]:
    """Each synthetic row's real parent, and for each of its cells a real row that has that value.

    A row's cells move towards a neighbour together, so that columns which go together still do.
    """
    n_rows = len(codes)
    parents, order = np.resize(random.permutation(n_rows), count), random.permutation(n_rows)
    scaled = (codes * (255 / np.maximum(codes.max(axis=0), 1))).astype(np.uint8)
    n_candidates = int(np.clip(n_rows // NEIGHBOURS, 1, MOST_CANDIDATES))
    near = random.integers(n_rows - n_candidates + 1, size=count)
    _nearest(scaled[parents], scaled[order], n_candidates, near)
    own, other = codes[parents], codes[order[near]]
    step = random.uniform(0, MOST_STEP, (count, 1)) + random.normal(0, JITTER, own.shape)
    step = step.clip(-JITTER, 1 + JITTER)
    cells = np.where(random.random(own.shape) < step, order[near][:, None], parents[:, None])
    between = np.rint(own + step * (other - own.astype(np.float64))).clip(MISSING + 1)
    for column in np.flatnonzero(ordered):
        known = (own[:, column] != MISSING) & (other[:, column] != MISSING)
        bins, rows = np.unique(codes[:, column], return_index=True)
        cells[known, column] = rows.take(bins.searchsorted(between[known, column]), mode="clip")
    return parents, cells


@in_place
def _nearest(own: Codes, others: Codes, n_candidates: int, near: Ints) -> None:
    """For each of `own`, look at the `others` from `near` on, and leave the nearest in `near`."""
    for row in range(len(own)):
        least = np.int64(2**62)
        for other in range(near[row], near[row] + n_candidates):
            distance, one, two = np.int64(0), own[row], others[other]
            for column in range(len(one)):
                distance += abs(np.int64(one[column]) - np.int64(two[column]))
            if 0 < distance < least:
                least, near[row] = distance, other
