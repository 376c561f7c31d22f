"""Whatever is changed, a stored result is the one that a fresh study would give."""

import dataclasses
import importlib
import pkgutil
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel

import core.study
from core.data.source import Source
from core.errors import UserError
from core.settings import Settings
from core.study import link
from core.study.results import RESULTS, result
from core.study.study import Study

for module in pkgutil.iter_modules(core.study.__path__):
    importlib.import_module(f"core.study.{module.name}")
STORED = [stored for stored in RESULTS if "seconds" not in stored.name]
SAMPLES = {
    stored: arguments
    for file in sorted(Path(__file__).parent.glob("samples_*.py"))
    for stored, arguments in runpy.run_path(file)["SAMPLES"].items()
}

LEAF = {"action": "leaf", "path": (), "route": (), "target": "late"}
CHANGES = {
    "name": "Other",
    "tree_id": 7,
    "growth": {"max_depth": 1},
    "edits": [LEAF],
    "prune": False,
    "alpha": 0.0,
    "leaves": 2,
    "active_target": 1,
    "segment_names": [{"path": (), "rule": "", "name": "All"}],
    "numbering": [1, 1, 3, 3, 2, 2, 4, 4],
    "cutoff": 0.2,
    "costs": {"miss": 9},
    "reading": {"markers": ["3"]},
    "preparation": {"target": "late", "seed": 1},
    "folds": 2,
    "metric": "balanced_accuracy",
    "alternatives": [{"name": "Stump", "leaves": 1}],
    "comparison": {"rivals": ["linear_svm"], "C": 0.001},
    "sharing": {"smallest_group": 30, "dialect": "postgres"},
    "terms": {"unit": "loans", "outcome": "were late", "currency": "€"},
    "title": "Mine",
    "notes": "Noted",
}
# Results may name single settings within a group.
FINER = {
    "growth.criterion": "entropy",
    "growth.class_weight": "balanced",
    "preparation.missing": "drop",
    "preparation.derived": {"twice": "2 * debt"},
    "preparation.weight": "years",
}


@pytest.fixture(scope="module")
def study():
    """Simulated loans. It has results for its first settings in store."""
    draw = np.random.default_rng(0)
    debt, years, home = draw.normal(size=90), draw.integers(1, 9, 90), draw.choice([*"abc"], 90)
    late = debt + (home == "a") + draw.normal(0, 0.8, 90) > 0.5
    frame = pd.DataFrame({"debt": debt.round(2), "years": years, "home": home, "late": late})
    frame.loc[::15, "debt"] = np.nan
    first = {"preparation.target": "late", "folds": 3, "comparison.rivals": ["linear_svm"]}
    return Study(
        Source.from_bytes("loans.csv", frame.to_csv(index=False).encode()), Settings().set(first)
    )


def plain(value):
    """A result as nested lists, without its functions and timings."""
    if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
        return repr(np.asarray(value).tolist())
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return [(str(k), plain(v)) for k, v in value.items() if "seconds" not in str(k)]
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return repr(value) if isinstance(value, str | bytes | int | float | np.generic | None) else None


def outcome(stored, study, arguments):
    try:
        return plain(stored(study, *arguments))
    except UserError as error:
        return str(error)


def calls(stored, study):
    return SAMPLES[stored](study) if stored.takes_arguments else [()]


def test_every_setting_and_every_result_takes_part():
    assert CHANGES.keys() == Settings.model_fields.keys()
    assert not [s.name for s in STORED if s.takes_arguments and s not in SAMPLES]


@pytest.mark.parametrize(
    ("name", "value"), [*CHANGES.items(), *FINER.items()], ids=[*CHANGES, *FINER]
)
def test_no_result_is_stale(study, name, value):
    changed = study.set({name: value})
    assert changed.settings != study.settings
    fresh = Study(study.source, changed.settings)
    for stored in STORED:
        if stored.key(study) != stored.key(changed):
            continue  # It is computed anew in any case.
        for arguments in calls(stored, study):
            kept = outcome(stored, study, arguments)
            assert outcome(stored, fresh, arguments) == kept, (stored.name, arguments)


def test_a_result_that_uses_another_must_say_so():
    @result(None, "title")
    def careless(study):
        return study.model()

    RESULTS.remove(careless)
    with pytest.raises(AssertionError, match=r"careless uses study\.model"):
        careless(link.from_params({}))
