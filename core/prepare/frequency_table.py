"""Writing out a table of counts, so that its cases are split and not its rows.

Each row of such a table stands for many independent cases. Holding out whole rows would test on a
few cells that the tree has never seen, where new cases will fall in the same cells.
"""

import math
from dataclasses import replace

import numpy as np

from ..types import Floats, Ints
from .response import Response

MAX_CASES = 200_000
"""Beyond about this many, each written row stands for several cases."""


def write_out(response: Response, counts: Floats, rows: Ints) -> tuple[Response, Ints]:
    """Return the response with the weight of one written row, and `rows` with their repeats.

    `counts` has the number of cases in each of the table's rows.
    """
    assert response.weights is not None
    cases_per_row = math.ceil(counts[rows].sum() / MAX_CASES)
    repeats = np.ones(len(counts), np.int64)
    repeats[rows] = np.ceil(counts[rows] / cases_per_row)
    return replace(response, weights=response.weights / repeats), np.repeat(rows, repeats[rows])
