"""Segments as sentences, records and a table, and their gains and profit as figures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.segments import STATUSES, Profit, Segments, Side
from ..objective.scores import if_finite
from ..tree.model import TreeModel
from ..types import Bools
from ..wording import capitalised, count, listing, percent, ratio
from .conditions import rule_line, rule_parts, segments_named
from .node_summary import estimate_in_words, totals_in_words
from .score_charts import SHARES, chance_line
from .style import ACCENT, NEUTRAL, PALETTE, figure, plain

TOP_SHARE = 0.2
MOST_PROFIT_BARS = 30
EXPECTED_PROFIT = (
    "Where a segment's rate is estimated or bounded, its training profit goes by that figure, as "
    "the advice does."
)
TWO_CLASSES = "need two classes, or a number. Group the target into two classes on the Data page."


def judging_side(segments: Segments) -> Side:
    """The test rows if there are any, and otherwise the training rows."""
    return "test" if segments.test and sum(segments.test.rows) else "training"


def leader_in_words(segments: Segments) -> str:
    """The most interesting segment."""
    model, objective = segments.model, segments.model.objective
    if len(segments) == 1:
        return "The tree is a single leaf, so all rows are one segment."
    at = segments.ranked()[0]
    node = segments.nodes[at]
    name = model.name(node)
    return (
        f"Segment {model.numbers[node]}{name and f', “{name}”,'} stands out: "
        f"{figure_in_words(segments, at)}, against {objective.spell(segments.overall[at])} "
        f"overall. It holds {percent(segments.share[at])} of the {model.words.weight_name}."
    )


def harm_in_words(segments: Segments, shown: Bools | None = None) -> str:
    """Which of the `shown` segments, by default all, are harmed by acting. Empty if none."""
    model, objective = segments.model, segments.model.objective
    if objective.target.objection:
        return ""
    seems = objective.is_harmful(segments.trained.rate) & (True if shown is None else shown)
    is_sure = seems & objective.is_harmful(segments.tested.high)
    is_likely = seems & ~is_sure & objective.is_harmful(segments.trained.high)

    def named(which: Bools) -> str:
        return segments_named(np.sort(model.numbers[segments.nodes[which]]))

    said = []
    if is_sure.any():
        said.append(f"The treatment harms {named(is_sure)}, as the test rows confirm.")
    if is_likely.any():
        said.append(f"The treatment may harm {named(is_likely)}, by the training rows alone.")
    return " ".join(said)


def figure_in_words(segments: Segments, at: int, kind: str = "", *, these: bool = True) -> str:
    """`86% of these 176 customers churned`, or `among these 9 houses the mean price is 9,500`."""
    model, objective, words = segments.model, segments.model.objective, segments.model.words
    rate, size = objective.spell(segments.trained.rate[at]), segments.rows[at]
    rows = words.rows(size, kind)
    if these:
        rows = f"{'this' if size == 1 else 'these'} {rows}"
    by_weight = ", by weight," if model.tree.is_row_weighted else ""
    if objective.predicts_classes:
        return f"{rate} of {rows}{by_weight} {words.predicate(segments.subjects[at])}"
    return f"among {rows}{by_weight} the {words.measured} is {rate}"


def top_share(segments: Segments) -> float:
    """The share of rows whose gain is quoted. A rare class is looked for among fewer."""
    if not segments.model.objective.predicts_classes:
        return TOP_SHARE
    return next((share for share in (0.01, 0.05) if share >= 4 * segments.overall[0]), TOP_SHARE)


def gains_in_words(segments: Segments) -> str:
    """Empty where there are no gains to tell of."""
    side = judging_side(segments)
    if len(segments) == 1 or not (curve := segments.gains(side)):
        return ""
    return top_in_words(segments, side, float(np.interp(top_share(segments), curve.x, curve.y)))


def top_decile_in_words(segments: Segments) -> str:
    """Empty where there are no gains to tell of."""
    if len(segments) == 1 or not (curve := segments.gains(judging_side(segments))):
        return ""
    lift = ratio(10 * float(np.interp(0.1, curve.x, curve.y)))
    return f"The top decile, which is the best tenth, has a lift of {lift}."


def why_no_gains(segments: Segments) -> str:
    """A sentence, for segments that have no `gains` on the training rows."""
    objective = segments.model.objective
    if not objective.has_one_scale:
        return f"Gains {TWO_CLASSES}"
    if not objective.has_lift:
        return f"Shares of the total would mean nothing for this {objective.measure}."
    return (
        f"Some segments have a negative {objective.measure}, so shares of the total would mean "
        "nothing."
    )


def top_in_words(segments: Segments, side: Side, held: float) -> str:
    """`held` is the share that the `top_share` of one side's rows captures."""
    words = segments.model.words
    holds = "holds" if segments.model.objective.has_exposure else "hold"
    return (
        f"The top {percent(top_share(segments))} of the {side} {words.weight_name} {holds} "
        f"{percent(held, 0)} of the {words.hits_name}."
    )


