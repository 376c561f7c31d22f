"""How the current tree does: its scores, the verdict on its size, and how stable it is."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis import depth_curves, importance, stability
from ..analysis.cross_validation import training_loss, typical_alphas
from ..analysis.fitting import stops_early
from ..analysis.importance import PermutationImportance
from ..analysis.sampling import random_rows
from ..analysis.scores import evaluate_baseline, evaluate_tally
from ..analysis.segments import Side
from ..analysis.size_curves import FoldSums, ScoreCurve, short_alpha, stops
from ..analysis.subgroups import Calibration, Subgroup, subgroups
from ..analysis.tally import Tally
from ..analysis.verdict import Verdict, judge
from ..objective import objective_for
from ..objective.class_metrics import ROC_AUC
from ..objective.scores import Scores
from ..present.overlay import stops_html
from ..present.pruning import headline_figure, path_table, size_marks, stop_labels, verdict_in_words
from ..present.score_charts import target_table
from ..settings import Changes
from ..tree.growth import Growth
from ..tree.model import TreeModel
from ..types import Floats
from .inspection import suspects
from .results import result
from .study import LABELS, Study

POINTS = 1_000
OUR_DEFAULTS: Changes = {
    "growth": Growth(), "alpha": "best", "prune": True, "cutoff": None, "costs": None,
}  # fmt: skip
SKLEARN_DEFAULTS: Changes = {
    **OUR_DEFAULTS,
    "growth": Growth(
        categories="one_hot", level_penalty=False, min_samples_leaf=1, early_stopping=False
    ),
    "alpha": 0.0,
}


@result(lambda side: f"Sending the {side} rows through the tree", Study.fit, each=str)
def routed(study: Study, side: Side) -> Tally:
    """In the unpruned tree."""
    return Tally.of(study.fit().full, study.rows(side))


@result(None, Study.model, routed, each=str)
def tally(study: Study, side: Side) -> Tally:
    return routed(study, side).pruned(study.model().tree)


@result("Scoring", tally, each=str)
def scores(study: Study, side: Side) -> Scores:
    return evaluate_tally(study.model(), tally(study, side))


@result("Scoring", tally, each=str)
def baseline(study: Study, side: Side) -> Scores:
    """Guessing on the same rows."""
    return evaluate_baseline(study.model(), tally(study, side))


@result(None, Study.fit, "cutoff", "costs", "metric", *LABELS)
def unpruned(study: Study) -> TreeModel:
    """The whole grown tree, deciding as the current tree does."""
    fit, settings = study.fit(), study.settings
    column = settings.costs and settings.costs.column
    whole = TreeModel(fit.train.schema, fit.full, metric=settings.metric)
    whole = whole.with_decision_rule(
        settings.cutoff, settings.costs, study.worth(column) if column else None
    )
    return whole.labelled(settings.segment_names, settings.numbering, settings.terms)


@result("Tallying the folds", Study.fit, routed)
def folds(study: Study) -> FoldSums:
    return FoldSums.of(study.fit(), routed(study, "training"))


@result("Scoring every size", folds, "metric")
def sizes(study: Study) -> ScoreCurve | None:
    """The headline measure at the slider's stops. None where nothing was cross-validated."""
    fit = study.fit()
    objective = objective_for(fit.train.schema.target, fit.full.rates[0], study.settings.metric)
    return folds(study).curve(objective.headline_metric, stops(fit)) if fit.folds else None


@result(None, Study.model, tally, suspects)
def verdict(study: Study) -> Verdict:
    fit, model, step, scored = study.fit(), study.model(), study.step, None
    if sizes.ready(study):
        scored = sizes(study)
    if fit.folds and not (scored and step in scored.steps):
        scored = folds(study).curve(model.objective.headline_metric, [step, fit.best])
    test = tally(study, "test") if "test" in study.sides else None
    found, ranks = judge(fit, model, step, scored, test, suspects(study)), False
    if found.conclusion == "guessing" and found.leaves > 1 and ROC_AUC in model.objective.metrics:
        by_rank = folds(study).curve(ROC_AUC, [step])
        ranks = bool(by_rank.beats_guessing[0])
    pinned = model.tree.pinned[~model.tree.is_leaf]
    is_guess = study.settings.preparation.target is None
    return replace(
        found,
        ranks=ranks,
        is_fixed=bool(pinned.any() and pinned.all()),
        guessed_target=model.schema.each_target[0].name if is_guess else None,
    )


def of_each_target(study: Study) -> dict[str, Study]:
    """The study with each of several targets active, by the target's name. Empty for one.

    The decision rule stays with the target that is active now.
    """
    plain = study.set({"cutoff": None})
    return {
        target.name: study if k == study.active_target else plain.for_target(k)
        for k, target in enumerate(study.model().schema.targets)
    }


