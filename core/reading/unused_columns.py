"""Which columns start unused: identifiers, free text and constants.

Whole numbers are an identifier if they never repeat, though they lie so close that measurements
would. Numbers that lie far apart prove nothing by being different, so there the name decides.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..data.schema import spaced
from ..runtime.limits import limits
from ..types import Floats

IDENTIFIER = "an identifier: nearly every row has its own value"
ROW_NUMBER = "an identifier: it counts the rows"
NEVER_REPEATS = "an identifier: its whole numbers never repeat, though measurements would"
FREE_TEXT = "free text: few rows share a value"
CONSTANT = "a constant: every row has the same value"
EMPTY = "empty: no row has a value"

MIN_EXPECTED_TIES = 5.0
"""Measurements with this many ties to expect have none less than once in a hundred tables."""
MIN_IDENTIFIERS = 20
TIE_WINDOW = 10
"""Ties are estimated from the pairs of values that are up to this many steps apart."""
YEARS = (1500, 2100)

_ENTITIES = (
    "row|record|line|serial|sl|sr|s|obs|observation|case|sample|subject|patient|user|customer"
    "|client|member|employee|student|passenger|account|order|invoice|ticket|transaction|phone"
)
_ROW_NAME = re.compile(r"id|row id|row ?names?|unnamed \d+|index level \d+")
_KEY_NAME = re.compile(
    rf"(?:.* )?(?:id|uuid|guid)|id .*|(?:{_ENTITIES}) ?(?:id|no|nr|num|number|code)"
)
_POSSIBLE_KEY_NAME = re.compile(r"idx|index|row|record|serial|number|no|nr|#|(?:.* )?key|编号|序号")


def reason_for_numbers(name: str, values: Floats) -> str | None:
    """Return why a numeric column starts unused, or None if it is used."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(low):
        return EMPTY
    if low == high:
        return None if np.isnan(values).any() else CONSTANT
    if name == "column_1":
        return ROW_NUMBER if len(values) >= 10 and is_row_number(values) else None
    if (needed := _distinct_needed(name, len(values))) <= len(values):
        known = values[~np.isnan(values)]
        if (known == np.floor(known)).all() and len(pd.unique(known)) >= needed:
            return ROW_NUMBER if is_row_number(values) else IDENTIFIER
    return None


def reason_from_values(values: Floats) -> str | None:
    """Return why numbers are an identifier whatever their name, or None if they may be measured.

    Years, and a grid with an even step above 1, never repeat by design. They are no identifiers.
    """
    for part in (values[:2_000], values):  # Nearly every measurement is ruled out by its start.
        known = np.sort(part[np.isfinite(part)])
        if (known != np.floor(known)).any() or (known[1:] == known[:-1]).any():
            return None
    if len(known) < max(MIN_IDENTIFIERS, len(values) / 2) or not 0 <= known[0] <= known[-1] < 2**53:
        return None
    if is_row_number(values):
        return ROW_NUMBER
    gaps = np.diff(known).astype(np.int64)
    is_grid = gaps.min() == gaps.max() > 1
    if is_grid or YEARS[0] <= known[0] <= known[-1] <= YEARS[1]:
        return None
    # By chance, a pair is half as likely to be equal as to be any one small distance apart.
    reach = known + TIE_WINDOW * np.gcd.reduce(gaps)
    close_pairs = (np.searchsorted(known, reach, "right") - np.arange(1, len(known) + 1)).sum()
    return NEVER_REPEATS if close_pairs / (2 * TIE_WINDOW) >= MIN_EXPECTED_TIES else None


def is_row_number(values: Floats) -> bool:
    ends_fit = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(ends_fit and (np.diff(values) == 1).all())


def reason_for_text(name: str, labels: pa.Array, n_present: int, n_rows: int) -> str | None:
    """Return why a column of text starts unused, or None if it is used.

    `labels` are its distinct values, and `n_present` counts the rows that have one.
    """
    n_distinct = len(labels)
    if n_distinct == 0:
        return EMPTY
    if n_distinct == 1:
        return CONSTANT if n_present == n_rows else None
    if n_distinct >= 8 and n_distinct > n_present / 2:
        spaces = pc.mean(pc.count_substring(labels[:1000], " ")).as_py()
        if spaces >= 4:
            return FREE_TEXT
    if n_distinct >= _distinct_needed(name, n_rows):
        return IDENTIFIER
    if (n_distinct >= 8 and n_distinct >= 0.9 * n_rows) or (
        n_distinct >= 100 and n_distinct > 0.6 * n_rows
    ):
        return IDENTIFIER
    if n_distinct > limits().levels:
        return f"more than {limits().levels:,} different values"
    return None


def _distinct_needed(name: str, n_rows: int) -> float:
    """How many different values make a column of this name an identifier.

    A plain `id` is one even where rows were copied, `shop id` may be a category, and `index` may
    be a measurement.
    """
    words = spaced(name)
    majority = max(3, n_rows // 2 + 1)
    if _ROW_NAME.fullmatch(words):
        return min(majority, 50)
    if _KEY_NAME.fullmatch(words):
        return majority
    return max(3, n_rows) if _POSSIBLE_KEY_NAME.fullmatch(words) else np.inf
