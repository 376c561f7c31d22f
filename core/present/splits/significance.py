"""A split's test in words, and CHAID's merging worked out step by step."""

import math
from html import escape

import numpy as np

from ...analysis.splits.significance import SMALLEST_P, Comparison, MergingSteps, TestedSplit
from ...data.schema import Schema
from ...objective.significance import CHI_SQUARED, SLOTS, WEIGHT, F, effective
from ...objective.summary import SplitTest
from ...tree.vocabulary import Vocabulary
from ...wording import count, exact, fixed, from_log, listing, rounded, significant
from ..style import ACCENT

MAX_MERGES = 40
MAX_GROUPS = 12
MAX_TERMS = 6
_STYLE = f"""<style>
.merging, .merging p {{ margin: 0; font-size: .875rem; line-height: 1.4; overflow-wrap: anywhere }}
.merging > * {{ padding: .25rem 0; border-top: 1px solid #8884 }}
.merging > :last-child {{ border: 0; padding: .3rem .5rem; border-radius: .4rem }}
.merging > :last-child {{ background: {ACCENT}22 }}
.merging summary {{ cursor: pointer }}
.merging span {{ opacity: .75 }}
.merging figure {{ margin: .2rem 0; overflow-x: auto }}
.merging :is(td, th) {{ padding: 0 0 0 1rem; text-align: right; white-space: nowrap }}
.merging :is(td, th):first-child {{ padding: 0; text-align: left; white-space: normal }}
.merging td:first-child {{ min-width: 6rem }}
.merging :is(th, output) {{ font-weight: 600 }}
</style>"""


def p_value(p: float) -> str:
    return f"= {from_log(math.log(p))}" if p > SMALLEST_P else "< 10⁻³⁰⁰"


def tests_in_words(tested: TestedSplit, level: float, has_test_rows: bool) -> str:
    """The test rows come first, as they had no part in choosing the split."""
    training, test, sentences = tested.training, tested.test, []
    if test:
        sentences.append(f"{_on_test_rows(test, level)} ({test.name}, {_statistic(test)}).")
    elif has_test_rows and training:
        sentences.append("The test rows that reach this split are too few or too alike to test it.")
    if training and tested.adjusted_p is not None:
        figures = _statistic(training) if test else f"{training.name}, {_statistic(training)}"
        sentences.append(
            f"The training rows flatter a split that was chosen on them: p "
            f"{p_value(training.p_value)} ({figures}), and after Bonferroni's adjustment p "
            f"{p_value(tested.adjusted_p)}."
        )
    return " ".join(sentences)


def briefly_tested(tested: TestedSplit, level: float) -> str:
    """One p-value: that of the test rows, or else the adjusted one. Empty if there is neither."""
    if tested.test:
        return f"{_on_test_rows(tested.test, level)}."
    if tested.adjusted_p is None:
        return ""
    return f"On the training rows, which chose it, the adjusted p {p_value(tested.adjusted_p)}."


def _on_test_rows(test: SplitTest, level: float) -> str:
    verdict = "differ" if test.p_value <= level else "do not differ significantly"
    return f"On the test rows the branches {verdict}: p {p_value(test.p_value)}"


def _statistic(test: SplitTest) -> str:
    return f"{_figure(test.statistic)} on {_freedom(test)}"


def _figure(value: float) -> str:
    return fixed(value, 3 if value < 1e4 else 0)


def _freedom(test: SplitTest) -> str:
    if test.error_df:
        return f"{test.df:,} and {rounded(test.error_df, 2)} degrees of freedom"
    return f"{count(test.df, 'degree')} of freedom"


def merging_html(steps: MergingSteps, schema: Schema, words: Vocabulary) -> str:
    """Each merge opens to show its table. The test of the groups that remain is in sight."""
    merging, final, level = steps.merging, steps.final, exact(steps.level)
    if len(merging.levels) < 2:
        return f'{_STYLE}<div class="merging"><p>All rows here have one value of it.</p></div>'
    has_missing = 0 in merging.levels
    start = count(len(merging.levels) - has_missing, "interval" if steps.ranges else "category")
    allowed = "Only neighbours may join" if merging.is_ordered else "Any two may join"
    if has_missing:
        start += ", and the missing values"
        allowed += ", and missing values may join any group" if merging.is_ordered else ""
    parts = [
        f"<p><b>Start</b> with {start}. <span>{allowed}. The pair with the largest p-value joins "
        f"while that is above {level} and over two groups remain.</span></p>"
    ]
    if (hidden := len(steps.merges) - MAX_MERGES) > 0:
        parts.append(f"<p><span>After {count(hidden, 'merge')}:</span></p>")
    for number, merge in list(enumerate(steps.merges, 1))[-MAX_MERGES:]:
        first, second = (escape(_name(group, steps, schema)) for group in merge.groups)
        why = f"p {p_value(merge.test.p_value)}"
        if merge.test.p_value <= steps.level:
            why += ", but one is too small for a leaf"
        parts.append(
            f"<details><summary><b>Merge {number:,}</b> “{first}” with “{second}” "
            f"<span>{escape(why)}</span></summary>{_working(merge, steps, schema, words)}</details>"
        )
    parts.append(
        f"<div><p><b>Test</b> the {count(len(final.groups), 'group')}</p>"
        f"{_working(final, steps, schema, words)}</div>"
    )
    outcome = "significant" if -merging.score <= math.log(steps.level) else "not significant"
    outcome += f" at {level}"
    if not merging.can_split:
        outcome = f"no split, as a leaf needs {count(steps.least_rows, 'row')}"
    product = f"{from_log(merging.log_p)} × "
    product += from_log(merging.log_multiplier)
    parts.append(
        f"<div><p><b>Bonferroni's adjustment</b> <span>p times the ways to form "
        f"{count(len(final.groups), 'group')}</span></p><p>{product} <output>"
        f"{'≥ 1' if merging.score < 0 else f'= {from_log(-merging.score)}'}</output>: {outcome}"
        "</p></div>"
    )
    return f'{_STYLE}<div class="merging">{"".join(parts)}</div>'


