"""Spotting numbers that may stand for categories."""

import re

import numpy as np
import pandas as pd

FEW_CODES = 10
MOST_NAMED_CODES = 1_000
CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode", "id", "type", "class", "category"})
AMOUNT_WORDS = frozenset({"count", "num", "number", "n", "total", "age", "year", "years"})


def looks_coded(name: str, series: pd.Series) -> bool:
    """Two values split the same way as numbers or as categories, so it takes three."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    most = MOST_NAMED_CODES if words & CODE_WORDS else 0 if words & AMOUNT_WORDS else FEW_CODES
    if series.iloc[: 2 * MOST_NAMED_CODES].nunique() > most:
        return False
    values = series.dropna().unique()
    whole = np.isfinite(values).all() and (values % 1 == 0).all()
    return bool(whole and 3 <= len(values) <= min(most, len(series) / 5))
