"""Checking an imported tree against the pipeline that it came from."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import is_classifier

from ..errors import UserError
from ..tree.split import Split
from ..types import Ints
from .model import Model
from .sklearn_pipeline import PipelineTracer

ROWS_FOR_EACH_BLANK = 100


def check_predictions(model: Model, tracer: PipelineTracer) -> None:
    """Raise a `UserError` unless the model agrees with scikit-learn, on real and synthetic rows."""
    method = "predict_proba" if is_classifier(tracer.fitted) else "predict"
    for rows, source in (
        (tracer.rows, "rows of X"),
        (synthetic_rows(tracer), "synthetic rows"),
    ):
        if rows is None or (expected := _answers(tracer, method, rows)) is None:
            continue
        differs = ~np.isclose(_as_matrix(getattr(model, method)(rows)), expected, 1e-9, 0)
        if wrong := differs.any(axis=1).sum():
            raise UserError(
                f"This tree cannot be translated exactly: {wrong:,} of {len(rows):,} {source} "
                "would get another answer. Give a plain tree, with the rows as the steps before it "
                "leave them."
            )


def _answers(tracer: PipelineTracer, method: str, rows: pd.DataFrame) -> NDArray[Any] | None:
    """scikit-learn's answers. None if it refuses the user's rows, which leaves nothing to match."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of unknown categories.
            return _as_matrix(getattr(tracer.fitted, method)(tracer.as_input(rows)))
    except (ValueError, TypeError, KeyError) as error:
        if rows is tracer.rows:
            return None
        raise UserError(
            "This tree cannot be checked, as the pipeline refuses synthetic rows. Give the tree "
            "alone, with the rows as the steps before it leave them."
        ) from error


def _as_matrix(answers: Any) -> NDArray[Any]:
    return np.column_stack(answers if isinstance(answers, list) else [answers])


def synthetic_rows(tracer: PipelineTracer) -> pd.DataFrame:
    """Two rows for each leaf, at its opposite edges, and copies with blanks and new categories."""
    unusual = {origin: _unusual_values(tracer, origin) for origin in tracer.nodes_by_column}
    values = {origin: _usual_values(tracer, origin) for origin in tracer.nodes_by_column}
    columns: dict[int, list[Any]] = {origin: [] for origin in values}
    for reaching in _values_reaching_leaves(tracer, values):
        for origin, column in columns.items():
            choices = values[origin][reaching[origin]]
            if not len(choices):  # Then only an unusual value can reach the leaf.
                choices = np.array(unusual[origin] or values[origin], object)
            column += [choices[0], choices[-1]]
    n_rows = 2 * tracer.tree.n_leaves
    some = range(0, n_rows, n_rows // ROWS_FOR_EACH_BLANK + 1)
    for changed, others in unusual.items():
        for value in others:
            for origin, column in columns.items():
                column += [value if origin == changed else column[row] for row in some]
    return tracer.frame_of(columns)


def _usual_values(tracer: PipelineTracer, origin: int) -> NDArray[Any]:
    """A column's categories, or the numbers on both sides of each of its thresholds."""
    if origin in tracer.levels:
        return np.array(tracer.levels[origin], object)
    cuts = np.array([tracer.splits[node].threshold for node in tracer.nodes_by_column[origin]])
    cuts = cuts[np.isfinite(cuts)]
    return np.unique([*cuts, *np.nextafter(cuts, np.inf)]) if len(cuts) else np.zeros(1)


def _unusual_values(tracer: PipelineTracer, origin: int) -> list[Any]:
    """The blanks and the new category that the pipeline takes in a column."""
    values = list(tracer.blanks(origin))
    if origin in tracer.levels:
        values.append(tracer.new_category(origin))
    return [value for value in values if tracer.accepts(origin, value)]


def _values_reaching_leaves(
    tracer: PipelineTracer, values: dict[int, NDArray[Any]]
) -> Iterator[dict[int, Ints]]:
    """For each leaf, the positions of each column's `values` that its path lets through."""

    def branches(split: Split, positions: Ints) -> NDArray[Any]:
        if split.column in tracer.levels:
            return np.array(split.branches)[positions]
        return values[split.column][positions] > split.threshold

    tree = tracer.tree
    every: dict[int, Ints] = {origin: np.arange(len(each)) for origin, each in values.items()}
    stack = [(0, every)]
    while stack:
        node, reaching = stack.pop()
        if (split := tracer.splits.get(node)) is None:
            yield reaching
            continue
        positions = reaching[split.column]
        goes_right = branches(split, positions) != tracer.swapped[node]
        stack.append((tree.children_left[node], reaching | {split.column: positions[~goes_right]}))
        stack.append((tree.children_right[node], reaching | {split.column: positions[goes_right]}))
