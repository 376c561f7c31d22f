"""Applying a tree to a new table."""

from dataclasses import replace

import numpy as np

from core.tree.model import Model


def narrowed(model: Model) -> Model:
    """The same tree on only the columns that it asks about, which is all that predicting needs."""
    splits = model.tree.splits
    asked = np.unique(splits.column[~model.tree.is_leaf])
    position = np.where(model.tree.is_leaf, -1, np.searchsorted(asked, splits.column))
    columns = tuple(model.schema.columns[column] for column in asked)
    return replace(
        model,
        schema=model.schema.model_copy(update={"columns": columns}),
        tree=replace(model.tree, splits=splits._replace(column=position)),
    )
