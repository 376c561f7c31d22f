"""Score and fitting time against the number of training rows."""

from dataclasses import dataclass

import numpy as np

from ...runtime.threads import checkpoint
from ...types import Ints
from ..sampling import stratified_sample
from .contestants import Contestant
from .entry import Arena, fair_sample, score_of

SIZES = 6
MOST_ROWS = 200_000
MOST_JUDGED = 50_000


@dataclass(frozen=True)
class LearningCurve:
    rows: tuple[int, ...]
    """The rows that the model really learned from: it ends where it starts to take a sample."""
    scores: tuple[float, ...]
    seconds: tuple[float, ...]
    converged: bool
    basis: str


def learning_curve(contestant: Contestant, arena: Arena, seed: int) -> LearningCurve:
    """Every model gets the same growing samples. Without test rows, some folds stand in."""
    train, judged = arena.train, arena.judged
    offered: Ints = np.arange(len(train))
    held: Ints = np.arange(len(judged))
    if not len(arena.test):
        aside = arena.folds() < max(1, (arena.folds().max() + 1) // 3)
        offered, held = offered[~aside], held[aside]
    scored = fair_sample(arena.measure, judged, held, MOST_JUDGED, seed)
    largest = min(len(offered), MOST_ROWS)
    smallest = min(max(largest // 100, 10, 2 * train.n_classes), max(largest // 2, 2))
    sizes = np.unique(np.geomspace(smallest, largest, SIZES).round().astype(int))
    points, converged = [], True
    for step, size in enumerate(sizes):
        checkpoint(step / len(sizes))
        rows = stratified_sample(train, offered, size, seed, rare_share=0.0)
        trained = contestant.train(train, rows)
        score = score_of(arena.measure, judged.y[scored], trained.answer(judged, scored))
        points.append((len(trained.rows), score, trained.seconds))
        converged &= trained.converged
        if len(trained.rows) < len(rows):
            break
    kind = "test rows" if len(arena.test) else "training rows that were set aside"
    basis = f"{'a sample of ' if len(scored) < len(held) else ''}{len(scored):,} {kind}"
    used, scores, seconds = zip(*points, strict=True)
    return LearningCurve(used, scores, seconds, converged, basis)
