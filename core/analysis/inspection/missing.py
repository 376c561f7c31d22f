"""Missing values: where they are, whether they predict the target, and what treating them costs."""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset import Dataset
from ...data.table import Table
from ...objective import objective_of
from ...prepare.prepare import Prepared, prepare
from ...runtime.threads import checkpoint
from ...settings import Settings
from ...types import Bools, Floats, Ints
from ..comparison.models import Predictions
from ..comparison.scoring import score
from ..fitting import fit_tree
from ..sampling import sample
from ..splits.node import weighted_means
from .summaries import RowsInUse

SIGNIFICANCE = 0.01
"""For the whole table: it is divided among the columns that have missing values."""
MIN_EFFECT = 0.2
"""In standard deviations of the target, so that a huge table does not flag a trifle."""
PATTERN_COLUMNS = 16
PATTERNS = 10
BANDS = 100
TRIED_ROWS, TRIED_CELLS = 20_000, 600_000


@dataclass(frozen=True)
class Effect:
    """The target where one column is missing, beside where it is present."""

    column: str
    label: str | None
    """The class whose share is compared. None compares the response's mean."""
    missing: float
    present: float
    size: float
    predictive: bool
    """Whether the difference is significant, and large enough to matter."""


@dataclass(frozen=True, eq=False)
class MissingValues:
    """Those of the predictors, in the rows in use."""

    n_rows: int
    cells: dict[str, int]
    """The missing cells of each column that has any, most first."""
    rows: Ints
    """The table's rows that have one."""
    effects: tuple[Effect, ...]
    """Largest first."""

    @property
    def predictive(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.predictive]


@dataclass(frozen=True, eq=False)
class Pattern:
    columns: list[str]
    """The columns with the most missing values."""
    combinations: Bools
    """The commonest combinations × columns: true where missing."""
    rows: Ints
    """How many rows have each combination."""
    band_edges: Ints
    bands: Floats
    """Columns × bands of consecutive rows: the share that is missing."""


@dataclass(frozen=True)
class Treatments:
    metric: str
    scores: dict[str, float]
    """By the value of `Preparation.missing`. One that leaves too few rows is absent."""
    rows: int
    sampled: bool


def find_missing(table: Table, prepared: Prepared, in_use: RowsInUse) -> MissingValues:
    names = _incomplete_columns(table, prepared)
    touched = np.zeros(len(in_use), dtype=bool)
    cells, effects = {}, []
    for done, name in enumerate(names):
        checkpoint(done / len(names))
        missing = in_use.column(table, name).isna().to_numpy()
        if missing.any():
            touched |= missing
            cells[name] = int(missing.sum())
        if effect := _effect(name, missing, in_use, SIGNIFICANCE / len(names)):
            effects.append(effect)
    return MissingValues(
        len(in_use),
        dict(sorted(cells.items(), key=lambda item: -item[1])),
        in_use.rows[touched],
        tuple(sorted(effects, key=lambda effect: (not effect.predictive, -effect.size))),
    )


def _incomplete_columns(table: Table, prepared: Prepared) -> list[str]:
    return [
        c.name for c in table.columns if c.has_missing and prepared.roles[c.name] == "predictor"
    ]


def _effect(name: str, missing: Bools, in_use: RowsInUse, level: float) -> Effect | None:
    """Fisher's exact test on the class that differs most, or a t-test on the means."""
    n, n_missing = len(missing), int(missing.sum())
    if n_missing in (0, n):
        return None
    from scipy import stats

    classes, label = in_use.target.classes, None
    indicator_spread = np.sqrt(n_missing * (n - n_missing)) / n
    if classes:
        totals = in_use.class_rows
        among = np.bincount(in_use.codes[missing], minlength=len(classes))
        shares = among / n_missing, (totals - among) / (n - n_missing)
        shown = in_use.target.positive
        if shown is None:
            shown = int(np.abs(shares[0] - shares[1]).argmax())
            level /= len(classes)
        label, means = classes[shown], (shares[0][shown], shares[1][shown])
        spread = np.sqrt(totals[shown] * (n - totals[shown])) / n
        hits = [among[shown], totals[shown] - among[shown]]
        p_value = stats.fisher_exact([hits, [n_missing - hits[0], n - n_missing - hits[1]]]).pvalue
    else:
        # Weighted least squares, as a rate's variance falls with its exposure.
        y, weights = in_use.y, in_use.response_weights
        weights = np.ones(n) if weights is None else weights
        present, absent = weighted_means(missing.astype(np.intp), y, weights, 2)
        means = absent, present
        spread = np.sqrt(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights))
        indicator_spread = np.sqrt(weights[missing].sum() * weights[~missing].sum()) / weights.sum()
        r = min(abs(means[0] - means[1]) / spread * indicator_spread, 1 - 1e-12)
        p_value = 2 * stats.t.sf(r * np.sqrt((n - 2) / (1 - r * r)), n - 2)
    effect = abs(means[0] - means[1]) / spread
    if not classes and (sums := in_use.sums(missing.astype(np.intp), 2)).details:
        # The response is only a means to an end, so the objective's own figures and test are used.
        tested = in_use.objective.test_split(in_use.data, missing.astype(np.intp))
        means, p_value = (sums.rate[1], sums.rate[0]), tested.p_value if tested else 1.0
    predictive = bool(p_value < level and effect >= MIN_EFFECT)
    return Effect(
        name, label, float(means[0]), float(means[1]), effect * indicator_spread, predictive
    )


