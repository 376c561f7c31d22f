"""How often each 95% interval covers the truth, on simulated rows.

    python -m benchmarks.intervals

The truth is the same figure on a very large draw of independent rows of equal weight.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from core.analysis.scores import evaluate
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.objective import objective_of
from core.objective.summary import LeafSums
from core.types import Floats, Ints

Normal = Callable[[], Floats]
Model = Callable[[Normal], tuple[Target, Floats, Floats, Floats | None]]
"""Makes a target, its values, predictions and scores from draws of one normal number a row."""


class Sampling(NamedTuple):
    size: int
    group_size: int = 1
    alike: float = 0.0
    """The correlation of two rows of one group."""
    weights: str = ""


def target_of(n_classes: int) -> Target:
    return Target(
        column=Column(name="y", kind="number"),
        task="classification" if n_classes else "regression",
        classes=tuple(map(str, range(n_classes))),
        positive=1 if n_classes == 2 else None,
    )


def numbers(r2: float, normal: Normal) -> tuple[Target, Floats, Floats, None]:
    predicted = r2**0.5 * normal()
    return target_of(0), predicted + (1 - r2) ** 0.5 * normal(), predicted, None


def classes(cuts: list[float], normal: Normal) -> tuple[Target, Floats, Floats, Floats]:
    """Scores come in steps, as a tree's do."""
    signal = normal()
    y, seen = np.digitize(signal + 0.7 * normal(), cuts), (2 * signal).round() / 2
    middles = np.arange(len(cuts) + 1) + cuts[0] - 0.5
    scores = seen if len(cuts) == 1 else -np.abs(seen[:, None] - middles)
    return target_of(len(middles)), y.astype(float), np.digitize(seen, cuts).astype(float), scores


MODELS: dict[str, Model] = {
    "R² 0.1": partial(numbers, 0.1),
    "R² 0.9": partial(numbers, 0.9),
    "two classes": partial(classes, [0.8]),
    "three classes": partial(classes, [-0.3, 0.7]),
}
DESIGNS = {
    "300 rows": Sampling(300),
    "100 groups of 6 like rows": Sampling(600, 6, 0.8),
    "30 groups of 30 unlike rows": Sampling(900, 30, 0.05),
    "survey weights": Sampling(600, weights="survey"),
    "oversampled": Sampling(1_500, weights="oversampled"),
    "groups and weights": Sampling(900, 6, 0.8, "survey"),
}


def estimates(
    model: Model, rows: Sampling, random: np.random.Generator
) -> dict[str, tuple[float, float, float]]:
    """Each figure with its interval, and the rate or mean of the rows predicted highest."""
    group = np.arange(rows.size) // rows.group_size

    def normal() -> Floats:
        shared, own = random.normal(size=(2, rows.size))
        return rows.alike**0.5 * shared[group] + (1 - rows.alike) ** 0.5 * own

    target, y, predicted, scores = model(normal)
    kept, weights = np.arange(rows.size), None
    if rows.weights == "survey":
        weights = random.lognormal(0, 0.7, rows.size)
    elif rows.weights == "oversampled":
        chance = np.where(y > 0.5, 1.0, 0.2)
        kept = np.flatnonzero(random.random(rows.size) < chance)
        weights = 1 / chance[kept]
    groups: Ints | None = group[kept] if rows.group_size > 1 else None
    y, predicted, scores = y[kept], predicted[kept], None if scores is None else scores[kept]
    found = evaluate(target, y, predicted, scores, weights=weights, groups=groups)

    data = Dataset(Schema(columns=(), target=target), y[:, None], y, kept, groups, weights)
    objective, leaf = objective_of(data), (predicted > 0) * 1
    sums = LeafSums.of_rows(leaf, 2, objective.hits(y, np.ones_like(leaf)), data)
    rate, low, high = np.array(objective.summarise(sums))[:, 1]
    figures = {name: (getattr(found, name), *ends) for name, ends in found.intervals.items()}
    return figures | {"segment": (rate, low, high)}


def coverage(model: Model, rows: Sampling, draws: int, seed: int = 0) -> dict[str, float]:
    random, covered = np.random.default_rng(seed), defaultdict(list)
    truth = estimates(model, Sampling(300_000), random)
    for _ in range(draws):
        for name, (_, low, high) in estimates(model, rows, random).items():
            covered[name].append(low <= truth[name][0] <= high)
    return {name: float(np.mean(hits)) for name, hits in covered.items()}


if __name__ == "__main__":
    for task, chosen in MODELS.items():
        for design, drawn in DESIGNS.items():
            shares = coverage(chosen, drawn, 1_000).items()
            print(f"{task}, {design}: {', '.join(f'{n} {share:.1%}' for n, share in shares)}")
