"""A table's troubles in plain words, each with the settings and the flags that remedy it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, cast, get_args

import numpy as np

from ...analysis.inspection.checks import JUDGED_TARGETS, MIN_ROWS, Extremes, Leak, Sentinel
from ...analysis.inspection.missing import MissingValues
from ...analysis.inspection.summaries import RowsInUse
from ...analysis.inspection.suspects import BEHIND_EVERY_RATE, Suspect, Suspicion
from ...data.duplicates import MIN_DISTINCT
from ...data.notes import MOST_APART
from ...data.read_options import ReadOptions
from ...data.schema import Column
from ...objective.classification import is_imbalanced
from ...prepare.experiment import Experiment
from ...prepare.notes import shared_groups
from ...prepare.preparation import Role
from ...prepare.prepare import Prepared
from ...prepare.repeats import MIN_GROUPS
from ...settings import Settings
from ...tree.vocabulary import Vocabulary
from ...wording import count, exact, listing, percent
from .sentences import missing_effect, missing_in_brief

Urgency = Literal["problem", "check", "handled"]
TINY_CLASS = 10
SUSPICIONS: dict[Suspicion, str] = {
    "leak": "give the answer away",
    "exposure": "be an exposure",
    "weight": "be a weight",
    "event": "say which times ended in an event",
    "accumulated": "add up over the time",
    "score": "be an earlier model's score",
    "follow_up": "be a follow-up time",
    "filled_afterwards": "be filled in after the outcome",
}
"""Each follows “It may”."""


@dataclass(frozen=True)
class Remedy:
    label: str
    changes: dict[str, Any]
    """For `Settings.set`."""
    command: str
    """How to do the same on the command line."""


@dataclass(frozen=True)
class Finding:
    kind: str
    level: Urgency
    """A problem spoils the scores. Where it is handled, the remedies are only alternatives."""
    title: str
    detail: str
    remedies: tuple[Remedy, ...]
    column: str | None = None
    """The predictor whose role it questions, if it does."""
    like: tuple["Finding", ...] = ()
    """The findings, one for each column, that it stands for."""


@dataclass(frozen=True)
class Findings:
    found: tuple[Finding, ...]
    """The most pressing first."""
    passed: tuple[str, ...]
    """What was looked for and not found."""
    skipped: dict[str, str]
    """What could not be looked for, each with what that takes."""

    @property
    def about_roles(self) -> list[Finding]:
        """Those about columns' roles that the user has yet to answer."""
        return [one for one in self.found if (one.column or one.like) and one.level != "handled"]

    @property
    def questions(self) -> list[Finding]:
        """The same, with one for each column."""
        return [one for finding in self.about_roles for one in finding.like or [finding]]

    @property
    def headline(self) -> str:
        if pressing := sum(finding.level != "handled" for finding in self.found):
            return f"{count(pressing, 'thing')} to look at before you trust the tree."
        scope = " in the checks that could be made" if self.skipped else ""
        if self.found:
            return f"Nothing needs your attention{scope}: the settings handle all that was found."
        return f"No trouble found{scope}."

    @property
    def coverage(self) -> str:
        sentences = (
            [f"Looked for and not found: {listing(self.passed, 20)}."] if self.passed else []
        )
        sentences += [
            f"Not checked: {what}, which takes {need}." for what, need in self.skipped.items()
        ]
        return " ".join(sentences)


