"""Which column to predict, and how: the task, the classes and the positive one."""

import re

import numpy as np
import pandas as pd

from ..data.preparation import SINGLE_ROLES, Preparation
from ..data.schema import Column, Target, Task
from ..data.table import Table
from ..errors import UserError
from ..runtime.limits import limits
from ..types import Bools
from ..wording import listing

FEW_VALUES = 10
"""Whole numbers with at most this many values are taken for class codes."""
SMALLEST_TARGET, LARGEST_TARGET = 1e-70, 1e70
"""For regression, where a standard error takes the fourth power of an error."""

TARGET_NAMES = frozenset(
    {"target", "label", "outcome", "survived", "churn", "churned", "attrition", "fraud", "exited"}
)
EDGE_NAMES = TARGET_NAMES | {"class", "y", "bad", "default", "diagnosis", "species", "response"}
"""These often name a feature too, so they count only in the first or last column."""
POSITIVE_LABELS = frozenset({"yes", "y", "true", "t", "1", "positive", "pos"})


def target_name(table: Table, preparation: Preparation) -> str:
    """The user's choice, an obviously named column, or else the last that can be predicted."""
    if preparation.target is not None:
        return preparation.target
    taken = {getattr(preparation, role) for role in SINGLE_ROLES}
    taken.update(preparation.derived, preparation.more_targets)
    usable = [
        column
        for column in table.columns
        if column.name not in table.unused
        and column.name not in taken
        and (
            column.kind == "number"
            or (column.kind == "category" and len(column.levels) <= limits().classes)
        )
    ] or list(table.columns)
    first, last = usable[0], usable[-1]
    has_x = any(_stem(column) == "x" for column in table.columns)
    for column in (table.columns[-1], last, first):
        if (
            _stem(column) in EDGE_NAMES
            and column.name not in taken
            and not (column is first and has_x)
        ):
            return column.name
    for column in reversed(usable):
        if _stem(column) in TARGET_NAMES:
            return column.name
    return first.name if _leads_with_target(table, first, last) else last.name


def _stem(column: Column) -> str:
    return re.sub(r"^is[_ ]?|[^a-z0-9]", "", column.name.lower())


def _leads_with_target(table: Table, first: Column, last: Column) -> bool:
    """Files without a header have the target at one end. Whether the first is the likelier."""
    if first.name != "column_1":
        return False
    if table.columns[-1].kind == "text" or len(table.columns[-1].levels) > limits().classes:
        return True
    if first.kind != "category" or len(first.levels) > FEW_VALUES:
        return False
    values = table.frame[last.name].nunique()
    others_are_numbers = all(column.kind == "number" for column in table.columns[1:])
    return (others_are_numbers and values > 2) or (len(first.levels) == 2 and values > 5)


def unwanted_targets(table: Table, preparation: Preparation) -> tuple[Bools, str]:
    """The rows that the settings set aside for their target's value, and the reason in words."""
    column = table.find_column(target_name(table, preparation))
    unwanted, reasons = np.zeros(len(table.frame), dtype=bool), []
    low, high, labels = preparation.target_min, preparation.target_max, preparation.drop_labels
    if (low, high) != (None, None) and not column.continuous:
        raise UserError(f"{column.name} holds labels, so it has no smallest or largest value.")
    for limit, beyond, word in ((low, np.less, "below"), (high, np.greater, "above")):
        if limit is not None:
            unwanted |= beyond(column.encode(table.frame[column.name]), limit)
            reasons.append(f"{word} {column.spell(limit)}")
    if labels:
        codes, found = pd.factorize(table.frame[column.name])
        spelled = list(map(column.label_of, found))
        if unknown := [label for label in labels if label not in spelled]:
            raise UserError(f"{column.name} has no label {unknown[0]}. Choose among its labels.")
        unwanted |= np.isin(codes, [spelled.index(label) for label in labels])
        reasons.append(listing([f"“{label}”" for label in labels], joiner="or"))
    return unwanted, f"where {column.name} is {' or '.join(reasons)}"


def describe_targets(table: Table, preparation: Preparation, in_use: Bools) -> tuple[Target, ...]:
    """The targets that the settings ask for, with whatever they leave open guessed."""
    first = _describe(table, preparation, in_use)
    more = [name for name in dict.fromkeys(preparation.more_targets) if name != first.name]
    others = [Preparation(target=name, task=preparation.task) for name in more]
    targets = (first, *(_describe(table, other, in_use) for other in others))
    numbers = [target.name for target in targets if not target.classes]
    if not 0 < len(numbers) < len(targets):
        return targets
    if first.above is None and not first.chosen and all(t.column.kind == "number" for t in targets):
        return describe_targets(table, preparation.replace(task="regression"), in_use)
    raise UserError(
        f"One tree cannot predict both numbers ({listing(numbers)}) and classes "
        f"({listing([t.name for t in targets if t.classes])}). Choose targets of one sort."
    )


