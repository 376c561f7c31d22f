"""The target over all of a table's rows: its class balance, and what a plain guess scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.schema import Target
from ...data.table import Table
from ...types import Bools, Floats, Ints
from ...wording import percent, rounded


@dataclass(frozen=True, eq=False)
class Outcome:
    target: Target
    known: Bools
    """Which of the table's rows have a usable target."""
    y: Floats
    """The encoded target of those rows."""

    @staticmethod
    def of(table: Table, target: Target) -> "Outcome":
        y = target.encode(table.frame[target.name])
        known = np.isfinite(y)
        return Outcome(target, known, y[known])

    @cached_property
    def codes(self) -> Ints:
        """Each known row's class. Regression counts as one class."""
        return self.y.astype(np.intp) if self.target.classes else np.zeros(len(self.y), np.intp)

    @cached_property
    def class_rows(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.target.classes))

    @cached_property
    def baseline(self) -> str:
        """The score of guessing without a tree, as a sentence."""
        if not self.target.classes:
            return (
                f"Always guessing the mean {self.target.name}, {rounded(self.y.mean())}, has a "
                f"typical error (RMSE) of {rounded(self.y.std())}. A tree has to beat that."
            )
        largest = int(self.class_rows.argmax())
        return (
            f"Always guessing “{self.target.classes[largest]}” is right for "
            f"{percent(self.class_rows[largest] / len(self.y))} of the rows. "
            "A tree has to beat that."
        )
