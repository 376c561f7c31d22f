"""Settings by their flat names, as the command line and `treelens.fit` give them.

Most options have a field's own name, such as `max_depth` for `growth.max_depth`. A setting's
declaration gives any others.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..declaration import Switch
from ..errors import UserError
from ..settings import Settings, bad_value
from ..settings.catalog import EACH_COLUMN, SETTINGS, Setting
from ..settings.relevance import lacking, overruling
from ..wording import listing

Path = tuple[str, ...]
Spell = Callable[[str], str]
"""From an option's name to the way that the user types it."""
_COLUMN_STEP = 2
"""Where a column's name is in a path, such as `preparation.used.age`."""


@dataclass(frozen=True)
class Option:
    name: str
    setting: Setting
    switch: Switch | None = None
    """Of a setting that each column has, a switch takes the columns that get its value."""

    @property
    def help(self) -> str:
        return self.switch.help if self.switch else self.setting.help

    def assignments(self, given: Any) -> Iterator[tuple[Path, Any]]:
        """The places in `Settings` that this value of the option sets, each with its value."""
        setting = self.setting
        if setting.is_per_column:
            for column, value in self._by_column(given):
                path = tuple(column if step == EACH_COLUMN else step for step in setting.path)
                yield from self._assigned(path, value)
        elif not self.switch:
            yield from self._assigned(setting.path, given)
        elif given:
            yield from self._assigned(setting.path, self.switch.value)

    def presumptions(self, assignments: Mapping[Path, Any]) -> dict[Path, Any]:
        """The values that its `assignments` rely on, but do not set."""
        are_predictors = self.setting.names_predictors
        if are_predictors is None:
            return {}
        columns = [name for value in assignments.values() if value for name in _listed(value)]
        return {("preparation", "used", name): are_predictors for name in columns}

    def _by_column(self, given: Any) -> Iterable[tuple[str, Any]]:
        if self.switch:
            return [(column, self.switch.value) for column in _listed(given)]
        if not isinstance(given, Mapping):
            raise UserError(f"{self.name} takes a dict, with the columns' names as its keys.")
        return given.items()

    def _assigned(self, path: Path, value: Any) -> Iterator[tuple[Path, Any]]:
        setting, group = self.setting, path[:-1]
        if setting.rest:
            values = _listed(value)
            value = values[0] if values else None
            yield (*group, setting.rest), values[1:]
        if setting.convert:
            value = setting.convert(value)
        yield path, _listed(value) if setting.is_list else value
        for name, implied in setting.implies.items():
            yield (*group, name), implied


def options_of(setting: Setting) -> list[Option]:
    """The options that set a setting: its own first, and then its switches."""
    name, switches = setting.option or setting.field, dict(setting.switches)
    if setting.value_type is bool and not switches:
        switches[setting.off or f"no_{name}"] = Switch(False, f"The same as {name}=False.")
    own = [] if setting.is_per_column and switches else [Option(name, setting)]
    return [*own, *(Option(other, setting, switch) for other, switch in switches.items())]


def options_in(*groups: str) -> dict[str, Option]:
    """The options of some fields of `Settings`, by name. The group "" is its plain fields."""
    return {
        option.name: option
        for group in groups
        for setting in SETTINGS.values()
        if group == (setting.path[0] if setting.path[1:] else "")
        for option in options_of(setting)
    }


TREE_GROUPS = ("preparation", "growth", "", "terms")
FIT_OPTIONS = options_in(*TREE_GROUPS, "reading")
"""The keywords of `treelens.fit`."""


class Chosen(NamedTuple):
    settings: Settings
    asked: list[Option]
    """The options that asked for something."""


def settings_from(given: Mapping[str, Any], spell: Spell = str) -> Settings:
    """The default settings, with the `given` keywords of `treelens.fit`. See `choose`."""
    chosen = choose(given, FIT_OPTIONS, spell=spell)
    refuse_unused(chosen, (), spell)
    return chosen.settings


