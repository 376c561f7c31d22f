"""Write a project file in the current format: `python -m tests.projects.make`.

Run it once for each new format version, and never again for that version: the files stand for
those that users have saved. Their table, loans.csv, is simulated here.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from core.data.source import Source
from core.settings import Settings
from core.study import comparison
from core.study.migrations import FORMAT_VERSION
from core.study.project import dumps
from core.study.saving import to_project
from core.study.study import Study
from core.tree.edits import Edit, NamedSplit

FOLDER = Path(__file__).parent


def simulated_loans(rows=120):
    draw = np.random.default_rng(0)
    income = draw.integers(15, 95, rows)
    home = draw.choice(["rents", "owns", "Owns ", "lodges", "?"], rows, p=[0.4, 0.3, 0.1, 0.1, 0.1])
    days = draw.integers(0, 700, rows)
    risk = 1.0 * (income < 45) + (home == "rents") + (days > 400) + draw.normal(0, 0.2, rows)
    return pd.DataFrame(
        {
            "loan_id": [f"L{number:05}" for number in draw.permutation(9_000)[:rows]],
            "branch": draw.choice(["Northgate", "Southbank"], rows),
            "income": np.where(draw.random(rows) < 0.08, -999, income),
            "home": home,
            "opened": (pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D")).strftime(
                "%d/%m/%Y"
            ),
            "outcome": np.where(risk > 1.5, "late", "paid"),
        }
    )


if __name__ == "__main__":
    table = FOLDER / "loans.csv"
    if not table.exists():
        simulated_loans().to_csv(table, index=False, lineterminator="\n")
    edit = Edit(
        action="split",
        path=(),
        route=(),
        split=NamedSplit(column="income", kind="number", threshold=45, missing=1),
        target="outcome",
        reason="The lending policy draws its line here.",
    )
    settings = Settings().set(
        {
            "reading.columns": {"income": {"add_markers": ["-999"]}},
            "preparation.target": "outcome",
            "preparation.used": {"branch": False},
            "growth.max_depth": 3,
            "growth.class_weight": "balanced",
            "edits": [edit],
            "cutoff": 0.4,
            "title": "Simulated loans",
            "preparation.derived": {"thousands": "income / 1000"},
            "alternatives": [{"name": "Plain", "leaves": 3, "costs": {"miss": 4}}],
            "comparison.rivals": ["linear_svm"],
            "sharing.smallest_group": 10,
        }
    )
    study = Study(Source.from_path(table), settings)
    comparison.summary(study)
    project = to_project(study)
    with (FOLDER / f"version_{FORMAT_VERSION}.json").open("x", encoding="utf-8") as file:
        file.write(dumps(project))
