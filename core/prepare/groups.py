"""Finding the rows that belong together, such as one customer's, where nobody has said which.

Split at random, such rows let a tree recognise a customer instead of learning anything. They show
in two ways: an identifier repeats, or several columns repeat together far more than chance allows.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.duplicates import are_copies, find_copies, first_equal, first_with
from ..data.preparation import Preparation, Role
from ..data.schema import words_of
from ..data.table import Table
from ..types import Floats, Ints

_PEOPLE = (
    "customer|cust|client|patient|subject|subj|participant|respondent|person|user|member|employee"
    "|student|borrower|donor|visitor|player"
)
_SUBJECTS = f"{_PEOPLE}|household|account|acct|policy|animal|device|kunden?|patienten|cliente"
_KEYS = "id|uuid|guid|key|no|nr|num|number|nummer|code|ref"
_PERSONAL = f"(?:{_PEOPLE}) ?name|(?:.* )?e ?mail(?: address)?|mrn|ssn|msisdn|usubjid|seqn|[cpu]id"
_FIXTURES = (
    "store|shop|branch|outlet|site|region|area|zone|district|city|county|state|country|location"
    "|department|dept|product|item|brand|category|type|class|model|campaign|channel|source"
)
"""New rows come from the same stores and products, so knowing one is an honest predictor."""
_NAMES = (
    # The pattern of a name, and the fewest values and most rows to a value of an identifier.
    (re.compile(rf"(?:.* )?(?:{_SUBJECTS}) ?(?:{_KEYS})|id (?:{_SUBJECTS})"), 10, np.inf),
    (re.compile(rf"id|uuid|guid|{_SUBJECTS}|{_PERSONAL}"), 15, 200),
    (re.compile(rf"(?:.* )?(?:{_FIXTURES}) id|id (?:{_FIXTURES})"), 50, 5),
    (re.compile(r".* (?:id|uuid|guid)|id .*"), 50, 50),
)

LOOKED_AT = (20_000, 60)
"""The rows and columns in which columns that repeat together are sought."""
PAIRS = 1_000
NAMELESS = (50, 20)
"""The fewest values and most rows to a value of an identifier that its name does not show."""
FEWEST_GROUPS = 20
FEWEST_COLUMNS = 3
MOST_TABULATED = 20
LIFT = 5
STEADY = 0.7
SAME_TARGET = 0.9


@dataclass(frozen=True)
class Lookalikes:
    """Columns whose values repeat together, as a customer's details do in each of their rows."""

    columns: tuple[str, ...]
    same_target: bool
    """Whether the target repeats with them, so that recognising a group gives its answer."""
    identifier: str | None = None
    """One of them that looks like a code, and alone tells the groups."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which rows stay together, and what was seen that might call for it."""

    rows: Ints
    """The table's rows that were looked at."""
    first: Ints | None = None
    """For each of them, the position of its group's first. None where each stands alone."""
    column: str | None = None
    """The column that names the groups."""
    by: tuple[str, ...] = ()
    """Or else the predictors that tell them."""
    is_given: bool = False
    copies: int = 0
    """Rows that are copies of an earlier row."""
    repeating: str | None = None
    """An identifier that repeats, whether or not it is the group."""
    lookalikes: Lookalikes | None = None
    tabulated: bool = False
    """Whether each row counts one class among the cases that have its predictors' values."""

    def among(self, rows: Ints) -> Ints | None:
        """`first`, for some of the rows."""
        if self.first is None or len(rows) == len(self.rows):
            return self.first
        return first_with(self.first[np.searchsorted(self.rows, rows)])


