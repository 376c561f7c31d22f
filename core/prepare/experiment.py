"""Whether a table seems to hold an experiment."""

import re
from typing import NamedTuple

from ..data.schema import spaced
from ..data.table import Table
from ..objective.uplift import Uplift
from ..objective.uplift.arms import NAMED_CONTROL, guess_control, plain_label
from ..types import Ints
from .apparent_roles import MIN_ROWS, judged_rows
from .preparation import Preparation
from .prepare import Prepared

MOST_ARMS = 6
_TREATMENT = re.compile(
    r"(?:is |was )?(?:treat(?:ment|ed)?|trt|variant|variation|arm|ab(?: test)?|experiment(?:al)?)"
    r"(?: group| flag| arm)?|test group"
)


class Experiment(NamedTuple):
    """As the fields of `Preparation`."""

    treatment: str
    control: str
    treated: str


def labels_of(table: Table, name: str, rows: Ints | slice = slice(None)) -> dict[str, int]:
    """The number of rows with each of a column's labels, in the labels' order."""
    counts, column = table.frame[name].iloc[rows].value_counts(), table.find_column(name)
    return dict(sorted((column.label_of(value), size) for value, size in counts.items() if size))


def apparent_experiment(
    table: Table, prepared: Prepared, preparation: Preparation
) -> Experiment | None:
    """The first predictor that has a control's label, or a treatment's name and a likely control.

    None where another question has been chosen, or the target could not be an experiment's outcome.
    """
    target = prepared.schema.target
    if target.auxiliary or prepared.schema.targets or len(target.classes) > 2:
        return None
    rows = prepared.rows[judged_rows(len(prepared.rows))]
    for column in prepared.schema.columns if len(rows) >= MIN_ROWS else ():
        is_named = _TREATMENT.fullmatch(spaced(column.name))
        if column.name in preparation.used or not (is_named or 0 < len(column.levels) <= MOST_ARMS):
            continue
        if not 2 <= len(labels := labels_of(table, column.name, rows)) <= MOST_ARMS:
            continue
        control = guess_control(labels)
        if control is not None and (is_named or NAMED_CONTROL.fullmatch(plain_label(control))):
            return Experiment(column.name, **Uplift.first_choices(labels))
    return None
