"""Missing values: where they are, which go together, and whether they predict the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.table import Table
from ...runtime.threads import checkpoint
from ...types import Bools, Floats, Ints
from ...wording import count, listing, percent, rounded
from .outcome import Outcome

SIGNIFICANCE = 0.01
"""For the whole table: it is divided among the columns that have gaps."""
LEAST_EFFECT = 0.2
"""In standard deviations of the target, so that a huge table does not flag a trifle."""
PATTERN_COLUMNS = 16
PATTERNS = 10
BANDS = 100


@dataclass(frozen=True)
class Effect:
    """The target where one column is missing, beside where it is present."""

    column: str
    label: str | None
    """The class whose share is compared. None compares the target's mean."""
    missing: float
    present: float
    size: float
    telling: bool

    def spell(self, value: float) -> str:
        return rounded(value) if self.label is None else percent(value)

    def sentence(self, target: str) -> str:
        what = (
            f"{target} averages {self.spell(self.missing)}"
            if self.label is None
            else f"{target} is “{self.label}” in {self.spell(self.missing)} of rows"
        )
        return f"Where {self.column} is missing, {what}; elsewhere, {self.spell(self.present)}."


@dataclass(frozen=True, eq=False)
class Gaps:
    n_rows: int
    cells: dict[str, int]
    """The missing cells of each column that has any, most first."""
    rows: Ints
    """The rows with a gap in any column."""
    effects: tuple[Effect, ...]
    """Largest first."""

    @property
    def telling(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.telling]

    @property
    def summary(self) -> str:
        if not self.cells:
            return "No value is missing."
        return (
            f"{count(sum(self.cells.values()), 'value')} missing from "
            f"{listing(list(self.cells), 3)}, in {len(self.rows):,} of {self.n_rows:,} rows "
            f"({percent(len(self.rows) / self.n_rows)})."
        )


@dataclass(frozen=True, eq=False)
class Pattern:
    columns: list[str]
    """The columns with the most gaps."""
    combinations: Bools
    """The commonest combinations × columns: true where missing."""
    rows: Ints
    """How many rows have each combination."""
    band_starts: Ints
    bands: Floats
    """Columns × bands of consecutive rows: the share that is missing."""


def find_gaps(table: Table, outcome: Outcome) -> Gaps:
    gappy = [column.name for column in table.columns if column.has_gaps]
    touched = np.zeros(len(table.frame), dtype=bool)
    cells, effects = {}, []
    for done, name in enumerate(gappy):
        checkpoint(done / len(gappy))
        missing = table.frame[name].isna().to_numpy()
        touched |= missing
        cells[name] = int(missing.sum())
        if effect := _effect(name, missing[outcome.known], outcome, SIGNIFICANCE / len(gappy)):
            effects.append(effect)
    return Gaps(
        len(touched),
        dict(sorted(cells.items(), key=lambda item: -item[1])),
        np.flatnonzero(touched),
        tuple(sorted(effects, key=lambda effect: (not effect.telling, -effect.size))),
    )


def _effect(name: str, missing: Bools, outcome: Outcome, level: float) -> Effect | None:
    """Fisher's exact test on the class that differs most, or a t-test on the means."""
    n, n_missing = len(missing), int(missing.sum())
    if n_missing in (0, n):
        return None
    from scipy import stats

    classes, label = outcome.target.classes, None
    correlating = np.sqrt(n_missing * (n - n_missing)) / n
    if classes:
        totals = outcome.class_rows
        among = np.bincount(outcome.codes[missing], minlength=len(classes))
        shares = among / n_missing, (totals - among) / (n - n_missing)
        shown = outcome.target.positive
        if shown is None:
            shown = int(np.abs(shares[0] - shares[1]).argmax())
            level /= len(classes)
        label, means = classes[shown], (shares[0][shown], shares[1][shown])
        spread = np.sqrt(totals[shown] * (n - totals[shown])) / n
        hits = [among[shown], totals[shown] - among[shown]]
        p_value = stats.fisher_exact([hits, [n_missing - hits[0], n - n_missing - hits[1]]]).pvalue
    else:
        means = outcome.y[missing].mean(), outcome.y[~missing].mean()
        spread = outcome.y.std()
        r = min(abs(means[0] - means[1]) / spread * correlating, 1 - 1e-12)
        p_value = 2 * stats.t.sf(r * np.sqrt((n - 2) / (1 - r * r)), n - 2)
    effect = abs(means[0] - means[1]) / spread
    telling = bool(p_value < level and effect >= LEAST_EFFECT)
    return Effect(name, label, float(means[0]), float(means[1]), effect * correlating, telling)


def gap_pattern(table: Table, gaps: Gaps) -> Pattern:
    names = list(gaps.cells)[:PATTERN_COLUMNS]
    starts = np.unique(np.arange(BANDS) * gaps.n_rows // BANDS)
    sizes = np.diff(starts, append=gaps.n_rows)
    bits = np.zeros(gaps.n_rows, np.int32)
    bands = []
    for position, name in enumerate(names):
        missing = table.frame[name].isna().to_numpy().astype(np.int32)
        bits |= missing << position
        bands.append(np.add.reduceat(missing, starts) / sizes)
    rows = np.bincount(bits)
    commonest = np.argsort(-rows, kind="stable")[: min(PATTERNS, np.count_nonzero(rows))]
    combinations = (commonest[:, None] >> np.arange(len(names))) & 1 == 1
    return Pattern(names, combinations, rows[commonest], starts, np.array(bands))


def rows_with_gaps(table: Table, gaps: Gaps, column: str | None = None) -> Ints:
    return gaps.rows if column is None else np.flatnonzero(pd.isna(table.frame[column]))
