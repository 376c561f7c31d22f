"""Uplift trees on simulated experiments: false alarms, coverage, and the error of the effect.

    python -m benchmarks.uplift [REPEATS]

With econml installed, the error is set beside that of its single trees, on the same training rows.
Their depth is chosen with hindsight, which flatters them.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from core.data.source import Source
from core.settings import Settings
from core.study import scores, segments
from core.study.study import Study
from core.types import Floats

Effect = Callable[[Floats], Floats]
COLUMNS = [f"x{n}" for n in range(8)]
EFFECTS: dict[str, Effect] = {
    "constant": lambda X: np.full(len(X), 0.5),
    "step": lambda X: np.where(X[:, 0] > 0, 1.0, 0.0),
    "corners": lambda X: 1.0 * ((X[:, 0] > 0) & (X[:, 3] > 0)) - 1.0 * (X[:, 4] > 0.8),
    "slope": lambda X: 0.5 * X[:, 3],
}
DEPTHS = range(1, 7)
TABLES = {"number": 10, "two classes": 60}
"""With two classes, one table's error is mostly luck in where a cut falls, so it takes many."""


def simulate(
    effect: Effect, rows: int, seed: int, *, binary: bool, share: float = 0.5, group: int = 1
) -> tuple[pd.DataFrame, Floats]:
    """A table with strong main effects, and each row's true effect. Groups are treated as one."""
    random = np.random.default_rng(seed)
    X, units = random.standard_normal((rows, len(COLUMNS))), np.arange(rows) // group
    treated = random.random(rows)[units] < share
    main = 2 * X[:, 1] + 1.5 * np.abs(X[:, 2]) + X[:, 0] * (X[:, 1] > 0)
    shared = random.standard_normal(rows)[units] * (group > 1)
    y: Any
    if binary:
        truth = 0.15 * np.clip(effect(X), -1, 1)
        y = (
            random.random(rows)
            < 0.3 + 0.1 * np.tanh(main) + 0.05 * np.tanh(shared) + truth * treated
        )
    else:
        truth = effect(X)
        y = main + shared + truth * treated + random.standard_normal(rows)
    frame = pd.DataFrame(X, columns=COLUMNS).assign(t=treated.astype(int), y=y.astype(float))
    return (frame.assign(unit=units) if group > 1 else frame), truth


def study_of(frame: pd.DataFrame, seed: int) -> Study:
    roles = {
        "target": "y",
        "treatment": "t",
        "seed": seed,
        "group": "unit" if "unit" in frame else None,
    }
    settings = Settings().set({f"preparation.{name}": value for name, value in roles.items()})
    return Study(Source.from_frame(frame), settings)


def covered(study: Study, truth: Floats) -> list[bool]:
    """For each segment, whether its interval on the test rows holds their true effect."""
    found, tally = segments.table(study), scores.tally(study, "test")
    own, leaf = truth[tally.dataset.row_ids], tally.reached()
    return [
        bool(low <= own[leaf == node].mean() <= high)
        for node, low, high in zip(found.nodes, found.tested.low, found.tested.high, strict=True)
        if np.isfinite(low)
    ]


def peer_errors(study: Study, truth: Floats) -> Floats:
    """Depths × 2: those of econml's causal tree, honest and not."""
    from econml.grf import CausalForest

    train, test = study.rows("training"), study.rows("test")
    errors = np.empty((len(DEPTHS), 2))
    for at, honest in np.ndindex(errors.shape):
        tree = CausalForest(
            n_estimators=1, subforest_size=1, inference=False, max_samples=1.0, max_features=None,
            max_depth=DEPTHS[at], min_samples_leaf=100, honest=bool(honest), n_jobs=1,
            random_state=0,
        )  # fmt: skip
        tree.fit(train.X, train.raw["treatment"], train.raw["target"])
        errors[at, honest] = np.mean((tree.predict(test.X)[:, 0] - truth[test.row_ids]) ** 2)
    return errors


def constant_effect(repeats: int) -> None:
    print("The same effect for all, in 2,000 rows")
    designs: dict[str, dict[str, Any]] = {
        "number": {},
        "two classes": {},
        "15% treated": {"share": 0.15},
        "groups": {"group": 4},
    }
    for name, design in designs.items():
        conclusions, inside = [], []
        for seed in range(repeats):
            binary = name == "two classes"
            frame, truth = simulate(EFFECTS["constant"], 2_000, seed, binary=binary, **design)
            study = study_of(frame, seed)
            conclusions.append(scores.verdict(study).conclusion)
            inside += covered(study.set({"leaves": 5}), truth)
        print(
            f"  {name}: green {conclusions.count('good')} of {repeats}, called not randomised "
            f"{conclusions.count('unsound')}, {np.mean(inside):.1%} of {len(inside)} cover",
            flush=True,
        )


def real_differences(outcome: str, name: str) -> None:
    own, peers, inside, green = [], [], [], 0
    for seed in range(TABLES[outcome]):
        frame, truth = simulate(EFFECTS[name], 12_000, seed, binary=outcome == "two classes")
        study = study_of(frame, seed)
        test = study.rows("test")
        own.append(np.mean((study.model().predict(test.X) - truth[test.row_ids]) ** 2))
        inside += covered(study, truth)
        green += scores.verdict(study).conclusion == "good"
        if find_spec("econml"):
            peers.append(peer_errors(study, truth).ravel())
    peer = min(np.transpose(peers), key=np.mean) if peers else np.full(len(own), np.nan)
    ratio = np.mean(own) / peer.mean()
    error = np.std(own - ratio * peer, ddof=1) / peer.mean() / np.sqrt(len(own))
    print(
        f"  {name}, {outcome}: {np.mean(own):.5f}, econml {peer.mean():.5f}, ratio {ratio:.2f} "
        f"(standard error {error:.2f}); green {green} of {len(own)}; "
        f"{sum(inside)} of {len(inside)} cover",
        flush=True,
    )


def main(repeats: int = 50) -> None:
    constant_effect(repeats)
    print("Real differences, in 12,000 rows: the mean squared error of the effect")
    for outcome, name in product(TABLES, list(EFFECTS)[1:]):
        real_differences(outcome, name)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
