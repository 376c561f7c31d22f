"""Applying a tree to a new table: every row comes back in its place, with the answer beside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.options import ReadOptions
from ..data.schema import UNSEEN, Column
from ..data.source import Source
from ..present.conditions import rule
from ..present.scores import LABELS, spell
from ..reading.reader import read_for_scoring
from ..tree.model import TreeModel
from ..types import Bools, Floats, Ints
from ..wording import count, listing
from .metrics import evaluate_model
from .scores import Scores

LEVELS_IN_A_RULE = 20
"""A rule is repeated on every row, so a longer list of categories is cut short."""

FLATTERING = "These rows include those that the tree learned from, so the score flatters it."


@dataclass(frozen=True, eq=False)
class Scored:
    frame: pd.DataFrame
    """The file's own cells, then `prediction`, `probability_<class>` and `rule`."""
    scores: Scores | None
    """On the rows whose target the tree could have predicted, if there are any."""
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        done, scores = f"Predicted {count(len(self.frame), 'row')}.", self.scores
        if scores is None:
            return done
        names = ("accuracy", "balanced_accuracy", "roc_auc") if scores.classes else ("rmse", "r2")
        figures = [
            f"{LABELS[name]} {spell(name, scores.figures[name])}"
            for name in names
            if scores.figures[name] is not None
        ]
        which = "all" if scores.rows == len(self.frame) else f"{scores.rows:,}"
        return f"{done} Scored on {which} of them: {', '.join(figures)}."


def answers(model: TreeModel) -> list[Any]:
    """What each node predicts, as exports give it: a class's name, or a number in full."""
    classes = model.schema.target.classes
    return [classes[int(outcome)] if classes else outcome for outcome in model.outcomes.tolist()]


def score_file(model: TreeModel, source: Source, options: ReadOptions) -> Scored:
    model = model.narrowed
    table = read_for_scoring(source, model.schema, options)
    X = model.schema.encode(table.frame)
    leaves = model.tree.apply(X)
    notes = list(table.notes)

    surprises = {}
    for column, encoded in zip(model.schema.columns, X.T, strict=True):
        for what, rows, note in _surprises(column, table.frame[column.name], encoded):
            surprises[f"{column.name} is {what}"] = rows
            notes.append(note)

    added = {"prediction": _spread(answers(model), leaves)}
    for position, name in enumerate(model.schema.target.classes):
        added[f"probability_{name}"] = _spread(model.tree.value[:, position], leaves)
    added["rule"] = _rules(model, leaves, surprises)
    renamed = {name: _free_name(name, table.cells) for name in added if name in table.cells}
    notes += [f"The file's own column {old} is now {new}." for old, new in renamed.items()]
    frame = pd.concat(
        [table.cells.rename(columns=renamed), pd.DataFrame(added, index=table.cells.index)], axis=1
    )

    scores = None
    if model.schema.target.name in table.frame:
        scores, target_notes = _judge(model, X, table.frame[model.schema.target.name])
        notes += target_notes
    return Scored(frame, scores, tuple(notes))


def _surprises(column: Column, values: pd.Series, encoded: Floats) -> list[tuple[str, Bools, str]]:
    """The rows with a kind of value that training never saw, and that rules do not mention."""
    found = []
    if column.kind == "category" and (new := encoded == UNSEEN).any():
        note = (
            f"{column.name} has an unseen category in {count(int(new.sum()), 'row')}: "
            f"{_tally(values[new])}. Those rows take the branch for unseen values."
        )
        found.append(("an unseen category", new, note))
    if not column.has_gaps and (gaps := values.isna().to_numpy()).any():
        note = (
            f"{column.name} is missing in {count(int(gaps.sum()), 'row')}, and never was in "
            "training. Those rows still get a prediction."
        )
        found.append(("missing", gaps, note))
    return found


def _rules(model: TreeModel, leaves: Ints, surprises: dict[str, Bools]) -> pd.Categorical:
    """Each row's rule, with a remark where the row meets it only by a default route."""
    reached = np.bincount(leaves, minlength=len(model.tree)) > 0
    texts = [
        rule(model.tree, node, model.schema, LEVELS_IN_A_RULE) if used else ""
        for node, used in enumerate(reached)
    ]
    codes = leaves.copy()
    for remark, rows in surprises.items():
        distinct, inverse = np.unique(codes[rows], return_inverse=True)
        codes[rows] = len(texts) + inverse
        texts += [f"{texts[code]} [{remark}]" for code in distinct]
    return _spread(texts, codes)


def _spread(values: Any, positions: Ints) -> pd.Categorical:
    """`values[positions]`, with each distinct value held, and later spelled, only once."""
    codes, distinct = pd.factorize(pd.Series(values))
    return pd.Categorical.from_codes(codes[positions], distinct, validate=False)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    while name in frame:
        name += "_before"
    return name


def _judge(model: TreeModel, X: Floats, labels: pd.Series) -> tuple[Scores | None, list[str]]:
    target = model.schema.target
    y = target.encode(labels)
    strange = (y == UNSEEN) & bool(target.classes)
    usable = np.isfinite(y) & ~strange
    notes = []
    if strange.any():
        expected = target.column.levels or target.classes
        notes.append(
            f"{target.name} has labels that do not match the tree's, in "
            f"{count(int(strange.sum()), 'row')}: {_tally(labels[strange])}. The tree knows "
            f"{listing([f'“{label}”' for label in expected])}. Those rows are not scored."
        )
    if gaps := int((~np.isfinite(y)).sum()):
        notes.append(f"Not scored: {count(gaps, 'row')} with no {target.name}.")
    if not usable.any():
        return None, notes
    rows = Dataset(model.schema, X, y, np.arange(len(y)))
    return evaluate_model(model, rows if usable.all() else rows.take(rows.row_ids[usable])), notes


def _tally(values: pd.Series) -> str:
    found = values.value_counts()
    return listing([f"“{label}” ({rows:,})" for label, rows in found[found > 0].items()])
