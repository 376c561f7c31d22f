"""CHAID's merging of a column's levels, as a kernel that is compiled when it is first used."""

import numpy as np

from ...objective.significance import COUNT, WEIGHT, log_p_value, statistic
from ...runtime.jit import helper, kernel
from ...types import Floats, Ints

MOST_PAIRED = 100
"""While more groups than this remain, only neighbours are compared, in any column."""
TIE = 1e-9
"""Logarithms of p-values that are closer than this differ only by rounding."""


@kernel
def merge(
    kind: int,
    table: Floats,
    is_ordered: bool,
    first_floats: bool,
    log_level: float,
    least_rows: float,
    least_weight: float,
) -> tuple[Ints, float, bool]:
    """Each step's pair of parts, the logarithm of the last p-value, and whether leaves can result.

    The pair with the largest p-value goes first, while that is above the level. Then the smallest
    group, if it is too small for a leaf, joins the one most like it. Two groups always remain.
    With `first_floats`, the first part may join any other, whatever the order.
    """
    n_parts, table = len(table), table.copy()
    steps, pair = np.empty((max(n_parts - 2, 0), 2), np.int64), np.empty((2, table.shape[1]))
    following, first = np.arange(1, n_parts + 1), 0
    # For each group: the most similar later one, and their p-value, which is NaN until it is known.
    partner, log_p = np.zeros(n_parts, np.int64), np.full(n_parts, np.nan)
    for step in range(len(steps)):
        any_pair = not is_ordered and n_parts - step <= MOST_PAIRED
        if any_pair and n_parts - step == MOST_PAIRED:
            log_p[:] = np.nan
        a, small, group = first, -1, first
        while group < n_parts:
            if np.isnan(log_p[group]):
                log_p[group], other = -np.inf, following[group]
                while other < n_parts:
                    found = _log_p(kind, table, group, other, pair)
                    if found > log_p[group] + TIE:
                        log_p[group], partner[group] = found, other
                    is_free = any_pair or (first_floats and group == 0)
                    other = following[other] if is_free else n_parts
            if log_p[group] > log_p[a] + TIE:
                a = group
            is_small = table[group, COUNT] < least_rows or table[group, WEIGHT] < least_weight
            if is_small and (small < 0 or table[group, COUNT] < table[small, COUNT]):
                small = group
            group = following[group]
        b = partner[a]
        if log_p[a] <= log_level:
            if small < 0:
                steps = steps[:step]
                break
            a, b, best, group = small, partner[small], log_p[small], first
            while group < small:
                if any_pair or following[group] == small or (first_floats and group == 0):
                    found = _log_p(kind, table, group, small, pair)
                    if found >= best - TIE:
                        a, b, best = group, small, found
                group = following[group]

        steps[step, 0], steps[step, 1], log_p[b] = a, b, np.nan
        for column in range(table.shape[1]):
            table[b, column] += table[a, column]
        first = following[a] if a == first else first
        group = first
        while group < b:
            if following[group] == a:
                following[group] = following[a]
            if partner[group] == a or partner[group] == b:
                log_p[group] = np.nan
            elif any_pair or (first_floats and group == 0):
                found = _log_p(kind, table, group, b, pair)
                if found > log_p[group] + TIE:
                    log_p[group], partner[group] = found, b
            group = following[group]
    n_groups, group, are_large = n_parts - len(steps), first, True
    for place in range(n_groups):
        for column in range(table.shape[1]):
            table[place, column] = table[group, column]
        are_large &= table[place, COUNT] >= least_rows and table[place, WEIGHT] >= least_weight
        group = following[group]
    value, df, error_df = statistic(kind, table[:n_groups])
    return steps, log_p_value(kind, value, df, error_df), are_large and n_groups > 1


@helper
def _log_p(kind: int, table: Floats, a: int, b: int, pair: Floats) -> float:
    for column in range(table.shape[1]):
        pair[0, column], pair[1, column] = table[a, column], table[b, column]
    value, df, error_df = statistic(kind, pair)
    return log_p_value(kind, value, df, error_df)
