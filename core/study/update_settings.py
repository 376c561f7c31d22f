"""Changes to a table's columns or to what is predicted, with the other settings kept in step.

Settings name columns and labels. A change that renames or removes one updates them all.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from ..data.read_options import ReadOptions
from ..data.schema import Kind
from ..data.table import Table
from ..errors import UserError
from ..objective import objective_class, task_with_roles
from ..prepare.experiment import labels_of
from ..prepare.preparation import RESPONSE_ROLES, ROLE_CHOICES, SINGLE_ROLES, Preparation, Role
from ..settings import Settings, TreeSettings
from ..tree.search import monotone_directions
from . import scores
from .study import Study

LAYOUT = ("sheet", "encoding", "separator", "header", "skip_rows", "header_rows")
"""The reading options that can change which columns there are."""
DIRECTIONS = ("increasing", "decreasing")
_ABOUT_TWO_CLASSES = ("positive", "positive_above", "positive_labels")
_ABOUT_THE_TARGET = (
    "more_targets", "task", *_ABOUT_TWO_CLASSES, "true_rate",
    "drop_labels", "target_min", "target_max", "confirmed", *RESPONSE_ROLES,
    *Preparation().role_choices,
)  # fmt: skip


def with_column_names(settings: Settings, names: Mapping[str, str]) -> Settings:
    """Every setting that names a column, in every tree, under the new names.

    `names` goes from old to new. For a column that it lacks, the settings are dropped, and so are
    the expressions that use it. An edit on such a column is kept, and is later reported as void.
    """
    before, names, derived = settings.preparation, dict(names), {}
    for name, text in before.derived.items():
        if name in names and (expression := _renamed_expression(text, names)):
            derived[names[name]] = expression
        else:
            names.pop(name, None)

    def listed(old: Sequence[str]) -> list[str]:
        return [names[name] for name in old if name in names]

    def keyed(old: Mapping[str, Any]) -> dict[str, Any]:
        return {names[name]: value for name, value in old.items() if name in names}

    def in_tree(tree: TreeSettings) -> dict[str, Any]:
        costs = tree.costs
        if costs and costs.column:
            costs = costs.replace(column=names[costs.column]) if costs.column in names else None
        return {
            "costs": costs,
            "edits": [edit.renamed(lambda name: names.get(name, name)) for edit in tree.edits],
            "growth": tree.growth.replace(
                **{d: listed(getattr(tree.growth, d)) for d in DIRECTIONS}
            ),
        }

    preparation = before.replace(
        **{role: names.get(getattr(before, role)) for role in ("target", *SINGLE_ROLES)},
        more_targets=listed(before.more_targets),
        group_by=listed(before.group_by),
        confirmed=listed(before.confirmed),
        used=keyed(before.used),
        derived=derived,
        where=_renamed_expression(before.where, names),
    )
    reading = settings.reading.replace(columns=keyed(settings.reading.columns))
    sharing = settings.sharing.replace(unchangeable=listed(settings.sharing.unchangeable))
    revised = _in_every_tree(settings, in_tree).replace(
        preparation=preparation, reading=reading, sharing=sharing
    )
    if before.target and before.target not in names:
        return with_target(revised, None)
    if preparation.response_columns.keys() != before.response_columns.keys():
        return _reset_for_new_target(revised)
    return revised


def _renamed_expression(text: str, names: Mapping[str, str]) -> str:
    if text:
        from ..data.expressions import renamed

        with suppress(UserError):
            return renamed(text, names)
    return ""


def _in_every_tree(
    settings: Settings, changes: Callable[[TreeSettings], dict[str, Any]]
) -> Settings:
    others = [tree.replace(**changes(tree)) for tree in settings.alternatives]
    return settings.replace(**changes(settings), alternatives=others)


def _without_monotone_effect(settings: Settings, on: Callable[[str], bool]) -> Settings:
    def in_tree(tree: TreeSettings) -> dict[str, Any]:
        kept = {d: [name for name in getattr(tree.growth, d) if not on(name)] for d in DIRECTIONS}
        return {"growth": tree.growth.replace(**kept)}

    return _in_every_tree(settings, in_tree)


def _blank(roles: Sequence[str]) -> dict[str, Any]:
    """None for the field of each role, and for those that say how its column is read."""
    return {field: None for role in roles for field in (role, *ROLE_CHOICES.get(role, ()))}


def _without_role(preparation: Preparation, name: str | None) -> Preparation:
    held = _blank([role for role in SINGLE_ROLES if getattr(preparation, role) == name])
    others = [other for other in preparation.more_targets if other != name]
    return preparation.replace(**held, more_targets=others)


def with_target(settings: Settings, name: str | None) -> Settings:
    """The settings with `name` as the only target. Those about the old target are reset."""
    blank = {field: getattr(Preparation(), field) for field in _ABOUT_THE_TARGET}
    preparation = _without_role(settings.preparation, name).replace(target=name, **blank)
    return _without_monotone_effect(_reset_for_new_target(settings), lambda _: True).replace(
        preparation=preparation
    )


def _reset_for_new_target(settings: Settings) -> Settings:
    """Reset the outcome's word, and each tree's size, cut-off, costs and segment names."""
    fresh: dict[str, Any] = {"alpha": "best", "leaves": None, "cutoff": None, "costs": None}
    fresh |= {"segment_names": (), "numbering": (), "active_target": 0}
    return _in_every_tree(settings, lambda _: fresh).set({"terms.outcome": ""})


def redefine_target(study: Study, **choices: Any) -> Settings:
    """The same targets, predicted another way: as another task, or in other classes.

    `choices` are fields of `Preparation`. A column such as the exposure keeps its role only if the
    chosen task reads it.
    """
    before = study.settings.preparation
    settings = with_target(study.settings, _first_target(study))
    roles = objective_class(choices["task"]).roles if choices.get("task") else ()
    fields = ("more_targets", "drop_labels", "target_min", "target_max", "confirmed")
    kept = {field: getattr(before, field) for field in (*fields, *_blank(roles))}
    return settings.replace(preparation=settings.preparation.replace(**kept, **choices))


def _first_target(study: Study) -> str:
    return study.prepared().schema.each_target[0].name


def with_reading(
    settings: Settings, reading: ReadOptions, read: Callable[[ReadOptions], Table]
) -> Settings:
    """The settings with other reading options. Those about columns that vanish are dropped."""
    before = settings.reading
    if all(getattr(reading, name) == getattr(before, name) for name in LAYOUT):
        return settings.replace(reading=reading)
    if reading.sheet != before.sheet and before.sheet:
        reading = reading.replace(names=(), header=None, skip_rows=None, header_rows=None)
    elif reading.header_rows == before.header_rows:
        reading = reading.replace(header_rows=None)
    bare = read(reading.replace(names=(), columns={})).frame.columns
    given = reading.names if len(reading.names) <= len(bare) else ()
    names = [*(new or own for own, new in zip_longest(bare, given)), *settings.preparation.derived]
    return with_column_names(
        settings.replace(reading=reading.replace(names=given)), {n: n for n in names}
    )


def rename(study: Study, wanted: Mapping[str, str]) -> Settings:
    """`wanted` goes from old name to new. A guessed target becomes a chosen one."""
    names = {c.name: wanted.get(c.name, "").strip() or c.name for c in study.table().columns}
    name, times = Counter(names.values()).most_common(1)[0]
    if times > 1:
        raise UserError(f"{times} columns would be named {name}. Give each its own name.")
    before = zip_longest(study.as_read().frame.columns, study.settings.reading.names, fillvalue="")
    given = [names[old] if names[old] != old else earlier for old, earlier in before]
    changes = {"reading.names": given, "preparation.target": _first_target(study)}
    settings = study.settings
    if any(names[old] != old for old in settings.preparation.derived):
        settings = _in_every_tree(settings, partial(_segments_after_renaming, study, names))
    return with_column_names(settings.set(changes), names)


def _segments_after_renaming(
    study: Study, names: Mapping[str, str], tree: TreeSettings
) -> dict[str, Any]:
    """A segment's rule knows a column by its header. A computed one has only its name."""
    if not tree.segment_names:
        return {}
    before = scores.unpruned(study.switched(tree.name)).with_names(tree.segment_names)
    columns = (column.replace(name=names[column.name]) for column in before.schema.columns)
    after = replace(before, schema=before.schema.with_columns(*columns))
    for node in (before.tree.find(segment.path) for segment in tree.segment_names):
        if name := before.name(node):
            after = after.with_names(after.naming(node, name))
    return {"segment_names": after.names}


