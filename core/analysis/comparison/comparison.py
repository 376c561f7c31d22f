"""Running the contest one step at a time, each step remembered under all that it depends on."""

import logging
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from ...data.prepare import Prepared
from ...errors import UserError
from ...settings import Settings
from ...tree.model import TreeModel
from ..fitting import Fit
from .boundary import Boundary, Plane, draw_boundary
from .contestants import Baseline, Contestant, RivalModel, UsersTree
from .disagreement import Disagreement, disagreement
from .entry import Arena, Entry, Failure, FoldScores, enter
from .learning import LearningCurve, learning_curve
from .recipe import NAMES, Recipe
from .results import Results
from .tuning import tune
from .verdict import Duel, in_sentence

T = TypeVar("T")


class Compute(Protocol):
    def __call__(self, label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T: ...


class Subject(Protocol):
    """What the contest needs of a `Study`."""

    @property
    def settings(self) -> Settings: ...
    @property
    def prepared_key(self) -> Hashable: ...
    @property
    def fit_key(self) -> Hashable: ...
    @property
    def model_key(self) -> Hashable: ...
    def prepared(self) -> Prepared: ...
    def fit(self) -> Fit: ...
    def model(self) -> TreeModel: ...


class Comparison:
    """`compute` runs each step: on a worker with progress for a page, and directly otherwise."""

    def __init__(self, subject: Subject, compute: Compute) -> None:
        self._compute, self._settings = compute, subject.settings
        prepared, fit = subject.prepared(), subject.fit()
        arena = Arena(
            prepared.train, prepared.test, fit.resampling.block if fit.validation else None
        )
        self._rows_key = (subject.prepared_key, subject.settings.folds)
        self.arena = compute("Choosing the rows", "arena", self._rows_key, arena.checked)
        self._tree = UsersTree(fit, subject.model(), subject.settings, subject.model_key)
        self._fit_key = subject.fit_key
        self._entered: dict[str, Contestant] = {}

    def progress(self) -> Iterator[Results]:
        """The standings before the first rival, and again as each one ends."""
        tree = self._enter(self._tree)
        baseline = self._enter(Baseline())
        tree = replace(tree, tuned=self._tree.tuned, notes=self._tree.notes)
        last = self._duel(tree, baseline)
        waiting = [rival for rival in NAMES if rival in self._settings.contest.rivals]
        rivals: list[Entry] = []
        duels: list[Duel] = []
        failures: list[Failure] = []

        def standings() -> Results:
            return Results(
                self.arena,
                (tree, *rivals, baseline),
                (*duels, last),
                tuple(failures),
                tuple(NAMES[rival] for rival in waiting),
            )

        while waiting:
            yield standings()
            entry = self._enter_rival(Recipe.of(waiting.pop(0), self._settings))
            if isinstance(entry, Failure):
                failures.append(entry)
            else:
                rivals.append(entry)
                duels.append(self._duel(tree, entry))
        yield standings()
        # Last, as it is the one figure that nothing else waits for.
        took = self._compute(
            "Timing your tree", "growing", self._fit_key, self._tree.growing_seconds
        )
        tree = replace(tree, fit_seconds=took)
        yield standings()

    def results(self) -> Results:
        return list(self.progress())[-1]

    def fold_scores(self, entry: Entry) -> FoldScores | Failure:
        contestant, arena = self._entered[entry.kind], self.arena

        def run() -> FoldScores:
            return FoldScores.of(arena, *contestant.held_out(arena.train, arena.folds()))

        return entry.folds or self._attempt("Cross-validating", "folds", contestant, run)

    def learning_curve(self, entry: Entry) -> LearningCurve | Failure:
        contestant = self._entered[entry.kind]
        run = partial(learning_curve, contestant, self.arena, self._settings.preparation.seed)
        return self._attempt("Refitting", "learning", contestant, run)

    def plane(self, columns: tuple[int, ...]) -> Plane:
        run = partial(Plane.of, self.arena.train, columns, self._settings.preparation.seed)
        return self._compute("Sampling the rows", "plane", (self._rows_key, columns), run)

    def boundary(self, entry: Entry, plane: Plane) -> Boundary | Failure:
        contestant = self._entered[entry.kind]
        run = partial(draw_boundary, contestant, plane)
        return self._attempt("Refitting", "boundary", contestant, run, plane.columns)

    def disagreement(self, tree: Entry, other: Entry) -> Disagreement:
        run = partial(disagreement, self.arena.judged, tree.predicted, other.predicted)
        return self._compute("Comparing the rows", "disagreement", self._pair_key(other), run)

    def _enter(self, contestant: Contestant) -> Entry:
        self._entered[contestant.kind] = contestant
        slot, key = f"entry:{contestant.kind}", (self._rows_key, contestant.key)
        return self._compute("Scoring", slot, key, partial(enter, contestant, self.arena))

    def _enter_rival(self, recipe: Recipe) -> Entry | Failure:
        rival, tuned = RivalModel(recipe), False
        notes: tuple[str, ...] = ()
        if recipe.contest.tune:
            tuning = self._attempt("Tuning", "tuning", rival, partial(tune, recipe, self.arena))
            if isinstance(tuning, Failure):
                notes = (f"Not tuned. {tuning.reason}",)
            else:
                rival, notes, tuned = RivalModel(tuning.recipe), (tuning.note,), True
        self._entered[rival.kind] = rival
        entry = self._attempt("Fitting", "entry", rival, partial(enter, rival, self.arena))
        if isinstance(entry, Failure):
            return entry
        return replace(entry, tuned=tuned, notes=(*notes, *entry.notes))

    def _duel(self, tree: Entry, other: Entry) -> Duel:
        run = partial(Duel.of, tree, other, self.arena)
        return self._compute("Comparing", f"duel:{other.kind}", self._pair_key(other), run)

    def _pair_key(self, other: Entry) -> Hashable:
        return (self._tree.key, other.kind, self._entered[other.kind].key)

    def _attempt(
        self, verb: str, step: str, contestant: Contestant, run: Callable[[], T], *more: Hashable
    ) -> T | Failure:
        """A failure is a result too, so that it is not tried again and stops no other model."""

        def guarded() -> T | Failure:
            try:
                return run()
            except UserError as error:
                return Failure(contestant.name, str(error))
            except Exception as error:
                logging.getLogger(__name__).debug("%s failed", contestant.name, exc_info=True)
                cause = str(error).partition("\n")[0][:200] or type(error).__name__
                return Failure(contestant.name, f"It could not be fitted on these rows: {cause}")

        label = f"{verb} {in_sentence(contestant.name)}"
        key = (self._rows_key, contestant.key, *more)
        return self._compute(label, f"{step}:{contestant.kind}", key, guarded)