def find_grouping(
    table: Table, roles: dict[str, Role], preparation: Preparation, rows: Ints, sides: Floats | None
) -> Grouping:
    """`sides` is 1 for the user's own test rows. Their identifiers may have started again at 1."""
    frame, every = table.frame, np.arange(len(rows))
    seen = rows if sides is None else rows[sides[rows] == 0]
    open_to = [name for name, role in roles.items() if role in ("predictor", "unused", "group")]
    named = _identifiers(table, open_to, seen)
    compared = sorted(roles.keys() - {preparation.partition}, key=lambda name: name not in named)
    identified = bool(named) or any(
        why.startswith("an identifier") for why in table.unused.values()
    )
    copy_of = find_copies([frame[name] for name in compared], rows, identified)
    copies = 0 if copy_of is None else int(np.count_nonzero(copy_of != every))
    column, by = preparation.group, () if preparation.group else preparation.group_by
    is_given = bool(column or by)

    repeating, lookalikes = next((name for name, repeats in named.items() if repeats), None), None
    target = next(name for name, role in roles.items() if role == "target")
    predictors = tuple(name for name, role in roles.items() if role == "predictor")
    tabulated = bool(preparation.weight and predictors) and _is_tabulated(
        table, predictors, target, seen
    )
    if not (is_given or tabulated or (repeating and preparation.auto_group)):
        # Copies would make all of the columns repeat together.
        originals = seen if copy_of is None else np.intersect1d(seen, rows[copy_of == every])
        described = [
            name for name in open_to if roles[name] != "unused" or name not in table.unused
        ]
        lookalikes = _lookalikes(table, described, target, originals)
        repeating = repeating or (lookalikes.identifier if lookalikes else None)
        if not repeating and not (lookalikes and lookalikes.same_target):
            repeating = _nameless_identifier(table, described, target, originals)
    if preparation.auto_group and not is_given:
        if repeating:
            # One that the user has made a predictor stays one.
            column, by = (
                (None, (repeating,)) if preparation.used.get(repeating) else (repeating, ())
            )
        elif tabulated:
            by = predictors  # Or holding out a cell's “yes” would teach that the cell means “no”.
        elif lookalikes and lookalikes.same_target:
            by = lookalikes.columns

    first = copy_of if preparation.group_copies else None
    if keys := [frame[name] for name in ((column,) if column else by)]:
        nameless = np.logical_and.reduce([key.isna().to_numpy()[rows] for key in keys])
        first = np.where(nameless, every if first is None else first, first_equal(keys, rows))
    return Grouping(rows, first, column, by, is_given, copies, repeating, lookalikes, tabulated)


def _is_tabulated(table: Table, predictors: Sequence[str], target: str, rows: Ints) -> bool:
    """Whether the predictors' values mostly recur, but never with the same target."""
    columns, every = [table.frame[name] for name in predictors], np.arange(len(rows))
    return bool(
        (first_equal(columns, rows) != every).mean() > 0.25
        and (first_equal([*columns, table.frame[target]], rows) == every).all()
        and table.frame[target].nunique() <= MOST_TABULATED
    )


def _identifiers(table: Table, names: Sequence[str], rows: Ints) -> dict[str, bool]:
    """Those that name a thing and do not describe it, and whether each repeats.

    The likeliest groups come first: people before other things, then the largest.
    """
    found = []
    for name in names:
        words = " ".join(words_of(name))
        rank = next((at for at, (form, *_) in enumerate(_NAMES) if form.fullmatch(words)), None)
        if rank is None:
            continue
        values = table.frame[name].take(rows).dropna()
        if values.dtype.kind in "mM" or (values.dtype.kind == "f" and (values % 1 != 0).any()):
            continue
        distinct, (_, fewest, largest) = values.nunique(), _NAMES[rank]
        if distinct >= fewest and len(values) <= largest * distinct and 2 * len(values) > len(rows):
            found.append((rank, distinct, name, distinct < len(values)))
    return {name: repeats for *_, name, repeats in sorted(found)}


