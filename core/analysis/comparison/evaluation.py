"""Scoring a model on the rows and folds that all models share, and ranking the models."""

import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...objective import objective_for, objective_of
from ...objective.base import Objective
from ...objective.scores import Scores
from ...prepare.resampling import Resampling
from ...runtime.jobs import reserve_memory
from ...runtime.threads import checkpoint, parallel_map
from ...settings import Settings
from ...types import Floats, Ints
from ..fitting import Fit
from ..sampling import without_columns
from ..size_curves import PARTS, part_of
from .models import FitInfo, FittedModel, Learner, Predictions, best_constant
from .paired import Difference
from .rival_settings import RivalSettings
from .scoring import all_scores, score
from .svm import EPSILON

PARALLEL_CELLS = 10_000_000
"""Folds of a larger table are fitted one at a time, to spare memory."""
BINS_PER_UNIT = 10
MAX_MARGIN = 4
"""Margins further out than this are counted in the outermost bins."""

ModelSettings = Settings | RivalSettings | None
"""All that shapes a model, given its rows: a tree's settings, a rival's, or None for the
baseline."""


@dataclass(frozen=True)
class Folds:
    """The tree's folds, compared by content, so that growing another tree refits no rival."""

    resampling: Resampling = field(compare=False)
    digest: tuple[int, ...]

    @staticmethod
    def of(resampling: Resampling) -> "Folds":
        return Folds(resampling, tuple(zlib.crc32(fold.held_out.tobytes()) for fold in resampling))

    def required(self) -> Resampling:
        """The folds, or a `UserError` if there are none."""
        if not len(self.resampling):
            raise UserError("There are too few training rows to cross-validate. Add more rows.")
        return self.resampling

    def held_out(self) -> Ints:
        """The held-out rows of each fold in turn. Folds in time order omit the earliest rows."""
        return np.concatenate([fold.held_out for fold in self.required()])


@dataclass(frozen=True, eq=False)
class CrossValidation:
    predictions: Predictions
    """For `Folds.held_out`, each row's from the model that did not see it."""
    scores: dict[str, tuple[float, ...]]
    """In each fold. NaN where a fold lacks a class that the metric needs."""
    converged: bool

    @staticmethod
    def of(
        train: Dataset, folds: Folds, by_fold: list[Predictions], converged: bool = True
    ) -> "CrossValidation":
        """From each fold's predictions for the rows that it held out."""
        targets = without_columns(train)
        scores: dict[str, tuple[float, ...]] = dict.fromkeys(
            objective_of(train).headline_choices, ()
        )
        labelled = []
        for number, (fold, predictions) in enumerate(zip(folds.required(), by_fold, strict=True)):
            rows = targets.take(fold.held_out)
            baseline = np.full(len(rows), best_constant(train, fold.train))
            whole_fold = replace(predictions, baseline=baseline)
            for metric in scores:
                scores[metric] += (score(metric, rows, whole_fold),)
            part = number * PARTS + part_of(train, fold.held_out, len(by_fold))
            labelled.append(replace(whole_fold, part=part))
        return CrossValidation(Predictions.join(labelled), scores, converged)


def cross_validate(learn: Learner, train: Dataset, folds: Folds, threads: int) -> CrossValidation:
    """Fit a model on each fold's training rows, and predict the rows that the fold holds out."""
    resampling = folds.required()

    def run(fold: int) -> tuple[Predictions, bool]:
        checkpoint(fold / len(resampling))
        learned, held_out = resampling[fold]
        fitted = learn(train, learned)
        return fitted.predict(train, held_out), fitted.info.converged

    together = threads > 1 and train.X.size <= PARALLEL_CELLS
    parts = list((parallel_map if together else map)(run, range(len(resampling))))
    return CrossValidation.of(train, folds, [p for p, _ in parts], all(ok for _, ok in parts))


def cross_validate_tree(fit: Fit, settings: Settings, folds: Folds) -> CrossValidation:
    """A tree's cross-validation, from the fold trees that were grown to choose its size."""
    held = [fold.held_out for fold in folds.required()]
    values, decide = fit.held_out(fit.step(settings)), fit.model(settings).objective.decide
    parts = [Predictions.of_tree(values[rows], decide(values[rows])) for rows in held]
    return CrossValidation.of(fit.train, folds, parts)


def hinge(margins: Floats, regression: bool) -> Floats:
    """Each margin's hinge loss or, for regression, its epsilon-insensitive loss."""
    return np.maximum(0.0, np.abs(margins) - EPSILON if regression else 1 - margins)


