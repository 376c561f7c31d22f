"""Choosing an SVM's C and gamma by cross-validation on the tree's folds, within a time budget."""

from dataclasses import dataclass
from itertools import product
from time import monotonic

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.limits import limits
from ...runtime.threads import checkpoint, observer
from .contestants import RivalModel
from .entry import Arena, fair_sample, score_of
from .inputs import Inputs
from .kernel_svm import usual_gamma
from .recipe import Recipe

CS = (1.0, 0.1, 10.0, 0.01, 100.0, 0.001)
KERNEL_CS = (1.0, 10.0, 0.1, 100.0)
GAMMA_FACTORS = (1.0, 0.2, 5.0, 0.04)
LINEAR_ROWS = 30_000
KERNEL_ROWS = 2_000
MOST_CELLS = 1_000_000


@dataclass(frozen=True)
class Tuning:
    recipe: Recipe
    """With the chosen values."""
    note: str


class _OutOfTime(BaseException):
    """Ends a candidate between two folds."""


def tune(recipe: Recipe, arena: Arena) -> Tuning:
    """The usual values go first and win ties, so a short budget still gives a sound model."""
    is_kernel, train = recipe.rival == "kernel_svm", arena.train
    most = min(KERNEL_ROWS if is_kernel else LINEAR_ROWS, MOST_CELLS // train.X.shape[1])
    rows = fair_sample(arena.measure, train, np.arange(len(train)), most, recipe.seed)
    data, fold_of = train.take(rows), np.unique(arena.folds()[rows], return_inverse=True)[1]
    candidates = _candidates(recipe, data)
    budget = min(recipe.contest.tune_seconds, (limits().job_seconds or np.inf) / 2)
    start, outer = monotonic(), observer.get()
    scores: list[float] = []

    def watch(_: float | None) -> None:
        spent = (monotonic() - start) / budget
        if outer:
            outer(max(spent, len(scores) / len(candidates)))
        if spent > 1:
            raise _OutOfTime

    token = observer.set(watch)
    try:
        for candidate in candidates:
            checkpoint()
            try:
                answers, _ = RivalModel(candidate).held_out(data, fold_of)
            except ValueError:  # One that overflows loses, and the others go on.
                scores.append(-np.inf)
            else:
                score = score_of(arena.measure, data.y, answers)
                scores.append(-score if arena.measure == "rmse" else score)
    except _OutOfTime:
        if not scores:
            raise UserError("No setting could be tried in time. Allow more seconds.") from None
    finally:
        observer.reset(token)
    if max(scores) == -np.inf:
        raise UserError("No setting could be cross-validated on these rows.")
    best = candidates[int(np.argmax(scores))]
    chosen = f"C = {best.contest.C:g}" + (f", gamma = {best.contest.gamma:g}" if is_kernel else "")
    tried = f"{len(scores)} settings"
    if len(scores) < len(candidates):
        tried = f"the {len(scores)} of {len(candidates)} settings that fitted in {budget:g} seconds"
    sample = f" on a sample of {len(rows):,} training rows" if len(rows) < len(train) else ""
    return Tuning(best, f"Tuned by cross-validation{sample}: {chosen}, the best of {tried}.")


def _candidates(recipe: Recipe, data: Dataset) -> list[Recipe]:
    """Nearest to the usual values first."""
    grid: list[dict[str, float]] = [{"C": C} for C in CS]
    if recipe.rival == "kernel_svm":
        rows = np.arange(len(data))
        usual = usual_gamma(Inputs.fit(data, rows, recipe.contest.scaling).matrix(data.X, rows))
        gammas = [float(f"{np.clip(usual * factor, 1e-9, 1e6):.2g}") for factor in GAMMA_FACTORS]
        steps = sorted(product(range(len(KERNEL_CS)), range(len(gammas))), key=sum)
        grid = [{"C": KERNEL_CS[c], "gamma": gammas[g]} for c, g in steps]
    return [recipe.replace(contest=recipe.contest.replace(**values)) for values in grid]
