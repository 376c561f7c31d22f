"""From what a user asks for to an edit, with all that it would discard."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import UserError
from ...settings import Settings, TreeSettings
from ...tree.apply_edits import place
from ...tree.edits import (
    Action,
    Edit,
    NamedSplit,
    Subtree,
    frozen_as,
    is_frozen,
    is_within,
    route_to,
)
from ...tree.model import TreeModel
from ...tree.split import Path, Split
from ...tree.standing_edits import as_they_stand
from ...tree.tree import Stop, Tree
from ...wording import significant
from ..fitting import Fit
from ..size_curves import FoldSums
from ..tally import Tally
from .node import NodeRows
from .rounding import rounded_splits

Edits = tuple[Edit, ...]


@dataclass(frozen=True)
class Request:
    action: Action
    path: Path = ()
    cut: Split | None = None
    """What to split on or move to."""
    alone: bool = False
    """Whether to round only the node's own threshold."""


class Draft(NamedTuple):
    """The edits as they would be, and what would be lost."""

    edits: Edits
    discarded: Edits = ()
    left_out: tuple[NamedSplit, ...] = ()
    """Splits below a moved threshold that would have no rows on one side."""
    replaced: tuple[NamedSplit, ...] = ()
    """Splits that are frozen or kept by hand, which the search would not bring back."""

    @property
    def loses_work(self) -> bool:
        return bool(self.discarded or self.left_out or self.replaced)


class Gains(NamedTuple):
    """An edit's own gain at its node, and the best split's there."""

    own: float
    best: float

    @staticmethod
    def of(edit: Edit, fit: Fit) -> "Gains":
        here = NodeRows.at(fit, edit.path)
        cut = edit.top.resolve(here.schema) if edit.top else None
        if cut and edit.subtree and edit.action == "bands":
            cut = _bands_of(edit.subtree, cut.column)
        gain = here.divide(cut).joint_gain
        return Gains(gain, here.best.gain if here.best else gain)


class Price(NamedTuple):
    """An edit's own gain beside the best split's, and the tree without and with the edit."""

    gain: float
    best_gain: float
    impurity: tuple[float, float]
    """What is left in the leaves."""
    score: tuple[float, float] | None
    """The headline measure in cross-validation, before any cut-off. None with too few rows."""
    changed: int | None
    """Training rows that are given another class. None where there are no classes."""

    @staticmethod
    def of(edit: Edit, before: Fit, after: Fit, settings: Settings) -> "Price":
        old, new = (fit.model(settings) for fit in (before, after))
        scores = [
            FoldSums.of(fit, Tally.of(fit.full, fit.train))
            .curve(new.objective.headline_metric, [fit.step(settings)])
            .held_out.item()
            for fit in (before, after)
            if fit.folds
        ]
        X = after.train.X
        return Price(
            *Gains.of(edit, after),
            (old.tree.risk_left, new.tree.risk_left),
            (scores[0], scores[1]) if scores else None,
            int((old.predict(X) != new.predict(X)).sum()) if after.train.n_classes else None,
        )


def draft(fit: Fit, model: TreeModel, edits: Edits, request: Request) -> Draft:
    """A request that is met already, as on a second click, leaves the edits as they are."""
    tree, node = model.tree, model.tree.find(request.path)
    if tree.path(node) != request.path:
        raise UserError("That node is no longer in the tree. Select another.")
    if request.action == "freeze":
        return Draft(edits if is_frozen(edits, fit.train) else frozen_as(model, edits)["edits"])
    if request.cut and NodeRows.at(fit, request.path).divide(request.cut).empty:
        raise UserError("Every branch of a split needs at least one row.")
    if request.action in ("move", "round"):
        return _change_thresholds(fit, model, edits, request)
    return _replace_subtree(fit, model, edits, request)


def can_grow(tree: Tree, node: int, here: NodeRows, frozen: bool) -> bool:
    """Whether handing the node to the search would do anything."""
    if tree.is_leaf[node]:
        return here.best is not None
    return not frozen and bool(
        (tree.below(node) & (tree.pinned | (tree.stop >= Stop.BY_HAND))).any()
    )


def can_move(tree: Tree, node: int, cut: Split) -> bool:
    """Whether a cut can take the place of the node's split, above the same subtree."""
    own = tree.split(node)
    return own is not None and (own.column, own.n_branches) == (cut.column, cut.n_branches)


def splits_below(tree: Tree, node: int) -> int:
    return int((tree.below(node) & ~tree.is_leaf).sum())


def without(edits: Edits, unwanted: Edit) -> Draft:
    """One edit taken back, with the later ones that were made below it or that keep its splits."""
    gone: list[int] = []
    for at, edit in enumerate(edits):
        is_it = not gone and edit.replace(reason=unwanted.reason) == unwanted
        if is_it or any(_builds_on(edit, edits[earlier]) for earlier in gone):
            gone.append(at)
    kept = tuple(edit for at, edit in enumerate(edits) if at not in gone)
    return Draft(kept, tuple(edits[at] for at in gone[1:]))


