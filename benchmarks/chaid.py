"""CHAID on simulated noise, and its speed: `python -m benchmarks.chaid [adult.data]`.

With that file it races the `CHAID` package, which must be installed.
"""

import sys
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.harness import race, seconds
from core.data.dataset import Dataset
from core.data.schema import Column, Schema, Target
from core.estimators import TreeClassifier
from core.objective.survival.follow_up import FollowUp, nelson_aalen, with_hazard
from core.objective.uplift import Uplift
from core.tree.grower import grow
from core.tree.growth import Growth
from core.tree.search import Search

RUNS, ROWS = 1_000, 1_000
PREDICTORS = {"2 levels": 2, "6 levels": 6, "number": 0}
TASKS = ("classification", "regression", "counts", "exposure", "survival", "uplift")
DESIGNS = ("plain", "weights", "oversampled", "groups")


def noise(task: str, n_levels: int, design: str, random: np.random.Generator) -> Dataset:
    """Rows whose target has nothing to do with their one predictor."""
    units = np.sort(random.integers(ROWS // 8, size=ROWS)) if design == "groups" else range(ROWS)
    x, luck = random.random(ROWS)[units], random.normal(size=ROWS)[units]
    y = luck + random.normal(size=ROWS) / 2
    weights = {"weights": 500 * random.lognormal(x, 0.8), "oversampled": np.where(y > 1, 0.1, 1)}
    ys = {"classification": y > 1, "regression": y, "counts": random.poisson(np.exp(y / 2))}
    column = Column(name="x", kind="number")
    if n_levels:
        column = Column(name="x", kind="category", levels=map(str, range(n_levels)))
    x = np.floor(x * n_levels) if n_levels else np.where(x < 0.1, np.nan, x)
    classes = ("no", "yes") if task == "classification" else ()
    own_task = "counts" if task == "exposure" else task
    target = Target(column=Column(name="y", kind="number"), task=own_task, classes=classes)
    data = Dataset(
        Schema(columns=[column], target=target),
        x[:, None],
        np.asarray(ys.get(task, y), np.float64),
        np.arange(ROWS),
        groups=np.asarray(units) if design == "groups" else None,
        weights=weights.get(design),
    )
    return data if task in ys else with_response(data, task, random)


def with_response(data: Dataset, task: str, random: np.random.Generator) -> Dataset:
    """The response of a task that reads another column. Only the time watched follows `x`."""
    target, watched = data.schema.target, random.uniform(0.01, 1, ROWS)
    watched *= 1 + (data.X[:, 0] > np.nanmean(data.X))
    if task == "exposure":
        return data.with_response(
            random.poisson(watched * np.exp(data.y / 2)) / watched, watched, target
        )
    if task == "survival":
        due = np.exp(-data.y)
        raw = {"target": np.minimum(due, watched), "event": (due <= watched) * 1.0}
        data = replace(data, raw=raw)
        rows = FollowUp.of(data)
        return with_hazard(data, rows.unsorted(nelson_aalen(rows)), target)
    treated = (random.random(ROWS) < 0.2)[data.units]
    raw = {"target": (data.y + treated / 2 > 1) * 1.0, "treatment": treated * 1.0}
    return Uplift.with_learned(replace(data, raw=raw))


def false_splits() -> None:
    random, growth = np.random.default_rng(0), Growth(method="chaid", max_depth=1)
    print(f"Share of {RUNS:,} simulated tables whose root splits: {', '.join(DESIGNS)}")
    for task, name in product(TASKS, PREDICTORS):
        shares = []
        for design in DESIGNS:
            tables = (noise(task, PREDICTORS[name], design, random) for _ in range(RUNS))
            shares.append(np.mean([len(grow(Search.of(data, growth))) > 1 for data in tables]))
        print(f"{task}, {name}:", *(f"{share:.1%}" for share in shares), flush=True)


def speed(path: str) -> None:
    import CHAID

    adult = pd.read_csv(path, header=None, skipinitialspace=True).rename(columns=str)
    names = ["1", "3", "5", "6", "7", "8", "9", "13"]
    limits = {"max_depth": 3, "min_parent_node_size": 100, "min_child_node_size": 50}
    ours = TreeClassifier(method="chaid", max_depth=3, min_samples_leaf=50)

    def theirs() -> None:
        CHAID.Tree.from_pandas_df(
            adult, dict.fromkeys(names, "nominal"), "14", **limits
        ).build_tree()

    race("Adult's eight categories", lambda: ours.fit(adult[names], adult["14"]), {"CHAID": theirs})
    once, tenfold = (
        seconds(partial(ours.fit, table[names], table["14"]))
        for table in (adult, pd.concat([adult] * 10))
    )
    print(f"Ten times the rows take {tenfold / once:.1f} times as long")


if __name__ == "__main__":
    speed(sys.argv[1]) if sys.argv[1:] else false_splits()
