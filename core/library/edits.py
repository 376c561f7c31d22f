"""Explore's edits, from a program's arguments. A node is given by its segment number."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.splits.editing import Request
from ..analysis.splits.node import NodeRows
from ..analysis.splits.trial import MISSING_LEVEL, CategoryTrial, NumberTrial
from ..data.schema import Column
from ..errors import UserError
from ..present.conditions import question
from ..reading.scoring import parse_value
from ..study import editing, scores, splits
from ..study.options import FIT_OPTIONS, choose
from ..study.study import Study
from ..tree.split import ABSENT, Path, Split
from ..wording import count, listing

MISSING_GOES = ("best", "first", "last", "apart")


def path_of(study: Study, node: int) -> Path:
    numbers = study.model().numbers.tolist()
    if node not in numbers:
        known = listing([str(number) for number in sorted(numbers)], 20)
        raise UserError(f"The tree has no node {node!r}. It has {known}, where 1 is the root.")
    return study.model().tree.path(numbers.index(node))


def candidates(study: Study, node: int) -> pd.DataFrame:
    here = splits.node_rows(study, path_of(study, node), study.settings.growth.criterion)
    names = here.schema.names
    rows = [
        (names[s.column], question(s, here.schema, here.above), s.n_branches, one.gain, one.score)
        for one in here.ranking
        for s in [one.split]
    ]
    return pd.DataFrame(rows, columns=["column", "split", "branches", "gain", "score"])


def split_request(study: Study, node: int, name: str, at: Any, missing: Any) -> Request:
    """The arguments are those of `Model.split`."""
    path, criterion = path_of(study, node), study.settings.growth.criterion
    here = splits.node_rows(study, path, criterion)
    if name not in (names := here.schema.names):
        raise UserError(f"{name!r} is not one of the tree's predictors: {listing(names, 20)}.")
    trial = splits.trial(study, path, criterion, names.index(name))
    if missing not in MISSING_GOES:
        raise UserError(f"missing must be {listing(list(map(repr, MISSING_GOES)), joiner='or')}.")
    values = _listed(at)
    is_grouped = isinstance(trial, CategoryTrial) or any(map(_is_list, values))
    if missing != "best" and (is_grouped or at is None):
        raise UserError("missing is for thresholds. In a group, list None for the missing values.")
    if at is None:
        own = (one.split for one in here.ranking if one.split.column == trial.column)
        if not (cut := next(own, trial.best)):
            raise UserError(f"No split on {name} can divide node {node}. Choose another column.")
    elif not values:
        raise UserError(f"Give at least one threshold or group of {name}.")
    elif is_grouped:
        cut = _grouped(here, trial.column, values if any(map(_is_list, values)) else [values])
    else:
        assert isinstance(trial, NumberTrial)
        cut = trial.cut(here, sorted({_threshold(trial.described, v) for v in values}), missing)
    return Request("split", path, cut)


def edited(study: Study, request: Request, reason: str) -> Study:
    after = study.set(editing.apply_edit(study, request))
    if reason and after.settings.edits != study.settings.edits:
        latest = editing.edit_ids(after.settings.edits)[-1]
        after = after.set(editing.with_reason(after, latest, reason))
    return after


def pruned(study: Study, leaves: int | None, alpha: float | str | None) -> Study:
    if leaves is not None and alpha is not None:
        raise UserError("Give leaves or alpha, and not both.")
    name, size = ("leaves", leaves) if leaves is not None else ("alpha", alpha)
    checked = choose({name: size}, FIT_OPTIONS).settings.get(name)
    after = study.set(scores.pruned_to(study, {name: checked}))
    if leaves and (fewest := after.model().tree.n_leaves) > leaves:
        raise UserError(
            f"Pruning keeps the splits that edits have fixed, which need {count(fewest, 'leaf')}. "
            "Prune before editing, or use make_leaf."
        )
    return after


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _listed(value: Any) -> list[Any]:
    return list(value) if _is_list(value) else [value]


def _threshold(column: Column, value: Any) -> float:
    is_plain = isinstance(value, int | float | np.number) and column.kind in ("number", "duration")
    found = float(value) if is_plain else parse_value(column, str(value))
    if not np.isfinite(found):
        raise UserError(f"{value!r} cannot be a threshold of {column.name}. Give a finite value.")
    return found


def _grouped(here: NodeRows, position: int, groups: list[Any]) -> Split:
    """A branch for each group, and one more for any other levels that the node's rows have.

    Unseen levels take the largest branch. So do missing values, unless a group lists None.
    """
    column, values = here.schema.columns[position], here.values(position)
    if column.continuous:
        raise UserError(f"{column.name} has no categories to group. Give a list of thresholds.")
    branches = np.full(len(column.levels) + 1, ABSENT)
    for branch, group in enumerate(groups):
        for label in _listed(group):
            code = np.nan if pd.isna(label) else parse_value(column, str(label))
            level = MISSING_LEVEL if np.isnan(code) else int(code)
            if branches[level] not in (ABSENT, branch):
                raise UserError(f"{label!r} is in two groups. List it in only one.")
            branches[level] = branch
    codes = np.nan_to_num(values, nan=MISSING_LEVEL).astype(np.intp)
    present = np.unique(codes[codes != MISSING_LEVEL])
    branches[present[branches[present] == ABSENT]] = len(groups)
    largest = int(np.bincount(branches[codes[codes != MISSING_LEVEL]], minlength=1).argmax())
    missing = largest if branches[MISSING_LEVEL] == ABSENT else int(branches[MISSING_LEVEL])
    if not all(map(_listed, groups)):
        raise UserError("A group is empty. Take it out.")
    return Split(position, 0.0, tuple(branches[:-1].tolist()), missing, largest)
