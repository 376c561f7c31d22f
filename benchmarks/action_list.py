"""How often the list's 95% interval holds the true expected profit, on simulated customers.

python -m benchmarks.action_list [TABLES]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

import core as treelens
from core.analysis.action_list import ListOptions
from core.data.read_options import ReadOptions
from core.library.model import source_of
from core.study import action_list
from core.study.segments import Money, with_money

ROWS, HORIZON, MONEY = 2_000, 12, Money(100, 10)
ROLES: dict[str, dict[str, Any]] = {
    "two classes": {},
    "counts": {"exposure": "years"},
    "an experiment": {"treatment": "mailed"},
    "a time to an event": {"event": "left", "horizon": HORIZON},
}


def customers(kind: str, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame, Any]:
    """A table, the same kind of rows without an outcome yet, and those rows' true expected hits."""
    past, now = (pd.DataFrame(random.random((ROWS, 3)), columns=list("abc")) for _ in range(2))
    rate, ahead = (0.05 + 0.3 * (rows.a > 0.5) + 0.2 * rows.b for rows in (past, now))
    if kind == "counts":
        past["years"], now["years"] = random.uniform(0.02, 1, (2, ROWS))
        return past.assign(y=random.poisson(rate * past.years)), now, ahead * now.years
    if kind == "a time to an event":  # Weibull times, whose hazard falls as a customer stays.
        due = HORIZON * (random.exponential(size=ROWS) / rate) ** (1 / 0.7)
        watched, lasted = random.integers(1, 73, ROWS), random.integers(0, 37, ROWS)
        past = past.assign(y=np.minimum(np.ceil(due), watched), left=(due <= watched) * 1)
        hazard = ahead * ((lasted / HORIZON + 1) ** 0.7 - (lasted / HORIZON) ** 0.7)
        return past, now.assign(y=lasted), 1 - np.exp(-hazard)
    if kind == "an experiment":
        past["mailed"] = random.integers(2, size=ROWS)
        rate = 0.2 + rate * past.mailed
    return past.assign(y=(random.random(ROWS) < rate) * 1), now, ahead


def main(tables: int = 200) -> None:
    random = np.random.default_rng(0)
    for kind, roles in ROLES.items():
        covered = []
        for _ in range(tables):
            past, now, hits = customers(kind, random)
            study = treelens.fit(past, "y", folds=3, **roles).study
            assert study
            study, options = study.set(with_money(study, MONEY)), ListOptions(top=500, holdout=0.1)
            found = action_list.listed(study, source_of(now), ReadOptions(), options=options)
            truth = MONEY.hit * np.asarray(hits)[found.rows[~found.held_out]].sum() - found.cost
            covered.append(found.total.low <= truth <= found.total.high)
        print(f"{kind}: {np.mean(covered):.1%} of {tables} cover", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