@dataclass(frozen=True, eq=False)
class Margins:
    """Where rows fall against an SVM's margin."""

    regression: bool
    loss: float
    wrong: int
    """Rows on the wrong side of the boundary. None are, for regression."""
    no_loss: int
    """Rows beyond the margin or, for regression, inside the tube."""
    edges: Floats
    counts: Ints

    @staticmethod
    def of(margins: Floats, scored: Dataset) -> "Margins":
        regression = not scored.n_classes
        losses = hinge(margins, regression)
        edges = np.linspace(-MAX_MARGIN, MAX_MARGIN, 2 * MAX_MARGIN * BINS_PER_UNIT + 1)
        return Margins(
            regression,
            float(np.average(losses, weights=scored.weights)),
            0 if regression else int((margins < 0).sum()),
            int((losses == 0).sum()),
            edges,
            np.histogram(np.clip(margins, -MAX_MARGIN, MAX_MARGIN), edges)[0],
        )


@dataclass(frozen=True, eq=False)
class Evaluation:
    scores: Scores
    predictions: Predictions
    info: FitInfo
    predict_seconds: float
    margins: Margins | None

    @property
    def hinge_loss(self) -> float | None:
        return self.margins.loss if self.margins and not self.margins.regression else None


def evaluate_fitted(
    fitted: FittedModel,
    scored: Dataset,
    validate: Callable[[], CrossValidation] | None = None,
) -> Evaluation:
    """Score a fitted model on the `scored` rows, and time its predictions.

    Without test rows, those are the folds' held-out rows, and `validate` predicts them.
    """
    checkpoint(0.1 if validate else 0.7)
    info, validated = fitted.info, validate() if validate else None
    with reserve_memory(len(scored) * (40 * scored.n_classes + 100)):
        start = time.perf_counter()
        found = fitted.predict(scored, np.arange(len(scored)))
        seconds = time.perf_counter() - start
        if validated:
            found = validated.predictions
            info = replace(info, converged=info.converged and validated.converged)
        checkpoint(0.9)
        scores = all_scores(scored, found)
    margins = None if found.margins is None else Margins.of(found.margins, scored)
    return Evaluation(scores, replace(found, margins=None), info, seconds, margins)


@dataclass(frozen=True)
class Tuning:
    best: RivalSettings
    tried: int
    candidates: int
    seconds: float
    """The budget."""
    rows: int


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True, eq=False)
class ComparedModel:
    """One model of a comparison, with its scores."""

    name: str
    kind: str
    """`tree` for the active tree, `alternative` for another of the study's, a `Rival`, or
    `baseline`."""
    model: ModelSettings
    evaluation: Evaluation
    difference: Difference | None = None
    """The lead of the active tree over it."""
    tuning: Tuning | Failure | None = None

    @property
    def tuned(self) -> bool:
        return self.evaluation.info.alpha is not None or isinstance(self.tuning, Tuning)


@dataclass(frozen=True, eq=False)
class Comparison:
    scored: Dataset
    cross_validated: bool
    """Whether, for want of test rows, the scored rows are those that the folds held out."""
    metric: str
    models: tuple[ComparedModel, ...]
    """The active tree first, then the other trees, the rivals, and the baseline."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each model that is left out failed, by its name."""
    pending: tuple[str, ...] = ()
    """The names of the models that are still being fitted."""
    unsuitable: tuple[str, ...] = ()
    """The names of the chosen rivals that cannot be fitted by the objective's loss."""
    finished: bool = False

    @property
    def objective(self) -> Objective:
        return objective_for(self.scored.schema.target)

    @property
    def tree(self) -> ComparedModel:
        return self.models[0]

    @property
    def alternatives(self) -> list[ComparedModel]:
        return [one for one in self.models if one.kind == "alternative"]

    @property
    def svms(self) -> list[ComparedModel]:
        return [one for one in self.models if one.evaluation.margins]

    @property
    def without_baseline(self) -> tuple[ComparedModel, ...]:
        """All but the baseline."""
        return self.models[:-1]

    @property
    def strongest_rival(self) -> ComparedModel:
        """The baseline, if there is no rival or if even guessing beats the tree."""
        *rivals, baseline = (one for one in self.models[1:] if one.kind != "alternative")
        return baseline if not rivals or _beats_tree(baseline) else strongest(rivals)


def strongest(others: list[ComparedModel]) -> ComparedModel:
    """The best model that clearly beats the tree or, if none does, the best of all."""
    winners = [one for one in others if _beats_tree(one)]
    return min(winners or others, key=lambda one: one.difference.lead if one.difference else 0)


def _beats_tree(other: ComparedModel) -> bool:
    return other.difference is not None and other.difference.outcome == "worse"
