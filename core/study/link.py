"""An example and its changed settings as query parameters, so that a link reproduces them.

A parameter is a setting's dotted name, as in the project file, and its value is JSON, or bare
text where that is unambiguous: `?example=heart&growth.max_depth=3&growth.criterion=entropy`.
A link can name an example and settings, and nothing else: never a path or a URL.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from pydantic import ValidationError
from pydantic_core import from_json

from ..data.examples import DEFAULT_EXAMPLE, EXAMPLES
from ..errors import UserError
from ..settings import FORMER_NAMES, Settings, first_fault
from ..settings.examples import example_settings
from ..types import Frozen
from .document import Document
from .study import Study

MAX_QUERY_LENGTH = 7_000
"""Proxies commonly refuse a request line of more than 8 kB."""


def is_link(params: Mapping[str, str]) -> bool:
    """Whether query parameters name an example or a setting."""
    return "example" in params or bool(_settings_in(params))


def to_params(document: Document) -> dict[str, str]:
    """A document's query parameters: none unless it is an example, and no settings if too long."""
    params = _all_params(document)
    return params if _fits(params) else {"example": params["example"]}


def carries(document: Document) -> bool:
    """Whether the link reproduces this table and all of its settings."""
    params = _all_params(document)
    return bool(params) and _fits(params)


def from_params(params: Mapping[str, str]) -> Study:
    """The study of a link. Parameters that are not ours, such as trackers', are ignored."""
    name = params.get("example", DEFAULT_EXAMPLE)
    if name not in EXAMPLES:
        raise UserError(f"This link names an unknown example. Choose from {', '.join(EXAMPLES)}.")
    settings = example_settings(name)
    known = dict(_flatten(settings))
    ours = _settings_in(params)
    if not ours.keys() <= known.keys():
        raise UserError("This link has a setting that Treelens does not know. Ask for a new link.")
    try:
        settings = settings.set({key: _parse(text) for key, text in ours.items()})
    except ValidationError as error:
        raise UserError(
            f"This link is damaged or cut short ({first_fault(error)}). Ask for a new link."
        ) from None
    return Study(EXAMPLES[name].source(), settings)


def _settings_in(params: Mapping[str, str]) -> dict[str, str]:
    """The parameters that are about settings, under today's names."""
    renamed, found = {former: name for name, former in FORMER_NAMES.items()}, {}
    for key, text in params.items():
        group, dot, rest = key.partition(".")
        if (group := renamed.get(group, group)) in Settings.model_fields:
            found[group + dot + rest] = text
    return found


def _all_params(document: Document) -> dict[str, str]:
    name = document.source and document.source.example
    if not name:
        return {}
    defaults = dict(_flatten(example_settings(name)))
    changed = {
        key: _format(value) for key, value in _flatten(document.settings) if value != defaults[key]
    }
    return {"example": name, **changed}


def _fits(params: dict[str, str]) -> bool:
    return len(urlencode(params)) <= MAX_QUERY_LENGTH


def _flatten(group: Frozen, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting's dotted name, with its value as JSON holds it."""
    for name, value in json.loads(group.key).items():
        if isinstance(type(group).model_fields[name].default, Frozen):
            yield from _flatten(getattr(group, name), f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _format(value: Any) -> str:
    if isinstance(value, str) and value and _parse(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _parse(text: str) -> Any:
    try:
        return from_json(text)  # Unlike `json.loads`, it refuses half a surrogate pair.
    except ValueError:
        return text


def warm_up() -> None:
    """Grow a tree of each kind, which compiles the kernels or loads them from their cache."""
    for name in (DEFAULT_EXAMPLE, "quadratic"):
        from_params({"example": name}).model()