def checks_in_words(segments: Segments) -> str:
    total = count(len(segments), "segment")
    if judging_side(segments) == "training":
        return f"There are no test rows to check the {total} on."
    verbs = {
        "holds": ("holds", "hold"),
        "higher": ("is higher", "are higher"),
        "lower": ("is lower", "are lower"),
        "too few": ("has too few rows to tell", "have too few rows to tell"),
        "unclear": ("is unclear", "are unclear"),
    }
    parts = [f"{n:,} {verbs[status][n > 1]}" for status, n in segments.statuses.items() if n]
    return f"Of {total}, {listing(parts)} on the test rows."


def profit_in_words(segments: Segments) -> str:
    """The set to act on, and what it earns. Empty without costs."""
    model, side = segments.model, judging_side(segments)
    if model.acts is None or not (profit := segments.profit(side)):
        return ""
    order = segments.nodes[segments.ranked("profit")]
    chosen = model.numbers[order[model.acts[order]]].tolist()
    everyone = f"Acting on every {model.words.one} {_earns(model, profit.everyone)}."
    if segments.is_profit_expected:
        everyone += f" {EXPECTED_PROFIT}"
    everyone += f" {model.objective.about_profits}"
    if not chosen:
        return f"Act on no segment: none earns its cost. On the {side} rows: {everyone}"
    if side == "training":
        everyone += " There are no test rows, so this flatters the choice."
    by_weight = " by weight" if model.tree.is_row_weighted else ""
    return (
        f"Act on {segments_named(chosen)}. That is "
        f"{profit.acted_rows:,} of {model.words.rows(profit.rows, side)}, and "
        f"{_earns(model, profit.chosen)}{by_weight}. {everyone}"
    )


def _earns(model: TreeModel, amount: float) -> str:
    return f"{'loses' if amount < 0 else 'earns'} {model.words.money(abs(amount))}"


def segment_records(
    segments: Segments, positions: Iterable[int] | None = None, most: int | None = None
) -> list[dict[str, Any]]:
    """Plain values, most interesting first. Lists of levels are cut short after `most`."""
    model, objective = segments.model, segments.model.objective
    captured, tested = segments.captured, segments.tested
    profits = {"profit": segments.profit("training"), "test_profit": segments.profit("test")}
    is_estimated = model.is_estimated[segments.nodes]
    has_estimates = is_estimated.any()

    def record(at: int) -> dict[str, Any]:
        node, subject = int(segments.nodes[at]), objective.subject_name(segments.subjects[at])
        conditions = rule_parts(model.tree, node, model.schema, most)
        found: dict[str, Any] = {
            "id": int(model.numbers[node]),
            "name": model.name(node) or None,
            "rule": rule_line(conditions),
            "conditions": conditions,
            **({"class": subject} if subject else {}),
            "prediction": model.label(node),
            "rows": int(segments.rows[at]),
            "share": if_finite(segments.share[at]),
            objective.measure: if_finite(segments.observed[at]),
        }
        if has_estimates:
            found["estimate"] = float(model.expected_rates[node]) if is_estimated[at] else None
        found |= {
            "lift": if_finite(segments.lift[at]),
            "captured": if_finite(captured[at]),
            **{name: if_finite(amounts[at]) for name, amounts in segments.totals.items()},
            "test_rows": int(segments.test_rows[at]),
            "test_rate": if_finite(tested.rate[at]),
            f"test_{objective.measure}": if_finite(tested.rate[at]),
            "test_low": if_finite(tested.low[at]),
            "test_high": if_finite(tested.high[at]),
            "status": STATUSES[segments.status[at]],
        }
        if model.costs and model.acts is not None:
            found["act"] = bool(model.acts[node])
            found |= {name: one and if_finite(one.each[at]) for name, one in profits.items()}
        return found

    return [record(at) for at in (segments.ranked() if positions is None else positions)]