def _lookalikes(table: Table, names: Sequence[str], target: str, rows: Ints) -> Lookalikes | None:
    """Starts from the two columns that agree together most, and adds those that follow them."""
    rows, names = rows[: LOOKED_AT[0]], names[: LOOKED_AT[1]]
    if len(names) < FEWEST_COLUMNS or len(rows) < 2 * FEWEST_GROUPS:
        return None
    columns = [table.frame[name].take(rows) for name in (*names, target)]
    codes = np.array([pd.factorize(column, use_na_sentinel=False)[0] for column in columns])
    chance = np.array([np.square(np.bincount(row) / len(rows)).sum() for row in codes])

    def agreement(key: Ints) -> Floats | None:
        """How often each column is equal in two rows of one key, if most rows share theirs."""
        pairs = _pairs(key)
        return None if pairs is None else (codes[:, pairs[0]] == codes[:, pairs[1]]).mean(axis=1)

    best, key = float(LIFT), None
    for first in np.flatnonzero(chance[:-1] < 1 / FEWEST_GROUPS):
        if (agree := agreement(codes[first])) is not None:
            lift = np.where(agree >= 0.1, agree / chance, 0)[:-1]
            lift[first] = 0
            if lift.max() > best:
                best, key = lift.max(), codes[first] * len(rows) + codes[lift.argmax()]
    if key is None or (agree := agreement(key)) is None:
        return None
    beyond_chance = (agree - chance) / np.maximum(1 - chance, 1e-12)
    steady = np.flatnonzero(beyond_chance[:-1] >= STEADY).tolist()
    if len(steady) < FEWEST_COLUMNS:
        return None
    together, every = [columns[at] for at in steady], np.arange(len(rows))
    sizes = np.bincount(first_equal(together, every))
    if not are_copies(together, np.flatnonzero(sizes), sizes[sizes > 0], near_twins=False):
        return None
    n_groups = np.count_nonzero(sizes)
    coded = (
        names[at] for at in steady if codes[at].max() + 1 == n_groups and _is_code(columns[at])
    )
    return Lookalikes(
        tuple(names[at] for at in steady), bool(beyond_chance[-1] >= SAME_TARGET), next(coded, None)
    )


def _nameless_identifier(table: Table, names: Sequence[str], target: str, rows: Ints) -> str | None:
    """Labels that each stand in a few rows, all with one answer: a tree can only memorise them."""
    rows, (fewest, largest) = rows[: LOOKED_AT[0]], NAMELESS
    answers = pd.factorize(table.frame[target].take(rows), use_na_sentinel=False)[0]
    chance = np.square(np.bincount(answers) / len(rows)).sum()
    for name in names[: LOOKED_AT[1]]:
        values = table.frame[name]
        if values.dtype.kind in "fmM" or re.search(
            rf"\b(?:{_FIXTURES})\b", " ".join(words_of(name))
        ):
            continue
        codes, labels = pd.factorize(values.take(rows), use_na_sentinel=False)
        if len(labels) < max(fewest, len(rows) / largest) or not (pairs := _pairs(codes)):
            continue
        differing = answers[pairs[0]] != answers[pairs[1]]
        # A rare class would differ in few pairs anyway.
        if len(differing) * (1 - chance) >= 10 and differing.mean() <= (1 - SAME_TARGET) * (
            1 - chance
        ):
            return name
    return None


def _pairs(key: Ints) -> tuple[Ints, Ints] | None:
    """Rows, each with the next that has its key. None if under a third of the rows have a next."""
    order = np.argsort(key, kind="stable")
    follows = np.flatnonzero(key[order[1:]] == key[order[:-1]])
    # Only the start of a long table is looked at, and there most rows have yet to recur.
    if len(follows) < min(len(key) / 3, PAIRS if len(key) == LOOKED_AT[0] else np.inf):
        return None
    follows = follows[:: max(1, len(follows) // PAIRS)]
    return order[follows], order[follows + 1]


def _is_code(values: pd.Series) -> bool:
    """Labels of one length with a digit in each, such as `7590-VHVEG`."""
    if values.dtype.kind in "fmM":
        return False
    labels = values.dropna().iloc[:200].astype("str").str
    return labels.len().nunique() == 1 and bool(labels.contains("[0-9]").all())
