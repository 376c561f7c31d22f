"""Which columns start unused: identifiers, free text and constants.

A measurement may well be sorted and different in every row, so numbers are taken for an
identifier only on the evidence of their name, or if they count the rows.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from core.limits import limits
from core.types import Floats

IDENTIFIER = "an identifier: nearly every row has its own value"
ROW_NUMBER = "an identifier: it counts the rows"
FREE_TEXT = "free text: few rows share a value"
CONSTANT = "a constant: every row has the same value"
EMPTY = "empty: no row has a value"

_THING = (
    "row|record|line|serial|sl|sr|s|obs|observation|case|sample|subject|patient|user|customer"
    "|client|member|employee|student|passenger|account|order|invoice|ticket|transaction|phone"
)
_ROW_NAME = re.compile(r"id|idx|index|row|row ?names?|row id|#|unnamed \d+|index level \d+")
_KEY_NAME = re.compile(
    rf"(?:.* )?(?:id|uuid|guid|key)|id .*|"
    rf"(?:{_THING}) ?(?:id|no|nr|num|number|code)|no|nr|编号|序号"
)
_MEASURE_NAME = re.compile(
    r"\b(?:[a-z]\d*|age|time|seconds?|minutes?|hours?|days?|weeks?|months?|years?|period|steps?"
    r"|epochs?|trials?|dose|size|length|level|count|score|rank|depth|distance|value)\b"
)


def about_numbers(name: str, values: Floats, first: bool, width: int) -> str | None:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.isnan(low):
        return EMPTY
    if low == high:
        return None if np.isnan(values).any() else CONSTANT
    words = _words(name)
    counts_rows = low in (0, 1) and high - low == len(values) - 1 and (np.diff(values) == 1).all()
    if _ROW_NAME.fullmatch(words) or _KEY_NAME.fullmatch(words):
        known = values[~np.isnan(values)]
        if (known == np.floor(known)).all() and _identifies(
            words, len(pd.unique(known)), len(values)
        ):
            return ROW_NUMBER if counts_rows else IDENTIFIER
    elif counts_rows and first and width > 2:
        enough = 5 if name == "column_1" else 30
        if len(values) >= enough and not _MEASURE_NAME.search(words):
            return ROW_NUMBER
    return None


def about_text(name: str, labels: pa.Array, filled: int, rows: int) -> str | None:
    """`labels` are the distinct values of the `filled` rows that have one."""
    distinct = len(labels)
    if distinct <= 1:
        return EMPTY if not distinct else CONSTANT if filled == rows else None
    words = _words(name)
    if distinct >= 8 and distinct > filled / 2:
        spaces = pc.mean(pc.count_substring(labels[:1000], " ")).as_py()
        if spaces >= 4:
            return FREE_TEXT
    if (_ROW_NAME.fullmatch(words) or _KEY_NAME.fullmatch(words)) and _identifies(
        words, distinct, rows
    ):
        return IDENTIFIER
    if (distinct >= 8 and distinct >= 0.9 * rows) or (distinct >= 100 and distinct > 0.6 * rows):
        return IDENTIFIER
    if distinct > limits().levels:
        return f"more than {limits().levels:,} different values"
    return None


def _identifies(words: str, distinct: int, rows: int) -> bool:
    """A plain `id` is one even where rows were copied; `shop id` may well be a category."""
    return distinct > max(2, rows / 2) or (bool(_ROW_NAME.fullmatch(words)) and distinct > 50)


def _words(name: str) -> str:
    """`PassengerId` as `passenger id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))
