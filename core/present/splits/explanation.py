"""Why the tree does what it does: a node's choice in a sentence, the ranking, and the steps."""

import math
from html import escape

import numpy as np
import pandas as pd

from ...analysis.splits.node import Division, NodeRows
from ...analysis.splits.steps import Steps
from ...tree.growth import Growth
from ...tree.kernels.scan import TIE
from ...tree.split import Split
from ...tree.splitters.base import Candidate
from ...tree.tree import Stop, Tree
from ...wording import count, exact, fixed, from_log, listing
from ..conditions import question
from ..names import abridged
from ..style import ACCENT, NEUTRAL
from .arithmetic import Impurity, number, quoted

MAX_RANKED = 4
MAX_STEPS = 60
_REMAINING = f"""<style>
.remaining p {{ display: flex; justify-content: space-between; margin: 0; font-size: .875rem }}
.remaining p:last-child {{ font-size: .75rem; opacity: .75 }}
.remaining div {{ display: flex; align-items: end; gap: 2px; height: 64px; margin-top: .3rem }}
.remaining i {{ flex: 1; min-height: 2px; border-radius: 2px 2px 0 0; background: {ACCENT}88 }}
.remaining .now {{ background: {ACCENT} }}
.remaining .now ~ i {{ background: {NEUTRAL}55 }}
</style>"""
_RANKING = f"""<style>
.ranking {{ width: 100%; font-size: .875rem; line-height: 1.5 }}
.ranking th {{ text-align: left; font-weight: 600 }}
.ranking :is(td, th) {{ white-space: nowrap; padding-right: 8px }}
.ranking td:first-child {{ width: 60%; white-space: normal; overflow-wrap: anywhere }}
.ranking td:nth-child(2) {{ width: 40% }}
.ranking :is(td, th):last-child {{ text-align: right; padding: 0 }}
.ranking i {{ display: block; height: .7rem; border-radius: 2px; background: {NEUTRAL} }}
.ranking tr:first-child i {{ background: {ACCENT} }}
</style>"""


def explain(tree: Tree, node: int, here: NodeRows, impurity: Impurity, growth: Growth) -> str:
    """Which column wins at a node and by how much, and why the tree does what it does there."""
    split = tree.split(node)
    if split is None:
        stopped = _why_stopped(tree, node, here, growth)
        if tree.stop[node] == Stop.PURE or not here.ranking:
            return stopped
        best = here.ranking[0]
        asked, gain = quoted(here, best.split), impurity.spell(best.gain, unit=True)
        scored = (
            f"gaining {gain}" if best.log_p is None else f"with {_score_in_words(best, impurity)}"
        )
        return f"{stopped} Its best split would be {asked}, {scored}."
    if not here.ranking:
        return f"The tree keeps {quoted(here, split)}, though the search would stop here."
    winner = _winner_in_words(here, impurity, tolerance=TIE * here.divide(None).parent.impurity)
    searched, asked = here.ranking[0].split, quoted(here, split)
    if _same_rows(here, split, searched):
        return winner
    if _same_question(split, searched):
        gain = impurity.spell(here.divide(split).joint_gain, unit=True)
        who = "You sent" if tree.by_hand[node] else "The tree sends"
        return (
            f"{who} the missing values down another branch than the search would, so {asked} "
            f"gains {gain}. With them on their best side, {winner}"
        )
    if tree.by_hand[node]:
        gain = impurity.spell(here.divide(split).joint_gain, unit=True)
        return (
            f"You split this node by hand, on {asked}, which gains {gain}. Left to the search, "
            f"{winner}"
        )
    if tree.pinned[node]:
        return f"{winner} The tree keeps {asked}, which an edit holds in place."
    if growth.search == "harder":
        gain = impurity.spell(here.divide(split).joint_gain, unit=True)
        return (
            f"The tree asks {asked}, which gains {gain}. It was searched harder, so its splits "
            f"were chosen for how well they work together. By gain alone, {winner}"
        )
    if (
        here.ranking[0].log_p is None
        and impurity.for_classes
        and impurity.criterion != growth.criterion
    ):
        grown = criterion_name(growth.criterion)
        return f"{winner} The tree was grown by {grown}, which chose {asked}."
    if growth.splitter == "random" or growth.max_features:
        return f"{winner} The tree chose {asked}, as it searches only a random part of the splits."
    return f"{winner} The tree chose {asked}."