def as_json(study: Study) -> dict[str, Any]:
    """The verdict and the scores, for `fit --json` and `Model.scores`."""

    def by_side(one: Study) -> dict[str, Any]:
        test = scores(one, "test").as_json() if "test" in one.sides else None
        return {"train": scores(one, "training").as_json(), "test": test}

    model, found = study.model(), verdict(study)
    each_target = [{"target": name, **by_side(one)} for name, one in of_each_target(study).items()]
    return {
        "headline": model.objective.headline,
        "conclusion": found.conclusion,
        "verdict": verdict_in_words(found, model.has_rule),
        "target_is_guess": found.guessed_target is not None,
        "suspects": dict(found.suspects),
        **by_side(study),
        **({"targets": each_target} if each_target else {}),
    }


@result("Scoring each target", Study.model)
def by_target(study: Study) -> pd.DataFrame:
    side = study.sides[-1]
    found = {
        name: (one.model().objective.headline, scores(one, side), baseline(one, side))
        for name, one in of_each_target(study).items()
    }
    return target_table(found, side)


@result(None, sizes)
def curve(study: Study) -> go.Figure | None:
    scored = sizes(study)
    return headline_figure(study.fit(), scored) if scored else None


def slider_stops(study: Study) -> dict[int, str]:
    """The pruning slider's steps, among them the present one, with their labels."""
    usual, step = _usual_stops(study), study.step
    return (
        usual if step in usual else stop_labels(study.fit(), sorted({*usual, step}, reverse=True))
    )


@result(None, Study.fit)
def _usual_stops(study: Study) -> dict[int, str]:
    return stop_labels(study.fit(), stops(study.fit()))


@result(None, Study.fit)
def stop_marks(study: Study, steps: tuple[int, ...]) -> str:
    return stops_html([size_marks(study.fit(), step) for step in steps])


@result("Scoring the training rows", Study.fit, routed)
def loss_in_training(study: Study) -> Floats:
    """At every step of the pruning path."""
    fit, leaves = study.fit(), routed(study, "training").routed
    return training_loss(fit.path, leaves, fit.train, fit.search.row_weights())


@result("Listing the subtrees", sizes, loss_in_training)
def subtrees(study: Study) -> pd.DataFrame:
    return path_table(study.fit(), sizes(study), loss_in_training(study))


def sized(study: Study, step: int) -> Changes:
    """The change that gives a step of the pruning path, or the nearest that there is."""
    leaves = study.fit().path.leaves
    return pruned_to(study, {"leaves": int(leaves[np.clip(step, 0, len(leaves) - 1)])})


def pruned_to(study: Study, size: Changes) -> Changes:
    """The change to some `leaves` or an `alpha`. It also grows the rest, if that size needs it."""
    changes = {**size, "prune": True}
    if _needs_the_rest(study.set(changes)):
        changes["growth.early_stopping"] = False
    return changes


def _needs_the_rest(study: Study) -> bool:
    """Whether it asks for all the leaves that early stopping left, or an alpha below the best."""
    settings = study.settings
    is_by_rule = not settings.leaves and isinstance(settings.alpha, str)
    if is_by_rule or not stops_early(study.prepared().train, settings.growth):
        return False
    if not settings.leaves and settings.alpha == 0:
        return True
    fit = study.fit()
    is_below_best = not settings.leaves and study.step < fit.best
    return fit.full.stopped_early and (study.step == 0 or is_below_best)


def alpha(study: Study) -> float:
    """One that gives the current tree: as it was typed, or else as it is listed."""
    settings = study.settings
    if settings.prune and not settings.leaves and not isinstance(settings.alpha, str):
        return settings.alpha
    return short_alpha(study.fit().path, study.step)


@result(None, tally, each=str)
def points(study: Study, side: Side) -> tuple[Floats, Floats]:
    """The actual and the predicted values of all the rows, or of `POINTS` drawn at random."""
    y = study.rows(side).y
    rows = random_rows(len(y), POINTS, 0)
    return y[rows], study.model().outcomes[tally(study, side).reached(rows)]


@result("Checking the predicted rates", tally)
def calibration(study: Study) -> Calibration:
    return Calibration.of(study.model(), tally(study, study.sides[-1]))


@result("Scoring each subgroup", tally, Study.table)
def subgroup_scores(study: Study, name: str) -> list[Subgroup]:
    """The scores in each subgroup of any of the table's columns."""
    table, rows = study.table(), tally(study, study.sides[-1])
    cells = table.frame[name].take(rows.dataset.row_ids)
    return subgroups(study.model(), rows, table.find_column(name), cells)


@result("Shuffling each column", Study.model)
def permutation_importance(study: Study) -> PermutationImportance:
    rows = study.rows(study.sides[-1])
    return importance.permutation_importance(study.model(), rows, study.settings.preparation.seed)


@result("Cross-validating every depth", Study.prepared, "growth", "folds", "metric")
def criteria(study: Study) -> list[depth_curves.Trial]:
    return depth_curves.try_criteria(study.prepared().train, study.settings)


@result("Searching each split again on resamples", Study.model)
def split_votes(study: Study) -> stability.SplitStability:
    return stability.split_stability(study.model(), study.rows("training"), study.settings)


@result("Refitting the tree and a random forest", Study.model)
def refits(study: Study) -> stability.PredictionStability:
    train, probes = study.rows("training"), study.rows(study.sides[-1])
    typical = float(typical_alphas(study.fit().path)[study.step])
    return stability.prediction_stability(study.model(), typical, train, probes, study.settings)
