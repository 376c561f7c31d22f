"""Which column to predict, and how: the task, the classes and the positive one."""

import numpy as np
import pandas as pd

from ..data.schema import Column, Target
from ..data.table import Table
from ..errors import UserError
from ..objective import objective_class, task_with_roles
from ..reading.ordinal import MAX_SCALE_STEPS
from ..runtime.limits import limits
from ..types import Bools
from ..wording import listing
from .preparation import Preparation
from .target_guess import guess_target

FEW_VALUES = 10
"""Whole numbers with at most this many values are taken for class codes."""
SMALLEST_TARGET, LARGEST_TARGET = 1e-70, 1e70
"""The magnitudes that regression allows, as a standard error takes a residual's fourth power."""

POSITIVE_LABELS = frozenset({"yes", "y", "true", "t", "1", "positive", "pos"})


def target_name(table: Table, preparation: Preparation) -> str:
    """Return the user's choice of target, or else a guess."""
    return guess_target(table, preparation) if preparation.target is None else preparation.target


def rows_excluded_by_target(table: Table, preparation: Preparation) -> tuple[Bools, str]:
    """Return the rows that the settings exclude for their target's value, and why."""
    column = table.find_column(target_name(table, preparation))
    excluded = np.zeros(len(table.frame), dtype=bool)
    reasons = []
    low, high, labels = preparation.target_min, preparation.target_max, preparation.drop_labels
    if (low, high) != (None, None) and not column.continuous:
        raise UserError(f"{column.name} holds labels, so it has no smallest or largest value.")
    for limit, beyond, word in ((low, np.less, "below"), (high, np.greater, "above")):
        if limit is not None:
            excluded |= beyond(column.encode(table.frame[column.name]), limit)
            reasons.append(f"{word} {column.spell(limit)}")
    if labels:
        codes, found = pd.factorize(table.frame[column.name])
        known = [column.label_of(value) for value in found]
        _check_labels_exist(column, labels, known)
        excluded |= np.isin(codes, [known.index(label) for label in labels])
        reasons.append(listing([f"“{label}”" for label in labels], joiner="or"))
    return excluded, f"where {column.name} is {' or '.join(reasons)}"


def _check_labels_exist(column: Column, labels: tuple[str, ...], known: list[str]) -> None:
    for label in labels:
        if label not in known:
            raise UserError(f"{column.name} has no label {label}. Choose among its labels.")


def describe_targets(table: Table, preparation: Preparation, kept: Bools) -> tuple[Target, ...]:
    """Return the targets that the settings ask for, all with the same task.

    Whatever the settings leave open is guessed from the `kept` rows.
    """
    first = _describe(table, preparation, kept)
    more = [name for name in dict.fromkeys(preparation.more_targets) if name != first.name]
    objective = objective_class(first.task)
    if more and not objective.allows_several_targets:
        raise UserError(
            f"The task {objective.task} takes one target. Remove {listing(more)} as a target."
        )
    others = [Preparation(target=name, task=preparation.task) for name in more]
    targets = (first, *(_describe(table, other, kept) for other in others))
    numeric = [target.name for target in targets if not target.classes]
    categorical = [target.name for target in targets if target.classes]
    if not numeric or not categorical:
        return targets
    is_binarised = first.above is not None or bool(first.chosen)
    if not is_binarised and all(target.column.kind == "number" for target in targets):
        return describe_targets(table, preparation.replace(task="regression"), kept)
    raise UserError(
        f"One tree cannot predict both numbers ({listing(numeric)}) and classes "
        f"({listing(categorical)}). Choose targets of one sort."
    )


