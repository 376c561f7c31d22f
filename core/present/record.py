"""The record that ends the report and the workbook: how the tree was made."""

import datetime as dt
from typing import Any

from ..analysis.disclosure import Disclosure
from ..objective import METRICS
from ..runtime.version import VERSION
from ..settings import Settings
from ..settings.catalog import SETTINGS, Setting
from ..settings.relevance import lacking, overruling
from ..tree.model import TreeModel
from ..wording import count, exact, listing
from .cutoff import decision_in_words
from .harder import METHOD, WHY_SMOOTHED

COLUMNS_NAMED = 40
_ROLES = {
    "target": "Target",
    "predictor": "Predictors",
    "group": "Groups",
    "time": "Time order",
    "partition": "Training or test",
    "weight": "Row weights",
    "unused": "Not used",
}


def method(model: TreeModel, settings: Settings) -> list[str]:
    """The settings that a reader should know of, beyond the notes on the data."""
    target, growth, notes = model.schema.target, settings.growth, []
    if target.above is not None:
        limit = target.column.spell(target.above)
        notes.append(f"{target.name} was divided in two: above {limit}, and the rest.")
    elif target.chosen:
        notes.append(f"{target.name} was divided in two: {listing(target.chosen)}, and the rest.")
    if ranks := [f"{label} is {rank}" for rank, label in enumerate(target.scale_labels, 1)]:
        notes.append(
            f"The tree predicts the mean rank of {target.name}: {listing(ranks, len(ranks))}."
        )
    if any(column.has_missing and column.fill is None for column in model.schema.columns):
        notes.append("Rows with missing values were kept; each question has a branch for them.")
    if growth.method == "chaid":
        notes.append(
            "The tree was grown by CHAID, which splits only into groups that differ at a "
            f"significance level of {exact(growth.significance)}, after Bonferroni's adjustment."
        )
    if depth := growth.depth_limit:
        notes.append(f"The tree was allowed at most {count(depth, 'question')} a case.")
    if model.tree.smoothed:
        notes.append(f"{METHOD} {WHY_SMOOTHED}")
    if bounded := int(model.tree.is_bounded[model.tree.leaves].sum()):
        notes.append(
            f"To keep effects monotone, the prediction in {count(bounded, 'segment')} is held at a "
            "bound, and is not what the rows there show."
        )
    if model.tree.is_class_weighted:
        notes.append(
            "Rows were weighted so that every class counts equally. A share that is marked "
            "“weighted” is therefore not the chance of that outcome."
        )
    return [*notes, *filter(None, [decision_in_words(model)])]


def record_of(
    shown: Disclosure, settings: Settings, table: str, digest: str
) -> list[tuple[str, str | dt.date]]:
    """All that it takes to make the same tree again from the same table, but the edits."""
    evidence, preparation, model = shown.evidence, settings.preparation, shown.model
    roles = evidence.roles or {"target": (model.schema.target.name,)}
    growth = {
        name: listing(value, COLUMNS_NAMED) if isinstance(value, tuple) else value
        for name, value in settings.growth
        if value not in (None, ()) and _applies(SETTINGS.get(f"growth.{name}"), settings, model)
    }
    if not (settings.growth.increasing or settings.growth.decreasing):
        growth.pop("monotone_rule", None)
    testing = {n: getattr(preparation, n) for n in ("test_size", "stratify", "seed", "true_rate")}
    lines: dict[str, str | dt.date] = {
        "Date": dt.date.today(),
        "Table": f"{table}, sheet {evidence.sheet}" if evidence.sheet else table,
        "SHA-256 of the table": digest,
        "Made with": f"Treelens {VERSION}",
        "Tree": settings.name,
        **{label: listing(roles[r], COLUMNS_NAMED) for r, label in _ROLES.items() if roles.get(r)},
        **{role.title(): column.name for role, column in model.schema.target.auxiliary.items()},
        "Row filter": preparation.where,
        "Computed columns": "; ".join(f"{n} = {sql}" for n, sql in preparation.derived.items()),
        "Rows": _settings(testing | {"missing": preparation.missing, "folds": settings.folds}),
        "Growth": _settings(growth),
        "Pruning": _pruning(settings),
        "Cut-off": "" if model.cutoff is None else exact(model.cutoff),
        "Costs": _settings(model.costs.model_dump(exclude_defaults=True)) if model.costs else "",
        "Headline measure": METRICS[model.objective.headline].label,
        "Smallest group shown": f"{shown.least:,}",
    }
    return [(label, value) for label, value in lines.items() if value]


def _applies(setting: Setting | None, settings: Settings, model: TreeModel) -> bool:
    if setting is None:
        return True
    suits = setting.only_for is None or setting.only_for.is_met(model.objective)
    return suits and not (overruling(setting, settings) or lacking(setting, settings))


def _pruning(settings: Settings) -> str:
    if not settings.prune:
        return "none"
    if settings.leaves:
        return f"to at most {count(settings.leaves, 'leaf')}"
    if settings.alpha == "1se":
        return "the simplest size within one standard error of the best size in cross-validation"
    if isinstance(settings.alpha, str):
        return "the best size in cross-validation"
    return f"alpha {exact(settings.alpha)}"


def _settings(values: dict[str, Any]) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return exact(value) if isinstance(value, float) else str(value)

    given = {name: value for name, value in values.items() if value is not None}
    return "; ".join(f"{name.replace('_', ' ')}: {spelled(value)}" for name, value in given.items())
