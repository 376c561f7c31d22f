"""How often `check` raises a false alarm, and how often it sees a real change, on simulated rows.

python -m benchmarks.drift [TREES]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from core.analysis.drift import Drift, Observed
from core.analysis.predict import Applied
from core.data.source import Source
from core.data.table import ScoringTable
from core.settings import Changes, Settings
from core.study import evidence, segments
from core.study.study import Study

Draw = Callable[[np.random.Generator, int], pd.DataFrame]
FALLEN = (0.4, 0.35, 0.1)


def churn(
    random: np.random.Generator,
    rows: int,
    each: int = 1,
    rates: tuple[float, ...] = (0.7, 0.35, 0.1),
    monthly: float = 0.5,
) -> pd.DataFrame:
    """Customers in three true segments, with `each` equal outcomes a customer."""
    n = rows // each
    tenure, plan = random.integers(1, 73, n), random.random(n) < monthly
    rate = np.select([plan & (tenure <= 24), plan], rates[:2], rates[2])
    frame = pd.DataFrame(
        {
            "customer_id": [f"c{number}" for number in range(n)],
            "tenure": tenure,
            "plan": np.where(plan, "monthly", "yearly"),
            "age": random.integers(18, 80, n),
            "churn": np.where(random.random(n) < rate, "yes", "no"),
        }
    )
    frame = frame.loc[frame.index.repeat(each)].reset_index(drop=True)
    frame.insert(4, "calls", random.integers(0, 50, len(frame)))
    return frame


def spending(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """A skewed number to predict."""
    frame = churn(random, rows).drop(columns="churn")
    mean = np.where(frame["plan"] == "monthly", np.where(frame["tenure"] <= 24, 3, 2), 1)
    return frame.assign(spend=mean * random.lognormal(size=rows))


def claims(
    random: np.random.Generator, rows: int, times: float = 1.0, dispersion: float = 0.0
) -> pd.DataFrame:
    """Counts over unequal exposures. With `dispersion`, they are negative binomial."""
    frame = churn(random, rows).drop(columns="churn")
    rate = np.where(frame["plan"] == "monthly", np.where(frame["tenure"] <= 24, 0.6, 0.3), 0.1)
    if dispersion:
        rate = rate * random.gamma(1 / dispersion, dispersion, rows)
    years = random.uniform(0.02, 1, rows)
    return frame.assign(years=years, claims=random.poisson(times * rate * years))


def lifetimes(random: np.random.Generator, rows: int, times: float = 1.0) -> pd.DataFrame:
    """Months until customers leave. Each is watched for up to 72, so few are for as long as 66."""
    frame = churn(random, rows).drop(columns="churn")
    rate = np.where(frame["plan"] == "monthly", np.where(frame["tenure"] <= 24, 0.06, 0.03), 0.01)
    due, watched = random.exponential(1 / (times * rate)), random.uniform(0, 72, rows)
    return frame.assign(left=(due <= watched) * 1, months=np.ceil(np.minimum(due, watched)))


def fitted(frame: pd.DataFrame, changes: Changes) -> Study:
    chosen = {"preparation.target": frame.columns[-1], "folds": 3, **changes}
    return Study(Source.from_frame(frame), Settings().set(chosen))


def drift(study: Study, new: pd.DataFrame) -> Drift:
    """As `check` gives it, without the reading of a file."""
    model, then = study.model().narrowed, evidence.gather_evidence(study)
    assert then.population
    applied = Applied.of(model, ScoringTable(new, new, ()))
    groups = pd.factorize(new["customer_id"])[0] if then.population.groups else None
    rows = applied.dataset(applied.labelled, groups=groups)
    now = Observed.of(model, then.population, rows, rows)
    return Drift(segments.table(study), then.population, then.test, then.baseline, now)


EXPOSURE: Changes = {"preparation.exposure": "years"}
SETUPS: dict[str, tuple[Draw, Changes, Draw | None]] = {
    "two classes": (churn, {}, partial(churn, rates=FALLEN)),
    "five rows a customer": (partial(churn, each=5), {}, partial(churn, each=5, rates=FALLEN)),
    "a rare class": (partial(churn, rates=(0.1, 0.02, 0.004)), {}, None),
    "a skewed mean": (spending, {}, None),
    "unpruned": (churn, {"prune": False}, partial(churn, rates=FALLEN)),
    "no test rows": (churn, {"preparation.test_size": 0}, partial(churn, rates=FALLEN)),
    "counts": (claims, EXPOSURE, partial(claims, times=2)),
    "overdispersed counts": (
        partial(claims, dispersion=4),
        EXPOSURE,
        partial(claims, times=2, dispersion=4),
    ),
    "unpruned counts": (claims, {**EXPOSURE, "prune": False}, partial(claims, times=2)),
    **{
        f"a risk by month {month}": (
            lifetimes,
            {"preparation.event": "left", "preparation.horizon": month},
            partial(lifetimes, times=2),
        )
        for month in (24, 66)
    },
}
SIZES = (40, 400, 4_000)


def main(trees: int = 100) -> None:
    random = np.random.default_rng(0)
    print(f"Share that fail with {SIZES} new rows: of the same population | after a change")
    for name, (same, changes, fallen) in SETUPS.items():
        for rows in (400, 4_000):
            draws = [draw for draw in (same, fallen) if draw]
            fails = np.zeros((len(draws), len(SIZES)))
            for _ in range(trees):
                study = fitted(same(random, rows), changes)
                fails += [[not drift(study, d(random, n)).holds for n in SIZES] for d in draws]
            shares = " | ".join(" ".join(f"{n / trees:4.0%}" for n in line) for line in fails)
            print(f"{name:22}{rows:6,} rows  {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
