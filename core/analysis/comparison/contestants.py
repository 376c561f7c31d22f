"""The user's tree, a rival and the baseline, behind one interface."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...runtime.threads import checkpoint, parallel_map
from ...settings import Settings
from ...tree.model import TreeModel
from ...tree.pruning import prune
from ...types import Floats, Ints
from ...wording import count
from ..fitting import Fit, Grower, fit_tree
from .learner import Answers, Trained
from .recipe import Recipe
from .rivals import train_rival

SIDE_BY_SIDE_CELLS = 10_000_000
"""Folds of a larger table are fitted one at a time, to spare memory."""


class Contestant:
    name: str
    kind: str
    key: Hashable
    """With the rows, all that its results depend on."""
    shares_cores = False
    """Whether several folds may be fitted at once."""

    def train(self, data: Dataset, rows: Ints) -> Trained:
        raise NotImplementedError

    def final(self, data: Dataset) -> Trained:
        """The model of all training rows."""
        return self.train(data, np.arange(len(data)))

    def held_out(self, data: Dataset, fold_of: Ints) -> tuple[Answers, bool]:
        """Each training row's answer from the model that did not see it, and if all converged."""
        folds = [np.flatnonzero(fold_of == fold) for fold in range(int(fold_of.max()) + 1)]

        def run(fold: int) -> tuple[Answers, bool]:
            checkpoint(fold / len(folds))
            trained = self.train(data, np.flatnonzero(fold_of != fold))
            return trained.answer(data, folds[fold]), trained.converged

        together = self.shares_cores and data.X.size <= SIDE_BY_SIDE_CELLS
        parts = list((parallel_map if together else map)(run, range(len(folds))))
        answers = Answers.join([part for part, _ in parts])
        return answers.take(np.argsort(np.concatenate(folds))), all(ok for _, ok in parts)


class RivalModel(Contestant):
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.name, self.kind, self.key = recipe.name, recipe.rival, recipe.key
        # liblinear's dual solver draws from one random generator for the whole process.
        self.shares_cores = recipe.contest.loss != "hinge" and not recipe.rival.startswith("snap")

    def train(self, data: Dataset, rows: Ints) -> Trained:
        if data.n_classes and np.ptp(data.y[rows]) == 0:
            # A fold can lack a tiny class. The libraries refuse what has only one answer.
            return Baseline().train(data, rows)
        return train_rival(self.recipe, data, rows)


class Baseline(Contestant):
    name, kind, key = "Baseline", "baseline", None

    def train(self, data: Dataset, rows: Ints) -> Trained:
        start, y = time.perf_counter(), data.y[rows]
        guess = float(np.bincount(y.astype(np.intp)).argmax() if data.n_classes else y.mean())
        shape = () if data.n_classes == 2 else (data.n_classes,)

        def answer(data: Dataset, rows: Ints) -> Answers:
            ties = np.broadcast_to(0.0, (len(rows), *shape)) if data.n_classes else None
            return Answers(np.full(len(rows), guess), ties)

        note = f"Always answers {'the commonest class' if data.n_classes else 'the mean'}."
        return Trained(answer, rows, time.perf_counter() - start, "1 answer", notes=(note,))


@dataclass(eq=False)
class UsersTree(Contestant):
    fit: Fit
    model: TreeModel
    settings: Settings
    key: Hashable
    name = "Your tree"
    kind = "tree"

    @property
    def alpha(self) -> float:
        return float(self.fit.path.alphas[self.fit.step(self.settings)])

    @property
    def tuned(self) -> bool:
        return isinstance(self.settings.alpha, str) and self.fit.validation is not None

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [f"Tuned by cross-validation: alpha = {self.alpha:.3g}."] if self.tuned else []
        if self.model.cutoff is not None and self.model.schema.target.positive is not None:
            notes.append(f"Uses your cut-off of {self.model.cutoff:.3g}; the others do not.")
        return tuple(notes)

    def train(self, data: Dataset, rows: Ints) -> Trained:
        """A new tree with the same settings, and the same alpha unless the columns differ."""
        start, settings = time.perf_counter(), self.settings
        if data is self.fit.train:
            tree = prune(Grower(_part(data, rows), settings).grow(), self.alpha)
            model = TreeModel(data.schema, tree, self.model.cutoff)
        else:
            fit = fit_tree(_part(data, rows), settings.replace(edits=()))
            model = fit.model(settings)
        return _trained(model, rows, time.perf_counter() - start)

    def final(self, data: Dataset) -> Trained:
        """The tree of every page, which is grown already: `growing_seconds` times it."""
        return _trained(self.model, np.arange(len(data)), math.nan)

    def growing_seconds(self) -> float:
        """Growing and pruning it once more, without the cross-validation that chose alpha."""
        return self.train(self.fit.train, np.arange(len(self.fit.train))).seconds

    def held_out(self, data: Dataset, fold_of: Ints) -> tuple[Answers, bool]:
        if self.fit.validation is None:
            raise UserError("There are too few training rows to cross-validate.")
        values = self.fit.held_out(self.fit.step(self.settings))
        return _answers(self.model, values, self.model.objective.decide(values)), True


def _part(data: Dataset, rows: Ints) -> Dataset:
    return data if len(rows) == len(data) else data.take(rows)


def _trained(model: TreeModel, rows: Ints, seconds: float) -> Trained:
    return Trained(partial(_tree_answer, model), rows, seconds, count(model.tree.n_leaves, "leaf"))


def _tree_answer(model: TreeModel, data: Dataset, rows: Ints) -> Answers:
    leaves = model.tree.apply(_part(data, rows).X)
    return _answers(model, model.tree.value[leaves], model.outcomes[leaves])


def _answers(model: TreeModel, values: Floats, predicted: Floats) -> Answers:
    classes = len(model.schema.target.classes)
    return Answers(predicted, {0: None, 2: values[:, -1]}.get(classes, values))
