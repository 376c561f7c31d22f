"""A table's troubles in plain words, each with the settings that remedy it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ...data.options import ReadOptions
from ...data.prepare import Prepared
from ...data.table import Table
from ...settings import Settings
from ...tree.objective import is_imbalanced
from ...wording import count, listing, percent
from .codes import looks_coded
from .gaps import Gaps, find_gaps
from .outcome import Outcome
from .separation import Leak, Ranked, find_leaks, rank_columns

Level = Literal["problem", "check", "handled"]
LEVELS: tuple[Level, ...] = ("problem", "check", "handled")

TINY_CLASS = 10


@dataclass(frozen=True)
class Remedy:
    label: str
    changes: dict[str, Any]
    """For `Settings.set`."""


@dataclass(frozen=True)
class Finding:
    kind: Literal["leak", "copies", "tiny_classes", "imbalance", "gaps", "codes"]
    level: Level
    """A problem spoils the scores. Where it is handled, the remedies are only alternatives."""
    title: str
    detail: str
    remedies: tuple[Remedy, ...]


@dataclass(frozen=True, eq=False)
class Examination:
    findings: list[Finding]
    """The most pressing first."""
    outcome: Outcome
    gaps: Gaps
    ranking: list[Ranked]

    @property
    def headline(self) -> str:
        if pressing := sum(finding.level != "handled" for finding in self.findings):
            return f"{count(pressing, 'thing')} to look at before you trust the tree."
        if self.findings:
            return "Nothing needs your attention: the settings handle all that was found."
        return "No trouble found: no gaps, imbalance, copied rows, codes or giveaway columns."


def examine(table: Table, prepared: Prepared, settings: Settings) -> Examination:
    outcome = Outcome.of(table, prepared.schema.target)
    gaps = find_gaps(table, outcome)
    ranking = rank_columns(prepared.train, settings)
    found = [
        *(
            _leak(leak, outcome.target.name, settings)
            for leak in find_leaks(prepared.train, ranking)
        ),
        *_copies(prepared, settings),
        *_tiny_classes(outcome, settings),
        *_imbalance(outcome, settings),
        *_gaps(gaps, outcome.target.name, settings),
        *_codes(table, prepared, settings.reading),
    ]
    found.sort(key=lambda finding: LEVELS.index(finding.level))
    return Examination(found, outcome, gaps, ranking)


def _leak(leak: Leak, target: str, settings: Settings) -> Finding:
    used = settings.preparation.used | {leak.column: False}
    return Finding(
        "leak",
        "problem",
        f"{leak.column} gives {target} away",
        f"On its own it removes {percent(leak.skill)} of the error of guessing, in a "
        f"cross-validation on {leak.rows:,} training rows. If it is known only once {target} is, "
        "the scores are false.",
        (Remedy(f"Leave {leak.column} out", {"preparation.used": used}),),
    )


def _copies(prepared: Prepared, settings: Settings) -> Iterator[Finding]:
    if not prepared.grouping.copies:
        return
    grouped = settings.preparation.group_copies
    yield Finding(
        "copies",
        "handled" if grouped else "problem",
        count(prepared.grouping.copies, "copied row"),
        "They equal other rows too closely for chance. "
        + (
            "Each stays with its original in every split and fold, so the scores stay honest."
            if grouped
            else "A copy in the test rows is an answer already seen, so the scores are too high."
        ),
        (
            Remedy(
                "Treat them as separate rows" if grouped else "Keep copies together",
                {"preparation.group_copies": not grouped},
            ),
        ),
    )


def _tiny_classes(outcome: Outcome, settings: Settings) -> Iterator[Finding]:
    target, rows = outcome.target, outcome.class_rows
    tiny = np.flatnonzero((rows < TINY_CLASS) & (rows * 3 <= rows.max()))
    if len(tiny) == 0:
        return
    labels = [target.classes[at] for at in tiny]
    remedies = []
    if len(rows) - len(tiny) >= 2:
        markers = (*settings.reading.column(target.name).add_markers, *labels)
        reading = settings.reading.with_column(target.name, add_markers=markers)
        changes = {"reading": reading.model_dump(), "preparation.target": target.name}
        remedies.append(Remedy("Set these rows aside", changes))
    if settings.preparation.test_size:
        remedies.append(Remedy("Train on all rows", {"preparation.test_size": 0}))
    yield Finding(
        "tiny_classes",
        "check",
        "A tiny class" if len(tiny) == 1 else f"{len(tiny)} tiny classes",
        listing([f"“{target.classes[at]}” has {count(rows[at], 'row')}" for at in tiny])
        + ": too few to learn well, or to test.",
        tuple(remedies),
    )


def _imbalance(outcome: Outcome, settings: Settings) -> Iterator[Finding]:
    rows = outcome.class_rows
    if not is_imbalanced(rows):
        return
    rarest, weighted = int(rows.argmin()), settings.growth.class_weight == "balanced"
    yield Finding(
        "imbalance",
        "handled" if weighted else "check",
        "The classes are imbalanced",
        f"“{outcome.target.classes[rarest]}” is {percent(rows[rarest] / rows.sum())} of the rows. "
        f"Always guessing the majority scores {percent(rows.max() / rows.sum())}, so accuracy "
        "says little. "
        + ("The classes are weighted equally." if weighted else "A tree may neglect a rare class."),
        (
            Remedy("Remove the weights", {"growth.class_weight": None})
            if weighted
            else Remedy("Weight the classes equally", {"growth.class_weight": "balanced"}),
        ),
    )


def _gaps(gaps: Gaps, target: str, settings: Settings) -> Iterator[Finding]:
    if not gaps.cells:
        return
    current = settings.preparation.missing
    ways = {
        "keep": ("Keep the gaps", "They are kept: each split learns which way they go."),
        "impute": ("Fill them in", "They are filled in from the training rows."),
        "drop": ("Drop those rows", "Rows with a gap in a column in use are dropped."),
    }
    costly = current == "drop" and len(gaps.rows) > gaps.n_rows / 10
    sentences = [gaps.summary, *(effect.sentence(target) for effect in gaps.telling[:1])]
    yield Finding(
        "gaps",
        "check" if costly or (gaps.telling and current != "keep") else "handled",
        f"Missing values predict {target}" if gaps.telling else "Some values are missing",
        " ".join([*sentences, ways[current][1]]),
        tuple(
            Remedy(label, {"preparation.missing": way})
            for way, (label, _) in ways.items()
            if way != current and (way != "drop" or len(gaps.rows) < gaps.n_rows)
        ),
    )


def _codes(table: Table, prepared: Prepared, reading: ReadOptions) -> Iterator[Finding]:
    names = [
        column.name
        for column in prepared.schema.columns
        if column.kind == "number"
        and reading.column(column.name).kind is None
        and looks_coded(column.name, table.frame[column.name])
    ]
    if not names:
        return

    def as_categories(label: str, chosen: list[str]) -> Remedy:
        options = reading
        for name in chosen:
            options = options.with_column(name, kind="category")
        target = prepared.schema.target.name
        return Remedy(label, {"reading": options.model_dump(), "preparation.target": target})

    each = [as_categories(f"Read {name} as a category", [name]) for name in names]
    yield Finding(
        "codes",
        "check",
        "Numbers that may be codes",
        f"A few whole numbers recur in {listing(names, 8)}. If they stand for categories, a cut "
        "such as “≤ 2.5” means nothing. Counts and ratings are right as they are.",
        (as_categories("Read all as categories", names), *each) if each[1:] else tuple(each),
    )
