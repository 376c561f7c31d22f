"""What the SQL and the Python both say: how each column's cells are read, and the tree's choices.

Cells are read by the spellings that the reader recorded in `Column.written`, and by no others.

Parsers limit nesting: Python to 100 blocks, and SQLite to about 15 CASE expressions. So the
largest branch of a split is not nested, but carries on the list of its parent's cases. Whatever
is nested has at most half the leaves, and past `MOST_NESTING` its conditions are chained instead.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from ..analysis.predict import answers
from ..data.schema import EPOCH, Column, Written, datetime_of
from ..present.conditions import segments_named
from ..present.reasons import reason_codes
from ..reading import dates, numbers
from ..reading.cells import ALL_MARKERS, MARKERS, MAX_EXACT_INTEGER
from ..reading.columns import NOUNS
from ..reading.labels import LevelMatcher
from ..reading.units import CURRENCIES
from ..tree.conditions import Condition, branch_condition
from ..tree.model import TreeModel
from ..types import Ints
from ..wording import listing

MOST_NESTING = 7
BLANKS = " \t\n\r\u00a0"
"""What is trimmed from both ends of a cell."""


class Case(NamedTuple):
    """One of a list in which the first to hold is taken. The last one has no conditions."""

    conditions: tuple[Condition, ...]
    then: "int | list[Case]"
    """A leaf, or further cases."""


def cases(model: TreeModel) -> list[Case]:
    tree = model.tree
    size = tree.subtree_sums(tree.is_leaf)

    def below(node: int, given: tuple[Condition, ...], nesting: int) -> list[Case]:
        found = []
        while split := tree.split(node):
            *smaller, node = sorted(tree.children(node), key=size.__getitem__)
            for child in smaller:
                holds = (*given, branch_condition(split, tree.branch(child), model.schema))
                if tree.is_leaf[child] or nesting == MOST_NESTING:
                    found += below(child, holds, nesting)
                else:
                    found.append(Case(holds, below(child, (), nesting + 1)))
        return [*found, Case(given, node)]

    return below(0, (), 0)


def compared_levels(condition: Condition, column: Column) -> list[str]:
    """The levels that pass or, where unseen categories pass too, those that do not."""
    passing = condition.levels or ()
    return [
        name for code, name in enumerate(column.levels) if (code in passing) != condition.unseen
    ]


def predictions(model: TreeModel) -> list[Any]:
    """What each node predicts: with several targets, as a dict by their names."""
    found = {each.schema.target.name: answers(each) for each in model.each_target}
    if len(found) == 1:
        return answers(model)
    return [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]


def estimate_notes(model: TreeModel, leaves: Ints) -> list[str]:
    """A note if the prediction of some of these leaves is an estimate, as with no events."""
    objective = model.objective
    leaves = leaves[objective.estimated_nodes(model.tree, leaves)]
    if not len(leaves):
        return []
    rates = np.unique([objective.node_summary(model.tree, leaf).rate for leaf in leaves])
    return [
        f"In {segments_named(np.sort(model.numbers[leaves]))} the prediction "
        f"is an estimate: the training rows' own {objective.measure} is "
        f"{listing([objective.spell(rate) for rate in rates])}."
    ]


def suffix(model: TreeModel, of_target: TreeModel) -> str:
    """What tells the columns of one of several targets from the others'."""
    return f"_{of_target.schema.target.name}" if len(model.each_target) > 1 else ""


def reason_names(model: TreeModel, most: int) -> list[str]:
    """`reason_1` and so on. With several targets, each has its own."""
    ranks = range(1, most + 1)
    return [f"reason{suffix(model, one)}_{rank}" for one in model.each_target for rank in ranks]


def reason_columns(model: TreeModel, most: int) -> dict[str, list[str | None]]:
    """For each of the `reason_names`, every node's reason code. None where it has no more."""
    columns = [
        [next(iter(codes.get(node, [])[rank:]), None) for node in range(len(model.tree))]
        for codes in (reason_codes(one, most) for one in model.each_target)
        for rank in range(most)
    ]
    return dict(zip(reason_names(model, most), columns, strict=True))


def written_of(column: Column) -> Written:
    """Every common spelling, for a column whose own were not recorded."""
    if column.written:
        return column.written
    return Written(
        signs=(*"'’(−–∞", *numbers.SPACES, "#-", "inf"),
        units=dict.fromkeys(CURRENCIES, 1.0),
        days=(*dates.forms_for_order(bool(column.day_first)), "Ymd"),
        clocks=("h:m:s", "h:m", "words", "am/pm", "offset"),
    )


