"""What keeping, dropping or imputing missing values does to the cross-validated score.

All three are scored on the same training rows, gaps and all: a tree that dropped its incomplete
rows will still meet such rows in use.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...data.dataset import Dataset
from ...data.prepare import Prepared, prepare
from ...data.table import Table
from ...errors import UserError
from ...settings import Settings
from ...tree.objective import is_imbalanced
from ...types import Bools
from ..fitting import fit_tree
from ..metrics import evaluate

MOST_ROWS = 20_000
MOST_CELLS = 600_000


@dataclass(frozen=True)
class Treatments:
    figure: str
    """By its name in `Scores`."""
    scores: dict[str, float]
    """By the value of `Preparation.missing`. One that leaves too few rows is absent."""
    rows: int
    sampled: bool


def try_treatments(table: Table, prepared: Prepared, settings: Settings) -> Treatments | None:
    """None where the training rows have no gaps, or are too few."""
    if not any(c.has_gaps and c.name in prepared.schema.names for c in table.columns):
        return None
    rows = np.delete(np.arange(len(table.frame)), prepared.test.row_ids)
    most = min(MOST_ROWS, MOST_CELLS // len(prepared.schema.columns))
    if sampled := len(rows) > most:
        random = np.random.default_rng(settings.preparation.seed)
        rows = np.sort(random.choice(rows, most, replace=False))
    part = replace(table, frame=table.frame.take(rows).reset_index(drop=True))
    target = prepared.schema.target
    whole = settings.preparation.replace(target=target.name, task=target.task, test_size=0)
    try:
        kept, imputed = (prepare(part, whole.replace(missing=w)).train for w in ("keep", "impute"))
    except UserError:
        return None
    complete = np.isnan(kept.X).sum(axis=1) == 0
    if complete.all():
        return None
    figure, everyone = _figure(kept), np.ones_like(complete)
    ways = {"keep": (kept, everyone), "drop": (kept, complete), "impute": (imputed, everyone)}
    found = {way: _score(*given, settings.replace(edits=()), figure) for way, given in ways.items()}
    scores = {way: score for way, score in found.items() if score is not None}
    return Treatments(figure, scores, len(kept), sampled) if scores else None


def _figure(data: Dataset) -> str:
    if not data.n_classes:
        return "r2"
    return "balanced_accuracy" if is_imbalanced(np.bincount(data.y.astype(int))) else "accuracy"


def _score(data: Dataset, learned: Bools, settings: Settings, figure: str) -> float | None:
    """Rows that are learned from are predicted by their fold's tree, and the rest by the tree."""
    if len(np.unique(data.y[learned])) < 2:
        return None
    fit = fit_tree(data.take(np.flatnonzero(learned)), settings)
    if fit.validation is None:
        return None
    tree = fit.path.subtree(fit.best)
    values = tree.value[tree.apply(data.X)]
    values[learned] = fit.held_out(fit.best)
    predicted = values.argmax(axis=1).astype(float) if data.n_classes else values[:, 0]
    return evaluate(data.schema.target, data.y, predicted).as_json()[figure]