def paste_names(study: Study, text: str) -> Settings:
    """From a list of names, one for each of the file's columns from the left."""
    separated, columns = re.split(r"[\n\t,;]", text.strip()), study.as_read().frame.columns
    parts = separated if len(separated) > 1 else text.split()
    names = [name for part in parts if (name := part.strip(" \r'\"[]"))]
    if len(names) != len(columns):
        raise UserError(
            f"That is not {len(columns):,} names but {len(names):,}. Give one for each "
            "column, separated by commas or on lines of their own."
        )
    return rename(study, dict(zip(columns, names, strict=True)))


def set_kind(study: Study, name: str, kind: Kind, order: Sequence[str] | None = None) -> Settings:
    """Read a column as another kind. `order` makes it ordinal, and an empty one unordered."""
    if study.table().find_column(name).formula:
        raise UserError(f"{name} is computed, so its expression decides its kind. Change that.")
    settings, target = study.settings, _first_target(study)
    if name == target:
        before = settings.preparation
        kept = before.response_columns if kind == "number" else {}
        settings = with_target(settings, target)
        preparation = settings.preparation.replace(more_targets=before.more_targets, **kept)
        settings = settings.replace(preparation=preparation)
    if kind in ("category", "text") and not order:
        settings = _without_monotone_effect(settings, name.__eq__)
    reading = settings.reading.with_column(name, kind=kind, order=order)
    return settings.set({"preparation.target": target, "reading": reading})


