"""The rows on which the tree and one other model give different answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.table import ROWS, Table, first_rows
from ...types import Floats, Ints
from .entry import Entry
from .verdict import in_sentence


@dataclass(frozen=True, eq=False)
class Disagreement:
    rows: Ints
    """Positions among the judged rows. For regression, the widest gaps come first."""
    tree_wins: int
    other_wins: int
    """Rows that the other model gets right or, for regression, gets closer to."""

    def sentence(self, judged: Dataset, other: str) -> str:
        name, wins = in_sentence(other), f"{self.tree_wins:,}"
        if not len(self.rows):
            return f"Your tree and {name} agree on all {len(judged):,} rows."
        if not judged.n_classes:
            return (
                f"Of {len(judged):,} rows, your tree is closer on {wins} and {name} on "
                f"{self.other_wins:,}. The widest gaps between them come first."
            )
        neither = len(self.rows) - self.tree_wins - self.other_wins
        return (
            f"They disagree on {len(self.rows):,} of {len(judged):,} rows. Your tree is right on "
            f"{wins} of those, and {name} on {self.other_wins:,}."
        ) + (f" Both are wrong on {neither:,}." if neither else "")

    def table(
        self, source: Table, judged: Dataset, pair: tuple[Entry, Entry], *, whole: bool
    ) -> pd.DataFrame:
        """The rows with their answers, then their own cells. Unless `whole`, only a preview."""
        rows, target = self.rows if whole else self.rows[:ROWS], judged.schema.target
        answers = {"Actual": judged.y[rows]} | {entry.name: entry.predicted[rows] for entry in pair}
        names, positions = judged.schema.names, judged.row_ids[rows]
        cells = (
            source.frame[names].take(positions) if whole else first_rows(source, positions, names)
        )
        cells = cells.iloc[:, : len(names)].reset_index(drop=True)
        front = pd.DataFrame({"Row": judged.row_ids[rows] + 1} | answers)
        if target.classes:
            for name, codes in answers.items():
                front[name] = pd.Categorical.from_codes(codes.astype(int), pd.Index(target.classes))
        return front.join(cells.rename(columns={name: f"{name} (column)" for name in front}))


def disagreement(judged: Dataset, tree: Floats, other: Floats) -> Disagreement:
    rows, y = np.flatnonzero(tree != other), judged.y
    if judged.n_classes:
        ours, theirs = (tree != y).astype(np.float64), (other != y).astype(np.float64)
    else:
        ours, theirs = np.abs(tree - y), np.abs(other - y)
        rows = rows[np.argsort(-np.abs(tree - other)[rows], kind="stable")]
    return Disagreement(rows, int((ours < theirs).sum()), int((theirs < ours).sum()))