def _describe(table: Table, preparation: Preparation, kept: Bools) -> Target:
    column = table.find_column(target_name(table, preparation))
    if column.continuous and column.kind != "number":
        raise UserError(
            f"{column.name} holds {column.kind}s. Choose a number or a category to predict."
        )
    counts = _value_counts(table.frame[column.name], kept)
    auxiliary = {
        role: table.find_column(name) for role, name in preparation.response_columns.items()
    }
    task = preparation.task
    if task is None:
        task = task_with_roles(auxiliary) if auxiliary else _guess_task(column, counts)
    objective = objective_class(task)
    is_two = objective.takes_two_classes and (len(counts) == 2 or column.kind != "number")
    if preparation.positive_above is not None:
        target = _binarise_at_threshold(column, counts, preparation.positive_above)
    elif objective.predicts_classes or preparation.positive_labels or is_two:
        target = _classification_target(table, column, counts, preparation)
    elif objective.needs_scale:
        target = Target(column=column, task=task, scale=_scale(column, counts))
    else:
        target = _numeric_target(column, counts, task)
    if objective.takes_two_classes and target.classes:
        if target.positive is None:
            raise UserError(
                f"The task {task} needs two classes or a number, and {column.name} has "
                f"{len(target.classes)} classes. Choose the positive labels, or another target."
            )
        target = Target(column=target.column, task=task, two_classes=target)
    for role, other in auxiliary.items():
        if role not in objective_class(target.task).roles:
            raise UserError(
                f"The task {target.task} has no use for {other.name} as the {role}. Give that "
                f"column another role, or choose the task {task_with_roles([role])}."
            )
    return _with_auxiliary(target.replace(auxiliary=auxiliary), table, preparation, kept)


def _with_auxiliary(target: Target, table: Table, preparation: Preparation, kept: Bools) -> Target:
    """Check the kind of each auxiliary column, and give codes to the labels of those with any."""
    objective, codes = objective_class(target.task), {}
    for role, column in target.auxiliary.items():
        if role in objective.label_roles:
            counts = table.frame[column.name][kept].value_counts(sort=False)
            counts = counts[counts > 0]
            if column.kind not in ("number", "category") or len(counts) > limits().classes:
                raise UserError(
                    f"The {role} must be a column of a few labels, and {column.name} has "
                    f"{len(counts):,} different values. Choose another."
                )
            labels = _class_counts(column, counts)
            codes[role] = objective.label_codes(column.name, labels, preparation.role_choices)
        elif column.kind != "number":
            raise UserError(
                f"The {role} must be a number, and {column.name} is a {column.kind} column. "
                "Choose another, or compute a number from it."
            )
    return target.replace(codes=codes)


def _value_counts(values: pd.Series, kept: Bools) -> pd.Series:
    """The number of kept rows with each value. Fewer than two values are refused."""
    counts = (values if kept.all() else values[kept]).value_counts(sort=False)
    counts = counts[counts > 0]
    if len(counts) < 2:
        amount = "only one value" if len(counts) else "no values"
        if not kept.all():
            amount += " in the rows that are kept"
        raise UserError(
            f"{values.name} has {amount}, so there is nothing to predict. Choose another target."
        )
    return counts


def _classification_target(
    table: Table, column: Column, counts: pd.Series, preparation: Preparation
) -> Target:
    limit = limits().levels if preparation.positive_labels else limits().classes
    if len(counts) > limit:
        raise UserError(
            f"{column.name} has {len(counts):,} different values, and the limit is {limit:,} "
            "classes. Choose another target, or turn it into two classes."
        )
    class_counts = _class_counts(column, counts)
    if column.kind != "number":
        column = column.replace(kind="category", levels=tuple(class_counts))
    if preparation.positive_labels:
        return _binarise_by_labels(column, list(class_counts), preparation.positive_labels)
    stored = table.stored.get(column.name, {})
    return Target(
        column=column,
        task="classification",
        classes=tuple(class_counts),
        positive=_positive_class(column, class_counts, preparation.positive),
        stored={label: cell for label, cell in stored.items() if label in class_counts},
    )


def _numeric_target(column: Column, counts: pd.Series, task: str) -> Target:
    if column.kind != "number":
        raise UserError(f"The task {task} needs numbers, and {column.name} holds labels.")
    magnitudes = np.abs(counts.index.to_numpy(dtype=np.float64))
    largest = magnitudes[np.isfinite(magnitudes)].max(initial=0)
    if largest > LARGEST_TARGET or 0 < largest < SMALLEST_TARGET:
        way = "large" if largest > 1 else "small"
        raise UserError(f"The values of {column.name} are too {way} to score. Change their units.")
    return Target(column=column, task=task)