def segment_frame(segments: Segments) -> pd.DataFrame:
    """Every segment with its whole rule, as numbers."""
    return pd.DataFrame(segment_records(segments)).drop(columns="conditions")


def segment_in_words(segments: Segments, at: int) -> str:
    """One segment's figures, on training and on test rows."""
    model, objective, tested = segments.model, segments.model.objective, segments.tested
    node = int(segments.nodes[at])
    summary = objective.node_summary(model.tree, node)
    words = capitalised(figure_in_words(segments, at, "training"))
    if summary.totals:
        words += f" ({', '.join(totals_in_words(summary.totals, objective))})"
    if len(segments) > 1 and not np.isnan(segments.lift[at]):
        words += f", {ratio(segments.lift[at])} times the overall {objective.measure}"
    words += "."
    if model.is_estimated[node]:
        words += f" {estimate_in_words(model, node)}"
    if not segments.test_rows[at]:
        return f"{words} No test {model.words.one} is in it."
    outcome = {
        "holds": "which is the same within chance",
        "higher": "which is clearly higher",
        "lower": "which is clearly lower",
        "too few": "but they are too few to tell",
        "unclear": "but they are too few to rule out a large difference",
    }[STATUSES[segments.status[at]]]
    rows = model.words.rows(segments.test_rows[at], "test")
    return f"{words} In {rows} it is {segments.model.objective.spell(tested.rate[at])}, {outcome}."


def gains_figure(segments: Segments) -> go.Figure:
    whole, hits = map(plain, (segments.model.words.weight_name, segments.model.words.hits_name))
    hover = f"Top %{{x:.1%}} of {whole}: %{{y:.1%}}<extra>%{{fullData.name}}</extra>"
    judge, traces = judging_side(segments), []
    sides: tuple[Side, Side] = ("training", "test")
    for side in sides:
        if curve := segments.gains(side):
            line = {"color": ACCENT} if side == judge else {"color": NEUTRAL, "dash": "dash"}
            dotted = side == judge and len(curve.x) <= 40
            traces.append(
                {"x": curve.x, "y": curve.y, "name": f"{side.title()} rows", "line": line}
                | {"mode": "lines+markers" if dotted else "lines", "hovertemplate": hover}
            )
    return figure(
        [*traces, chance_line([0, 1], [0, 1], "At random")],
        x=f"Share of {whole}, best segments first",
        y=f"Share of the {hits}",
        height=380,
        xaxis=SHARES,
        yaxis=SHARES,
    )


def profit_figure(segments: Segments, profit: Profit) -> go.Figure:
    """Each segment's profit, in the order of its profit on the training rows."""
    model, shown = segments.model, segments.ranked("profit")[:MOST_PROFIT_BARS]
    assert model.acts is not None
    nodes, places = segments.nodes[shown], np.arange(len(shown))
    traces = [
        {"type": "bar", "x": places[kind], "y": profit.each[shown][kind], "name": name}
        | {"marker": {"color": colour}, "hovertext": [plain(model.title(n)) for n in nodes[kind]]}
        | {"hovertemplate": "%{hovertext}: %{y:,.4~r}<extra></extra>"}
        for name, kind, colour in (
            ("Act", model.acts[nodes], PALETTE[2]),
            ("Leave", ~model.acts[nodes], NEUTRAL),
        )
    ]
    return figure(
        traces,
        x="Segment" if len(shown) == len(segments) else f"The first {len(shown)} segments",
        y=f"Profit on {judging_side(segments)} rows",
        height=260,
        showlegend=True,
        barmode="overlay",
        xaxis={"tickvals": places, "ticktext": model.numbers[nodes].astype(str), "showgrid": False},
    )
