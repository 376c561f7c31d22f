"""The impurity left, the ranking and the arithmetic as HTML, which repaints sooner than Plotly."""

from html import escape

from ...analysis.splits.arithmetic import Division, Measure, work_out
from ...analysis.splits.node import NodeRows
from ...analysis.splits.story import Steps, spell_score
from ...wording import count
from ..style import ACCENT, NEUTRAL

MOST_RANKED = 4
MOST_STEPS = 60
_REMAINING = f"""<style>
.remaining p {{ display: flex; justify-content: space-between; margin: 0; font-size: .875rem }}
.remaining p:last-child {{ font-size: .75rem; opacity: .75 }}
.remaining div {{ display: flex; align-items: end; gap: 2px; height: 64px; margin-top: .3rem }}
.remaining i {{ flex: 1; min-height: 2px; border-radius: 2px 2px 0 0; background: {ACCENT}88 }}
.remaining .now {{ background: {ACCENT} }}
.remaining .now ~ i {{ background: {NEUTRAL}55 }}
</style>"""
_RANKING = f"""<style>
.ranking {{ width: 100%; table-layout: fixed; font-size: .875rem; line-height: 1.5 }}
.ranking th {{ text-align: left; font-weight: 600 }}
.ranking td {{ overflow: hidden; text-overflow: ellipsis; white-space: nowrap; padding-right: 8px }}
.ranking :is(td, th):last-child {{ text-align: right; padding: 0; width: 5rem }}
.ranking th:first-child {{ width: 52% }}
.ranking i {{ display: block; height: .7rem; border-radius: 2px; background: {NEUTRAL} }}
.ranking tr:first-child i {{ background: {ACCENT} }}
</style>"""
_WORKING = f"""<style>
.working > div {{ padding: .2rem 0; border-top: 1px solid #8884; overflow-wrap: anywhere }}
.working > div:last-child {{ border: 0; padding: .3rem .5rem; border-radius: .4rem }}
.working > div:last-child {{ background: {ACCENT}22 }}
.working p {{ margin: 0; font-size: .875rem; line-height: 1.4 }}
.working span {{ opacity: .75 }}
.working output {{ font-weight: 600; white-space: nowrap }}
</style>"""


def remaining_html(steps: Steps, step: int, measure: Measure) -> str:
    """A bar for each step or, of many steps, for an even selection and the present one."""
    remaining, name = steps.remaining, measure.impurity
    heights = remaining / (remaining[0] or 1)
    bars = "".join(
        f'<i class="{"now" * (at == step)}" style="height: {heights[at]:.1%}"'
        f' title="After {count(at, "split")}: {measure.spell(remaining[at])}"></i>'
        for at in sorted({*range(0, steps.last, 1 + steps.last // MOST_STEPS), step, steps.last})
    )
    title = f"<b>{name[0].upper()}{name[1:]} left in the tree</b>"
    now = f"<span>{measure.spell(remaining[step])} of {measure.spell(remaining[0])}</span>"
    ends = f"<span>No split</span><span>{count(steps.last, 'split')}</span>"
    chart = f'<div role="img" aria-label="The {name} left after each split">{bars}</div>'
    return (
        f'{_REMAINING}<section class="remaining"><p>{title}{now}</p>{chart}<p>{ends}</p></section>'
    )


def ranking_html(here: NodeRows, measure: Measure) -> str:
    top = here.ranking[:MOST_RANKED]
    rows = []
    for candidate in top:
        asked = escape(here.question(candidate.split))
        share = candidate.score / top[0].score if candidate.score > 0 else 0
        rows.append(
            f'<tr><td title="{asked}">{asked}</td><td><i style="width: {share:.1%}"></i></td>'
            f"<td>{spell_score(candidate, measure)}</td></tr>"
        )
    score = "Gain ratio" if measure.name == "gain_ratio" else "Gain"
    head = f"<thead><tr><th>Each column's best split</th><td></td><th>{score}</th></tr></thead>"
    return f'{_RANKING}<table class="ranking">{head}<tbody>{"".join(rows)}</tbody></table>'


def working_html(division: Division, measure: Measure) -> str:
    lines = "".join(
        f"<div><p><b>{escape(line.title)}</b> <span>{escape(line.facts)}</span></p>"
        f"<p>{escape(line.formula)} <output>= {escape(line.result)}</output></p></div>"
        for line in work_out(division, measure)
    )
    return f'{_WORKING}<div class="working">{lines}</div>'
