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
_WITH_DASHES = MARKERS | DASHES


def added_markers(name: str, options: ReadOptions) -> set[str]:
    return {marker.strip() for marker in (*options.markers, *options.column(name).add_markers)}


def markers_for(name: str, options: ReadOptions, dashes: bool = False) -> frozenset[str]:
    """What is said of one column counts before what is said of all."""
    defaults = _WITH_DASHES if dashes else MARKERS
    if not (options.markers or options.keep_markers or name in options.columns):
        return defaults
    defaults -= set(map(str.strip, options.keep_markers))
    removed = {marker.strip() for marker in options.column(name).remove_markers}
    return (defaults | added_markers(name, options)) - removed | {""}