def _scale(column: Column, counts: pd.Series) -> tuple[float, ...]:
    """An ordered category's levels, or the values that a number takes, from low to high."""
    if column.kind == "number":
        steps = sorted(filter(np.isfinite, counts.index.to_numpy(np.float64).tolist()))
    elif column.ordered:
        steps = [at for at, level in enumerate(column.levels) if level not in column.off_scale]
    else:
        raise UserError(
            f"The labels of {column.name} have no order. List them from low to high: on the Data "
            "page, or with the option “order”."
        )
    if len(steps) > MAX_SCALE_STEPS:
        raise UserError(
            f"{column.name} has {len(steps):,} different values, and a scale may have "
            f"{MAX_SCALE_STEPS}. Choose another task."
        )
    return tuple(steps)


def _guess_task(column: Column, counts: pd.Series) -> str:
    if column.kind != "number" or len(counts) == 2:
        return "classification"
    values = counts.index.to_numpy(dtype=np.float64)
    are_few = len(counts) <= min(FEW_VALUES, counts.sum() / 2)
    if are_few and np.isfinite(values).all() and (values == np.round(values)).all():
        return "classification"
    return "regression"


def _class_counts(column: Column, counts: pd.Series) -> dict[str, int]:
    """The rows of each class, in scikit-learn's order, on which a stratified split depends."""
    class_counts = dict(zip(map(column.label_of, counts.index), counts.tolist(), strict=True))
    labels = sorted(class_counts)
    if pd.to_numeric(pd.Series(labels), errors="coerce").notna().all():
        labels.sort(key=float)
    return {label: class_counts[label] for label in labels}


def _positive_class(column: Column, class_counts: dict[str, int], wanted: str | None) -> int | None:
    """Of two classes: the one that the user wants, one that reads as "yes", or the rarer."""
    labels = list(class_counts)
    if len(labels) != 2:
        return None
    if wanted is not None:
        if wanted not in labels:
            raise UserError(f"{column.name} has no class {wanted}. Choose {' or '.join(labels)}.")
        return labels.index(wanted)
    means_yes = [label.lower() in POSITIVE_LABELS for label in labels]
    if sum(means_yes) == 1 and labels != ["1", "2"]:
        return means_yes.index(True)
    return 1 if class_counts[labels[1]] <= class_counts[labels[0]] else 0


def _binarise_at_threshold(column: Column, counts: pd.Series, above: float) -> Target:
    if column.kind != "number":
        raise UserError(f"{column.name} holds labels, not numbers. Choose the positive labels.")
    low, high, cut = counts.index.min(), counts.index.max(), column.spell(above)
    if not low <= above < high:
        raise UserError(
            f"“Above {cut}” leaves {column.name} with one class. Choose a number from "
            f"{column.spell(low)} to below {column.spell(high)}."
        )
    return Target(
        column=column,
        task="classification",
        classes=(f"{cut} or below", f"above {cut}"),
        positive=1,
        above=above,
    )


def _binarise_by_labels(column: Column, labels: list[str], wanted: tuple[str, ...]) -> Target:
    _check_labels_exist(column, wanted, labels)
    chosen = [label for label in labels if label in wanted]
    rest = [label for label in labels if label not in wanted]
    if not rest:
        raise UserError(f"Every label of {column.name} is positive. Leave at least one out.")
    positive = " or ".join(chosen) if len(chosen) <= 3 else f"{chosen[0]} or {len(chosen) - 1} more"
    other = "the rest" if len(chosen) > 3 else f"neither {listing(chosen, joiner='nor')}"
    if len(chosen) == 1:
        other = f"not {positive}"
    return Target(
        column=column,
        task="classification",
        classes=(rest[0] if len(rest) == 1 else other, positive),
        positive=1,
        chosen=tuple(chosen),
    )
