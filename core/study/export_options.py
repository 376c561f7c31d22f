"""The options of `treelens export` and `Model.export`."""

from collections.abc import Mapping
from typing import Any

from ..errors import UserError
from ..export.formats import FORMATS
from ..settings import Settings
from ..wording import listing
from .options import Spell, choose, options_in

EXPORT_OPTIONS = options_in("sharing")


def export_settings(
    format: str, given: Mapping[str, Any], saved: Settings, spell: Spell = str
) -> Settings:
    """The `saved` settings with the `given` options. One that the format ignores is refused."""
    settings, asked = choose(given, EXPORT_OPTIONS, base=saved, spell=spell)
    for option in asked:
        choice = option.setting.field
        if choice not in FORMATS[format].choices:
            readers = [other for other, kind in FORMATS.items() if choice in kind.choices]
            raise UserError(
                f"{spell(option.name)} has no effect on the format {format}. "
                f"Omit it, or choose {listing(readers, joiner='or')}."
            )
    return settings
