"""`treelens.fit` with its defaults, on simulated categories and numbers with missing values.

    python -m benchmarks.default_job [PART...]

Needs lightgbm, whose one tree is neither tested nor cross-validated.
"""

import time
from collections.abc import Callable
from functools import partial

import click
import lightgbm
import numpy as np

import core as treelens
from benchmarks import tables

ROUNDS = 3


def compare(
    title: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]
) -> None:
    """Time the two in turn, and print the best of each, by the clock and in CPU seconds."""

    def cost(work: Callable[[], object]) -> tuple[float, float]:
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        return time.perf_counter() - start, time.process_time() - cpu_start

    own, other = np.min([(cost(ours), cost(theirs)) for _ in range(ROUNDS)], axis=0)
    print(
        f"{title}: {own[0]:.2f} s, {own[0] / other[0]:.2f} times {peer} ({other[0]:.2f} s). "
        f"CPU: {own[1]:.2f} s, {own[1] / other[1]:.2f} times ({other[1]:.2f} s).",
        flush=True,
    )


def mixed() -> None:
    frame = tables.mixed_frame(1_000_000).drop(columns="other")
    X, y = frame.drop(columns="target"), frame["target"]
    settings = {"objective": "binary", "num_leaves": 64, "verbose": -1}
    compare(
        f"{len(frame):,} rows",
        lambda: treelens.fit(frame, target="target"),
        "one LightGBM tree",
        lambda: lightgbm.train(settings, lightgbm.Dataset(X, y), 1),
    )


def two_targets() -> None:
    frame = tables.mixed_frame(300_000)
    numbers = frame.assign(
        target=frame.target + frame.whole3 / 10, other=frame.other - frame.whole4 / 10
    )
    for kind, both in {"classes": frame, "numbers": numbers}.items():
        one = both.drop(columns="other")
        compare(
            f"Two targets, {kind}, {len(both):,} rows",
            partial(treelens.fit, both, target=["target", "other"]),
            "one target",
            partial(treelens.fit, one, target="target"),
        )


PARTS = {"mixed": mixed, "two-targets": two_targets}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    treelens.fit(tables.mixed_frame(60_000), target=["target", "other"])  # Loads the kernels.
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
