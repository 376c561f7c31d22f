"""Edits in words: what each did, what it costs, and what one would discard.

The words come from the tree as it is, so they follow a renamed column or a moved parent.
"""

from collections.abc import Sequence

from ...analysis.splits.editing import Draft, Gains, Price
from ...errors import UserError
from ...objective import METRICS
from ...tree.conditions import branch_condition, path_conditions
from ...tree.edits import Edit, NamedSplit
from ...tree.model import TreeModel
from ...tree.standing_edits import as_they_stand
from ...wording import count, listing, plural
from ..conditions import describe, question, rule
from ..scores import before_the_cutoff
from .arithmetic import Impurity

SEEN_ALL = (
    "Splits that are made or kept by hand have seen all training rows, so cross-validation may "
    "flatter them. Only the test rows judge them fairly."
)
NOTHING_LEFT = "Later edits have left nothing of it in the tree."
OVERTAKEN = "Later edits have changed its rows or its splits, so its first price no longer holds."
MAX_NAMED = 6


def describe_edit(edit: Edit, model: TreeModel | None) -> str:
    """With no model, or away from its node, an edit is told by the names of its columns alone."""
    node = _node_of(edit, model) if model else None
    if edit.action == "freeze":
        assert edit.subtree
        return f"Freeze the tree, with {count(edit.subtree.n_leaves, 'leaf')}"
    if edit.action == "round" and len(edit.was) > 1:
        action = f"Round {count(len(edit.was), 'threshold')}"
        return f"{action}, {_where(edit, model, node)} and below" if edit.path else action
    if edit.action == "round" and 0 not in edit.was:
        return f"Round {listing(moves(edit, model) or ['no threshold'])}"
    return f"{_action(edit, model, node)}, {_where(edit, model, node)}"


def moves(edit: Edit, model: TreeModel | None) -> list[str]:
    """Each threshold that an edit moved, before and after."""
    now = edit.subtree.splits() if edit.subtree and edit.was else []
    return [
        f"{_asked(old, model)} to {_asked(new, model)}" if model and _cuts(old) != _cuts(new)
        else f"the split on {old.column}"
        for at, old in edit.was.items()
        if (new := now[at])
    ]  # fmt: skip


def edits_made(model: TreeModel, edits: Sequence[Edit]) -> list[tuple[str, str, str]]:
    """Each edit as it stands in this tree: in a sentence, in full, and its reason.

    No level is named but by the model.
    """
    standing = filter(None, as_they_stand(edits, model))
    return [(f"{describe_edit(one, model)}.", _in_full(one, model), one.reason) for one in standing]


def _in_full(edit: Edit, model: TreeModel) -> str:
    """The whole rule of an edit's node, and then a line for each branch or moved threshold."""
    tree, node = model.tree, model.tree.find(edit.path)
    lines = [f"At: {rule(tree, node, model.schema)}"]
    if edit.was:
        lines += [f"Moved: {move}" for move in moves(edit, model)]
    elif edit.action != "freeze" and not tree.is_leaf[node]:
        split, above = tree.splits.at(node), path_conditions(tree, node, model.schema)
        sides = (branch_condition(split, k, model.schema, above) for k in range(split.n_branches))
        lines += [f"Branch: {describe(side, model.schema)}" for side in sides]
    return "\n".join(lines)


def losses(draft: Draft, model: TreeModel) -> list[str]:
    """All that an edit would discard, an item each."""
    items = [
        f"Your edit: {describe_edit(edit, model)}" + (f" ({edit.reason})" if edit.reason else "")
        for edit in draft.discarded
    ]
    if draft.left_out:
        items.append(f"{_splits(draft.left_out, model)}, where a branch would have no rows")
    if draft.replaced:
        items.append(f"{_splits(draft.replaced, model)}, which you had fixed")
    return items


def void_in_words(edit: Edit, reason: str) -> str:
    return f"Your edit “{describe_edit(edit, None)}” no longer applies: {reason}."


def cut_short_in_words(edit: Edit, lost: Sequence[NamedSplit]) -> str:
    columns = listing(list(dict.fromkeys(split.column for split in lost)), MAX_NAMED)
    return (
        f"Your edit “{describe_edit(edit, None)}” has lost {count(len(lost), 'split')}, on "
        f"{columns}. A split goes when a branch has no rows, or its column is not used as before."
    )


def broken_in_words(columns: Sequence[str]) -> str:
    effects = plural("effect", len(columns))
    return (
        f"Your edits break the monotone {effects} of {listing(columns)}: somewhere in the tree, a "
        "higher value now moves the prediction the wrong way."
    )