def set_role(study: Study, name: str, role: Role) -> Settings:
    """The settings with the column `name` in this role.

    A second target is predicted together with the first. A role that only another task reads,
    such as the exposure, changes to that task.
    """
    settings, roles, first = study.settings, study.prepared().roles, _first_target(study)
    if roles[name] == role:
        return settings
    if "target" in (role, roles[name]):
        targets = [t for t in (first, *settings.preparation.more_targets) if t != name]
        if role == "target":
            targets.append(name)
        if not targets:
            raise UserError(f"{name} is the target. Choose another before giving it a new role.")
        settings = (
            _reset_for_new_target(settings)
            if targets[0] == first
            else with_target(settings, targets[0])
        )
        settings = settings.set(
            {"preparation.target": targets[0], "preparation.more_targets": targets[1:]}
        )
    elif role in RESPONSE_ROLES or roles[name] in RESPONSE_ROLES:
        task = study.prepared().schema.target.task
        if role in RESPONSE_ROLES and role not in objective_class(task).roles:
            task = task_with_roles([role])
        settings = redefine_target(study, task=task)
    changes: dict[str, Any] = {}
    if role == "target":
        changes["more_targets"] = settings.preparation.more_targets
    elif role in SINGLE_ROLES:
        changes = _blank([role]) | {role: name} | _first_choices(study, name, role)
    else:
        changes["used"] = settings.preparation.used | {name: role == "predictor"}
    if roles[name] in ROLE_CHOICES and role not in RESPONSE_ROLES:
        changes["task"] = None  # It cannot do without that column.
    if roles[name] == "group" and role in ("predictor", "unused"):
        changes["auto_group"] = False  # Or it would be found again.
    return settings.replace(
        preparation=_without_role(settings.preparation, name).replace(**changes)
    )


