"""The tree set against the study's other trees, and against other kinds of model.

Most results here take `ModelSettings`: all the settings that shape that model, and no others.
So a change refits only what it touches.
"""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, get_args

import numpy as np

from ..analysis.comparison import paired
from ..analysis.comparison.boundaries import Boundary, Plane
from ..analysis.comparison.disagreements import Disagreement, Moves
from ..analysis.comparison.evaluation import (
    ComparedModel,
    Comparison,
    CrossValidation,
    Evaluation,
    Failure,
    Folds,
    ModelSettings,
    Tuning,
    cross_validate,
    cross_validate_tree,
    evaluate_fitted,
)
from ..analysis.comparison.models import Learner, fit_baseline, fitted_tree, refit_tree
from ..analysis.comparison.paired import Difference
from ..analysis.comparison.rival_settings import FASTEST_FIRST, RivalSettings
from ..analysis.comparison.rivals import fit_rival
from ..analysis.comparison.summary import ComparisonSummary
from ..analysis.comparison.tuning import tune
from ..data.dataset import Dataset
from ..errors import UserError
from ..objective.base import Objective
from ..objective.scores import Scores
from ..present.comparison import results as words
from ..runtime.threads import CORES
from ..settings import Settings
from ..settings.comparison import Rival, is_suitable
from .results import Result, result
from .study import Study

T = TypeVar("T")

QUICK_CELLS = 20_000
"""On a smaller table the models fit so quickly that partial results would only flicker."""
QUICK_SECONDS = 0.7
_NOT_TREE_SETTINGS = {"alternatives", "comparison", "sharing", "title", "notes"}


def _slot(model: ModelSettings) -> str:
    if isinstance(model, Settings):
        return f"tree {model.name}"
    return model.kind if model else "baseline"


def _progress_label(verb: str) -> Callable[..., str]:
    return lambda model, *_: f"{verb} {words.working_name(model)}"


@result("Making the folds", Study.fit)
def shared_folds(study: Study) -> Folds:
    return Folds.of(study.fit().resampling)


@result("Choosing the rows", Study.prepared)
def scored_rows(study: Study, folds: Folds) -> Dataset:
    """The test rows or, where there are none, those that the folds hold out."""
    if len(test := study.rows("test")):
        return test
    if not len(folds.resampling):
        raise UserError("There are too few rows to test or cross-validate on. Add more rows.")
    return study.rows("training").take(folds.held_out())


@result(_progress_label("Tuning"), Study.prepared, each=_slot)
def tuning(study: Study, rival: RivalSettings, folds: Folds, metric: str) -> Tuning | Failure:
    return _attempt(partial(tune, rival, study.rows("training"), folds, metric))


@result(_progress_label("Fitting"), Study.prepared, each=_slot, shared=True)
def evaluation(study: Study, model: ModelSettings, folds: Folds) -> Evaluation | Failure:
    train, rows = study.rows("training"), scored_rows(study, folds)

    def validate() -> CrossValidation:
        return _required(cross_validation(study, model, folds))

    def run() -> Evaluation:
        every = np.arange(len(train))
        if isinstance(model, Settings):
            own = study.with_settings(model)
            fit = own.fit()
            chosen = model.prune and not model.leaves and isinstance(model.alpha, str)
            alpha = float(fit.path.alphas[own.step]) if chosen and fit.folds else None
            fitted = fitted_tree(own.model(), every, alpha=alpha)
        else:
            fitted = _learner(study, model)(train, every)
        return evaluate_fitted(fitted, rows, None if len(study.rows("test")) else validate)

    return _attempt(run)


@result(_progress_label("Cross-validating"), Study.prepared, each=_slot, shared=True)
def cross_validation(study: Study, model: ModelSettings, folds: Folds) -> CrossValidation | Failure:
    def run() -> CrossValidation:
        if isinstance(model, Settings):
            fit = study.with_settings(model).fit()
            if fit.was_held_out[folds.held_out()].all():
                return cross_validate_tree(fit, model, folds)
        threads = model.threads if isinstance(model, RivalSettings) else CORES
        return cross_validate(_learner(study, model), study.rows("training"), folds, threads)

    return _attempt(run)


@result("Comparing", Study.prepared, each=_slot)
def difference(
    study: Study, other: ModelSettings, tree: Settings, folds: Folds, metric: str
) -> Difference:
    ours, theirs = (_required(evaluation(study, m, folds)).predictions for m in (tree, other))
    return paired.difference(metric, scored_rows(study, folds), ours, theirs)


@result("Comparing the rows", Study.prepared)
def disagreement(
    study: Study, other: ModelSettings, tree: ModelSettings, folds: Folds
) -> Disagreement:
    ours, theirs = (_required(evaluation(study, m, folds)).predictions for m in (tree, other))
    return Disagreement.of(scored_rows(study, folds), ours.predicted, theirs.predicted)


@result("Following the rows", Study.prepared)
def moves(study: Study, other: ModelSettings, tree: ModelSettings) -> Moves:
    assert isinstance(other, Settings)
    assert isinstance(tree, Settings)
    first, second = (study.with_settings(model).model() for model in (tree, other))
    return Moves.of(first, second, [study.rows(side) for side in study.sides])


@result("Sampling the rows", Study.prepared)
def plane(study: Study, columns: tuple[int, ...]) -> Plane:
    return Plane.of(study.rows("training"), columns, study.settings.preparation.seed)