def gains_in_words(gains: Gains, impurity: Impurity) -> str:
    gain = impurity.spell(gains.own, unit=True) if gains.own else "nothing"
    return f"It gains {gain}, where the best split gains {impurity.spell(gains.best)}."


def price_in_words(price: Price | Gains, edit: Edit, impurity: Impurity, model: TreeModel) -> str:
    """An edit's price or, where later edits have overtaken that, what it gains now."""
    if isinstance(price, Gains):
        now = "" if edit.action == "round" else gains_in_words(price, impurity)
        return f"{now} {OVERTAKEN}".strip()
    if edit.action == "round":
        left = _change(*map(impurity.spell, price.impurity))
        said = [f"The {impurity.name} left in the tree {left}."]
    else:
        said = [gains_in_words(Gains(price.gain, price.best_gain), impurity)]
    if price.changed is not None:
        rows = count(price.changed, "training row") if price.changed else "no training row"
        said.append(f"It gives {rows} another class.")
    if price.score is None:
        said.append("There are too few rows to cross-validate it.")
    else:
        metric = model.objective.headline
        # Holding splits moves the score by itself, so it need not start from the one on Train.
        held = "With the splits that it keeps fixed, the" if edit.path or edit.was else "The"
        scores = (METRICS[metric].spell(score) for score in price.score)
        name = f"{METRICS[metric].in_sentence}{before_the_cutoff(metric, model.has_rule)}"
        said.append(f"{held} cross-validated {name} {_change(*scores)}.")
    if edit.rest:
        said.append("It fixes the other branches too, as they would otherwise have changed.")
    if model.schema.targets:
        said.append(f"The score is that of {model.schema.target.name}.")
    return " ".join(said)


def _change(before: str, after: str) -> str:
    return f"stays at {before}" if before == after else f"goes from {before} to {after}"


def _action(edit: Edit, model: TreeModel | None, node: int | None) -> str:
    if not (top := edit.top):
        return "Stop"
    if edit.was:
        return f"{edit.action.capitalize()} {moves(edit, model)[0]}"
    if edit.subtree:
        cuts = sorted(edit.subtree.thresholds)
        columns = model.schema.columns if model else ()
        spelled = [c.spell(cut) for c in columns if c.name == top.column for cut in cuts]
        at = f" at {listing(spelled, len(cuts))}" if spelled else ""
        return f"Cut {top.column} into {count(len(cuts) + 1, 'band')}{at}"
    asked = _asked(top, model)
    if (
        model
        and node is not None
        and top.threshold is None
        and _column_at(model, node) == top.column
    ):
        above = path_conditions(model.tree, node, model.schema)
        asked = f"“{question(model.tree.splits.at(node), model.schema, above)}”"
    return f"Split on {asked}" if edit.action == "split" else f"Grow on from the split on {asked}"


def _where(edit: Edit, model: TreeModel | None, node: int | None) -> str:
    if not edit.path:
        return "at the root"
    if model and node:
        return f"where {rule(model.tree, node, model.schema, most=3)}"
    return f"below {listing(list(dict.fromkeys(split.column for split in edit.route)))}"


def _asked(split: NamedSplit, model: TreeModel | None) -> str:
    """A threshold's question. Levels are left out, as a report may have to withhold rare ones."""
    if not model or split.threshold is None:
        return split.column
    try:
        resolved = split.resolve(model.schema)
    except UserError:
        return split.column
    if resolved.n_branches == 2:
        return f"“{question(resolved, model.schema)}”"
    cuts = list(map(model.schema.columns[resolved.column].spell, resolved.thresholds))
    apart = ", with missing values apart" if resolved.isolates_missing else ""
    return f"{split.column} at {listing(cuts, len(cuts))}{apart}"


def _cuts(split: NamedSplit) -> tuple[float | None, ...]:
    return split.threshold, *split.higher_thresholds


def _splits(splits: Sequence[NamedSplit], model: TreeModel) -> str:
    # Those beyond the limit are only counted, so they need no words.
    asked = [_asked(split, model) if at < MAX_NAMED else "" for at, split in enumerate(splits)]
    return f"The {plural('split', len(splits))} on {listing(asked, MAX_NAMED)}"


def _column_at(model: TreeModel, node: int) -> str | None:
    column = model.tree.splits.column[node]
    return None if column < 0 else model.schema.columns[column].name


def _node_of(edit: Edit, model: TreeModel) -> int | None:
    node = model.tree.find(edit.path)
    way = [_column_at(model, step) for step in model.tree.lineage(node)[:-1]]
    return node if way == [split.column for split in edit.route] else None
