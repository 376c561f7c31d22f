"""What the reader tells of a table: ordered by what it changes, with like notes joined."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Self

from ..wording import count, listing
from .read_options import ReadOptions

MOST_APART = 3
"""Notes on one topic that differ in their details are joined if there are more than this."""


class Impact(IntEnum):
    """What a note means for the tree, the weightiest first."""

    DOUBTFUL = 0
    """Values may be wrong or misused, until the user does something."""
    CHANGED = 1
    """Rows, columns or values were dropped or changed."""
    TIDIED = 2
    """The file was read as its author surely meant it."""


class Note(str):
    """A sentence that says how it ranks and joins. A plain string counts as `Impact.CHANGED`."""

    impact: Impact
    topic: str
    columns: tuple[str, ...]
    markers: tuple[str, ...]
    """The remedy, if there is one: to read these labels as missing in those columns."""

    def __new__(
        cls,
        text: str,
        impact: Impact = Impact.CHANGED,
        topic: str = "",
        columns: Sequence[str] = (),
        markers: Sequence[str] = (),
    ) -> Self:
        note = super().__new__(cls, text)
        note.impact, note.topic = impact, topic
        note.columns, note.markers = tuple(columns), tuple(markers)
        return note

    @staticmethod
    def of(text: str) -> "Note":
        return text if isinstance(text, Note) else Note(text)

    @property
    def remedy_label(self) -> str:
        where = f" in {count(len(self.columns), 'column')}" if self.columns[1:] else ""
        return f"Read {listing([f'“{one}”' for one in self.markers])} as missing{where}"

    def remedy(self, options: ReadOptions) -> ReadOptions:
        for name in self.columns:
            markers = (*options.column(name).add_markers, *self.markers)
            options = options.with_column(name, add_markers=markers)
        return options


def by_impact(notes: Iterable[str]) -> list[Note]:
    """The weightiest first, and otherwise in the order given."""
    return sorted(map(Note.of, notes), key=lambda note: note.impact)


def joined(by_column: Iterable[tuple[str, Sequence[str]]]) -> list[Note]:
    """Columns' notes. One stands for those that say the same, or for many on its topic."""
    topics: dict[str, list[tuple[str, Note]]] = defaultdict(list)
    for name, notes in by_column:
        for note in map(Note.of, notes):
            topics[note.topic or note.replace(name, "", 1)].append((name, note))
    found = []
    for group in topics.values():
        are_same = len({note.replace(name, "", 1) for name, note in group}) == 1
        is_joined = len(group) > (1 if are_same else MOST_APART)
        for part in [group] if is_joined else [[one] for one in group]:
            names, first = [name for name, _ in part], part[0][1]
            more = f" Likewise {listing(names[1:], 3)}." if names[1:] else ""
            found.append(Note(first + more, first.impact, first.topic, names, first.markers))
    return found
