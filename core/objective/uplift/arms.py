"""The two arms of an experiment: which labels they have, and what their rows show."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...data.dataset import Dataset
from ...errors import UserError
from ...types import Floats, Ints
from ...wording import listing

ROWS, WEIGHT, OUTCOME, RESIDUAL = range(4)
"""The sums of an arm. A residual is the outcome less what the other columns lead one to expect."""
CONTROL, TREATED = range(2)

NAMED_CONTROL = re.compile(
    r"(?:control|ctrl|hold ?out|placebo|untreated)(?: group| arm)?|no (?:e ?)?mail|no treatment"
)
_MAY_BE_CONTROL = re.compile(r"0|a|n|no|false|none|baseline|usual.*|standard|old|not? .*")


def plain_label(label: str) -> str:
    return re.sub(r"[\W_]+", " ", label).strip().lower()


def guess_control(labels: Mapping[str, int]) -> str | None:
    """The one label that reads as no treatment, if there is one."""
    for pattern in (NAMED_CONTROL, _MAY_BE_CONTROL):
        if len(found := [one for one in labels if pattern.fullmatch(plain_label(one))]) == 1:
            return found[0]
    return None


def arm_codes(
    name: str, labels: Mapping[str, int], control: str | None, treated: str | None
) -> dict[str, int]:
    """The control's label and the treatment's, in that order, with their codes."""

    def choices(among: list[str]) -> str:
        return listing([f"“{label}”" for label in among], 8, "or")

    if len(labels) < 2:
        raise UserError(f"{name} needs treated rows and control rows, but has only one value.")
    for label in (control, treated):
        if label is not None and label not in labels:
            raise UserError(f"{name} has no value “{label}”. Choose {choices(list(labels))}.")
    if control is not None and control == treated:
        raise UserError(f"“{control}” cannot be both treated and the control. Change one of them.")
    rest = [label for label in labels if label not in (control, treated)]
    if control is None:
        control = rest[0] if len(rest) == 1 else guess_control(dict.fromkeys(rest, 0))
        if control is None:
            raise UserError(f"Say which value of {name} is the control: {choices(rest)}.")
        rest.remove(control)
    if treated is None and len(rest) > 1:
        raise UserError(
            f"{name} holds several treatments. Say which is the treated one: {choices(rest)}."
        )
    return {control: CONTROL, rest[0] if treated is None else treated: TREATED}


def residuals(data: Dataset) -> Floats:
    return data.raw["target"] - data.raw["expected"]


def arm_sums(data: Dataset, place: Ints, size: int) -> Floats:
    """Sets × 8: the sums of the control and then of the treated, where `place` is a row's set."""
    cell, weights = 2 * place + data.raw["treatment"].astype(np.intp), data.row_weights
    parts = (None, weights, weights * data.raw["target"], weights * residuals(data))
    sums = np.column_stack([np.bincount(cell, part, 2 * size) for part in parts])
    return sums.reshape(size, 8).astype(np.float64)


def by_arm(sums: Any, statistic: int) -> Floats:
    """Sets × arms: one statistic of the `arm_sums`."""
    return np.asarray(sums, np.float64).reshape(-1, 2, 4)[:, :, statistic]


def means(sums: Any, statistic: int = OUTCOME) -> Floats:
    """Sets × arms, with NaN for an arm that has no rows."""
    with np.errstate(invalid="ignore"):
        return by_arm(sums, statistic) / by_arm(sums, WEIGHT)


def effects(sums: Any) -> Floats:
    """Each set's mean residual among the treated, less that among the control."""
    found = means(sums, RESIDUAL)
    return found[:, TREATED] - found[:, CONTROL]


def influences(data: Dataset, place: Ints, sums: Floats) -> Floats:
    """How far each row moves its set's effect for each unit of its weight."""
    arm = data.raw["treatment"].astype(np.intp)
    rows, weight = (by_arm(sums, which)[place, arm] for which in (ROWS, WEIGHT))
    deviation = residuals(data) - means(sums, RESIDUAL)[place, arm]
    # Bessel's correction, with which plain rows get Welch's variance.
    return (2 * arm - 1) * deviation / weight * np.sqrt(rows / np.maximum(rows - 1, 1))