def criterion_name(criterion: str) -> str:
    return criterion.replace("_", " ").replace("gini", "Gini")


def trial_verdict(here: NodeRows, division: Division, impurity: Impurity) -> str:
    yours = "Your branches gain" if len(division.children) > 2 else "Your split gains"
    verdict = f"{yours} {impurity.spell(division.joint_gain, unit=True)}."
    if not here.ranking:
        return verdict
    asked, gain = quoted(here, here.ranking[0].split), impurity.spell(here.ranking[0].gain)
    return f"{verdict} The search's choice, {asked}, gains {gain}."


def remaining_html(steps: Steps, step: int, impurity: Impurity) -> str:
    """A bar for each step or, of many steps, for an even selection and the present one."""
    remaining, name = steps.remaining, impurity.name
    heights = remaining / (remaining[0] or 1)

    def left(at: int) -> str:
        places = impurity.places(remaining[0], remaining[0] - remaining[at])
        return " of ".join(fixed(part * impurity.scale, places) for part in remaining[[at, 0]])

    bars = "".join(
        f'<i class="{"now" if at == step else ""}" style="height: {heights[at]:.1%}"'
        f' title="After {count(at, "split")}: {left(at)}"></i>'
        for at in sorted({*range(0, steps.last, 1 + steps.last // MAX_STEPS), step, steps.last})
    )
    what = f"The targets' mean {name}" if steps.tree.views else impurity.title
    if steps.tree.views and not impurity.for_classes:
        what = f"Share of the targets' {name}"
    title = f"<b>{what} left in the tree</b>"
    now = f"<span>{left(step)}</span>"
    ends = f"<span>No split</span><span>{count(steps.last, 'split')}</span>"
    chart = f'<div role="img" aria-label="The {name} left after each split">{bars}</div>'
    return (
        f'{_REMAINING}<section class="remaining"><p>{title}{now}</p>{chart}<p>{ends}</p></section>'
    )


def ranking_html(here: NodeRows, impurity: Impurity) -> str:
    top = here.ranking[:MAX_RANKED]
    rows = []
    for candidate in top:
        asked = question(candidate.split, here.schema, here.above)
        brief = escape(abridged(asked, here.schema.names))
        share = candidate.score / top[0].score if candidate.score > 0 else 0
        rows.append(
            f'<tr><td title="{escape(asked)}">{brief}</td>'
            f'<td><i style="width: {share:.1%}"></i></td>'
            f"<td>{_score(candidate, impurity)}</td></tr>"
        )
    score = _measure(top[0], impurity).capitalize()
    head = f"<thead><tr><th>Each column's best split</th><td></td><th>{score}</th></tr></thead>"
    return f'{_RANKING}<table class="ranking">{head}<tbody>{"".join(rows)}</tbody></table>'


def ranking_table(here: NodeRows, impurity: Impurity) -> pd.DataFrame:
    """Every column, best first, with those that cannot split the node at the end."""
    found = {candidate.split.column: candidate for candidate in here.ranking}
    names, scale = here.schema.names, impurity.scale
    rows = [
        (question(c.split, here.schema, here.above), c.gain * scale, c.penalty * scale, c.score)
        for c in found.values()
    ]
    rows += [(f"{name} cannot split", 0, 0, 0) for at, name in enumerate(names) if at not in found]
    table = pd.DataFrame(rows, columns=["Best split", "Gain", "Penalty", "Gain ratio"])
    if not table["Penalty"].any():
        del table["Penalty"]
    if here.ranking and here.ranking[0].log_p is not None:
        adjusted = [_score(candidate, impurity) for candidate in here.ranking]
        table["Adjusted p-value"] = pd.Series(adjusted).reindex(table.index, fill_value="")
    if impurity.criterion != "gain_ratio" or "Adjusted p-value" in table:
        del table["Gain ratio"]
    return table


def _measure(candidate: Candidate, impurity: Impurity) -> str:
    """What the columns are ranked by."""
    if candidate.log_p is not None:
        return "adjusted p-value"
    return "gain ratio" if impurity.criterion == "gain_ratio" else "gain"


def _score(candidate: Candidate, impurity: Impurity, unit: bool = False) -> str:
    if candidate.log_p is not None:
        return from_log(candidate.log_p)
    by_ratio = impurity.criterion == "gain_ratio"
    return number(candidate.score) if by_ratio else impurity.spell(candidate.score, unit)


def _score_in_words(candidate: Candidate, impurity: Impurity) -> str:
    """Such as `a gain of 0.2467 bits`."""
    article = "a" if candidate.log_p is None else "an"
    return f"{article} {_measure(candidate, impurity)} of {_score(candidate, impurity, True)}"


def _same_rows(here: NodeRows, one: Split, other: Split) -> bool:
    """Whether two splits ask the same, and send any missing values at the node the same way."""
    if not _same_question(one, other):
        return False
    return one.missing == other.missing or not np.isnan(here.values(one.column)).any()


def _same_question(one: Split, other: Split) -> bool:
    same_cut = len(one.thresholds) == len(other.thresholds) and all(
        map(math.isclose, one.thresholds, other.thresholds)
    )
    return same_cut and (one.column, one.branches) == (other.column, other.branches)


def _winner_in_words(here: NodeRows, impurity: Impurity, tolerance: float) -> str:
    winner, *others = here.ranking
    names = here.schema.names
    sentence = f"{quoted(here, winner.split)} wins, with {_score_in_words(winner, impurity)}"
    if here.search.targets:
        sentence += " over all targets"
    if winner.penalty:
        sentence += " after the penalty for its many levels"
    tied = [other for other in others if other.score >= winner.score - tolerance]
    if tied:
        listed = listing([names[other.split.column] for other in tied], 3)
        sentence += f". It ties with {listed}, and a tie goes to the earlier column"
    if behind := others[len(tied) :]:
        name, figure = names[behind[0].split.column], _score(behind[0], impurity)
        return f"{sentence}. The runner-up is {name}, with {figure}."
    return f"{sentence}." if tied else f"{sentence}. No other column can split these rows."


def _why_stopped(tree: Tree, node: int, here: NodeRows, growth: Growth) -> str:
    least = count(growth.min_samples_leaf or 1, "row")
    reasons = {
        Stop.PURE: f"all its rows have the same {Impurity.at(here).terms.response}",
        Stop.MAX_DEPTH: f"it is at the greatest depth allowed, {growth.max_depth}",
        Stop.TOO_FEW_ROWS: (
            f"a node needs {growth.min_samples_split} rows to split"
            if tree.rows[node] < growth.min_samples_split
            else f"it has too few rows for two leaves of at least {least}"
        ),
        Stop.NO_SPLIT: f"no column parts its rows into branches of at least {least}",
        Stop.SMALL_GROUP: "its best split leaves a branch with too few rows of one kind",
        Stop.SMALL_GAIN: "its best split removes less impurity than the settings ask for",
        Stop.CHANCE: "its best split is no better than chance, so growth stopped early",
        Stop.MAX_LEAVES: f"the tree may have only {growth.max_leaf_nodes} leaves",
        Stop.PRUNED: "pruning found that its splits gain too little for the leaves that they add",
        Stop.BY_HAND: "you made it one",
        Stop.FIXED: "this part of the tree is fixed, and does not grow by itself",
    }
    if here.ranking and here.ranking[0].log_p is not None:
        reasons[Stop.NO_SPLIT] = f"no split of it is significant at {exact(growth.significance)}"
    return f"This is a leaf because {reasons[Stop(tree.stop[node])]}."