@result(_progress_label("Refitting"), Study.prepared, each=_slot, shared=True)
def boundary(study: Study, model: ModelSettings, columns: tuple[int, ...]) -> Boundary | Failure:
    return _attempt(partial(Boundary.of, _learner(study, model), plane(study, columns)))


@result("Timing your tree", Study.fit)
def growing_seconds(study: Study) -> float | None:
    """Growing and pruning it once more, without the cross-validation that chose its size."""
    fit = study.fit()
    return refit_tree(fit, study.settings, fit.train, np.arange(len(fit.train))).info.seconds


def stages(study: Study) -> Iterator[Comparison]:
    """Yield the comparison so far before each slow fit, and last the finished one.

    The fastest models are fitted first.
    """
    settings, objective, start = study.settings, study.model().objective, time.monotonic()
    folds, tree = shared_folds(study), tree_settings(settings)
    rows, own = scored_rows(study, folds), _required(evaluation(study, tree, folds))
    metric = _usable_metric(objective, own.scores)

    others = [study.switched(name) for name in settings.trees if name != settings.name]
    trees = {
        words.quoted(one.settings.name): tree_settings(one.for_target(study.active_target).settings)
        for one in others
    }
    target = rows.schema.target
    chosen = [kind for kind in get_args(Rival) if kind in settings.comparison.rivals]
    rivals = {
        kind: words.rival_name(kind, target) for kind in chosen if is_suitable(kind, objective)
    }
    unsuitable = tuple(words.rival_name(kind, target) for kind in chosen if kind not in rivals)
    shown = [words.TREE, *trees, *rivals.values(), words.BASELINE]
    waiting: dict[str, ModelSettings] = {words.BASELINE: None}
    waiting |= {name: m for name, m in trees.items() if Study.fit.ready(study.with_settings(m))}
    waiting |= {rivals[k]: RivalSettings.of(k, settings) for k in FASTEST_FIRST if k in rivals}
    waiting |= trees
    finished = {words.TREE: ComparedModel(words.TREE, "tree", tree, own)}
    failures: dict[str, str] = {}
    large = study.rows("training").X.size > QUICK_CELLS

    def so_far() -> Comparison:
        models = tuple(finished[name] for name in shown if name in finished)
        pending = tuple(name for name in shown if name in waiting)
        return Comparison(
            rows, not len(study.rows("test")), metric, models, {**failures}, pending, unsuitable
        )

    def before(step: Result[Study, ..., Any], *arguments: object) -> Iterator[Comparison]:
        slow = large or step is tuning or time.monotonic() - start > QUICK_SECONDS
        if slow and words.BASELINE in finished and not step.ready(study, *arguments):
            yield so_far()

    for name, model in list(waiting.items()):
        tuned = None
        if isinstance(model, RivalSettings) and model.options.tune:
            yield from before(tuning, model, folds, metric)
            tuned = tuning(study, model, folds, metric)
            model = tuned.best if isinstance(tuned, Tuning) else model
        yield from before(evaluation, model, folds)
        if isinstance(found := evaluation(study, model, folds), Failure):
            failures[name] = found.reason
        else:
            kind = "alternative" if name in trees else _slot(model)
            lead = difference(study, model, tree, folds, metric)
            finished[name] = ComparedModel(name, kind, model, found, lead, tuned)
        del waiting[name]
    # Last, as it is the one figure that nothing else waits for.
    yield from before(growing_seconds)
    timed = replace(own, info=replace(own.info, seconds=growing_seconds(study)))
    finished[words.TREE] = replace(finished[words.TREE], evaluation=timed)
    yield replace(so_far(), finished=True)


def _usable_metric(objective: Objective, scores: Scores) -> str:
    """The headline metric, unless it is undefined, as ROC-AUC is on rows of one class."""
    for name in (objective.headline, *objective.headline_choices):
        if scores.figures[name] is not None:
            return name
    raise UserError("No score can be computed on these rows. Add rows, or change the test share.")


def compare(study: Study) -> Comparison:
    """The active tree against the study's other trees, the chosen rivals and the baseline."""
    *_, last = stages(study)
    return last


@result("Comparing", Study.model, "comparison")
def summary(study: Study) -> ComparisonSummary:
    """The tree against the rivals. Once it is stored, the report and the project include it."""
    return words.summary(compare(study.with_settings(study.settings.replace(alternatives=()))))


def tree_settings(settings: Settings) -> Settings:
    """The active tree as `ModelSettings`."""
    defaults = {name: Settings.model_fields[name].default for name in _NOT_TREE_SETTINGS}
    return settings.model_copy(update=defaults)


def _learner(study: Study, model: ModelSettings) -> Learner:
    if isinstance(model, Settings):
        return partial(refit_tree, study.with_settings(model).fit(), model)
    return partial(fit_rival, model) if model else fit_baseline


def _attempt(run: Callable[[], T]) -> T | Failure:
    """Return an error as a `Failure`, which is stored like any result and stops no other model."""
    try:
        return run()
    except UserError as error:
        return Failure(str(error))
    except Exception as error:
        logging.getLogger(__name__).debug("A model failed", exc_info=True)
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        return Failure(f"It could not be fitted on these rows: {cause}")


def _required(found: T | Failure) -> T:
    if isinstance(found, Failure):
        raise UserError(found.reason)
    return found
