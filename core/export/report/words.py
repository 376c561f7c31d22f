"""The report's sentences, for a reader who knows no statistics."""

import re

from ...analysis.importance import impurity_importance
from ...analysis.scores import Scores
from ...present.conditions import question, rule
from ...present.cutoff import in_words
from ...present.scores import spell
from ...settings import Settings
from ...tree.conditions import path_conditions
from ...tree.edits import Edit
from ...tree.model import TreeModel
from ...tree.objective import is_imbalanced
from ...tree.tree import Stop
from ...wording import count, listing, percent
from .evidence import Pruning

MEANINGS = {
    "accuracy": "the share of rows predicted right",
    "balanced_accuracy": "the share predicted right if every class were as common",
    "roc_auc": "how well the classes are told apart: 0.5 is a coin toss, and 1 is perfect",
    "average_precision": "how well the rarer class is found without false alarms: 1 is perfect",
    "rmse": "the typical error, with large misses counting extra",
    "mae": "the average error",
    "r2": "the share of the variation that is explained: 1 is perfect",
}


def what_it_does(model: TreeModel) -> str:
    tree, name = model.tree, model.schema.target.name
    learned = f"It was learned from {count(int(tree.rows[0]), 'row')}"
    if tree.n_leaves == 1:
        return f"This decision tree asks no question, and predicts one {name} for all. {learned}."
    leading = [entry.column for entry in impurity_importance(model)[:3]]
    return (
        f"This decision tree predicts {name} with {tree.n_leaves:,} rules, asking at most "
        f"{count(int(tree.depth.max()), 'question')} about a case. "
        f"{learned}, and relies most on {listing(leading)}."
    )


def how_well(model: TreeModel, test: Scores, baseline: Scores, by_class: bool) -> list[str]:
    """The test result, then what it is worth beside guessing."""
    unseen = f"On {count(test.rows, 'row')} that it had never seen"
    if test.accuracy is None or baseline.accuracy is None:
        gain = 1 - test.mae / baseline.mae if test.mae is not None and baseline.mae else 0
        return [
            f"{unseen}, its predictions were off by {spell('mae', test.mae)} on average.",
            f"Always guessing the average would be off by {spell('mae', baseline.mae)}, so "
            + (f"the tree cuts the error by {gain:.0%}." if gain >= 0.01 else "it is no better."),
        ]
    counts = model.tree.counts[0]
    commonest = model.schema.target.classes[int(counts.argmax())]
    guessing = (
        f"Always answering “{commonest}” would be right {percent(baseline.accuracy)} of the time"
    )
    if is_imbalanced(counts):
        guessing += ", but would never find a rarer case."
    elif test.accuracy <= baseline.accuracy:
        guessing += ", so the tree is no better than guessing."
    elif test.intervals.get("accuracy", (1, 1))[0] <= baseline.accuracy:
        guessing += ", and with so few rows the tree's lead could be luck."
    else:
        guessing += "."
    right = f"it was right {percent(test.accuracy)} of the time."
    if test.positive is None or not by_class:
        return [f"{unseen}, {right}", guessing]
    catches = re.sub("^There", "there", re.sub("^Catches", "it catches", in_words(test)))
    if is_imbalanced(counts):
        return [f"{unseen}, {catches}", f"Over all rows, {right}", guessing]
    return [f"{unseen}, {right}", guessing, catches[0].upper() + catches[1:]]


def headline_figure(model: TreeModel, by_class: bool) -> str:
    """The name of the figure that sets the tree beside guessing. Accuracy hides a rare class."""
    if not model.schema.target.classes:
        return "mae"
    return "balanced_accuracy" if by_class and is_imbalanced(model.tree.counts[0]) else "accuracy"


def how_sure(test: Scores) -> str:
    name = "accuracy" if test.classes else "mae"
    if name not in test.intervals:
        return ""
    low, high = (spell(name, end) for end in test.intervals[name])
    what = "share that it gets right" if test.classes else "average error"
    return (
        f"Other rows would give a somewhat different result. On new cases like these, the {what} "
        f"is likely to lie between {low} and {high} (a 95% interval)."
    )


def why_this_size(model: TreeModel, pruning: Pruning, settings: Settings) -> str:
    leaves = model.tree.n_leaves
    grown = f"The tree was grown to {count(pruning.grown, 'rule')}"
    kept = "and all were kept" if leaves == pruning.grown else f"then pruned back to {leaves:,}"
    if not pruning.curve:
        why = "There were too few rows to try out other sizes."
    elif leaves == pruning.best:
        why = "That size gave the best forecasts in the trials."
    elif settings.alpha == "1se":
        why = "That is the smallest size that did about as well as the best in the trials."
    else:
        best = count(pruning.best, "rule")
        why = f"The author chose that size; {best} gave the best forecasts in the trials."
    return f"{grown}, {kept}. {why}"


def edits_made(model: TreeModel, edits: tuple[Edit, ...]) -> list[tuple[str, str]]:
    """Each edit that is in force, and its reason. An edit's own summary could name a rare level."""
    tree, schema, made = model.tree, model.schema, []
    for edit in edits:
        node = tree.find(edit.path)
        split = tree.split(node)
        holds = {
            "split": tree.by_hand[node],
            "leaf": tree.stop[node] == Stop.BY_HAND,
            "grow": split and not tree.by_hand[node],
        }
        if tree.path(node) != edit.path or not holds[edit.action]:
            continue
        where = f"Where {rule(tree, node, schema, most=6)}" if node else "At the top"
        if split is None:
            action = "stopped asking questions"
        else:
            verb = "chose the question" if edit.action == "split" else "kept the best question,"
            action = f"{verb} “{question(split, schema, path_conditions(tree, node, schema))}?”"
        made.append((f"{where}, the author {action}{'.' * (split is None)}", edit.reason))
    return made


def method(model: TreeModel, settings: Settings) -> list[str]:
    """The settings that a reader should know of, beyond the notes on the data."""
    target, growth, notes = model.schema.target, settings.growth, []
    if target.above is not None:
        notes.append(f"{target.name} was divided in two: above {target.above:g}, and the rest.")
    elif target.chosen:
        notes.append(f"{target.name} was divided in two: {listing(target.chosen)}, and the rest.")
    if any(column.has_gaps and column.fill is None for column in model.schema.columns):
        notes.append("Rows with missing values were kept; each question has a branch for them.")
    if growth.max_depth:
        notes.append(f"The tree was allowed at most {count(growth.max_depth, 'question')} a case.")
    if model.tree.is_weighted:
        notes.append(
            "Rows were weighted so that every class counts equally. A share that is marked "
            "“weighted” is therefore not the chance of that outcome."
        )
    if model.cutoff is not None and target.positive is not None:
        notes.append(
            f"A rule predicts “{target.classes[target.positive]}” where that class has a "
            f"{'weighted ' * model.tree.is_weighted}share of at least {percent(model.cutoff)}."
        )
    return notes
