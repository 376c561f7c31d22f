"""A file's rows as candidates for a list to act on."""

import numpy as np

from ..analysis.action_list import Candidates
from ..analysis.predict import Applied
from ..data.read_options import ReadOptions
from ..data.schema import Column
from ..data.source import Source
from ..present.predict import file_notes
from ..settings import Settings
from ..tree.model import TreeModel
from ..types import Floats
from . import files


def candidates(
    model: TreeModel,
    settings: Settings,
    source: Source,
    reading: ReadOptions,
    force: bool,
    is_training_table: bool,
    value_column: str | None,
    applied: Applied | None = None,
) -> Candidates:
    """`reading` and `force` are as for `files.score`.

    A file that has been `applied` is read again only for a column that the tree does not use.
    """
    column = Column(name=value_column, kind="number") if value_column else None
    extra = None if value_column in model.narrowed.schema.names else column
    options = files.read_options(settings, reading)
    if extra or not applied:
        applied = files.apply(model, source, options, reading.sheet, force, extra)
    values = unknown = np.broadcast_to(np.nan, len(applied.leaves))
    if column and column.name in applied.table.frame:
        values = column.encode(applied.table.frame[column.name])
    return Candidates(
        source.name,
        is_training_table,
        applied.leaves,
        applied.covered,
        applied.had_outcome,
        unknown if applied.y is None else applied.y,
        _exposure(applied),
        values,
        tuple(file_notes(applied)),
    )


def _exposure(applied: Applied) -> Floats:
    if not applied.model.objective.has_exposure:
        return np.broadcast_to(1.0, len(applied.leaves))
    own = applied.weights(applied.model.schema.target.auxiliary["exposure"])
    return np.full(len(applied.leaves), np.nan) if own is None else np.where(own > 0, own, np.nan)