def _first_choices(study: Study, name: str, role: Role) -> dict[str, Any]:
    """How to read a column of labels that gets this role, and any two classes that still hold."""
    if role not in ROLE_CHOICES:
        return {}
    objective = objective_class(task_with_roles([role]))
    kept = _ABOUT_TWO_CLASSES if objective.takes_two_classes else ()
    choices = objective.first_choices(labels_of(study.table(), name))
    return choices | {field: getattr(study.settings.preparation, field) for field in kept}


def set_monotone_effect(study: Study, name: str, direction: str) -> Settings:
    """`direction` is one of `DIRECTIONS`, or empty for none. It holds for the current tree."""
    growth, schema = study.settings.growth, study.prepared().schema
    if direction and name not in schema.names:
        raise UserError(f"{name} is not a predictor, so it has no effect. Make it one first.")
    lists = {d: [other for other in getattr(growth, d) if other != name] for d in DIRECTIONS}
    if direction:
        lists[direction].append(name)
    # Older work keeps scikit-learn's rule only until its effects change.
    monotone_directions(growth := growth.replace(**lists, monotone_rule="predictions"), schema)
    return study.settings.replace(growth=growth)


def set_computed_column(study: Study, name: str, expression: str) -> Settings:
    """With a computed column added, or given a new expression."""
    if not (name.strip() and expression.strip()):
        raise UserError("A computed column needs a name and an expression. Fill in both.")
    derived = study.settings.preparation.derived | {name.strip(): expression.strip()}
    return study.settings.set({"preparation.derived": derived})


def remove_computed_column(study: Study, name: str) -> Settings:
    """Without a computed column, which nothing else may be using."""
    before = study.settings.preparation
    revised = with_column_names(
        study.settings, {n: n for n in study.table().frame.columns if n != name}
    )
    users = [other for other in before.derived if other not in (name, *revised.preparation.derived)]
    if before.where.strip() != revised.preparation.where.strip():
        users.append("The row filter")
    if users:
        raise UserError(f"{users[0]} uses {name}. Change or remove that first.")
    return revised


def with_markers(
    options: ReadOptions, name: str, before: list[str], after: list[str]
) -> ReadOptions:
    """The options once a column's list of missing markers has been edited."""
    own = options.column(name)
    added = [marker for marker in after if marker not in before]
    removed = [marker for marker in before if marker not in after]
    return options.with_column(
        name,
        add_markers=[m for m in (*own.add_markers, *added) if m not in removed],
        remove_markers=[m for m in (*own.remove_markers, *removed) if m not in added],
    )


def two_classes(study: Study) -> dict[str, Any]:
    """A first way to group the first target into two classes, as `redefine_target` takes it.

    Numbered classes, such as grades 0 to 4, are cut above the lowest; amounts near their median.
    """
    prepared = study.prepared()
    target = prepared.schema.each_target[0]
    if target.scale and target.column.kind == "number":
        return {"positive_above": target.scale[0]}
    if target.scale:
        return {"positive_labels": target.scale_labels[-1:]}
    if target.column.kind != "number":
        return {"positive_labels": [target.classes[target.positive or 0]]}
    if target.classes:
        return {"positive_above": float(target.classes[0])}
    values = target.encode(study.table().frame[target.name])[prepared.train.row_ids]
    median = np.quantile(values, 0.5, method="lower")
    return {"positive_above": float(median if median < values.max() else values.min())}


def keep_size(study: Study, settings: Settings) -> Settings:
    """If the impurity changes, replace a typed alpha, whose units change, by the tree's size."""
    before = study.settings
    units = [(one.growth.criterion, one.growth.class_weight) for one in (before, settings)]
    typed = isinstance(before.alpha, float) and before.alpha > 0 and not settings.leaves
    same = (before.tree_id, before.alpha) == (settings.tree_id, settings.alpha)
    if typed and same and before.prune and units[0] != units[1]:
        return settings.replace(alpha="best", leaves=study.model().tree.n_leaves)
    return settings
