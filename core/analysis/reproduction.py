"""What another program needs to know, besides the settings, to grow the same tree."""

import numpy as np

from ..data.read_options import ReadOptions
from ..data.schema import Column, Written
from ..data.table import Table
from ..prepare.preparation import Preparation
from ..prepare.prepare import Prepared
from ..settings import Settings
from ..types import Frozen
from ..wording import significant
from .fitting import Fit

_FOR_PANDAS = {
    "groups_by_gain",
    "target",
    "task",
    "positive",
    "used",
    "auto_group",
    "test_size",
    "seed",
    "stratify",
}


class Refit(Frozen):
    predictors: tuple[str, ...]
    """Also those that the tree does not ask about: they shape what is pruned."""
    categories: tuple[str, ...]
    is_binary: bool
    """Whether each category has at most two values, counting a missing value as one."""
    can_one_hot: bool
    """Whether no category has missing values or an order, which 0/1 columns would lose."""
    alpha: float
    """Well within the tree's step of the pruning path, so that rounding cannot move it."""
    leaf_size: int
    read_csv: dict[str, str | tuple[str, ...]] | None
    """Where pandas and `train_test_split` give the same training rows: pandas' arguments."""
    has_groups: bool = False
    stopped_early: bool = False

    @staticmethod
    def of(table: Table, prepared: Prepared, fit: Fit, settings: Settings) -> "Refit":
        categories = [column for column in prepared.schema.columns if not column.continuous]
        alphas = np.append(fit.path.alphas, 2 * fit.path.alphas[-1])[fit.step(settings) :]
        low, high = alphas[:2]
        middles = (significant((low + high) / 2, digits) for digits in range(2, 18))
        return Refit(
            predictors=prepared.schema.names,
            categories=[column.name for column in categories],
            is_binary=all(len(column.levels) + column.has_missing <= 2 for column in categories),
            can_one_hot=not any(c.has_missing or (c.ordered and c.levels[2:]) for c in categories),
            alpha=next((middle for middle in middles if low < middle < high), low) if low else 0,
            leaf_size=fit.search.growth.leaf_size(len(fit.train)),
            read_csv=_read_csv(table, prepared, settings),
            has_groups=fit.train.groups is not None,
            stopped_early=fit.full.stopped_early,
        )


def _read_csv(
    table: Table, prepared: Prepared, settings: Settings
) -> dict[str, str | tuple[str, ...]] | None:
    assumed, train, target = table.assumed, prepared.train, prepared.schema.target
    columns = (*prepared.schema.columns, target.column)
    chosen = settings.preparation.model_dump(exclude=_FOR_PANDAS)
    is_plain = (
        (table.format, assumed.header, assumed.skip_rows) == ("text", True, 0)
        and assumed.separator in (",", ";", "\t", "|")
        and settings.reading.replace(as_version_2=False) == ReadOptions()
        and chosen == Preparation().model_dump(exclude=_FOR_PANDAS)
        and all(note.startswith("Read as missing") for note in table.notes)
        and all(note.startswith("Left out") for note in prepared.warnings)
        and not (train.groups is not None or prepared.has_own_test_rows)
        and all(map(_is_plain, columns))
        and np.array_equal(train.y, target.encode(table.frame[target.name])[train.row_ids])
    )
    markers = tuple(sorted({"", *(marker for column in columns for marker in column.markers)}))
    arguments = {"sep": assumed.separator or "", "encoding": assumed.encoding or "utf-8"}
    return {**arguments, "na_values": markers} if is_plain else None


def _is_plain(column: Column) -> bool:
    if column.continuous:
        bare = column.written == Written() and not column.unit
        return bare and (column.kind, column.decimal) == ("number", ".")
    return not column.aliases