def missing_pattern(table: Table, missing: MissingValues, in_use: RowsInUse) -> Pattern:
    names = list(missing.cells)[:PATTERN_COLUMNS]
    starts = np.unique(np.arange(BANDS) * len(in_use) // BANDS)
    sizes = np.diff(starts, append=len(in_use))
    bits = np.zeros(len(in_use), np.int32)
    bands = []
    for position, name in enumerate(names):
        is_missing = in_use.column(table, name).isna().to_numpy().astype(np.int32)
        bits |= is_missing << position
        bands.append(np.add.reduceat(is_missing, starts) / sizes)
    rows = np.bincount(bits)
    commonest = np.argsort(-rows, kind="stable")[: min(PATTERNS, np.count_nonzero(rows))]
    combinations = (commonest[:, None] >> np.arange(len(names))) & 1 == 1
    edges = np.append(in_use.rows[starts], in_use.rows[-1] + 1)
    return Pattern(names, combinations, rows[commonest], edges, np.array(bands))


def rows_with_missing(table: Table, missing: MissingValues, column: str | None) -> Ints:
    if column is None:
        return missing.rows
    return missing.rows[table.frame[column].isna().to_numpy()[missing.rows]]


def try_treatments(table: Table, prepared: Prepared, settings: Settings) -> Treatments | None:
    """The cross-validated score of keeping, dropping and imputing missing values, if there are any.

    All three are scored on the same training rows, complete or not: a tree that dropped its
    incomplete rows will still meet such rows in use.
    """
    if not _incomplete_columns(table, prepared):
        return None
    preparation, train = settings.preparation, prepared.train
    if preparation.missing != "keep":
        if prepared.grouping.splits_cases:  # Its test cases cannot be told apart by their rows.
            return None
        train = prepare(table, preparation.replace(missing="keep")).train.for_target(
            train.active_target
        )
        train = train.take(np.flatnonzero(~np.isin(train.row_ids, prepared.test.row_ids)))
    kept = sample(train, TRIED_ROWS, TRIED_CELLS, preparation.seed)
    complete = np.isnan(kept.X).sum(axis=1) == 0
    if complete.all():
        return None
    metric = next(m for m in objective_of(kept).headline_choices if m != "roc_auc")
    everyone, unedited = np.ones_like(complete), settings.replace(edits=())
    ways = {
        "keep": (kept, everyone),
        "drop": (kept, complete),
        "impute": (_imputed(kept), everyone),
    }
    found = {way: _score(*given, unedited, metric) for way, given in ways.items()}
    scores = {way: figure for way, figure in found.items() if figure is not None}
    return Treatments(metric, scores, len(kept), len(kept) < len(train)) if scores else None


def _imputed(data: Dataset) -> Dataset:
    X = data.X.copy(order="F")
    for column, values in zip(data.schema.columns, X.T, strict=True):
        if (fill := column.imputed_value(values)) is not None:
            values[np.isnan(values)] = fill
    return replace(data, X=X)


def _score(data: Dataset, learned: Bools, settings: Settings, metric: str) -> float | None:
    """Rows that are learned from are predicted by their fold's tree, and the rest by the tree."""
    if len(np.unique(data.y[learned])) < 2:
        return None
    fit = fit_tree(data.take(np.flatnonzero(learned)), settings.greedy)
    if not fit.folds:
        return None
    tree = fit.path.subtree(fit.best)
    values = objective_of(data).as_grown(tree).value[tree.apply(data.X)]
    values[learned] = fit.held_out(fit.best)
    scored = ~np.isnan(values[:, 0])
    predicted = Predictions(objective_of(data).decide(values[scored]))
    return score(metric, data.take(np.flatnonzero(scored)), predicted)
