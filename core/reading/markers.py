"""The spellings of a missing value."""

from ..data.options import ReadOptions

MARKERS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "<NA>", "\\N"}
    | {"NaN", "nan", "NAN", "NaT", "null", "Null", "NULL", "(null)"}
    | {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
"""Matched with their case, as Na is sodium and Nan a name."""

DASHES = frozenset({"-", "--", "---", "–", "—", ".", ".."})
"""Missing among numbers and dates only: among labels, `-` may be the opposite of `+`."""


def markers_for(name: str, options: ReadOptions, dashes: bool = False) -> frozenset[str]:
    column = options.column(name)
    added = {marker.strip() for marker in (*options.markers, *column.add_markers)}
    defaults = MARKERS | DASHES if dashes else MARKERS
    return (defaults | added) - {marker.strip() for marker in column.remove_markers} | {""}
