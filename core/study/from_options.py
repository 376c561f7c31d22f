"""The study that a fitting command, or a call of `treelens.fit`, describes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..remote.connect import named
from ..settings import Settings
from .full_table import read_for_training, whole
from .harder import resolve_harder_search
from .options import FIT_OPTIONS, Option, Spell, settings_from
from .study import Study


class Tables(NamedTuple):
    """Where the rows come from, as the user gave it."""

    table: Any
    database: str | None
    query: str | None
    sample: int | None
    test_file: Any


def study_from(
    tables: Tables,
    given: Mapping[str, Any],
    options: Mapping[str, Option] = FIT_OPTIONS,
    *,
    base: Settings | None = None,
    spell: Spell = str,
) -> Study:
    """The study of the tables. The other arguments are as for `settings_from`."""
    has_test_file = tables.test_file is not None
    inputs = ["test_file"] if has_test_file else []
    settings = settings_from(given, options, base=base, inputs=inputs, spell=spell)
    table = named(tables.table, tables.database, tables.query)
    test = whole(named(tables.test_file)) if has_test_file else None
    source = read_for_training(table, settings, tables.sample).with_test(test)
    return resolve_harder_search(Study(source, settings))
