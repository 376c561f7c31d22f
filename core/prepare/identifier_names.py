"""Recognising identifiers by their columns' names. Every list of such names is here."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..data.schema import spaced
from ..data.table import Table
from ..types import Ints

_PEOPLE = (
    "customer|cust|client|patient|subject|subj|participant|respondent|person|user|member|employee"
    "|student|borrower|donor|visitor|player"
)
_SUBJECTS = f"{_PEOPLE}|household|account|acct|policy|animal|device|kunden?|patienten|cliente"
_KEYS = "id|uuid|guid|key|no|nr|num|number|nummer|code|ref"
_PERSONAL = f"(?:{_PEOPLE}) ?name|(?:.* )?e ?mail(?: address)?|mrn|ssn|msisdn|usubjid|seqn|[cpu]id"
_FIXED_EFFECTS = (
    "store|shop|branch|outlet|site|region|area|zone|district|city|county|state|country|location"
    "|department|dept|product|item|brand|category|type|class|model|campaign|channel|source"
)
"""New rows come from the same stores and products, so knowing one is an honest predictor."""


class _NameRule(NamedTuple):
    """A pattern of names, and what the values of a column so named must be to be identifiers."""

    pattern: str
    min_values: int
    max_rows_per_value: float


_RULES = (
    _NameRule(rf"(?:.* )?(?:{_SUBJECTS}) ?(?:{_KEYS})|id (?:{_SUBJECTS})", 10, math.inf),
    _NameRule(rf"id|uuid|guid|{_SUBJECTS}|{_PERSONAL}", 15, 200),
    _NameRule(rf"(?:.* )?(?:{_FIXED_EFFECTS}) id|id (?:{_FIXED_EFFECTS})", 50, 5),
    _NameRule(r".* (?:id|uuid|guid)|id .*", 50, 50),
)
"""The first that matches a name applies. Earlier rules give likelier groups."""


class Identifier(NamedTuple):
    name: str
    repeats: bool
    """Whether some value is in more than one row."""


def find_named_identifiers(table: Table, names: Sequence[str], rows: Ints) -> list[Identifier]:
    """Return those of the columns that are named like identifiers, and in `rows` look like them.

    The likeliest groups come first: people before other things, and then the largest groups.
    """
    ranked = []
    for name in names:
        rule = _rule_for(name)
        if rule is None:
            continue
        values = table.frame[name].take(rows).dropna()
        if _is_measurement(values):
            continue
        n_values = values.nunique()
        is_mostly_present = 2 * len(values) > len(rows)
        has_small_groups = len(values) <= rule.max_rows_per_value * n_values
        if n_values >= rule.min_values and has_small_groups and is_mostly_present:
            identifier = Identifier(name, repeats=n_values < len(values))
            ranked.append((_RULES.index(rule), n_values, identifier))
    return [identifier for _, _, identifier in sorted(ranked)]


def names_a_fixed_effect(name: str) -> bool:
    """Whether a column's name mentions something that new rows share, such as a store."""
    return re.search(rf"\b(?:{_FIXED_EFFECTS})\b", spaced(name)) is not None


def names_a_key(name: str) -> bool:
    """Whether a column's name ends as a key's does, whatever it is the key of."""
    return re.search(rf"(?:\b(?:{_KEYS})|id)$", spaced(name)) is not None


def _rule_for(name: str) -> _NameRule | None:
    words = spaced(name)
    return next((rule for rule in _RULES if re.fullmatch(rule.pattern, words)), None)


def _is_measurement(values: pd.Series) -> bool:
    """Whether the values are dates, durations or numbers with fractions."""
    if values.dtype.kind == "f":
        return bool((values % 1 != 0).any())
    return values.dtype.kind in "mM"
