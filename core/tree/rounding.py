"""Thresholds that are short to write, so that the one shown can be the one used."""

import numpy as np

from core.tree.jit import kernel


@kernel
def tidy_threshold(wanted: float, low: float, high: float, is_date: bool) -> float:
    """A threshold near `wanted` that is short to write and parts `low` from `high`."""
    if high == np.inf:
        return low if low > -np.inf else 0.0
    if low == -np.inf:
        return min(high - 1, np.nextafter(high, -np.inf))
    if is_date:
        for unit in (86_400.0, 1.0):
            if np.floor(wanted / unit) * unit >= low:
                return np.floor(wanted / unit) * unit
    if wanted != 0:
        leading = int(np.floor(np.log10(abs(wanted))))
        for digits in range(6, 16):
            decimals = digits - 1 - leading
            if abs(decimals) > 22:  # Larger powers of ten are not exact floats.
                break
            scale = 10.0 ** abs(decimals)
            if decimals >= 0:
                short = np.rint(wanted * scale) / scale
            else:
                short = np.rint(wanted / scale) * scale
            if abs(short - wanted) <= (high - low) / 10 and low < short < high:
                return short
    return wanted if low <= wanted < high else low
