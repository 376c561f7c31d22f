"""Reading a column as a category: its levels, their order, and which cells are missing."""

from collections import Counter

import numpy as np
import pyarrow as pa

from ..data.notes import Impact, Note
from ..data.read_options import Question
from ..data.schema import Column
from ..errors import UserError
from ..types import Bools
from ..wording import listing
from . import labels
from .cells import added_markers, fullmatch, shorten
from .columns import ColumnReader, TypedColumn
from .ordinal import find_scale, is_no_answer


def read_as_category(reader: ColumnReader) -> TypedColumn:
    """Return the column as a category, with spellings of one label merged and any scale ordered."""
    present = ~reader.is_missing_label | _na_as_label(reader)
    raw_labels = reader.spellings.select(present)
    row_counts: Counter[str] = Counter()
    for raw, rows in zip(raw_labels, reader.spellings.counts[present].tolist(), strict=True):
        row_counts[raw] += rows
    merged = labels.merge(row_counts, reader.column_options.merge_case)
    _note_merged_labels(reader, merged)
    levels = [merged.level_of[raw] for raw in raw_labels]
    scale, others = _ordinal_scale(reader, list(dict.fromkeys(levels)))
    values = reader.categorical(levels, present, scale + others)
    return reader.build_column(
        values,
        tuple(reader.spellings.select(~present)),
        kind="category",
        levels=tuple(values.categories),
        ordered=bool(scale),
        off_scale=tuple(others),
        aliases={raw: level for raw, level in sorted(merged.level_of.items()) if raw != level},
        has_missing=not present.all(),
    )


def _na_as_label(reader: ColumnReader) -> Bools:
    """A mask of the spelling `NA` where it is a real label, and otherwise an empty mask.

    It is North America beside `EMEA`, and Namibia among two-letter codes if missing values are
    marked in another way.
    """
    is_na = reader.spellings.isin(["NA"]) & reader.is_missing_label
    nowhere = np.zeros_like(is_na)
    if not is_na.any() or "NA" in added_markers(reader.name, reader.options):
        return nowhere
    codes = reader.spellings.text.filter(~reader.is_missing_label)
    if fullmatch(codes, "EMEA|APAC|LATAM|EU").any():
        reader.notes.append(f"“NA” in {reader.name} is read as a region like the others.")
        return is_na
    if len(codes) < 2 or not fullmatch(codes, "[A-Z]{2}").all():
        return nowhere
    if (reader.is_missing_label & ~is_na).any():
        reader.notes.append(
            f"“NA” in {reader.name} is read as a code like the others, "
            "as the column marks its missing values in another way."
        )
        return is_na
    text = f"{reader.name} has “NA” among two-letter codes. It is read as missing. Is it a code?"
    choices = {"It is a code": (*reader.column_options.remove_markers, "NA")}
    reader.questions.append(Question(text, "remove_markers", choices, reader.name))
    return nowhere


def _note_merged_labels(reader: ColumnReader, merged: labels.MergedLabels) -> None:
    if merged.groups:
        groups = [" = ".join(f"“{raw[:80]}”" for raw in group[:4]) for group in merged.groups]
        reader.notes.append(
            Note(
                f"{reader.name} has spellings that are one label: {listing(groups, 3)}.",
                Impact.TIDIED,
                "spellings",
            )
        )
    if merged.kept_apart and reader.column_options.merge_case is None:
        codes = listing([shorten(code) for code in merged.kept_apart[0]])
        text = f"{reader.name} has codes that differ only in case: {codes}. Are they the same?"
        choices = {"Keep them apart": False, "Merge them": True}
        reader.questions.append(Question(text, "merge_case", choices, reader.name))
    levels = set(merged.level_of.values())
    if with_full_stop := sorted(level for level in levels if f"{level}." in levels):
        pair = f"{shorten(with_full_stop[0])} and {shorten(with_full_stop[0] + '.')}"
        reader.notes.append(
            Note(
                f"{reader.name} has labels that differ only by a full stop: {pair}.",
                Impact.DOUBTFUL,
                "full stops",
            )
        )


def _ordinal_scale(reader: ColumnReader, levels: list[str]) -> tuple[list[str], list[str]]:
    """The levels from low to high, and the levels off the scale, such as `Don't know`.

    The order is the user's, the file's, or that of the words. Both are empty if there is none.
    """
    if reader.column_options.order is not None:
        return _user_scale(reader, levels, reader.column_options.order), []
    is_declared = pa.types.is_dictionary(reader.cells.type) and reader.cells.type.ordered
    scale, others = (levels, []) if is_declared else find_scale(levels)
    if reader.column_options.kind and not is_declared and all(map(str.isdigit, scale)):
        return [], []  # The user has said that they are codes.
    named = ", ".join(map(shorten, others))
    if not all(map(is_no_answer, others)):
        reader.notes.append(
            Note(
                f"{reader.name} would be a scale without {named}. "
                "Mark that as missing, or set the order, so that splits keep the scale's order.",
                Impact.DOUBTFUL,
                markers=others,
            )
        )
        return [], []
    if scale:
        steps = " < ".join(scale if len(scale) <= 7 else [*scale[:3], "…", *scale[-2:]])
        note = f"{reader.name} is read as a scale, so cuts keep its order: {steps}."
        reader.notes.append(
            Note(
                f"{note} After its last step: {named}." if others else note, Impact.TIDIED, "scale"
            )
        )
    return scale, others


def _user_scale(reader: ColumnReader, levels: list[str], order: tuple[str, ...]) -> list[str]:
    matcher = labels.LevelMatcher.of(
        Column(name=reader.name, kind="category", levels=tuple(levels))
    )
    scale = [level for level in dict.fromkeys(map(matcher.level, order)) if level in matcher.exact]
    if order and (absent := [level for level in levels if level not in set(scale)]):
        raise UserError(
            f"The order of {reader.name} leaves out {listing(list(map(shorten, absent[:50])))}. "
            "List every category, from low to high, or mark the others as missing."
        )
    return scale
