"""The format version of projects and kept work, and the steps that bring older files up to it.

Both kinds of file hold settings, so they share one version number. A new field needs only a default
that keeps the meaning of older files. For any other change, raise `FORMAT_VERSION`, add a
`Migration` from the version before, and add files of the new version to tests/projects.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final, NamedTuple

FORMAT_VERSION: Final = 3
PROJECT_FORMAT: Final = "treelens-project"
WORK_FORMAT: Final = "treelens-work"

JsonObject = dict[str, Any]


class NewerVersionError(Exception):
    """The file is from a later release. Its text names both versions."""

    def __init__(self, version: int) -> None:
        super().__init__(f"format version {version}; this one reads up to {FORMAT_VERSION}")


class Migration(NamedTuple):
    """The step from one version to the next. Both functions change their argument in place."""

    settings: Callable[[JsonObject], None]
    """Is given each set of settings, in either kind of file."""
    project: Callable[[JsonObject], None]
    """Is then given the whole file, if it is a project."""


def migrate(fields: JsonObject) -> None:
    """Bring a parsed project or piece of kept work up to `FORMAT_VERSION`, in place.

    Raises `NewerVersionError` for a file from a later release. It does not check for damage, which
    is left for validation to name.
    """
    version = fields.setdefault("version", None)
    if not isinstance(version, int):
        return
    if version > FORMAT_VERSION:
        raise NewerVersionError(version)
    while migration := MIGRATIONS.get(fields["version"]):
        with suppress(KeyError, TypeError, AttributeError):
            for settings in (fields["settings"], *fields.get("sheets", {}).values()):
                migration.settings(settings)
            if fields["format"] == PROJECT_FORMAT:
                migration.project(fields)
        fields["version"] += 1


def _settings_from_version_1(settings: JsonObject) -> None:
    """Version 1 had ten folds, looked for no groups, and took totals and merged cells as found."""
    settings.setdefault("folds", 10)
    settings["preparation"]["auto_group"] = False
    settings["reading"].update(keep_totals=True, fill_merged=False)


def _project_from_version_1(project: JsonObject) -> None:
    """Version 1 read one header row, and found no scales, units or times among categories."""
    reading = project["settings"]["reading"]
    target = project["encoding"]["target"]["column"]
    has_header = not re.fullmatch("column_[0-9]+", target.get("header") or target["name"])
    if has_header:
        reading["header_rows"] = 1
    for column in project["encoding"]["columns"]:
        if column["kind"] == "category":
            reading["columns"].setdefault(column["name"], {}).update(kind="category", order=[])


def _settings_from_version_2(settings: JsonObject) -> None:
    """Version 2 grew trees in full, and bounded and pruned monotone ones as scikit-learn does.

    It also guessed the target by its name and place alone, and found fewer identifiers, groups
    and copies, and read some headers, dates and numbers in another way.
    """
    settings["preparation"]["groups_by_gain"] = False
    settings.setdefault("reading", {})["as_version_2"] = True
    if settings["preparation"].get("target") is None:
        settings["preparation"]["screen_target_guess"] = False
    for tree in (settings, *settings.get("alternatives", ())):
        growth = tree.setdefault("growth", {})
        growth["early_stopping"] = False
        if growth.get("increasing") or growth.get("decreasing"):
            growth["monotone_rule"] = "sklearn"


def _project_from_version_2(project: JsonObject) -> None:
    """Version 2 listed the metrics of both its tasks in every set of scores, wherever it stood."""
    for part in _objects_in(project):
        if {"confusion", "classes", "accuracy", "rmse"} <= part.keys():
            part.setdefault("ks", None)  # Version 1 had none.
            for name in _NUMBER_METRICS if part["classes"] else _CLASS_METRICS:
                part.pop(name, None)


def _objects_in(value: Any) -> list[JsonObject]:
    """Every JSON object in a value, at any depth."""
    if isinstance(value, dict):
        return [value, *_objects_in(list(value.values()))]
    parts = value if isinstance(value, list) else []
    return [found for part in parts for found in _objects_in(part)]


_CLASS_METRICS = (
    "accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc", "average_precision",
    "ks",
)  # fmt: skip
_NUMBER_METRICS = ("rmse", "mae", "r2")

MIGRATIONS = {
    1: Migration(_settings_from_version_1, _project_from_version_1),
    2: Migration(_settings_from_version_2, _project_from_version_2),
}
"""By the version that each starts from."""
