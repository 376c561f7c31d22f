"""One model's result in the contest, on the rows and folds that all models share."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.threads import checkpoint
from ...types import Floats, Ints
from ...wording import count
from ..intervals import row_worth
from ..metrics import evaluate
from ..sampling import RARE_SHARE, stratified_sample
from ..scores import Scores
from .contestants import Contestant
from .learner import Answers
from .margins import Margins
from .paired import Measure, choose_measure, figure_of, row_credits

TRAINING_ROWS = 5_000
UNCONVERGED = "Did not converge within its limit of steps. Scale the inputs, or lower C."


@dataclass(frozen=True, eq=False)
class Arena:
    train: Dataset
    test: Dataset
    fold_of: Ints | None
    """None where the training rows are too few for folds."""

    @property
    def judged(self) -> Dataset:
        """Without test rows, each training row is judged by the fold that left it out."""
        return self.test if len(self.test) else self.train

    @cached_property
    def measure(self) -> Measure:
        return choose_measure(self.train, self.judged)

    @property
    def basis(self) -> str:
        rows = len(self.judged)
        return count(rows, "test row") if len(self.test) else f"{rows:,} cross-validated rows"

    def checked(self) -> "Arena":
        if not len(self.test) and self.fold_of is None:
            raise UserError("There are too few rows to test or cross-validate on. Add more rows.")
        return self

    def folds(self) -> Ints:
        if self.fold_of is None:
            raise UserError("There are too few training rows to cross-validate. Add more rows.")
        return self.fold_of


@dataclass(frozen=True)
class FoldScores:
    values: tuple[float | None, ...]
    """The deciding figure in each fold. None where a fold lacks a class that it needs."""
    converged: bool = True

    @staticmethod
    def of(arena: Arena, answers: Answers, converged: bool) -> "FoldScores":
        fold_of, values = arena.folds(), []
        for fold in range(int(fold_of.max()) + 1):
            rows = np.flatnonzero(fold_of == fold)
            values.append(score_of(arena.measure, arena.train.y[rows], answers.take(rows)))
        return FoldScores(tuple(None if np.isnan(value) else value for value in values), converged)


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    kind: str
    scores: Scores
    predicted: Floats
    credits: Floats
    """Each judged row's part in the deciding figure: see `paired.row_credits`."""
    fit_seconds: float
    predict_seconds: float
    size: str
    fitted_rows: int
    training_score: float
    """The deciding figure on `training_rows` of the rows that the model learned from."""
    training_rows: int
    converged: bool
    notes: tuple[str, ...]
    margins: Margins | None
    weights: tuple[tuple[str, float], ...]
    folds: FoldScores | None
    """Only where the folds had to be fitted anyway, for want of test rows."""
    tuned: bool = False


@dataclass(frozen=True)
class Failure:
    name: str
    reason: str


def score_of(measure: Measure, y: Floats, answers: Answers) -> float:
    return figure_of(measure, y, row_credits(measure, y, answers))


def fair_sample(measure: Measure, data: Dataset, rows: Ints, size: int, seed: int) -> Ints:
    """Rows to score on. Favouring rare classes would shift accuracy, but no other figure."""
    return stratified_sample(data, rows, size, seed, 0.0 if measure == "accuracy" else RARE_SHARE)


def enter(contestant: Contestant, arena: Arena) -> Entry:
    checkpoint(0.05)
    trained, judged = contestant.final(arena.train), arena.judged
    checkpoint(0.7 if len(arena.test) else 0.1)
    start = time.perf_counter()
    answers = trained.answer(judged, np.arange(len(judged)))
    predict_seconds = time.perf_counter() - start
    converged, folds = trained.converged, None
    if not len(arena.test):
        answers, all_converged = contestant.held_out(arena.train, arena.folds())
        converged, folds = converged and all_converged, FoldScores.of(arena, answers, all_converged)
    checkpoint(0.9)
    seen = fair_sample(arena.measure, arena.train, trained.rows, TRAINING_ROWS, seed=0)
    recalled = trained.answer(arena.train, seen)
    return Entry(
        name=contestant.name,
        kind=contestant.kind,
        scores=evaluate(
            judged.schema.target,
            judged.y,
            answers.predicted,
            answers.scores,
            row_worth(judged.groups),
        ),
        predicted=answers.predicted,
        credits=row_credits(arena.measure, judged.y, answers),
        fit_seconds=trained.seconds,
        predict_seconds=predict_seconds,
        size=trained.size,
        fitted_rows=len(trained.rows),
        training_score=score_of(arena.measure, arena.train.y[seen], recalled),
        training_rows=len(seen),
        converged=converged,
        notes=(*(() if converged else (UNCONVERGED,)), *trained.notes),
        margins=None if answers.margins is None else Margins.of(answers.margins, judged),
        weights=trained.weights,
        folds=folds,
    )
