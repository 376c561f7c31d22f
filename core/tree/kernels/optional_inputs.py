"""What only some searches have: frequency weights, several targets, monotone effects.

The usual search pays nothing for them, as their rows are tallied by a loop of their own.
"""

from typing import NamedTuple

from ...runtime.jit import helper, inline
from ...types import Floats, Ints
from .buffers import Buffers
from .criteria import COUNT, WEIGHT, add_target
from .nodes import Rows
from .rules import Parent


class OptionalInputs(NamedTuple):
    frequencies: Floats
    """By row id: how many rows each stands for. Empty where each is one."""
    targets: Floats
    """Row ids × targets, which then replace `Rows.y`. No rows where there is one target.

    A class is its slot among those of all the targets. Numbers are on a common scale.
    """
    means: Floats
    """Nodes × targets, on the same scale. NaN for classes."""
    directions: Ints
    """By column: 1 or -1 where a node's `first_value` may only rise or fall with it, else 0."""


@inline
def has_simple_rows(optional: OptionalInputs) -> bool:
    """Whether each row counts once and has one target, so that `add_row` can tally it."""
    return len(optional.frequencies) + len(optional.targets) == 0


@inline
def frequency_of(optional: OptionalInputs, row_id: int) -> float:
    return optional.frequencies[row_id] if len(optional.frequencies) else 1.0


@helper
def tally_in_full(
    rows: Rows,
    positions: Ints,
    n_bins: int,
    optional: OptionalInputs,
    parent: Parent,
    buffers: Buffers,
) -> None:
    """Tally the rows at some positions by their codes in `buffers.bits`.

    Leaves in `buffers.rows_in_bin` how many of them each bin holds, whatever they stand for.
    """
    histogram, several = buffers.histogram, len(optional.targets) > 0
    for code in range(n_bins):
        buffers.rows_in_bin[code] = 0
    for k in range(len(positions)):
        row, code = positions[k], buffers.bits[k]
        row_id, weight = rows.ids[row], rows.weight[row]
        buffers.rows_in_bin[code] += 1
        histogram[code, COUNT] += frequency_of(optional, row_id)
        histogram[code, WEIGHT] += weight
        for target in range(optional.targets.shape[1] if several else 1):
            y = optional.targets[row_id, target] if several else rows.y[row]
            add_target(histogram, code, y, weight, parent.means[target], target)
