"""The settings as keywords that `help` and an editor's completion can show."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from ..study.options import FIT_OPTIONS, Option

Function = TypeVar("Function", bound=Callable[..., Any])
WIDTH = 88


def lists_settings(function: Function) -> Function:
    """Spell out the `**settings` of a function, in its signature and in its docstring."""
    signature = inspect.signature(function)
    own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
    options = [option for name, option in FIT_OPTIONS.items() if name not in signature.parameters]
    keywords = [
        inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for option in options
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    entries = "\n".join(map(_entry, options))
    function.__doc__ = f"{inspect.getdoc(function)}\n\nSettings\n--------\n{entries}\n"
    return function


def _entry(option: Option) -> str:
    setting = option.setting
    facts = [_takes(option)]
    if not option.switch and setting.default not in (None, "", (), {}):
        facts.append(f"default {setting.default!r}")
    heading = " : ".join(filter(None, [option.name, "; ".join(filter(None, facts))]))
    help = textwrap.fill(option.help, WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{heading}\n{help}"


def _takes(option: Option) -> str:
    setting = option.setting
    if option.switch:
        return "a list of columns" if setting.is_per_column else "True or False"
    if setting.is_per_column:
        return "a dict by column"
    if setting.is_list:
        return "a list"
    return setting.accepts(repr) or ("text" if setting.value_type is str else "a dict")
