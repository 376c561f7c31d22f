"""A table's columns at a glance, and what each way of treating their gaps would cost."""

from dataclasses import dataclass

import numpy as np

from ...data.preparation import Preparation
from ...data.schema import Kind, Schema
from ...data.table import Table
from ...wording import count, percent


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Kind
    missing: int
    used: bool
    """As a feature or as the target."""
    reason: str
    """Why the reader advises against using it, if it does."""


def summarise_columns(
    table: Table, preparation: Preparation, target: str | None
) -> list[ColumnSummary]:
    return [
        ColumnSummary(
            column.name,
            column.kind,
            int(table.frame[column.name].isna().sum()) if column.has_gaps else 0,
            column.name == target
            or preparation.used.get(column.name, column.name not in table.unused),
            table.unused.get(column.name, ""),
        )
        for column in table.columns
    ]


def missing_costs(table: Table, schema: Schema) -> dict[str, str]:
    """A sentence for each value of `Preparation.missing`."""
    labelled = np.isfinite(schema.target.encode(table.frame[schema.target.name]))
    touched, cells, in_use = np.zeros_like(labelled), 0, set(schema.names)
    for column in table.columns:
        if column.has_gaps and column.name in in_use:
            missing = table.frame[column.name].isna().to_numpy() & labelled
            touched |= missing
            cells += int(missing.sum())
    rows, lost = int(labelled.sum()), int(touched.sum())
    if not cells:
        return {
            "keep": "No column in use has a gap, so this costs nothing.",
            "drop": "No row would be lost.",
            "impute": "No cell would be filled, but gaps in new rows would be.",
        }
    return {
        "keep": f"Loses nothing: all {rows:,} rows stay, and each split learns where gaps go.",
        "drop": f"Loses {lost:,} of {rows:,} rows ({percent(lost / rows)}).",
        "impute": f"Makes up {count(cells, 'value')} from the training rows' median or commonest "
        "category, and hides from the tree that they were missing.",
    }