def steady_alpha(fit: Fit, settings: TreeSettings) -> float:
    """A short alpha well inside the step of the current tree.

    At a fixed alpha each branch is pruned on its own merits, whatever happens in another.
    """
    step, alphas = fit.step(settings), fit.path.alphas
    low, high = alphas[step], alphas[step + 1] if step + 1 < len(alphas) else 2 * alphas[step]
    middle = float(np.sqrt(low) * np.sqrt(high))
    short = (significant(middle, digits) for digits in range(2, 17))
    return next((alpha for alpha in short if low < alpha < high * (1 - 1e-6)), float(low))


def outside(model: TreeModel, path: Path) -> Subtree:
    """All of a tree but what stands at and below one node."""
    tree = model.tree
    return Subtree.of(tree.collapse(np.arange(len(tree)) == tree.find(path)), model.schema)


def _replace_subtree(fit: Fit, model: TreeModel, edits: Edits, request: Request) -> Draft:
    """A leaf or a split, in place of all that is at and below the node."""
    tree, schema, node = model.tree, model.schema, model.tree.find(request.path)
    action, cut = request.action, request.cut
    if action == "grow":
        here = NodeRows.at(fit, request.path)
        if not can_grow(tree, node, here, is_frozen(edits, fit.train)):
            return Draft(edits)
        cut = tree.split(node) or (here.best.split if here.best else None)
        action = "split" if tree.by_hand[node] else "grow"
    if action == "leaf" and tree.is_leaf[node]:
        return Draft(edits)
    edit = _edit(action, model, node, split=cut and NamedSplit.of(cut, schema))
    standing = as_they_stand(edits, model)
    gone = [
        earlier
        for at, earlier in enumerate(edits)
        if is_within((standing[at] or earlier).path, edit.path)
        and earlier.action != "freeze"
        and at not in fit.voided
    ]
    same = [earlier for earlier in gone if earlier.replace(reason="", rest=None) == edit]
    repeats_last_edit = bool(edits) and same == gone == [edits[-1]]
    if repeats_last_edit and request.action != "grow":
        return Draft(edits)
    reasons = (old.reason for old in gone if (old.path, old.top) == (edit.path, edit.top))
    lost = tree.below(node) | ((np.arange(len(tree)) == node) & (cut is None))
    fixed = np.flatnonzero(lost & tree.pinned & ~tree.is_leaf).tolist()
    named = {split.key for old in gone if (split := old.top)}
    splits = (NamedSplit.of(tree.splits.at(at), schema) for at in fixed)
    return Draft(
        (*(e for e in edits if e not in gone), edit.replace(reason=next(reasons, ""))),
        discarded=tuple(earlier for earlier in gone if earlier not in same),
        replaced=tuple(split for split in splits if split.key not in named),
    )


def _change_thresholds(fit: Fit, model: TreeModel, edits: Edits, request: Request) -> Draft:
    """Other thresholds in the same subtree. The edits that shaped it stay."""
    tree, schema, node = model.tree, model.schema, model.tree.find(request.path)
    if request.action == "round":
        changed = rounded_splits(tree, node, fit.train, request.alone)
    elif request.cut and can_move(tree, node, request.cut):
        changed = {} if request.cut == tree.split(node) else {node: request.cut}
    else:
        raise UserError("Only a split of the same column and branches can keep what is below it.")
    if not changed:
        return Draft(edits)
    # A subtree lists its nodes in the order that the tree does.
    position = np.cumsum(tree.below(node))
    now = {int(position[at]): NamedSplit.of(split, schema) for at, split in changed.items()}
    was = {int(position[at]): NamedSplit.of(tree.splits.at(at), schema) for at in changed}
    subtree = Subtree.of(tree, schema, node).with_splits(now)
    edit = _edit(request.action, model, node, subtree=subtree, was=was)
    last = edits[-1] if edits and len(edits) - 1 not in fit.voided else None
    is_move = edit.action == "move"
    if last and is_move and (last.action, last.path, last.left_out) == ("move", edit.path, 0):
        edits, edit = edits[:-1], edit.replace(was=last.was, reason=last.reason)
    left_out = tuple(place(edit, fit.train).left_out)
    return Draft((*edits, edit.replace(left_out=len(left_out))), left_out=left_out)


def _bands_of(subtree: Subtree, column: int) -> Split:
    """The one split that divides rows as an older project's subtree of cuts does."""
    missing = sum(split.missing for split in subtree.splits() if split)
    return Split.into_bands(column, sorted(subtree.thresholds), missing)


def _edit(action: Action, model: TreeModel, node: int, **content: object) -> Edit:
    tree, schema = model.tree, model.schema
    where = {"path": tree.path(node), "route": route_to(tree, node, schema)}
    return Edit.model_validate({"action": action, "target": schema.target.name, **where, **content})


def _builds_on(later: Edit, earlier: Edit) -> bool:
    if earlier.action == "freeze" or later.target != earlier.target:
        return False
    keeps_it = later.rest or (later.subtree and is_within(earlier.path, later.path))
    return bool(keeps_it) or is_within(later.path, earlier.path)
