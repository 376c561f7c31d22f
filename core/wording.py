"""Small pieces of sentences."""

import math
from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    plural = "leaves" if noun == "leaf" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listing(names: Sequence[str], most: int = 5, joiner: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def percent(share: float) -> str:
    """With enough places that only none reads as 0% and only all as 100%."""
    nearest_end = min(share, 1 - share)
    places = 1 if nearest_end < 1e-12 else max(1, -math.floor(math.log10(nearest_end)) - 1)
    return f"{100 * share:.{places}f}".rstrip("0").removesuffix(".") + "%"


def rounded(value: float) -> str:
    """A computed number, to about four digits."""
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