def _describe(table: Table, preparation: Preparation, in_use: Bools) -> Target:
    column = table.find_column(target_name(table, preparation))
    if column.continuous and column.kind != "number":
        raise UserError(
            f"{column.name} holds {column.kind}s. Choose a number or a category to predict."
        )
    values = table.frame[column.name]
    counts = (values if in_use.all() else values[in_use]).value_counts(sort=False)
    counts = counts[counts > 0]
    if len(counts) < 2:
        amount = "only one value" if len(counts) else "no values"
        amount += "" if in_use.all() else " in the rows that are kept"
        raise UserError(
            f"{column.name} has {amount}, so there is nothing to predict. Choose another target."
        )
    if preparation.positive_above is not None:
        return _cut_in_two(column, counts, preparation.positive_above)
    if not preparation.positive_labels and (
        (preparation.task or _guess_task(column, counts)) == "regression"
    ):
        if column.kind != "number":
            raise UserError(f"Regression needs numbers, and {column.name} holds labels.")
        _check_size(column, counts)
        return Target(column=column, task="regression")

    most = limits().levels if preparation.positive_labels else limits().classes
    if len(counts) > most:
        raise UserError(
            f"{column.name} has {len(counts):,} different values, and the limit is {most:,} "
            "classes. Choose another target, or turn it into two classes."
        )
    rows_of = _rows_by_label(column, counts)
    if column.kind != "number":
        column = column.replace(kind="category", levels=tuple(rows_of))
    if preparation.positive_labels:
        return _group_in_two(column, list(rows_of), preparation.positive_labels)
    stored = table.stored.get(column.name, {})
    return Target(
        column=column,
        task="classification",
        classes=tuple(rows_of),
        positive=_positive_class(column, rows_of, preparation.positive),
        stored={label: cell for label, cell in stored.items() if label in rows_of},
    )


def _check_size(column: Column, counts: pd.Series) -> None:
    sizes = np.abs(counts.index.to_numpy(dtype=np.float64))
    largest = sizes[np.isfinite(sizes)].max(initial=0)
    if largest > LARGEST_TARGET or 0 < largest < SMALLEST_TARGET:
        way = "large" if largest > 1 else "small"
        raise UserError(f"The values of {column.name} are too {way} to score. Change their units.")


def _guess_task(column: Column, counts: pd.Series) -> Task:
    if column.kind != "number" or len(counts) == 2:
        return "classification"
    values = counts.index.to_numpy(dtype=np.float64)
    few = len(counts) <= min(FEW_VALUES, counts.sum() / 2)
    whole = few and np.isfinite(values).all() and (values == np.round(values)).all()
    return "classification" if whole else "regression"


def _rows_by_label(column: Column, counts: pd.Series) -> dict[str, int]:
    """In scikit-learn's order, on which its stratified split depends: numbers by size."""
    rows_of = dict(zip(map(column.label_of, counts.index), counts.tolist(), strict=True))
    labels = sorted(rows_of)
    if pd.to_numeric(pd.Series(labels), errors="coerce").notna().all():
        labels.sort(key=float)
    return {label: rows_of[label] for label in labels}


def _positive_class(column: Column, rows_of: dict[str, int], wanted: str | None) -> int | None:
    labels = list(rows_of)
    if len(labels) != 2:
        return None
    if wanted is not None:
        if wanted not in labels:
            raise UserError(f"{column.name} has no class {wanted}. Choose {' or '.join(labels)}.")
        return labels.index(wanted)
    affirming = [label.lower() in POSITIVE_LABELS for label in labels]
    if sum(affirming) == 1 and labels != ["1", "2"]:
        return affirming.index(True)
    return int(rows_of[labels[1]] <= rows_of[labels[0]])


def _cut_in_two(column: Column, counts: pd.Series, above: float) -> Target:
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


def _group_in_two(column: Column, labels: list[str], wanted: tuple[str, ...]) -> Target:
    if unknown := [label for label in wanted if label not in labels]:
        raise UserError(f"{column.name} has no label {unknown[0]}. Choose among its labels.")
    chosen = [label for label in labels if label in wanted]
    rest = [label for label in labels if label not in wanted]
    if not rest:
        raise UserError(f"Every label of {column.name} is positive. Leave at least one out.")
    positive = " or ".join(chosen) if len(chosen) <= 3 else f"{chosen[0]} or {len(chosen) - 1} more"
    return Target(
        column=column,
        task="classification",
        classes=(rest[0] if len(rest) == 1 else f"not {positive}", positive),
        positive=1,
        chosen=tuple(chosen),
    )
