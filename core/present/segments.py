"""Segments as sentences, records and a table, and their gains and profit as figures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..analysis.segments import STATUSES, Profit, Segments, Side
from ..objective.scores import if_finite
from ..tree.model import TreeModel
from ..wording import compact, count, listing, percent, plural, ratio
from .conditions import rule
from .score_charts import SHARES, chance_line
from .style import ACCENT, NEUTRAL, PALETTE, figure, plain

TOP_SHARE = 0.2
MOST_PROFIT_BARS = 30


def subject_of(model: TreeModel) -> str:
    """What there is to capture: `“Yes” rows`, or `total price`."""
    target = model.schema.target
    if target.positive is None:
        return "rows of its class" if target.classes else f"total {target.name}"
    return f"“{target.classes[target.positive]}” rows"


def fairest(segments: Segments) -> Side:
    return "test" if segments.test and sum(segments.test.rows) else "training"


def leader_in_words(segments: Segments) -> str:
    """The most interesting segment."""
    model = segments.model
    if len(segments) == 1:
        return "The tree is a single leaf, so all rows are one segment."
    at, classes = segments.ranked()[0], model.schema.target.classes
    node, rate = segments.nodes[at], segments.model.objective.spell(segments.trained.rate[at])
    name = model.name(node)
    has = f"is {rate} “{classes[segments.subjects[at]]}”" if classes else f"has a mean of {rate}"
    return (
        f"Segment {model.numbers[node]}{name and f', “{name}”,'} stands out: it {has}, against "
        f"{segments.model.objective.spell(segments.overall[at])} overall, and holds "
        f"{percent(segments.share[at])} of the rows."
    )


def top_share(segments: Segments) -> float:
    """The share of rows whose gain is quoted. A rare class is looked for among fewer."""
    least = 4 * segments.overall[0] if segments.model.schema.target.classes else 1.0
    return next((share for share in (0.01, 0.05) if share >= least), TOP_SHARE)


def gains_in_words(segments: Segments) -> str:
    """Empty where there are no gains to tell of."""
    side = fairest(segments)
    if len(segments) == 1 or not (curve := segments.gains(side)):
        return ""
    return top_in_words(segments, side, float(np.interp(top_share(segments), curve.x, curve.y)))


def top_in_words(segments: Segments, side: Side, held: float) -> str:
    """`held` is the share that the `top_share` of one side's rows captures."""
    return (
        f"The top {percent(top_share(segments))} of the {side} rows hold {percent(held, 0)} of "
        f"the {subject_of(segments.model)}."
    )


def checks_in_words(segments: Segments) -> str:
    total = count(len(segments), "segment")
    if fairest(segments) == "training":
        return f"There are no test rows to check the {total} on."
    verbs = {
        "holds": ("holds", "hold"),
        "higher": ("is higher", "are higher"),
        "lower": ("is lower", "are lower"),
        "too few": ("has too few rows to tell", "have too few rows to tell"),
    }
    parts = [f"{n:,} {verbs[status][n > 1]}" for status, n in segments.statuses.items() if n]
    return f"Of {total}, {listing(parts)} on the test rows."


def profit_in_words(segments: Segments) -> str:
    """The set to act on, and what it earns. Empty without costs."""
    model, side = segments.model, fairest(segments)
    if model.acts is None or not (profit := segments.profit(side)):
        return ""
    order = segments.nodes[segments.ranked("profit")]
    chosen = [str(number) for number in model.numbers[order[model.acts[order]]]]
    everyone = f"Acting on every row {_earns(profit.everyone)}."
    if not chosen:
        return f"Act on no segment: none earns its cost. On the {side} rows: {everyone}"
    flatters = " There are no test rows, so this flatters the choice." * (side == "training")
    return (
        f"Act on {plural('segment', len(chosen))} {listing(chosen, 12)}. That is "
        f"{profit.acted_rows:,} of {count(profit.rows, f'{side} row')}, and "
        f"{_earns(profit.chosen)}{' by weight' * model.tree.is_row_weighted}. {everyone}{flatters}"
    )


def _earns(amount: float) -> str:
    return f"{'loses' if amount < 0 else 'earns'} {compact(abs(amount))}"


def segment_records(
    segments: Segments, positions: Iterable[int] | None = None, most: int | None = None
) -> list[dict[str, Any]]:
    """Plain values, most interesting first. Lists of levels are cut short after `most`."""
    model, measure = segments.model, segments.model.objective.measure
    classes, captured, tested = model.schema.target.classes, segments.captured, segments.tested
    profits = {"profit": segments.profit("training"), "test_profit": segments.profit("test")}

    def record(at: int) -> dict[str, Any]:
        node = int(segments.nodes[at])
        found: dict[str, Any] = {
            "id": int(model.numbers[node]),
            "name": model.name(node) or None,
            "rule": rule(model.tree, node, model.schema, most),
            **({"class": classes[segments.subjects[at]]} if classes else {}),
            "prediction": model.label(node),
            "rows": int(segments.rows[at]),
            "share": if_finite(segments.share[at]),
            measure: if_finite(segments.trained.rate[at]),
            "lift": if_finite(segments.lift[at]),
            "captured": if_finite(captured[at]),
            **({} if classes else {"total": if_finite(segments.total[at])}),
            "test_rows": int(segments.test_rows[at]),
            "test_rate": if_finite(tested.rate[at]),
            **({} if classes else {"test_mean": if_finite(tested.rate[at])}),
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
    return pd.DataFrame(segment_records(segments))


def segment_in_words(segments: Segments, at: int) -> str:
    """One segment's figures, on training and on test rows."""
    objective, tested = segments.model.objective, segments.tested
    lift = (
        ""
        if np.isnan(segments.lift[at]) or len(segments) == 1
        else f", {ratio(segments.lift[at])} times the overall one"
    )
    weighted = "weighted " * segments.model.tree.is_row_weighted
    words = (
        f"Its {weighted}{objective.measure} is {objective.spell(segments.trained.rate[at])} in "
        f"{count(segments.rows[at], 'training row')}{lift}."
    )
    if not segments.test_rows[at]:
        return f"{words} No test row reaches it."
    outcome = {
        "holds": "which is the same within chance",
        "higher": "which is clearly higher",
        "lower": "which is clearly lower",
        "too few": "but they are too few to tell",
    }[STATUSES[segments.status[at]]]
    rows = count(segments.test_rows[at], "test row")
    return f"{words} In {rows} it is {segments.model.objective.spell(tested.rate[at])}, {outcome}."


def gains_figure(segments: Segments) -> go.Figure:
    hover = "The top %{x:.1%} of rows hold %{y:.1%}<extra>%{fullData.name}</extra>"
    fair, traces = fairest(segments), []
    sides: tuple[Side, Side] = ("training", "test")
    for side in sides:
        if curve := segments.gains(side):
            line = {"color": ACCENT} if side == fair else {"color": NEUTRAL, "dash": "dash"}
            dotted = side == fair and len(curve.x) <= 40
            traces.append(
                {"x": curve.x, "y": curve.y, "name": f"{side.title()} rows", "line": line}
                | {"mode": "lines+markers" if dotted else "lines", "hovertemplate": hover}
            )
    return figure(
        [*traces, chance_line([0, 1], [0, 1], "At random")],
        x="Share of rows, best segments first",
        y=f"Share of the {subject_of(segments.model)}",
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
        y=f"Profit on {fairest(segments)} rows",
        height=260,
        showlegend=True,
        barmode="overlay",
        xaxis={"tickvals": places, "ticktext": model.numbers[nodes].astype(str), "showgrid": False},
    )
