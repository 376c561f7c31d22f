"""Every declared setting, with its place in `Settings` and what its type says of it."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from ..declaration import BOUNDS, Choices, Declaration
from ..types import Frozen
from ..wording import listing
from . import Settings

EACH_COLUMN = "*"
"""In a setting's path, it stands for the name of any column."""


@dataclass(frozen=True, kw_only=True)
class Setting(Declaration):
    path: tuple[str, ...]
    """The fields that lead to it from `Settings`."""
    annotation: Any
    default: Any
    bounds: Mapping[str, float]
    """Of a number, by the names in `BOUNDS`."""

    @property
    def name(self) -> str:
        """As `Settings.get` takes it: `growth.max_depth`."""
        return ".".join(self.path)

    @property
    def field(self) -> str:
        return [step for step in self.path if step != EACH_COLUMN][-1]

    @property
    def is_per_column(self) -> bool:
        return EACH_COLUMN in self.path

    @property
    def is_list(self) -> bool:
        return any(get_origin(member) is tuple for member in _members(self.annotation))

    @property
    def is_optional(self) -> bool:
        return NoneType in _members(self.annotation)

    @property
    def value_type(self) -> type:
        """Of the value or, in a list, of each item. It is `str` for a `Literal`."""
        first = self._value_types[0]
        return first if isinstance(first, type) else str

    @property
    def _value_types(self) -> list[Any]:
        members = _members(self.annotation)
        return _members(get_args(members[0])[0]) if self.is_list else members

    def labels(self) -> Choices:
        """Its choices, each with its label. Empty if it has none."""
        if self.choices is not None:
            return self.choices() if callable(self.choices) else self.choices
        literals = [member for member in self._value_types if get_origin(member) is Literal]
        values = [value for literal in literals for value in get_args(literal)]
        return {value: value.replace("_", " ").capitalize() for value in values}

    def allowed_words(self) -> list[str]:
        """The only texts that it takes. Empty if it takes any, or no text."""
        if self.other_values:
            return []
        return [value for value in self.labels() if isinstance(value, str)]

    def is_among_choices(self, settings: Settings) -> bool:
        """Whether its value is allowed. A type cannot check choices that are looked up late."""
        words = self.allowed_words()
        if not words or self.is_per_column:
            return True
        value = settings.get(self.name)
        values = value if self.is_list else [value]
        return all(one in words for one in values if isinstance(one, str))

    def is_within_bounds(self, number: float) -> bool:
        return all(getattr(operator, name)(number, end) for name, end in self.bounds.items())

    def accepts(self, spell: Callable[[str], str] = str) -> str:
        """Its values in words: `keep, drop or impute`. Empty if any text will do."""
        if self.value_type is bool:
            return "True or False"
        kinds = [spell(word) for word in self.allowed_words()]
        if self.value_type in (int, float):
            kinds.insert(0, self.numbers_accepted())
        return listing(kinds, len(kinds), "or") if kinds else ""

    def numbers_accepted(self) -> str:
        """Such as `a whole number from 2 to 20`."""
        kind = "a whole number" if self.value_type is int else "a number"
        ends = {name: f"{self.bounds[name]:,.10g}" for name in BOUNDS if name in self.bounds}
        if ends.keys() == {"ge", "le"}:
            return f"{kind} from {ends['ge']} to {ends['le']}"
        limits = " and ".join(f"{BOUNDS[name]} {end}" for name, end in ends.items())
        return f"{kind} {limits}".strip()


def _members(annotation: Any) -> list[Any]:
    """The types that a union is made of."""
    if get_origin(annotation) is Annotated:
        return _members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for part in get_args(annotation) for member in _members(part)]
    return [annotation]


def _bounds(part: Any) -> dict[str, float]:
    """The bounds on a field, or on any part of its type."""
    found = {name: getattr(part, name) for name in BOUNDS if hasattr(part, name)}
    within = [part.annotation, *part.metadata] if isinstance(part, FieldInfo) else get_args(part)
    for inner in within:
        found |= _bounds(inner)
    return found


def declared_in(group: type[Frozen], prefix: tuple[str, ...] = ()) -> Iterator[Setting]:
    """The settings that are declared in a group, and in the groups within it."""
    for name, info in group.model_fields.items():
        path: tuple[str, ...] = (*prefix, name)
        annotation: Any = info.annotation
        if get_origin(annotation) is dict:
            path, annotation = (*path, EACH_COLUMN), get_args(annotation)[1]
        if isinstance(annotation, type) and issubclass(annotation, Frozen):
            yield from declared_in(annotation, path)
        for item in info.metadata:
            if isinstance(item, Declaration):
                yield Setting(
                    **vars(item),
                    path=path,
                    annotation=annotation,
                    default=info.default,
                    bounds=_bounds(info),
                )


SETTINGS = {setting.name: setting for setting in declared_in(Settings)}
"""By their dotted names."""
