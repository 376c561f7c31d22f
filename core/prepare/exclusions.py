"""The rows that are left out of training and testing, and why."""

import numpy as np

from ..types import Bools, Ints
from ..wording import count
from .notes import Note


class Exclusions:
    """Which of a table's rows are still kept, with a note for each reason to exclude some."""

    def __init__(self, n_rows: int) -> None:
        self.kept: Bools = np.ones(n_rows, dtype=bool)
        self.notes: list[Note] = []

    @property
    def kept_rows(self) -> Ints:
        """The positions in the table of the rows that are still kept."""
        return np.flatnonzero(self.kept)

    def exclude(
        self, rows: Bools, reason: str, verb: str = "Set aside", is_warning: bool = True
    ) -> int:
        """Exclude the marked rows, and return how many of them had been kept until now.

        The note reads like "Set aside: 3 rows with no age.", where "with no age" is the `reason`.
        """
        n_excluded = int(np.count_nonzero(rows & self.kept))
        if n_excluded:
            self.kept &= ~rows
            self.notes.append(Note(f"{verb}: {count(n_excluded, 'row')} {reason}.", is_warning))
        return n_excluded