def settings_as_saved(given: Mapping[str, Any]) -> Settings:
    """As `settings_from`, for an exported script, which spells out a project's settings.

    So it also takes the saved fields of reading and preparation, and settings that have no effect.
    """
    fields = {
        name: f"{group}.{name}"
        for group in ("reading", "preparation")
        for name in type(Settings().get(group)).model_fields
        if name in given and name not in FIT_OPTIONS
    }
    try:
        base = Settings().set({dotted: given[name] for name, dotted in fields.items()})
    except ValidationError as error:
        raise bad_value(error) from None
    options = {name: value for name, value in given.items() if name not in fields}
    return choose(options, FIT_OPTIONS, base=base).settings


def choose(
    given: Mapping[str, Any],
    options: Mapping[str, Option],
    *,
    base: Settings | None = None,
    spell: Spell = str,
) -> Chosen:
    """The settings `base`, or else the defaults, with the `given` values of some `options`.

    A value of None is not given. Where a list is wanted, one name will do. A `UserError` tells of
    an unknown option, a bad value, or two options that contradict each other.
    """
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - options.keys():
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, options, 1))
        raise UserError(f"There is no setting named {name}.{hint}")

    assignments = {name: dict(options[name].assignments(value)) for name, value in given.items()}
    _refuse_contradictions(assignments, options, spell)
    values = {path: value for own in assignments.values() for path, value in own.items()}
    set_by = {path: options[name] for name, own in assignments.items() for path in own}
    settings = _validated(base or Settings(), values, set_by, spell)
    # An empty list, or a switch left off, asks for nothing that could be useless.
    asked = [one for path, one in set_by.items() if not _is_blank(values[path], one.setting)]
    return Chosen(settings, asked)


def _is_blank(value: Any, setting: Setting) -> bool:
    return value == [] or (value is False and setting.default is False)


def _refuse_contradictions(
    assignments: Mapping[str, dict[Path, Any]], options: Mapping[str, Option], spell: Spell
) -> None:
    """Refuse two options that want different values in one place."""
    wanted: dict[Path, tuple[str, Any]] = {}
    for name, own in assignments.items():
        option = options[name]
        for path, value in (own | option.presumptions(own)).items():
            first, first_value = wanted.setdefault(path, (name, value))
            if first_value == value:
                continue
            both = f"{spell(first)} and {spell(name)} contradict each other"
            if path == option.setting.path:
                raise UserError(f"{both}. Give only one.")
            raise UserError(f"{both} for {path[_COLUMN_STEP]}. Name it in only one.")


def _validated(
    base: Settings, values: Mapping[Path, Any], set_by: Mapping[Path, Option], spell: Spell
) -> Settings:
    fields = base.model_dump()
    for path, value in values.items():
        group = fields
        for step in path[:-1]:
            group = group.setdefault(step, {})
        group[path[-1]] = value
    try:
        settings = base.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        option = next(one for path, one in set_by.items() if fault["loc"][: len(path)] == path)
        raise _bad_value(option, spell, fault["msg"].removeprefix("Value error, ")) from None
    for option in set_by.values():
        if not option.setting.is_among_choices(settings):
            raise _bad_value(option, spell)
    return settings


def _bad_value(option: Option, spell: Spell, cause: str = "") -> UserError:
    accepted = option.setting.accepts()
    advice = f"give {accepted}" if accepted else cause
    return UserError(f"Bad value for {spell(option.name)}: {advice}.")


def refuse_unused(chosen: Chosen, inputs: Collection[str], spell: Spell) -> None:
    """Refuse an option that, by its declaration, has no effect beside the others.

    `inputs` names what else was given that can overrule a setting, such as `test_file`.
    """
    settings, given = chosen
    typed = {option.setting.field: spell(option.name) for option in given}
    words = {o.name: settings.get(o.setting.name) for o in given if o.setting.meanings}
    for option in given:
        setting, name = option.setting, spell(option.name)
        if other := overruling(setting, settings, inputs):
            rival = typed.get(other, spell(other))
            rival += f" {words[other]}" if other in words else ""
            raise UserError(f"{name} has no effect with {rival}. Give only one.")
        if other := lacking(setting, settings):
            wanted = [value for value in setting.needs[other] if isinstance(value, str)]
            needed = f"{spell(other)} {listing(wanted, joiner='or')}" if wanted else spell(other)
            raise UserError(f"{name} has no effect without {needed}. Give both, or neither.")


def _listed(value: Any) -> list[str]:
    many = isinstance(value, Iterable) and not isinstance(value, str)
    return [str(item) for item in value] if many else [str(value)]
