"""A scored file: every row comes back in its place, with the tree's answer beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.predict import Applied, answers
from ..data.read_options import ReadOptions
from ..data.source import Source
from ..present.conditions import rule
from ..present.names import unused_name
from ..present.predict import NOVELTIES, file_notes, file_summary
from ..reading.cells import recoded
from ..reading.reader import read_for_scoring
from ..runtime.spill import keep_array
from ..tree.absent_levels import with_all_levels
from ..tree.model import TreeModel
from ..types import Ints
from .scoring_plan import estimate_notes, reason_columns, suffix

LEVELS_IN_A_RULE = 20
"""A rule is repeated on every row, so a longer list of categories is cut short."""
OUTSIDE = "[outside the row filter]"


@dataclass(frozen=True, eq=False)
class Scored:
    applied: Applied
    frame: pd.DataFrame
    """The file's own cells, and then the columns named in `added`."""
    added: tuple[str, ...]
    notes: tuple[str, ...]
    summary: str

    def first_rows(self, rows: int) -> pd.DataFrame:
        """For the screen, with the answers at the left."""
        order = list(dict.fromkeys([*self.added, *self.frame.columns]))
        return self.frame.head(rows)[order].astype(object).infer_objects()


def score_file(
    model: TreeModel,
    source: Source,
    options: ReadOptions,
    *,
    sheet: str | None = None,
    force: bool = False,
    reasons: int = 0,
    learned_from: bool = False,
) -> Scored:
    """It adds so many `reasons`. `learned_from` says that the file is the tree's own table."""
    model = model.narrowed
    table = read_for_scoring(source, model.schema, options, sheet=sheet, force=force)
    applied, cells = Applied.of(model, table), table.cells
    leaves, notes = keep_array(np.where(applied.covered, applied.leaves, -1)), file_notes(applied)
    notes += estimate_notes(model, np.flatnonzero(np.bincount(applied.leaves[applied.covered])))

    added = {name: _by_row(values, leaves) for name, values in answer_columns(model).items()}
    added["rule"] = _rules(applied)
    added |= {name: _by_row(of, leaves) for name, of in reason_columns(model, reasons).items()}
    renamed = {name: unused_name(name, cells, "{}_before") for name in added if name in cells}
    notes += [f"The file's own column {old} is now {new}." for old, new in renamed.items()]
    # Many tables have a `segment` of their own, which keeps its name.
    for name, values in segment_columns(model).items():
        added[free := unused_name(name, cells, "tree_{}")] = _by_row(values, leaves)
        if free != name:
            notes.append(f"The file has a column {name}, so the tree's is {free}.")
    frame = pd.concat(
        [cells.rename(columns=renamed), pd.DataFrame(added, cells.index, copy=False)], axis=1
    )

    return Scored(applied, frame, tuple(added), tuple(notes), file_summary(applied, learned_from))


def answer_columns(model: TreeModel) -> dict[str, Any]:
    """Each node's prediction and probabilities. With several targets, the names say which."""
    columns: dict[str, Any] = {}
    for one in model.each_target:
        target, which = one.schema.target, suffix(model, one)
        columns[f"prediction{which}"] = answers(one)
        for position, name in enumerate(target.classes):
            columns[f"probability{which}_{name}"] = one.tree.value[:, position]
    return columns


def segment_columns(model: TreeModel) -> dict[str, Any]:
    """Each node's segment number and, if any segment has one, its name."""
    names = [model.name(node) or None for node in range(len(model.tree))]
    is_named = any(names[leaf] for leaf in model.tree.leaves)
    return {"segment": model.numbers} | ({"segment_name": names} if is_named else {})


def _rules(applied: Applied) -> pd.Categorical:
    """Each row's rule, with a note where the row meets it only by a default route."""
    model = applied.model
    reached = np.bincount(applied.leaves, minlength=len(model.tree)) > 0
    # A new row may have a level that the segment's training rows lacked.
    tree = with_all_levels(model.tree, model.tree.parent < 0)
    texts = [
        rule(tree, node, model.schema, LEVELS_IN_A_RULE) if used else ""
        for node, used in enumerate(reached)
    ]
    codes = np.where(applied.covered, applied.leaves, len(texts))
    texts.append(OUTSIDE)
    for novel in applied.novel_values:
        distinct, inverse = np.unique(codes[novel.rows], return_inverse=True)
        codes[novel.rows] = len(texts) + inverse
        texts += [f"{texts[code]} [{novel.column} is {NOVELTIES[novel.kind]}]" for code in distinct]
    return _by_row(texts, codes)


def _by_row(values: Any, positions: Ints) -> pd.Categorical:
    """`values[positions]`, missing at -1. Each distinct value is held, and spelled, only once."""
    codes, distinct = pd.factorize(pd.Series(values))
    return recoded(distinct, codes, positions)
