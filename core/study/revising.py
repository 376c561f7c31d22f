"""Changes to how a table is read or what is predicted, with the other settings kept in step.

Settings name columns and labels. A change that renames or removes some must not strand the rest.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..data.options import ReadOptions
from ..data.schema import Kind
from ..data.table import Table
from ..errors import UserError
from ..settings import Settings
from .study import Study

LAYOUT = ("sheet", "encoding", "separator", "header", "skip_rows")
"""The reading options that can change which columns there are."""


def retarget(name: str | None) -> dict[str, Any]:
    """The changes that choose a target, and forget all that described the one before."""
    return {
        "preparation.target": name,
        "preparation.task": None,
        "preparation.positive": None,
        "preparation.positive_above": None,
        "preparation.positive_labels": (),
        "alpha": "best",  # An alpha is in the units of one target's impurity.
        "cutoff": None,
    }


def reread(
    settings: Settings, reading: ReadOptions, read: Callable[[ReadOptions], Table]
) -> Settings:
    """The settings under other reading options, less those about columns that are then gone."""
    if all(getattr(reading, name) == getattr(settings.reading, name) for name in LAYOUT):
        return settings.replace(reading=reading)
    if reading.sheet != settings.reading.sheet and settings.reading.sheet:
        reading = reading.replace(names=(), header=None, skip_rows=None)
    bare = read(reading.replace(names=(), columns={})).frame.columns
    given = reading.names if len(reading.names) <= len(bare) else ()
    names = {*filter(None, given), *(n for i, n in enumerate(bare) if not any(given[i : i + 1]))}
    columns = {name: options for name, options in reading.columns.items() if name in names}
    used = {name: on for name, on in settings.preparation.used.items() if name in names}
    changes = {"reading": reading.replace(names=given, columns=columns), "preparation.used": used}
    if settings.preparation.target not in names:
        changes |= retarget(None)
    return settings.set(changes)


def retype(settings: Settings, target: str, name: str, kind: Kind) -> Settings:
    """One column read as another kind. The target is fixed, so that no new guess moves it."""
    changes = retarget(target) if name == target else {"preparation.target": target}
    return settings.set(changes | {"reading": settings.reading.with_column(name, kind=kind)})


def rename(settings: Settings, table: Table, target: str, names: dict[str, str]) -> Settings:
    """Columns renamed, from old name to new, wherever the settings mention them."""

    def new(name: str) -> str:
        return names.get(name, "").strip() or name

    renamed = [new(column.name) for column in table.columns]
    name, times = Counter(renamed).most_common(1)[0]
    if times > 1:
        raise UserError(f"{times} columns would be named {name}. Give each its own name.")
    before = zip_longest(table.frame.columns, settings.reading.names, fillvalue="")
    return settings.set(
        {
            "reading.names": [new(old) if new(old) != old else given for old, given in before],
            "reading.columns": {new(k): v for k, v in settings.reading.columns.items()},
            "preparation.target": new(target),
            "preparation.used": {new(k): v for k, v in settings.preparation.used.items()},
            "edits": [edit.renamed(new) for edit in settings.edits],
            "alternatives": [
                tree.replace(edits=[edit.renamed(new) for edit in tree.edits])
                for tree in settings.alternatives
            ],
        }
    )


def pasted_names(text: str, table: Table) -> dict[str, str]:
    """A list of names, one for each column from the left, as a map from old name to new."""
    separated = re.split(r"[\n\t,;]", text.strip())
    parts = separated if len(separated) > 1 else text.split()
    names = [name for part in parts if (name := part.strip(" \r'\"[]"))]
    if len(names) != len(table.columns):
        raise UserError(
            f"That is not {len(table.columns):,} names but {len(names):,}. Give one for each "
            "column, separated by commas or on lines of their own."
        )
    return dict(zip(table.frame.columns, names, strict=True))


def remark(options: ReadOptions, name: str, before: list[str], after: list[str]) -> ReadOptions:
    """The options once a column's list of missing markers has been edited."""
    own = options.column(name)
    added = [marker for marker in after if marker not in before]
    removed = [marker for marker in before if marker not in after]
    return options.with_column(
        name,
        add_markers=[m for m in (*own.add_markers, *added) if m not in removed],
        remove_markers=[m for m in (*own.remove_markers, *removed) if m not in added],
    )


def two_classes(train: Dataset) -> dict[str, Any]:
    """A first way to group the target into two classes, for the user to adjust.

    Numbered classes, such as grades 0 to 4, are cut above the lowest; amounts near their median.
    """
    target = train.schema.target
    if target.column.kind != "number":
        return {"preparation.positive_labels": [target.classes[target.positive or 0]]}
    if target.classes:
        return {"preparation.positive_above": float(target.classes[0])}
    median = np.quantile(train.y, 0.5, method="lower")
    cut = median if median < train.y.max() else train.y.min()
    return {"preparation.positive_above": float(cut)}


def keep_size(study: Study, settings: Settings) -> Settings:
    """An alpha is in the units of one impurity. Under another, the tree keeps its size instead."""
    before = study.settings
    units = [(one.growth.criterion, one.growth.class_weight) for one in (before, settings)]
    typed = isinstance(before.alpha, float) and before.alpha > 0 and not settings.leaves
    same = (before.name, before.alpha) == (settings.name, settings.alpha)
    if typed and same and before.prune and units[0] != units[1]:
        return settings.replace(alpha="best", leaves=study.model().tree.n_leaves)
    return settings


def with_wording(settings: Settings, latest: Settings) -> Settings:
    """The settings with the latest title, notes, reasons and limits on what is shared.

    These change no tree, and undoing a change to one must not lose them.
    """
    reasons = dict(zip((e.key for e in latest.bare_edits), latest.edits, strict=True))
    pairs = zip(settings.bare_edits, settings.edits, strict=True)
    return settings.replace(
        edits=[reasons.get(bare.key, edit) for bare, edit in pairs],
        title=latest.title,
        notes=latest.notes,
        sharing=latest.sharing,
    )