@dataclass(frozen=True)
class NumberSteps:
    """From a cell's text to its number, in this order."""

    units: list[str]
    """Taken out, longest first."""
    group: str
    """The thousands separator, which must have three digits after it. Blank if there is none."""
    changes: dict[str, str]
    trailing_minus: bool
    sizes: dict[str, float]
    """A number in one of these units is multiplied by its size, and divided by `base`."""
    base: float
    margin: float
    missing: list[float]

    @classmethod
    def of(cls, column: Column) -> "NumberSteps":
        written = written_of(column)
        units = sorted(written.units, key=len, reverse=True)
        signs = set(written.signs) - {"inf", "#-"}
        bare = not (units or signs or column.decimal == ",")
        group = "" if bare else "," if column.decimal == "." else "."
        signs |= {group, *(")" if "(" in signs else ""), *(" " if units or written.margin else "")}
        becomes = {"(": "-", "−": "-", "–": "-", "∞": "inf"}
        changes = {sign: becomes.get(sign, "") for sign in sorted(signs - {""})}
        base = written.units.get(column.unit, 1.0)
        converts = any(size != base for size in written.units.values())
        # A currency only has the size of the unit beside it, so it is looked for last.
        by_size = sorted(units, key=lambda unit: unit in CURRENCIES)
        return cls(
            units,
            group,
            changes | ({",": "."} if column.decimal == "," else {}),
            "#-" in written.signs,
            {unit: written.units[unit] for unit in by_size} if converts else {},
            base,
            written.margin,
            sorted(set(numbers.numeric_markers(column.markers, column.decimal).values())),
        )


@dataclass(frozen=True)
class LabelSteps:
    """From a cell's text to its level: the first of these that has it, or else the text itself."""

    missing: list[str]
    respelled: dict[str, str]
    caseless: dict[str, str]
    """By the lower-case text."""
    numbered: dict[float, str]
    """By the number that the text is, as a database may have stored 02116 as 2116."""

    @classmethod
    def of(cls, column: Column) -> "LabelSteps":
        matcher = LevelMatcher.of(column)
        aliases = {alias.strip(BLANKS): level for alias, level in column.aliases.items()}
        markers = {*MARKERS, *(marker.strip(BLANKS) for marker in column.markers)}
        caseless = {word: level for word, level in matcher.caseless.items() if word != word.upper()}
        digits = {word: level for word, level in matcher.caseless.items() if word in ("0", "1")}
        numbered = {float(word): level for word, level in digits.items()} | {
            float(number): level
            for number, level in matcher.numbered.items()
            if len(number.normalize().as_tuple().digits) <= 15 and abs(number) < MAX_EXACT_INTEGER
        }
        respelled = {
            alias: level
            for alias, level in aliases.items()
            if alias != level and not (alias.isascii() and caseless.get(alias.lower()) == level)
        }
        return cls(sorted(markers - {*column.levels, *aliases}), respelled, caseless, numbered)


def has_missing_numbers(column: Column) -> bool:
    """Whether a cell that is a number can still be missing."""
    return column.kind == "number" and bool(column.missing_range or NumberSteps.of(column).missing)


def marked_moments(column: Column) -> list[str]:
    """The dates or times, such as 1900-01-01, that mean missing."""
    return sorted({marker.strip() for marker in column.markers if re.search("[0-9]", marker)})


def can_be_unreadable(column: Column) -> bool:
    """Whether exported code refuses a row for a cell in this column that it cannot read."""
    return column.continuous and column.rare_markers != "any"


def missing_spellings(column: Column) -> list[str]:
    """What means missing among numbers, dates or times. Other text that is none is unreadable."""
    return sorted({*ALL_MARKERS, "-nan", *(marker.strip(BLANKS) for marker in column.markers)})


def unreadable_reason(column: Column) -> str:
    """Why a row gets no prediction, if its cell in this column cannot be read."""
    return f"{column.name_in_file} cannot be read as a {NOUNS[column.kind]}"


def last_moment(seconds: float) -> datetime:
    """The last microsecond that is not after a date's threshold."""
    moment = datetime_of(seconds)
    return moment - timedelta(microseconds=(moment - EPOCH).total_seconds() > seconds)


def variable_names(columns: Iterable[Column], prefix: str, taken: set[str]) -> dict[str, str]:
    """A plain and distinct identifier for each column, as near to its name as can be."""
    names, taken = {}, set(taken)
    for column in columns:
        stem = "_".join(re.findall("[a-z0-9]+", column.name.lower()))[:40] or "column"
        name = stem = prefix + (stem if prefix or stem[0].isalpha() else f"column_{stem}")
        number = 1
        while name in taken:
            name = f"{stem}_{(number := number + 1)}"
        names[column.name] = name
        taken.add(name)
    return names
