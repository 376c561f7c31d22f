"""How a setting is declared: once, on its field, with all that any interface says of it.

The command line's options, the keywords of `treelens.fit` and the pages' widgets are built from
these declarations, which `settings.catalog` collects.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

Choices = Mapping[Any, str]
"""The values that a setting can take, each with its label."""
BOUNDS = {"ge": "of at least", "gt": "above", "le": "of at most", "lt": "below"}
"""pydantic's names for the bounds of a number, and ours."""


@dataclass(frozen=True)
class Switch:
    """An option that stands for one value of a setting, as `--one-hot` does."""

    value: Any
    help: str


@dataclass(frozen=True)
class Need:
    """Something that the `Objective` must have. `objective.needs` lists them."""

    what: str
    """The end of a sentence that starts `It is for`."""
    is_met: Callable[[Any], bool]


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """Other settings are referred to by their fields' names, such as `partition`."""

    label: str
    help: str

    # The values that it takes, besides the bounds of a number.
    choices: Choices | Callable[[], Choices] | None = None
    """By default the values of its `Literal` type. A function is called each time they are used."""
    other_values: bool = False
    """Whether the choices are only suggestions."""
    meanings: Mapping[Any, str] = field(default_factory=dict)
    """A sentence on each choice."""

    # As an option of the command line, and a keyword in Python.
    option: str = ""
    """Its name there, if that is not the field's."""
    off: str = ""
    """The option that turns it off, if that is not `no_` and its name."""
    switches: Mapping[str, Switch] = field(default_factory=dict)
    """Options for single values. On the command line they take the place of its own."""
    short_flag: str = ""
    metavar: str = ""
    items: Literal["commas", "positions", "repeated"] = "commas"
    """How a list is typed: between commas; the same, keeping blank items; or one to a flag."""
    convert: Callable[[Any], Any] | None = None
    """From the option's value to the field's."""
    rest: str = ""
    """The option takes several values. All but the first go to this setting."""
    implies: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of its group that the option sets too."""
    python_only: bool = False

    # When it has no effect. The command line and Python then refuse it.
    overruled_by: tuple[str, ...] = ()
    """It has no effect where one of these differs from its default."""
    needs: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """It has an effect only where each of these has one of the values listed."""
    only_for: Need | None = None
    suited: Callable[[Any], Sequence[str]] | None = None
    """From the `Objective` to those of the choices that suit it."""
    names_predictors: bool | None = None
    """Of a setting that names columns: whether they must be predictors, or must not be."""

    # On a page.
    placeholder: str = ""
    """What an empty box stands for."""
    step: float | None = None
    sklearn: str = ""
    """scikit-learn's name for it."""


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    """A pydantic field that a user can set. `details` are `BOUNDS` and `Declaration`'s fields."""
    bounds = {name: details.pop(name) for name in BOUNDS if name in details}
    info = Field(default, **bounds)
    info.metadata.append(Declaration(label=label, help=help, **details))
    return info


def column_setting(label: str, help: str, **details: Any) -> Any:
    """A setting that gives one column a role other than predictor."""
    usual = {"metavar": "COL", "convert": _column_name, "names_predictors": False}
    return setting(None, label, help, **(usual | details))


def _column_name(name: Any) -> Any:
    return name.strip() if isinstance(name, str) else name
