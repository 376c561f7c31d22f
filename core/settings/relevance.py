"""Whether a setting has any effect, by its declaration.

The command line and Python refuse a setting that has none, and pages hide or disable it. `Settings`
itself takes it, so that a saved project or a link with a leftover setting still opens.
"""

from collections.abc import Collection

from . import Settings
from .catalog import SETTINGS, Setting

_BY_FIELD = {setting.field: setting for setting in SETTINGS.values() if not setting.is_per_column}


def overruling(setting: Setting, settings: Settings, inputs: Collection[str] = ()) -> str | None:
    """The field, or the one of the `inputs`, that overrules a setting. None if none does."""
    for name in setting.overruled_by:
        other = _BY_FIELD.get(name)
        if name in inputs or (other and settings.get(other.name) != other.default):
            return name
    return None


def lacking(setting: Setting, settings: Settings) -> str | None:
    """The field that would need another value for a setting to have an effect, if any would."""
    for name, wanted in setting.needs.items():
        other = _BY_FIELD[name]
        value = settings.get(other.name)
        if set(wanted).isdisjoint(value if other.is_list else [value]):
            return name
    return None
