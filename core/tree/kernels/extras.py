"""What only some searches have: rows that stand for several, several targets, monotone effects.

The usual search pays nothing for them, as their rows are tallied by a loop of their own.
"""

from typing import NamedTuple

from ...types import Floats, Ints
from .criteria import COUNT, WEIGHT, add_target
from .jit import helper, inline
from .nodes import Rows
from .scratch import Parent, Scratch


class Extras(NamedTuple):
    sizes: Floats
    """By row id: how many rows each stands for. Empty where each is one."""
    targets: Floats
    """Row ids × targets, which then replace `Rows.y`. No rows where there is one target.

    A class is its slot among those of all the targets. Numbers are on a common scale.
    """
    means: Floats
    """Nodes × targets, NaN for classes."""
    directions: Ints
    """By column: 1 or -1 where a node's `level` may only rise or only fall with it, else 0."""


@inline
def is_plain(extras: Extras) -> bool:
    """Whether `add_row` is all that a row needs."""
    return len(extras.sizes) + len(extras.targets) == 0


@inline
def size_of(extras: Extras, row_id: int) -> float:
    return extras.sizes[row_id] if len(extras.sizes) else 1.0


@helper
def tally_in_full(
    rows: Rows, positions: Ints, n_bins: int, extras: Extras, parent: Parent, scratch: Scratch
) -> None:
    """Tally the rows at some positions by their codes in `scratch.bits`.

    Leaves in `scratch.held` how many of them each bin holds, whatever they stand for.
    """
    histogram, several = scratch.histogram, len(extras.targets) > 0
    for code in range(n_bins):
        scratch.held[code] = 0
    for k in range(len(positions)):
        row, code = positions[k], scratch.bits[k]
        row_id, weight = rows.ids[row], rows.weight[row]
        scratch.held[code] += 1
        histogram[code, COUNT] += size_of(extras, row_id)
        histogram[code, WEIGHT] += weight
        for target in range(extras.targets.shape[1] if several else 1):
            y = extras.targets[row_id, target] if several else rows.y[row]
            mean = extras.means[parent.node, target] if several else parent.mean
            add_target(histogram, code, y, weight, mean, target)