@dataclass(frozen=True, eq=False)
class CheckResults:
    """All that the checks found, with the settings under which they did."""

    settings: Settings
    prepared: Prepared
    in_use: RowsInUse
    missing: MissingValues
    leaks: list[Leak] | None
    suspects: list[Suspect]
    sentinels: list[Sentinel]
    extremes: Extremes | None
    coded: list[Column]
    roles: dict[Role, str]
    experiment: Experiment | None = None
    lifetime: str | None = None

    @property
    def target(self) -> str:
        return self.in_use.target.name

    @property
    def _first_target(self) -> dict[str, Any]:
        """A change that fixes it, so that no new guess moves it."""
        return {"preparation.target": self.prepared.schema.each_target[0].name}

    def _setting_aside(self, changes: dict[str, Any], command: str) -> tuple[Remedy, ...]:
        """Of several targets, only the first has such settings."""
        remedy = Remedy("Set these rows aside", changes | self._first_target, command)
        return () if self.prepared.train.active_target else (remedy,)

    def in_words(self) -> Findings:
        checks = {
            "giveaway columns": self._suspects(
                "leak", "score", "follow_up", "accumulated", "filled_afterwards"
            ),
            "repeated customers or cases": self._groups(),
            "copied rows": self._copies(),
            "numbers that mean missing": self._sentinels(),
            "columns meant for another role": chain(
                self._suspects(*BEHIND_EVERY_RATE),
                self._roles(),
                self._experiment(),
                self._lifetime(),
            ),
            "missing values in predictors": self._missing_values(),
            "codes read as numbers": self._codes(),
        }
        if self.in_use.target.classes:
            checks |= {"tiny classes": self._tiny_classes(), "imbalance": self._imbalance()}
        else:
            checks["extreme targets"] = self._extremes()
        found = {what: list(each) for what, each in checks.items()}
        rows = len(self.prepared.grouping.rows)
        needs = {
            "giveaway columns": self.leaks is None
            and f"{MIN_ROWS} independent training rows and two predictors",
            "repeated customers or cases": rows < 2 * MIN_GROUPS and f"{2 * MIN_GROUPS} rows",
            "copied rows": rows < MIN_DISTINCT and f"{MIN_DISTINCT} rows",
            "extreme targets": (len(self.in_use) < JUDGED_TARGETS and f"{JUDGED_TARGETS} rows")
            or (self.extremes and "a target that is free of marks for a missing value"),
        }
        quiet = [what for what, each in found.items() if not each]
        skipped = {what: need for what in quiet if (need := needs.get(what))}
        listed = (finding for each in found.values() for finding in each)
        return Findings(
            tuple(sorted(listed, key=lambda finding: get_args(Urgency).index(finding.level))),
            tuple(what for what in quiet if what not in skipped),
            skipped,
        )

    def _using(self, name: str, used: bool, label: str) -> Remedy:
        changes = {"preparation.used": self.settings.preparation.used | {name: used}}
        return Remedy(label, changes, _pass("--use" if used else "--ignore", _joined([name])))

    def _rereading(self, label: str, reading: ReadOptions, command: str) -> Remedy:
        return Remedy(label, {"reading": reading.model_dump()} | self._first_target, command)

    def _suspects(self, *suspicions: Suspicion) -> Iterator[Finding]:
        """Many columns under one suspicion are one finding, with remedies for them all."""
        alike = defaultdict(list)
        for one in self._each_suspect(suspicions):
            alike[one.kind, one.level].append(one)
        for group in alike.values():
            yield from [self._as_one(group)] if len(group) > MOST_APART else group

    def _as_one(self, group: list[Finding]) -> Finding:
        first, names = group[0], [str(one.column) for one in group]
        preparation = self.settings.preparation
        unused = {"preparation.used": preparation.used | dict.fromkeys(names, False)}
        remedies = [
            Remedy(f"Leave all {len(names)} out", unused, _pass("--ignore", _joined(names)))
        ]
        if first.level != "handled":
            kept = {"preparation.confirmed": (*preparation.confirmed, *names)}
            remedies.append(Remedy("Keep them all", kept, _pass("--confirm", _joined(names))))
        title = f"{len(names)} columns may {SUSPICIONS[cast(Suspicion, first.kind)]}"
        detail = (
            f"One is “{names[0]}”. {first.detail} The others are {listing(names[1:], 2)}. "
            "To leave out only some, give those the role “unused” on Data."
        )
        return Finding(first.kind, first.level, title, detail, tuple(remedies), like=tuple(group))

    def _each_suspect(self, suspicions: Sequence[Suspicion]) -> Iterator[Finding]:
        leaks = {leak.column: leak for leak in self.leaks or ()}
        confirmed = self.settings.preparation.confirmed
        for suspect in (one for one in self.suspects if one.suspicion in suspicions):
            name, kind = suspect.column, suspect.suspicion
            title, detail = f"{name} may {SUSPICIONS[kind]}", self._why_suspect(suspect)
            level: Urgency = "check"
            if leak := leaks.get(name):
                kind, level, title = "leak", "problem", f"{name} gives {self.target} away"
                detail = (
                    f"On its own it removes {percent(leak.skill)} of the error of guessing, in a "
                    f"cross-validation on {leak.rows:,} training rows. {detail}"
                )
            remedies = [*self._roles_for(suspect), self._using(name, False, f"Leave {name} out")]
            if name in confirmed:
                level, detail = "handled", f"{detail} You have confirmed it as a predictor."
            else:
                changes = {"preparation.confirmed": (*confirmed, name)}
                command = _pass("--confirm", _joined([name]))
                remedies.append(Remedy(f"Keep {name} as a predictor", changes, command))
            yield Finding(kind, level, title, detail, tuple(remedies), name)

    def _why_suspect(self, suspect: Suspect) -> str:
        target = self.target
        too_late = f"If it is known only once {target} is, the scores are false."
        if suspect.shares:
            filled, blank = map(percent, suspect.shares)
            return (
                f"{target} is “{suspect.label}” for {filled} of the rows where it is filled in, "
                f"and for {blank} where it is blank. {too_late}"
            )
        return {
            "leak": too_late,
            "exposure": f"{target} grows with it. If it says for how long each row was at risk, "
            "the tree should predict a rate for one unit of it, or brief rows look safe.",
            "weight": "If it says how many cases a row stands for, rates are wrong unless rows "
            "are weighted by it.",
            "event": f"If some rows were still waiting for the event when {target} was recorded, "
            "this tree takes their times for finished. A tree can count them for as long as they "
            "were watched.",
            "accumulated": f"It rises closely with {target}. If it was not known at the start, it "
            "tells the tree how long each row lasted, and the scores are false.",
            "score": f"It looks like a prediction of {target}. If it is one, the tree only copies "
            "that model, which may have seen the test rows.",
            "follow_up": f"It is shorter for one outcome of {target}, as a time that ends with "
            f"the event would be. {too_late}",
        }[suspect.suspicion]

    def _roles_for(self, suspect: Suspect) -> Iterator[Remedy]:
        labels = {
            "exposure": "Use it as the exposure",
            "weight": "Weight rows by it",
            "event": "Ask how soon",
        }
        if suspect.suspicion == "follow_up":
            yield self._asking_how_soon(suspect.column)
        elif (role := suspect.suspicion) in labels:
            yield _giving_role(suspect.column, cast(Role, role), labels[role])

    def _groups(self) -> Iterator[Finding]:
        grouping, train, test = self.prepared.grouping, self.prepared.train, self.prepared.test
        key = (grouping.column,) if grouping.column else grouping.by
        identifier, repeating = grouping.evidence.identifier, grouping.evidence.repeating_columns
        seen: tuple[str, ...] = (identifier,) if identifier else ()
        seen = key or seen or (repeating.columns if repeating else ())
        if not seen:
            return
        same = f"the same {listing(seen)}"
        title = f"{listing(seen, 3)} {'repeat together' if len(seen) > 1 else 'repeats'}"
        together = Remedy(
            "Keep such rows together",
            {"preparation.group_by": seen} if len(seen) > 1 else {"preparation.group": seen[0]},
            _pass("--group-by", _joined(seen)) if len(seen) > 1 else _pass("--group", seen[0]),
        )
        risk = "A tree can recognise them instead of learning, and then its scores are too high."
        if not key:
            sure = identifier or (repeating and repeating.same_target)
            detail = (
                f"Rows with {same} seem to be about one customer or thing, and fall on both sides "
                f"of the test split. {risk}"
            )
            yield Finding("groups", "problem" if sure else "check", title, detail, (together,))
        elif shared := shared_groups(train, test):
            detail = f"Your test rows share {count(shared, 'group')} with the training rows. {risk}"
            apart = Remedy("Leave those out of training", together.changes, together.command)
            yield Finding("groups", "problem", title, detail, (apart,))
        else:
            changes = {
                "preparation.group": None,
                "preparation.group_by": (),
                "preparation.auto_group": False,
            }
            yield Finding(
                "groups",
                "handled",
                title,
                f"Rows with {same} stay on one side of every split and fold, so the scores are "
                f"those of new cases. There are {count(train.n_units + test.n_units, 'group')}.",
                (Remedy("Split row by row", changes, "pass --no-group, and name no group"),),
            )

    def _copies(self) -> Iterator[Finding]:
        grouping, train = self.prepared.grouping, self.prepared.train
        if not grouping.copies:
            return
        risk = "A copy in the test rows is an answer already seen, so the scores are too high."
        level: Urgency = "handled"
        effect = "Each stays with its original in every split and fold, so the scores stay honest."
        remedies: tuple[Remedy, ...] = ()
        if train.groups is None:
            level, effect = "problem", risk
            changes = {"preparation.group_copies": True}
            remedies = (Remedy("Keep copies together", changes, "do without --no-group-copies"),)
        elif not (grouping.column or grouping.by):
            changes = {"preparation.group_copies": False}
            remedies = (Remedy("Treat them as separate rows", changes, "pass --no-group-copies"),)
            if shared := shared_groups(train, self.prepared.test):
                level, remedies = "check", ()
                effect = f"Your test rows share {shared:,} with the training rows. {risk}"
        detail = f"Row numbers aside, they equal other rows more than by chance. {effect}"
        yield Finding("copies", level, count(grouping.copies, "copied row"), detail, remedies)

    def _sentinels(self) -> Iterator[Finding]:
        for sentinel in self.sentinels:
            marker, names = exact(sentinel.value), list(sentinel.cells)
            reading = self.settings.reading
            for name in names:
                markers = (*reading.column(name).add_markers, marker)
                reading = reading.with_column(name, add_markers=markers)
            flags = [f"--missing-marker={marker}"]
            if sentinel.elsewhere:
                flags = [f"--missing-in={name}={marker}" for name in names]
            yield Finding(
                "sentinel",
                "problem" if self.target in names else "check",
                f"{marker} may mean missing",
                f"It stands apart from the other values in {listing(names)}, and fills "
                f"{count(sum(sentinel.cells.values()), 'cell')}. If it marks a missing value, the "
                "tree takes it for a measurement, which distorts its averages and its scores.",
                (self._rereading(f"Read {marker} as missing", reading, _pass(*flags)),),
            )

    def _extremes(self) -> Iterator[Finding]:
        found, column = self.extremes, self.in_use.target.column
        if found is None or any(self.target in sentinel.cells for sentinel in self.sentinels):
            return
        limits = {}
        if found.values.min() < found.least:
            limits["min"] = found.least
        if found.values.max() > found.most:
            limits["max"] = found.most
        named = [
            f"{column.format_rounded(value)} in row {row + 1:,}"
            for value, row in zip(found.values[:4], found.rows, strict=False)
        ]
        if more := len(found.rows) - len(named):
            named.append(f"far out in {more:,} more")
        yield Finding(
            "extremes",
            "problem",
            f"{count(len(found.rows), 'extreme value')} of {self.target}",
            f"{self.target} is {listing(named)}, "
            f"while the rest lie between {column.format_rounded(found.least)} and "
            f"{column.format_rounded(found.most)}. So few rows cause "
            f"{percent(found.share)} of the {self.in_use.objective.loss_name}, "
            "and would decide the tree. If they are real, a tree without them is about "
            "ordinary cases only.",
            self._setting_aside(
                {f"preparation.target_{end}": limit for end, limit in limits.items()},
                _pass(*(f"--target-{end}={exact(limit)}" for end, limit in limits.items())),
            ),
        )

    def _roles(self) -> Iterator[Finding]:
        reasons = {
            "partition": (
                "marks test rows",
                "Use its test rows",
                "As the partition, it gives every page your own test rows.",
            ),
            "time": (
                "may be the rows' time",
                "Test on the latest rows",
                "If the tree is to predict later rows, a random split flatters it, as it learns "
                "from the future.",
            ),
        }
        for role, name in self.roles.items():
            title, label, why = reasons[role]
            use = _giving_role(name, role, label)
            keep = self._using(name, True, f"Keep {name} as a predictor")
            yield Finding(
                role, "check", f"{name} {title}", f"It is a predictor now. {why}", (use, keep), name
            )

    def _experiment(self) -> Iterator[Finding]:
        if not (found := self.experiment):
            return
        name, arms = found.treatment, found._asdict()
        changes = {f"preparation.{field}": value for field, value in arms.items()}
        command = _pass(*(part for field, value in arms.items() for part in (f"--{field}", value)))
        yield Finding(
            "experiment",
            "check",
            f"{name} looks like an experiment",
            f"This tree predicts {self.target}, and not whom “{found.treated}” changes. If the "
            f"rows got it or “{found.control}” at random, a tree can find who responds.",
            (
                Remedy("Ask who responds", changes, command),
                self._using(name, True, f"Keep {name} as a predictor"),
            ),
            name,
        )

    def _lifetime(self) -> Iterator[Finding]:
        name, preparation = self.lifetime, self.settings.preparation
        if not name or name in (*preparation.used, *(one.column for one in self.suspects)):
            return
        yield Finding(
            "time_to_event",
            "check",
            f"{name} and {self.target} look like a time to an event",
            f"This tree predicts whether, and not when. With {name} as the time, a tree gives each "
            "segment's risk by a time that you choose.",
            (self._asking_how_soon(name), self._using(name, True, f"Keep {name} as a predictor")),
            name,
        )

    def _asking_how_soon(self, time: str) -> Remedy:
        changes = {"preparation.target": time, "preparation.event": self.target}
        return Remedy("Ask how soon", changes, _pass("--target", time, "--event", self.target))

    def _tiny_classes(self) -> Iterator[Finding]:
        target, rows = self.in_use.target, self.in_use.class_rows
        preparation = self.settings.preparation
        tiny = np.flatnonzero((rows < TINY_CLASS) & (rows * 3 <= rows.max()))
        if len(tiny) == 0:
            return
        remedies: list[Remedy] = []
        if len(rows) - len(tiny) >= 2:
            labels = [*preparation.drop_labels, *(target.classes[at] for at in tiny)]
            changes = {"preparation.drop_labels": labels}
            remedies += self._setting_aside(changes, _pass(f"--drop-labels={_joined(labels)}"))
        if preparation.test_size and not self.prepared.has_own_test_rows:
            all_rows = {"preparation.test_size": 0}
            remedies.append(Remedy("Train on all rows", all_rows, "pass --test-size 0"))
        yield Finding(
            "tiny_classes",
            "check",
            "A tiny class" if len(tiny) == 1 else f"{len(tiny)} tiny classes",
            listing([f"“{target.classes[at]}” has {count(rows[at], 'row')}" for at in tiny])
            + ": too few to learn well, or to test.",
            tuple(remedies),
        )

    def _imbalance(self) -> Iterator[Finding]:
        shares = self.in_use.class_shares
        if not is_imbalanced(shares):
            return
        rarest, balanced = int(shares.argmin()), self.settings.growth.class_weight == "balanced"
        words = Vocabulary.of(self.prepared.schema, self.settings.terms)
        rows = f"weighted {words.unit}" if self.in_use.is_weighted else words.unit
        yield Finding(
            "imbalance",
            "handled" if balanced else "check",
            "The classes are imbalanced",
            f"{percent(shares[rarest])} of the {rows} {words.predicate(rarest)}. "
            f"Always guessing the majority scores {percent(shares.max())}, so accuracy says "
            "little. "
            + (
                "The classes are weighted equally."
                if balanced
                else "A tree may neglect a rare class."
            ),
            (
                Remedy(
                    "Remove the weights", {"growth.class_weight": None}, "do without --class-weight"
                )
                if balanced
                else Remedy(
                    "Weight the classes equally",
                    {"growth.class_weight": "balanced"},
                    "pass --class-weight balanced",
                ),
            ),
        )

    def _missing_values(self) -> Iterator[Finding]:
        missing, dropped, current = (
            self.missing,
            self.prepared.dropped,
            self.settings.preparation.missing,
        )
        ways = {"keep": "Keep them missing", "impute": "Fill them in", "drop": "Drop those rows"}
        remedies = tuple(
            Remedy(label, {"preparation.missing": way}, f"pass --missing {way}")
            for way, label in ways.items()
            if way != current and (way != "drop" or len(missing.rows) < missing.n_rows)
        )
        if dropped:
            share = dropped / (dropped + missing.n_rows)
            detail = f"That is {percent(share)} of the rows, and leaves {missing.n_rows:,}."
            title = f"{count(dropped, 'row')} dropped for a missing value"
            yield Finding("gaps", "check" if share > 0.1 else "handled", title, detail, remedies)
        elif missing.cells:
            sentences = [
                missing_in_brief(missing),
                *(missing_effect(effect, self.in_use.target) for effect in missing.predictive[:1]),
                "They are kept: each split learns which way they go."
                if current == "keep"
                else "They are filled in from the training rows.",
            ]
            yield Finding(
                "gaps",
                "check" if missing.predictive and current != "keep" else "handled",
                f"Missing values predict {self.target}"
                if missing.predictive
                else "Some values are missing",
                " ".join(sentences),
                remedies,
            )

    def _codes(self) -> Iterator[Finding]:
        def as_categories(names: list[str]) -> Remedy:
            reading = self.settings.reading
            for name in names:
                reading = reading.with_column(name, kind="category")
            label = "Read all as categories" if len(names) > 1 else f"Read {names[0]} as a category"
            return self._rereading(label, reading, _pass("--category", _joined(names)))

        for column in (column for column in self.coded if column.lookalikes):
            yield Finding(
                "codes",
                "check",
                f"{column.name} may hold codes",
                f"It has both {listing(column.lookalikes)}, which as numbers are one value. As a "
                "category, it keeps each cell as it is written.",
                (as_categories([column.name]),),
            )
        if names := [column.name for column in self.coded if not column.lookalikes]:
            each = [as_categories([name]) for name in names[:20]] if len(names) > 1 else []
            yield Finding(
                "codes",
                "check",
                "Numbers that may be codes",
                f"A few whole numbers recur in {listing(names, 8)}. If they stand for categories, "
                "a cut such as “up to 2” means nothing. Counts and ratings are right as they are.",
                (as_categories(names), *each),
            )


def _giving_role(name: str, role: Role, label: str) -> Remedy:
    return Remedy(label, {f"preparation.{role}": name}, _pass(f"--{role}", name))


def _pass(*arguments: str) -> str:
    return f"pass {shlex.join(arguments)}"


def _joined(names: Sequence[str]) -> str:
    return ",".join('"' + n.replace('"', '""') + '"' if {",", '"'} & set(n) else n for n in names)
