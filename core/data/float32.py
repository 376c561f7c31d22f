"""A float32 means its shortest decimal: 0.3, and not 0.30000001192092896.

That is the number that was typed, that every program prints, and that a CSV of the column holds.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..types import Floats

_BLOCK = 16_384
"""So many values are converted at a time, to stay in the processor's cache."""
_LARGEST_EXACT_POWER_OF_TEN = 22

# For each of a float32's 256 exponents: the most decimals whose last is coarser than its last bit.
_DECIMALS = np.ceil((150 - np.arange(256)) * np.log10(2)) - 1
_DECIMALS[[0, 255]] = 0  # Zero, infinity and NaN.
_IS_IN_RANGE = np.abs(_DECIMALS) < _LARGEST_EXACT_POWER_OF_TEN


def shortest_decimals(values: NDArray[np.float32]) -> Floats:
    """Return each float32 as the float64 of the shortest decimal that is read back as it."""
    order: Any = "F" if values.flags.f_contiguous else "C"
    flat, found = values.ravel(order), np.empty(values.size)
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(flat), _BLOCK):
            found[start : start + _BLOCK] = _of_block(flat[start : start + _BLOCK])
    return found.reshape(values.shape, order=order)


def _of_block(values: NDArray[np.float32]) -> Floats:
    """At most one decimal with `_DECIMALS` places fits a value. Failing that, one more place does.

    This is several times quicker than going through text, which only the extremes need.
    """
    exponents = (values.view(np.uint32) >> 23).astype(np.uint8)
    wide = values.astype(np.float64)
    found = _rounded(wide, exponents, _COARSE)
    rest = np.flatnonzero((found.astype(np.float32) != values) & (values == values))
    found[rest] = finer = _rounded(wide[rest], exponents[rest], _FINE)
    is_extreme = ~_IS_IN_RANGE.take(exponents)
    is_extreme[rest] |= finer.astype(np.float32) != values[rest]
    if is_extreme.any():
        found[is_extreme] = pa.array(values[is_extreme]).cast(pa.string()).cast(pa.float64())
    return found


def _factors(decimals: Floats) -> tuple[Floats, Floats]:
    """Ten to the power of `decimals`, as a numerator and a denominator, which are both exact."""
    powers = np.array([float(10 ** int(abs(each))) for each in decimals])
    return np.where(decimals > 0, powers, 1), np.where(decimals < 0, powers, 1)


_COARSE, _FINE = _factors(_DECIMALS), _factors(_DECIMALS + 1)


def _rounded(
    values: Floats, exponents: NDArray[np.uint8], factors: tuple[Floats, Floats]
) -> Floats:
    up, down = (each.take(exponents) for each in factors)
    return np.rint(values * up / down) * down / up


def float32_thresholds(thresholds: Floats) -> Floats:
    """Return the largest float32 that means at most each threshold.

    Float32 values can be compared with those as they are, which saves converting them.
    """
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
    below = np.nextafter(nearest, np.float32(-np.inf))
    return np.where(shortest_decimals(nearest) <= thresholds, nearest, below).astype(np.float64)
