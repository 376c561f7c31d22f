"""Making edits, undoing them, and what each one costs."""

from typing import NamedTuple

from ...errors import UserError
from ...present.conditions import question, rule
from ...settings import Settings
from ...tree.conditions import path_conditions
from ...tree.edits import Edit, NamedSplit, route_to
from ...tree.model import TreeModel
from ...tree.split import Path, Split
from ..fitting import Fit, fit_tree
from .arithmetic import Measure, number
from .node import NodeRows, own_measure

Edits = tuple[Edit, ...]


def use_split(edits: Edits, model: TreeModel, here: NodeRows, path: Path, split: Split) -> Edits:
    """Split a node the user's way. The tree grows automatically below it."""
    here.divide(split)
    return (*_outside(edits, path), _edit("split", model, path, split))


def make_leaf(edits: Edits, model: TreeModel, path: Path) -> Edits:
    return (*_outside(edits, path), _edit("leaf", model, path, None))


def held_back(edits: Edits, path: Path) -> Edits:
    """The edits that keep the search from growing below a node. Its own split is not one."""
    return tuple(
        edit
        for edit in edits
        if edit.path[: len(path)] == path and (edit.path != path or edit.action == "leaf")
    )


def grow_below(edits: Edits, model: TreeModel, here: NodeRows, path: Path) -> Edits:
    """Hand all below a node back to the search. A leaf with no edit gets its best split, pinned."""
    if dropped := held_back(edits, path):
        return tuple(edit for edit in edits if edit not in dropped)
    if not model.tree.is_leaf[model.tree.find(path)]:
        raise UserError("The tree already grows automatically below this node.")
    ranking = here.ranking or here.search.using(min_samples_leaf=1).rank(here.rows)
    if not ranking or ranking[0].gain <= 0:
        raise UserError("No split of this node gains anything, so it stays a leaf.")
    return (*edits, _edit("grow", model, path, ranking[0].split))


def remove(unwanted: Edit, edits: Edits) -> Edits:
    """Take one edit back, with those that were made in the branches of its split."""
    depth = len(unwanted.path)

    def goes(edit: Edit) -> bool:
        way = (*edit.route, edit.split)[: depth + 1]
        return edit.path[:depth] == unwanted.path and way == (*unwanted.route, unwanted.split)

    return tuple(edit for edit in edits if not goes(edit))


def with_reason(edits: Edits, explained: Edit, reason: str) -> Edits:
    changed = explained.replace(reason=reason)
    return tuple(changed if edit.replace(reason=reason) == changed else edit for edit in edits)


def _outside(edits: Edits, path: Path) -> Edits:
    return tuple(edit for edit in edits if edit.path[: len(path)] != path)


def _edit(action: str, model: TreeModel, path: Path, split: Split | None) -> Edit:
    tree, schema = model.tree, model.schema
    node = tree.find(path)
    where = f"where {rule(tree, node, schema, most=3)}" if node else "at the root"
    above = path_conditions(tree, node, schema)
    what = f"Split on {question(split, schema, above)}" if split else "Stop"
    return Edit.model_validate(
        {
            "action": action,
            "path": path,
            "route": route_to(tree, node, schema),
            "split": NamedSplit.of(split, schema) if split else None,
            "target": schema.target.name,
            "summary": f"{what}, {where}" + (" (the best split there)" if action == "grow" else ""),
        }
    )


class Price(NamedTuple):
    gain: float
    best_gain: float
    before: float | None
    after: float | None
    """Cross-validated accuracy or R², without and with the edit. None with too few rows."""


def price(fit: Fit, settings: Settings, position: int) -> Price:
    """What an edit costs, given the edits before it.

    The splits above it are held fixed on both sides of the comparison. Pinning them is itself
    flattering, since they were chosen with every fold in view, and that is not the edit's doing.
    """
    *earlier, edit = settings.edits[: position + 1]
    here = NodeRows.at(fit, edit.path)
    gain = here.divide(edit.split.resolve(here.schema)).gain if edit.split else 0.0
    best_gain = here.ranking[0].gain if here.ranking else gain
    way_there = []
    if edit.path:
        above = {"path": edit.path[:-1], "route": edit.route[:-1], "split": edit.route[-1]}
        way_there = [edit.replace(action="grow", **above)]

    def score(edits: Edits) -> float | None:
        fitted = (
            fit if edits == settings.edits else fit_tree(fit.train, settings.replace(edits=edits))
        )
        scores = fitted.validation
        return float(scores.accuracy[fitted.step(settings)]) if scores else None

    return Price(gain, best_gain, score((*earlier, *way_there)), score((*earlier, edit)))


def price_in_words(paid: Price, fit: Fit) -> str:
    measure = Measure(own_measure(fit))
    gain = measure.spell(paid.gain) + measure.unit if paid.gain else "nothing"
    gains = f"It gains {gain}, where the best split gains {measure.spell(paid.best_gain)}."
    if paid.before is None or paid.after is None:
        return f"{gains} There are too few rows to cross-validate it."
    if not fit.train.n_classes:
        return (
            f"{gains} Cross-validated R² goes from {number(paid.before)} to {number(paid.after)}."
        )
    change = f"{100 * (paid.after - paid.before):+z.1f}".replace("-", "−")
    name = "weighted accuracy" if fit.full.is_weighted else "accuracy"
    return (
        f"{gains} Cross-validated {name} goes from {paid.before:.1%} to {paid.after:.1%} "
        f"({change} points)."
    )
