"""The settings that each example opens with: only what its lesson needs."""

from typing import Any

from . import Settings

_WHOLE_TREE = {"preparation.test_size": 0, "growth.min_samples_leaf": 1, "alpha": 0}

_CHANGES: dict[str, dict[str, Any]] = {
    "heart": {
        "preparation.target": "diagnosis",
        "preparation.positive": "disease",
        # A typical split: its test score is middling, and its root as unstable as on all rows.
        "preparation.seed": 6,
    },
    "golf": {
        "preparation.target": "Play",
        "preparation.positive": "Yes",
        "growth.criterion": "entropy",
        "growth.categories": "multiway",
        "growth.level_penalty": False,
        **_WHOLE_TREE,
    },
    "drug": {
        "preparation.target": "drug",
        "growth.criterion": "entropy",
        "growth.min_samples_leaf": 1,
    },
    "iris": {
        "preparation.target": "species",
        "preparation.used": {"sepal_length": False, "sepal_width": False},
        "growth.max_depth": 2,
        **_WHOLE_TREE,
    },
    "balance": {"preparation.target": "tips"},
    "quadratic": {"preparation.target": "y", "growth.max_depth": 2, **_WHOLE_TREE},
    "fraud": {
        "preparation.target": "payment",
        "preparation.positive": "fraud",
        "growth.class_weight": "balanced",
        "growth.max_depth": 4,
    },
    "homes": {
        "preparation.target": "heating_kwh",
        "preparation.more_targets": ["cooling_kwh"],
        "growth.max_depth": 3,
    },
    "claims": {"preparation.target": "claims", "preparation.exposure": "years_insured"},
    "subscribers": {
        "preparation.target": "months",
        "preparation.event": "cancelled",
        "preparation.horizon": 12,
    },
    "offer": {"preparation.target": "bought", "preparation.treatment": "email"},
    "penguins": {"preparation.target": "species"},
}


def example_settings(name: str) -> Settings:
    return Settings().set(_CHANGES[name])