def merging_notes(steps: MergingSteps, tested: TestedSplit | None) -> list[str]:
    """What a reader needs to follow the tables, where they do not simply count rows."""
    table, name, notes = steps.final.table, steps.final.test.name, []
    if not np.allclose(effective(table)[:, WEIGHT], table[:, WEIGHT]):
        notes.append(
            "Each group is scaled to the independent rows that it is worth, so that weights, "
            "related rows and overdispersion do not inflate significance."
        )
    if tested and tested.training and tested.training.name != name:
        notes.append(
            f"CHAID goes by the {name} of the values that the tree grows on, which is close to "
            f"the {tested.training.name} above."
        )
    return notes


def _name(levels: list[int], steps: MergingSteps, schema: Schema) -> str:
    column, known = schema.columns[steps.merging.column], sorted(filter(None, levels))
    if steps.ranges and known:
        ends = [steps.ranges[known[0]][0], steps.ranges[known[-1]][1]]
        if column.kind == "number" and not column.whole:
            ends = [significant(end, 6) for end in ends]
        names = [" to ".join(dict.fromkeys(map(column.spell, ends)))]
    else:
        names = [column.levels[level - 1] for level in known]
    return listing(["missing", *names] if 0 in levels else names, 3)


def _working(compared: Comparison, steps: MergingSteps, schema: Schema, words: Vocabulary) -> str:
    """The table that a test reads, and the sum that gives its statistic."""
    observations, test = steps.merging.observations, compared.test
    table = effective(compared.table)
    sizes = table[:, [WEIGHT]]
    if observations.kind == F:
        means, overall = table[:, [SLOTS]] / sizes, table[:, SLOTS].sum() / sizes.sum()
        variances = np.maximum(table[:, [SLOTS + 1]] / sizes - means**2, 0)
        heads = ["Rows", "Mean", "Variance"]
        figures = np.hstack([sizes, means + observations.centre, variances])
        cells = [[rounded(figure, beside=0) for figure in row] for row in figures.tolist()]
        between = float((sizes * (means - overall) ** 2).sum()) / test.df
        within = float((sizes * variances).sum()) / (test.error_df or math.nan)
        formula = "F = mean square between the groups / that within them = "
        formula += f"{rounded(between, 6, beside=0)} / {rounded(within, 6, beside=0)}"
    else:
        has_classes = observations.kind == CHI_SQUARED
        slots = np.flatnonzero(table[:, SLOTS:].any(axis=0)) if has_classes else np.array([0])
        observed = table[:, SLOTS + slots]
        expected = sizes / sizes.sum() * observed.sum(axis=0)
        names = [words.class_name(k) for k in slots.tolist()] if has_classes else ["Events"]
        heads = [f"{escape(name)} <span>(expected)</span>" for name in names]
        cells = [
            [f"{_amount(o)} <span>({_amount(e)})</span>" for o, e in zip(*row, strict=True)]
            for row in zip(observed, expected, strict=True)
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            terms = (observed - expected) ** 2 / expected
            if not has_classes:
                terms = np.nan_to_num(2 * observed * np.log(observed / expected))
        shown = " + ".join(map(_figure, terms.ravel()[:MAX_TERMS])).replace("+ -", "− ")
        formula = "χ² = Σ (count − expected)² / expected"
        formula = formula if has_classes else "Deviance = Σ 2·events·ln(events / expected)"
        formula += f" = {shown}{' + …' if terms.size > MAX_TERMS else ''}"
    rows = [
        f"<tr><td>{escape(_name(group, steps, schema))}</td><td>{'</td><td>'.join(own)}</td></tr>"
        for group, own in zip(compared.groups[:MAX_GROUPS], cells, strict=False)
    ]
    if (hidden := len(cells) - MAX_GROUPS) > 0:
        rows.append(f"<tr><td><span>{count(hidden, 'more group')}</span></td></tr>")
    return (
        f"<figure><table><tr><td></td><th>{'</th><th>'.join(heads)}</th></tr>{''.join(rows)}"
        f"</table></figure><p>{formula} <output>= {_figure(test.statistic)}</output> on "
        f"{_freedom(test)}, so p {escape(p_value(test.p_value))}</p>"
    )


def _amount(value: float) -> str:
    return fixed(value, 2).removesuffix(".00")
