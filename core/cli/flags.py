"""The settings' options as click's flags, built from their declarations."""

import csv
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import click

from ..settings.catalog import Setting
from ..study.options import Option, options_of
from .tables import Command, with_options

_SETTINGS_GIVEN = "treelens.settings_given"
_METAVARS = {int: "N", float: "NUMBER"}


def flag(name: str) -> str:
    """`--max-depth` for `max_depth`."""
    return "--" + name.replace("_", "-")


def setting_flags(
    options: Mapping[str, Option], *, show_defaults: bool = True
) -> Callable[[Command], Command]:
    """A decorator that adds the options' flags to a command. `given_values` has their values."""
    flags = [_click_option(one, show_defaults) for one in options.values() if _has_flag(one)]
    return lambda command: with_options(command, flags)


def given_values(names: Collection[str]) -> dict[str, Any]:
    """Those of these options that the running command was given, as `settings_from` takes them."""
    given = click.get_current_context().meta.get(_SETTINGS_GIVEN, {})
    return {name: value for name, value in given.items() if name in names}


def _is_pair(setting: Setting) -> bool:
    """Whether it has two flags in one option, as in `--header/--no-header`."""
    return setting.value_type is bool and not setting.switches


def _has_flag(option: Option) -> bool:
    setting = option.setting
    if setting.python_only:
        return False
    return bool(option.switch) == bool(setting.switches)


def _click_option(option: Option, show_default: bool) -> Callable[[Command], Command]:
    setting = option.setting
    flags, sentences = [flag(option.name)], [option.help]

    def record(context: click.Context, _: click.Parameter, value: Any) -> None:
        if value is None or value == ():
            return
        given = context.meta.setdefault(_SETTINGS_GIVEN, {})
        if _is_pair(setting):
            own, off = options_of(setting)
            given[own.name if value else off.name] = True
        else:
            given[option.name] = _parsed(option, value)

    details: dict[str, Any]
    if _is_pair(setting):
        flags, details = ["/".join(flag(one.name) for one in options_of(setting))], {}
    elif option.switch and not setting.is_per_column:
        details = {"is_flag": True}
    else:
        is_repeated = setting.is_list or setting.is_per_column or bool(setting.rest)
        details = {"metavar": _metavar(option), "multiple": is_repeated}
        if setting.is_list and setting.allowed_words():
            sentences.append(f"Any of {', '.join(setting.allowed_words())}.")
        if is_repeated and details["metavar"] != "A,B":
            sentences.append("May be repeated.")
    if show_default and (default := _default(option)):
        sentences.append(f" [default: {default}]")
    if setting.short_flag:
        flags.append(setting.short_flag)
    help = " ".join(sentences)
    return click.option(
        *flags, option.name, default=None, help=help, expose_value=False, callback=record, **details
    )


def _metavar(option: Option) -> str:
    setting = option.setting
    if setting.metavar:
        return setting.metavar
    if option.switch or (setting.is_list and setting.items != "repeated"):
        return "A,B"
    if words := setting.allowed_words():
        return f"[{'|'.join(words)}]"
    return _METAVARS.get(setting.value_type, "TEXT")


def _default(option: Option) -> str:
    """As the help shows it. Empty where there is none to show."""
    setting = option.setting
    if option.switch or setting.is_per_column or setting.default is None:
        return ""
    if _is_pair(setting):
        own, off = options_of(setting)
        return flag(own.name if setting.default else off.name)
    return ",".join(setting.default) if setting.is_list else str(setting.default)


def _parsed(option: Option, typed: Any) -> Any:
    """Lists and pairs are taken apart here. `Settings` itself reads numbers from their text."""
    setting = option.setting
    if setting.is_per_column and not option.switch:
        return _by_column(option, typed)
    if setting.is_per_column or setting.is_list:
        return _items(setting, typed)
    return typed


def _by_column(option: Option, pairs: Sequence[str]) -> dict[str, Any]:
    """Each column's value, from texts such as `size=small,large`."""
    setting = option.setting
    texts: dict[str, list[str]] = {}
    for pair in pairs:
        # A lone item, such as a marker, is less likely to hold an equals sign than a name is.
        cut = pair.rpartition if setting.items == "repeated" else pair.partition
        column, _, text = cut("=")
        if "=" not in pair or not column.strip():
            raise click.UsageError(
                f"{flag(option.name)} {pair} names no column. Write it as {setting.metavar}."
            )
        texts.setdefault(column.strip(), []).append(text)
    if setting.is_list:
        return {column: _items(setting, each) for column, each in texts.items()}
    for column, each in texts.items():
        if len(each) > 1:
            raise click.UsageError(f"{flag(option.name)} is given twice for {column}. Keep one.")
    return {column: each[0].strip() for column, each in texts.items()}


def _items(setting: Setting, texts: Sequence[str]) -> list[str]:
    """The items of a list. One that holds a comma goes in double quotes."""
    if setting.items == "repeated":
        return list(texts)
    rows = csv.reader((" ".join(text.splitlines()) for text in texts), skipinitialspace=True)
    items = [item.strip() for row in rows for item in row]
    return items if setting.items == "positions" else [item for item in items if item]
