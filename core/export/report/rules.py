"""The report's rules, each with the evidence that may be shown for it."""

from dataclasses import dataclass

import numpy as np

from ...present.conditions import describe
from ...present.drawing.cards import Cards, card_id
from ...present.scores import spell
from ...tree.conditions import path_conditions
from ...tree.model import TreeModel
from ...wording import count, percent
from .evidence import Evidence
from .privacy import withheld_tests

MOST_RULES = 100


@dataclass(frozen=True)
class Rule:
    id: str
    conditions: list[str]
    prediction: str
    colour: str
    training: str
    test: str
    note: str


def shows_confusion(evidence: Evidence, least: int) -> bool:
    """Whether the test rows can be counted by predicted class, with no small group among them."""
    if evidence.test is None or not evidence.test.confusion:
        return False
    return not any(0 < rows < least for rows in np.sum(evidence.test.confusion, axis=0))


def report_rules(cards: Cards, evidence: Evidence, least: int) -> list[Rule]:
    """Largest first, then the withheld ones, whose order must not tell their size."""
    model, tree = cards.model, cards.model.tree
    hidden = np.zeros(len(tree), bool) if cards.withheld is None else cards.withheld
    tests = _test_sentences(model, evidence, least)
    order = np.argsort(-np.where(hidden, 0, tree.rows)[tree.leaves], kind="stable")
    rules = []
    for position in order[:MOST_RULES]:
        leaf = int(tree.leaves[position])
        card = cards.card(leaf, card_id(tree.path(leaf)))
        if hidden[leaf]:
            training = "withheld"
        elif model.schema.target.classes:
            training = _right(int(tree.counts[leaf, int(model.outcomes[leaf])]), tree.rows[leaf])
        else:
            training = f"the mean of {card.size}"
        conditions = path_conditions(tree, leaf, model.schema)
        words = [describe(condition, model.schema, most=12) for condition in conditions]
        test = tests[position] if tests else ""
        rules.append(Rule(card.id, words, card.title, card.colour, training, test, card.note))
    return rules


def _test_sentences(model: TreeModel, evidence: Evidence, least: int) -> list[str]:
    leaves = model.tree.leaves
    if not evidence.leaf_tests:
        return []
    rows, found = np.array(evidence.leaf_tests).T
    rows = rows.astype(np.int64)
    groups = model.outcomes[leaves].astype(np.int64) * shows_confusion(evidence, least)
    hidden = withheld_tests(rows, groups, least)
    # The hidden leaves of a group are large enough together, so they are told as one.
    pooled, pooled_rows, pooled_right = (
        np.bincount(groups, hidden * amounts) for amounts in (1, rows, found)
    )

    def sentence(leaf: int) -> str:
        group, by_class = groups[leaf], bool(model.schema.target.classes)
        if not hidden[leaf] and by_class:
            return _right(found[leaf], rows[leaf])
        if not hidden[leaf]:
            return f"{count(rows[leaf], 'row')} with a mean of {spell('mae', found[leaf])}"
        if not pooled_rows[group]:
            return "no rows"
        if pooled_rows[group] < least or not by_class:
            return "withheld"
        others = count(int(pooled[group]) - 1, "other rule")
        return f"together with {others}, {_right(pooled_right[group], pooled_rows[group])}"

    return [sentence(leaf) for leaf in range(len(leaves))]


def _right(right: float, rows: float) -> str:
    return f"right for {right:,.0f} of {count(int(rows), 'row')} ({percent(right / rows)})"
