"""The options of `treelens export` and `Model.export`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..analysis.fitted_tree import FittedTree
from ..errors import UserError
from ..export.formats import FORMATS
from ..wording import listing
from .options import Spell, choose, options_in

EXPORT_OPTIONS = options_in("sharing", "terms") | {"title": options_in("")["title"]}


def with_export_options(
    fitted: FittedTree, format: str, given: Mapping[str, Any], spell: Spell = str
) -> FittedTree:
    """The tree with the `given` options. One that would have no effect is refused."""
    settings, asked = choose(given, EXPORT_OPTIONS, base=fitted.settings, spell=spell)
    for option in asked:
        choice, need = option.setting.field, option.setting.only_for
        if choice not in FORMATS[format].choices:
            readers = [other for other, kind in FORMATS.items() if choice in kind.choices]
            raise UserError(
                f"{spell(option.name)} has no effect on the format {format}. "
                f"Omit it, or choose {listing(readers, len(readers), 'or')}."
            )
        if need and not need.is_met(fitted.model.each_target[0].objective):
            raise UserError(f"{spell(option.name)} is for {need.what}. Omit it.")
    return replace(fitted, model=replace(fitted.model, terms=settings.terms), settings=settings)
