"""Settings by their flat names, as the command line and `treelens.fit` give them.

Most are a field's own name, such as `max_depth` for `growth.max_depth`. The others are here.
"""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from ..data.preparation import Preparation
from ..data.read_options import SEPARATORS, ReadOptions
from ..data.schema import Kind
from ..errors import UserError
from ..settings import Settings
from ..tree.growth import Growth

SWITCHES: dict[str, tuple[str, Any]] = {
    "no_stratify": ("preparation.stratify", False),
    "no_group": ("preparation.auto_group", False),
    "no_group_copies": ("preparation.group_copies", False),
    "one_hot": ("growth.categories", "one_hot"),
    "multiway": ("growth.categories", "multiway"),
    "no_level_penalty": ("growth.level_penalty", False),
}
KINDS: dict[str, Kind] = {
    "number": "number",
    "category": "category",
    "date": "date",
    "time_of_day": "time",
    "duration": "duration",
}
FIELDS = {
    **{name: name for name in ("folds", "alpha", "leaves", "cutoff", "costs", "metric")},
    **{name: name for name in ("title", "notes")},
    **{name: f"reading.{name}" for name in ReadOptions.model_fields},
    **{name: f"preparation.{name}" for name in Preparation.model_fields},
    **{name: f"growth.{name}" for name in Growth.model_fields},
    "derive": "preparation.derived",
    "missing_marker": "reading.markers",
    "keep_marker": "reading.keep_markers",
}
_OTHERS = ("ignore", "use", "order", "missing_in")
_SEPARATORS = {name: sign for sign, name in SEPARATORS.items()} | {"\\t": "\t"}


def settings_from(options: Mapping[str, Any]) -> Settings:
    """An option that is None keeps its default. Where a list is wanted, one name will do."""
    given = {name: value for name, value in options.items() if value is not None}
    known, defaults = [*FIELDS, *SWITCHES, *KINDS, *_OTHERS], Settings()
    for name in given.keys() - set(known):
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
        raise UserError(f"There is no setting named {name}.{hint}")
    if given.get("no_group") and given.get("group"):
        raise UserError("A group column contradicts no-group. Give one of the two.")

    changes: dict[str, Any] = {}
    if "positive" in given:
        given["positive"] = str(given["positive"])
    if targets := _listed(given.pop("target", ())):
        changes = {"preparation.target": targets[0], "preparation.more_targets": targets[1:]}
    changes["preparation.used"] = {
        name: on
        for on in (True, False)
        for name in _listed(given.get("use" if on else "ignore", ()))
    }
    for name, value in given.items():
        if name in FIELDS:
            is_list = isinstance(defaults.get(FIELDS[name]), tuple)
            changes[FIELDS[name]] = _listed(value) if is_list else value
        elif name in SWITCHES and value:
            changes.update([SWITCHES[name]])
    if separator := given.get("separator"):
        changes["reading.separator"] = _SEPARATORS.get(separator, separator)

    settings = defaults.set(changes)
    reading = settings.reading
    for option, kind in KINDS.items():
        for name in filter(None, _listed(given.get(option, ()))):
            reading = reading.with_column(name, kind=kind)
    for name, markers in _pairs(given.get("missing_in", ())):
        markers = (*reading.column(name).add_markers, *_listed(markers))
        reading = reading.with_column(name, add_markers=markers)
    for name, levels in _pairs(given.get("order", ())):
        reading = reading.with_column(name, kind="category", order=_listed(levels))
    return settings.replace(reading=reading)


def _pairs(value: Any) -> Iterable[tuple[str, Any]]:
    return value.items() if isinstance(value, Mapping) else value


def _listed(value: Any) -> list[str]:
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in value] if many else [str(value)]
